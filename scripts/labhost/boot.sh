# Starts a lab host. Runs inside its container, with the lab's files in /lab.
set -eu

# The nested engine needs its own cgroups and network settings. All other kernel settings stay
# read-only, and core_pattern is a plain file, so nothing here can change the real machine.
for tree in $(awk '$3 ~ /^cgroup/ { print $2 }' /proc/mounts); do
    mount -o remount,bind,rw "$tree"
done
if [ -f /sys/fs/cgroup/cgroup.controllers ]; then
    mkdir -p /sys/fs/cgroup/init
    xargs -rn1 < /sys/fs/cgroup/cgroup.procs > /sys/fs/cgroup/init/cgroup.procs || true
    sed 's/[^ ]*/+&/g' /sys/fs/cgroup/cgroup.controllers > /sys/fs/cgroup/cgroup.subtree_control
fi
mount --bind /proc/sys/net /proc/sys/net
mount -o remount,bind,rw /proc/sys/net
cat /proc/sys/kernel/core_pattern > /run/core_pattern
mount --bind /run/core_pattern /proc/sys/kernel/core_pattern
mount --make-rshared /

for user in dev guest; do
    install -d -m 700 -o "$user" "/home/$user/.ssh"
    install -m 600 -o "$user" /lab/key.pub "/home/$user/.ssh/authorized_keys"
done
install -m 600 /lab/host_key /etc/ssh/ssh_host_ed25519_key
echo 'PasswordAuthentication no' > /etc/ssh/sshd_config.d/lab.conf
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
mkdir -p /run/sshd
exec /usr/sbin/sshd -D -e
