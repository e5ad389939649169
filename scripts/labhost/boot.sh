# Starts a lab host. Runs inside its container, with the lab's files in /lab.
set -eu

. /lab/nest.sh

for user in dev guest; do
    install -d -m 700 -o "$user" "/home/$user/.ssh"
    install -m 600 -o "$user" /lab/key.pub "/home/$user/.ssh/authorized_keys"
done
install -m 600 /lab/host_key /etc/ssh/ssh_host_ed25519_key
printf 'PasswordAuthentication no\nMatch User rented*\nPasswordAuthentication yes\n' \
    > /etc/ssh/sshd_config.d/lab.conf
cp /lab/pip.conf /etc/pip.conf

# Root may lack the right to raise limits, which the engine's start script tries to do.
printf 'ulimit() { :; }\ncgroupfs_mount() { :; }\n' > /etc/default/docker
# Without systemd, an engine that is started through sudo would inherit its ban on cores.
echo 'Set disable_coredump false' >> /etc/sudo.conf
{ echo 'Defaults rlimit_core=infinity'; cat /lab/sudoers; } > /etc/sudoers.d/lab
sed -i '/pam_limits/d' /etc/pam.d/sudo
rm -f /run/docker*.pid /run/docker/containerd/containerd.pid
if [ -x /etc/init.d/docker ]; then
    mkdir -p /etc/docker
    [ -f /etc/docker/daemon.json ] || cp /lab/daemon.json /etc/docker/
    service docker start
fi
if [ -x /usr/bin/podman ]; then
    # A user may mount /proc and /sys in a container only if nothing hides a part of them here.
    install -d -m 700 /run/whole /run/whole/proc /run/whole/sys
    mount -t proc proc /run/whole/proc
    mount -t sysfs -o ro sysfs /run/whole/sys
    rm -rf /tmp/storage-run-* /tmp/podman-run-* /tmp/containers-user-*
fi
mkdir -p /run/sshd
exec /usr/sbin/sshd -D -e
