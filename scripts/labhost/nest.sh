# Lets a container run containers. It gets its own cgroups and network settings. All other kernel
# settings stay read-only, or are plain files, so nothing here can change the real machine.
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
