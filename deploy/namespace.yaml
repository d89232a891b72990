apiVersion: v1
kind: Namespace
metadata:
  name: openshift-aws-vpce-operator
  labels:
    openshift.io/cluster-monitoring: "true"
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
