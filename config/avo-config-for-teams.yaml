# A starter for letting application teams write their own VpcEndpoints. docs/operate/security.md explains each fence.
apiVersion: v1
kind: ConfigMap
metadata:
  name: avo-config
  namespace: openshift-aws-vpce-operator
data:
  avo_config.yaml: |
    apiVersion: avo.openshift.io/v1alpha1
    kind: AvoConfig
    namespacePolicies:
      - namespaces: ["team-*"]
        services: ["com.amazonaws.*.sqs", "com.amazonaws.*.secretsmanager"]
        domains: ["{namespace}.vpce.example.com"]
        cidrs: [10.0.0.0/16]
        maxEndpoints: 5
      # Every other namespace but the operator's own may do nothing.
      - namespaces: ["*"]
