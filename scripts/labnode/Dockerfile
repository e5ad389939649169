ARG BASE
FROM $BASE
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
    conntrack containerd containernetworking-plugins docker-registry iproute2 iptables mount procps \
 && rm -rf /var/lib/apt/lists/*
