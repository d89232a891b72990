# The operator's settings. It follows edits to this ConfigMap without a restart.
apiVersion: v1
kind: ConfigMap
metadata:
  name: avo-config
  namespace: openshift-aws-vpce-operator
data:
  avo_config.yaml: |
    apiVersion: avo.openshift.io/v1alpha1
    kind: AvoConfig

    # Lets spec.enablePrivateDns take effect. Endpoints that exist keep their DNS path.
    enablePrivateDns: true

    # How often AWS is checked for drift.
    syncPeriod: 60s

    # On OpenShift these three are discovered. Elsewhere, set them.
    # clusterId: my-cluster
    # region: us-gov-east-1
    # nodeSecurityGroupIds: [sg-0123456789abcdef0]
