# Where TensorFlow is compiled. Bazel, Python and Clang are not in here: they depend on the tree,
# and are mounted from the cache. The base must be Debian or derived from it, and brings GCC's
# version and, for a tree that does not download its own, the CUDA toolkit.
ARG BASE=debian:bookworm-slim
FROM ${BASE}

USER root
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        ca-certificates g++ git make patch patchelf rsync unzip xxd zip \
    && rm -rf /var/lib/apt/lists/*

ENTRYPOINT []
