# The namespace `fleet`, and a user with the least rights that Fleet needs in it.
apiVersion: v1
kind: Namespace
metadata:
  name: fleet
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: fleet, namespace: fleet}
rules:
  - apiGroups: ["", batch, networking.k8s.io]
    resources: [jobs, networkpolicies, persistentvolumeclaims, secrets, services]
    verbs: [get, list, create, patch, delete]
  - {apiGroups: [""], resources: [pods], verbs: [list, delete]}
  - {apiGroups: [""], resources: [pods/exec], verbs: [get, create]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  - {apiGroups: [""], resources: [events], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: fleet, namespace: fleet}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: fleet}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: user}]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: lab
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: kubernetes.io/no-provisioner
