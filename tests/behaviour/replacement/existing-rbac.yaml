# What an installation of the Go operator may do in Kubernetes: no ConfigMaps, Leases, CRDs or events.k8s.io.
apiVersion: v1
kind: ServiceAccount
metadata: {name: existing}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: existing}
rules:
  - apiGroups: [config.openshift.io, hypershift.openshift.io, aws.managed.openshift.io]
    resources: [infrastructures, dnses, hostedcontrolplanes, awsendpointservices, accounts]
    verbs: [get, list, watch]
  - apiGroups: [avo.openshift.io, ""]
    resources: [vpcendpoints, vpcendpointtemplates, vpcendpointacceptances, services]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [avo.openshift.io]
    resources: [vpcendpoints/status, vpcendpointtemplates/status, vpcendpointacceptances/status]
    verbs: [get, update, patch]
  - apiGroups: [avo.openshift.io]
    resources: [vpcendpoints/finalizers, vpcendpointtemplates/finalizers, vpcendpointacceptances/finalizers]
    verbs: [update]
  - {apiGroups: [""], resources: [events], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: existing}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: existing}
subjects: [{kind: ServiceAccount, name: existing, namespace: openshift-aws-vpce-operator}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: existing}
rules: [{apiGroups: [""], resources: [secrets], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: existing}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: existing}
subjects: [{kind: ServiceAccount, name: existing, namespace: openshift-aws-vpce-operator}]
