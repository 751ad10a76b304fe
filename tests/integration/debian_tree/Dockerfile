# The base for `build --image`: the libraries that TF_SYSTEM_LIBS names, from Debian 12.
ARG BASE
FROM ${BASE}
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        libabsl-dev libcurl4-openssl-dev libdouble-conversion-dev libgrpc++-dev libjsoncpp-dev \
        libnsync-dev libprotobuf-dev libprotoc-dev libre2-dev libsnappy-dev libssl-dev \
        protobuf-compiler protobuf-compiler-grpc zlib1g-dev
