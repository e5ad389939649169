# Starts one of the cluster's nodes. The lab's files are in /lab.
set -eu
export PATH="/kubernetes/bin:$PATH"
start() { { "$@" > "/var/log/$1.log" 2>&1 || tail -n 3 "/var/log/$1.log" >> /run/failed; } & }
. /lab/nest.sh

# The kubelet sets these unless it finds them so.
for setting in kernel/panic=10 kernel/panic_on_oops=1 vm/overcommit_memory=1 vm/panic_on_oom=0 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    path="/proc/sys/${setting%=*}" copy="/run/$(basename "${setting%=*}")"
    echo "${setting#*=}" > "$copy"
    [ ! -e "$path" ] || mount --bind "$copy" "$path"
done
ln -s /dev/null /dev/kmsg

echo 1 > /proc/sys/net/ipv4/ip_forward
ip route add "10.244.$OTHER_NUMBER.0/24" via "$OTHER"
iptables -t nat -A POSTROUTING -s 10.244.0.0/16 ! -d 10.244.0.0/16 -j MASQUERADE
mkdir -p /etc/cni/net.d "/etc/containerd/hosts/$REGISTRY"
cat > /etc/cni/net.d/lab.conflist <<END
{"cniVersion": "1.0.0", "name": "lab", "plugins": [{"type": "ptp", "ipam":
  {"type": "host-local", "subnet": "10.244.$NUMBER.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}]}
END
# Images are named as the machine outside reaches the registry.
echo "[host.\"http://$CONTROL:5000\"]" > "/etc/containerd/hosts/$REGISTRY/hosts.toml"
cat > /etc/containerd/config.toml <<END
version = 2
root = "/var/lib/state/containerd"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "$REGISTRY/pause:1"
restrict_oom_score_adj = true
disable_hugetlb_controller = true
disable_apparmor = true
cni.bin_dir = "/usr/lib/cni"
registry.config_path = "/etc/containerd/hosts"
END
cat > /run/kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {x509: {clientCAFile: /lab/client.crt}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
clusterDNS: [$CONTROL]
clusterDomain: cluster.local
resolvConf: ""
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
oomScoreAdj: 0
featureGates: {KubeletInUserNamespace: true}
evictionHard: {memory.available: 100Mi}
imageGCHighThresholdPercent: 100
END
ulimit -c unlimited
start containerd
start kube-proxy --kubeconfig=/lab/kubeconfig --cluster-cidr=10.244.0.0/16 \
    --conntrack-max-per-core=0 --conntrack-tcp-timeout-established=0 \
    --conntrack-tcp-timeout-close-wait=0 --oom-score-adj=0
until ctr version > /dev/null 2>&1; do sleep 0.5; done
start kubelet --config=/run/kubelet.yaml --kubeconfig=/lab/kubeconfig --root-dir=/var/lib/state/kubelet
wait
