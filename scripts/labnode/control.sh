# Starts the cluster's control plane, DNS and registry. The lab's files are in /lab.
set -eu
export PATH="/kubernetes/bin:$PATH"
start() { { "$@" > "/var/log/$1.log" 2>&1 || tail -n 3 "/var/log/$1.log" >> /run/failed; } & }

cat > /run/registry.yaml <<END
version: 0.1
storage: {filesystem: {rootdirectory: /var/lib/state/registry}}
http: {addr: ":5000"}
END
start docker-registry serve /run/registry.yaml
start etcd --data-dir /var/lib/state/etcd --unsafe-no-fsync
start kube-apiserver --etcd-servers=http://127.0.0.1:2379 --advertise-address="$CONTROL" \
    --cert-dir=/lab/serving --token-auth-file=/lab/tokens.csv --authorization-mode=RBAC \
    --service-cluster-ip-range=10.96.0.0/16 --service-account-issuer=https://lab \
    --service-account-key-file=/lab/accounts.key \
    --service-account-signing-key-file=/lab/accounts.key \
    --kubelet-client-certificate=/lab/client.crt --kubelet-client-key=/lab/client.key \
    --kubelet-preferred-address-types=InternalIP

until kubectl --kubeconfig=/lab/kubeconfig get --raw /readyz > /dev/null 2>&1; do sleep 1; done
shared="--kubeconfig=/lab/kubeconfig --leader-elect=false --secure-port=0"
start kube-controller-manager $shared --root-ca-file=/lab/serving/apiserver.crt
start kube-scheduler $shared
printf '. {\n kubernetes cluster.local {\n kubeconfig /lab/kubeconfig admin\n }\n}\n' > /run/Corefile
start coredns -conf /run/Corefile

# Every node has /volumes, so a volume follows its pod as a cloud's disk would.
for number in $(seq 100); do
    install -d -m 777 "/volumes/$number"
    cat <<END
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: lab-$number}
spec:
  storageClassName: lab
  capacity: {storage: 100Gi}
  accessModes: [ReadWriteOnce]
  hostPath: {path: /volumes/$number}
END
done | kubectl --kubeconfig=/lab/kubeconfig create -f /lab/namespace.yaml -f -
wait
