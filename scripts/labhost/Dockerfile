ARG BASE
FROM $BASE
ARG PACKAGES
ARG SUITE
RUN sed -i "s/bookworm/$SUITE/g" $(find /etc/apt -name '*.list' -o -name '*.sources') \
 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
    ca-certificates iproute2 mount openssh-server procps sudo $PACKAGES \
 && rm -rf /var/lib/apt/lists/* /etc/ssh/ssh_host_* /usr/sbin/policy-rc.d \
 && useradd --create-home --shell /bin/bash --groups sudo dev \
 && useradd --create-home --shell /bin/bash --password '*' guest \
 && echo dev:lab | chpasswd \
 && if getent group docker; then usermod --append --groups docker dev; fi
