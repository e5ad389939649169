# Turns unpacked Debian packages into an installed system. Runs inside that system.
set -eu
export DEBIAN_FRONTEND=noninteractive PATH=/usr/sbin:/usr/bin
cd /bootstrap
mkdir -p /var/lib/dpkg /etc/dpkg/dpkg.cfg.d
touch /var/lib/dpkg/status
printf 'force-unsafe-io\npath-exclude /usr/share/man/*\npath-exclude /usr/share/locale/*\n' \
    > /etc/dpkg/dpkg.cfg.d/slim
printf '#!/bin/sh\nexit 101\n' > /usr/sbin/policy-rc.d
chmod 755 /usr/sbin/policy-rc.d
ln -s mawk /usr/bin/awk
# The other packages' scripts need users, standard folders and dpkg's own record.
for first in base-passwd base-files dpkg libc6 perl-base; do
    dpkg --force-depends --install "$first.deb"
done
rm /usr/bin/awk
for first in mawk debconf; do
    dpkg --force-depends --install "$first.deb"
done
dpkg --force-depends --unpack ./*.deb
dpkg --force-depends --configure --pending
test -z "$(dpkg --audit)"
cp sources.list /etc/apt/sources.list
echo 'DPkg::Post-Invoke { "rm -f /var/cache/apt/archives/*.deb /var/cache/apt/*.bin"; };' \
    > /etc/apt/apt.conf.d/slim
rm -rf /bootstrap /usr/share/man/* /usr/share/locale/* /usr/share/info/*
