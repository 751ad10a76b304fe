# Where Linux cases run. Python, TensorFlow and CUDA are not in here: they come with the
# environment, which is mounted at /env. So one image serves every release, and any base with
# glibc 2.28 or later will do.
ARG BASE=debian:bookworm-slim
FROM ${BASE}

USER root
RUN install -d -m 1777 /work
# A volume, because a container's own file system is slow under some storage drivers.
VOLUME /work

USER 65534:65534
ENTRYPOINT []
