apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: aws-vpce-operator-view
  labels:
    {{- include "vpce.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [avo.openshift.io]
    resources: [vpcendpoints, vpcendpointtemplates, vpcendpointacceptances, vpcendpointservices]
    verbs: [get, list, watch]
---
# Not aggregated to edit or admin: whoever writes these objects acts with the operator's AWS rights.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: aws-vpce-operator-edit
  labels:
    {{- include "vpce.labels" . | nindent 4 }}
rules:
  - apiGroups: [avo.openshift.io]
    resources: [vpcendpoints, vpcendpointtemplates, vpcendpointacceptances, vpcendpointservices]
    verbs: [get, list, watch, create, update, patch, delete]
