# Of an installation of the Go operator, what an upgrade could trip on: names, and fields that cannot change.
apiVersion: v1
kind: Namespace
metadata: {name: openshift-aws-vpce-operator}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: vpcendpoints.avo.openshift.io}
spec:
  group: avo.openshift.io
  scope: Namespaced
  names: {kind: VpcEndpoint, plural: vpcendpoints}
  versions:
    - {name: v1alpha2, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: aws-vpce-operator}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: aws-vpce-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: aws-vpce-operator}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: avo-config}
data: {avo_config.yaml: left as it was}
---
apiVersion: v1
kind: Service
metadata: {name: aws-vpce-operator-metrics}
spec:
  ports: [{name: http-metrics, port: 80, targetPort: 8080}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: aws-vpce-operator}
spec:
  selector: {matchLabels: {name: aws-vpce-operator}}
  template:
    metadata: {labels: {name: aws-vpce-operator}}
    spec:
      containers:
        - name: aws-vpce-operator
          image: predecessor
          resources: {requests: {cpu: 200m}, limits: {cpu: 200m, memory: 1G}}
