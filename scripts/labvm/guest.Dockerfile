# The files of the virtual machine.
ARG BASE
FROM $BASE
RUN sed -i s/bookworm/trixie/g $(find /etc/apt -name '*.list' -o -name '*.sources') \
 && apt-get update \
 && export DEBIAN_FRONTEND=noninteractive \
 && apt-get full-upgrade --yes --no-install-recommends \
 && apt-get install --yes --no-install-recommends \
    ca-certificates dbus iproute2 libpam-systemd linux-image-cloud-amd64 openssh-server procps \
    python3 python3-apt sudo systemd-coredump systemd-sysv udev zstd \
 && rm -f /etc/ssh/ssh_host_* /usr/sbin/policy-rc.d \
 && useradd --create-home --shell /bin/bash --groups sudo dev \
 && echo dev:lab | chpasswd \
 && systemctl enable systemd-networkd \
 && systemctl mask systemd-networkd-wait-online apt-daily.timer apt-daily-upgrade.timer
