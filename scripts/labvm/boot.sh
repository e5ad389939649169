# Makes the virtual machine's disks, and runs it. Runs inside a container, with its files in /lab.
set -eu
. /lab/nest.sh
cd /disks

mkdir root
tar -xf /lab/guest.tar -C root --exclude=.dockerenv
echo vm > root/etc/hostname
echo '127.0.0.1 localhost vm' > root/etc/hosts
echo 'nameserver 10.0.2.3' > root/etc/resolv.conf
printf '[Match]\nName=e*\n[Network]\nDHCP=ipv4\n' > root/etc/systemd/network/lab.network
# The tests dial from Docker's usual subnet, so the machine's own Docker must take another.
mkdir -p root/etc/docker
echo '{"bip": "10.0.3.1/24"}' > root/etc/docker/daemon.json
printf '/dev/vda / ext4 defaults\n/dev/vdb /var/lib/docker ext4 defaults\n' > root/etc/fstab
install -m 600 /lab/host_key root/etc/ssh/ssh_host_ed25519_key
install -D -m 644 /lab/key.pub root/home/dev/.ssh/authorized_keys
cp root/boot/vmlinuz-* vmlinuz
cp root/boot/initrd.img-* initrd
mke2fs -q -t ext4 -d root system.raw 16G

# Under emulation, loading images would take half an hour. So they are loaded out here.
mkdir images
if [ -f /lab/images.tar ]; then
    dockerd --data-root "$PWD/images" --storage-driver overlay2 --bridge none --iptables=false &
    until docker version > /dev/null 2>&1; do sleep 1; done
    docker load --quiet --input /lab/images.tar
    kill $!
    wait
fi
mke2fs -q -t ext4 -d images images.raw 16G
rm -rf root images

patience='systemd.default_timeout_start_sec=600 systemd.default_device_timeout_sec=600'
exec qemu-system-x86_64 -accel tcg,thread=multi -cpu Westmere -smp 2 -m 4096 \
    -nodefaults -display none -serial stdio -device virtio-rng-pci \
    -kernel vmlinuz -initrd initrd -append "root=/dev/vda rw console=ttyS0 mitigations=off $patience" \
    -drive file=system.raw,format=raw,if=virtio,cache=unsafe \
    -drive file=images.raw,format=raw,if=virtio,cache=unsafe \
    -nic user,model=virtio-net-pci,hostfwd=tcp::22-:22
