ARG BASE
FROM $BASE
RUN sed -i s/bookworm/trixie/g $(find /etc/apt -name '*.list' -o -name '*.sources') \
 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
    docker-cli docker.io e2fsprogs mount qemu-system-x86 \
 && rm -rf /var/lib/apt/lists/*
