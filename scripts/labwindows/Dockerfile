ARG BASE
FROM $BASE
RUN sed -i s/bookworm/trixie/g $(find /etc/apt -name '*.list' -o -name '*.sources') \
 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends wine wine64 \
 && rm -rf /var/lib/apt/lists/*
ENV LANG=C.UTF-8 WINEPREFIX=/wine/prefix WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml=
