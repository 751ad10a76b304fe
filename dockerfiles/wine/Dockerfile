# Where Windows cases run on a Linux engine. The environment, with its Windows Python, is mounted
# at /env. The base must be Debian or derived from it.
ARG BASE=debian:bookworm-slim
FROM ${BASE}

USER root
# Python runs the guest's entry, which is a Linux program. GnuTLS is Wine's TLS.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends wine wine64 python3 libgnutls30 \
    && rm -rf /var/lib/apt/lists/*

# Each batch takes a light copy of this prefix. The links save 700 MB of duplicates.
RUN export WINEPREFIX=/opt/wine WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml= \
    && wine winecfg -v win10 \
    && wineserver --wait \
    && for file in /usr/lib/*/wine/x86_64-windows/*; do \
        copy="/opt/wine/drive_c/windows/system32/${file##*/}"; \
        if [ -f "$copy" ]; then ln -sf "$file" "$copy"; fi; \
    done \
    && chmod -R a+rX /opt/wine

RUN install -d -m 1777 /work
VOLUME /work

USER 65534:65534
ENTRYPOINT []
