# Datadog has about ten services, each with private DNS. Add an object for each that you use, with its name from
# Datadog's documentation. Set enablePrivateDns in avo-config first.
# It follows Datadog's published requirements, and was not tried against Datadog. See docs/guides/recipes.md.
apiVersion: avo.openshift.io/v1alpha2
kind: VpcEndpoint
metadata: {name: datadog-metrics, namespace: openshift-aws-vpce-operator}
spec:
  serviceName: com.amazonaws.vpce.us-east-1.vpce-svc-000000000000000d1
  enablePrivateDns: true
  # Private DNS sends the whole VPC here, so the whole VPC is let in.
  securityGroup: {useVpcCidr: true, ingressRules: [{fromPort: 443}]}
---
apiVersion: avo.openshift.io/v1alpha2
kind: VpcEndpoint
metadata: {name: datadog-logs, namespace: openshift-aws-vpce-operator}
spec:
  serviceName: com.amazonaws.vpce.us-east-1.vpce-svc-000000000000000d2
  enablePrivateDns: true
  securityGroup: {useVpcCidr: true, ingressRules: [{fromPort: 443}]}
---
apiVersion: avo.openshift.io/v1alpha2
kind: VpcEndpoint
metadata: {name: datadog-api, namespace: openshift-aws-vpce-operator}
spec:
  serviceName: com.amazonaws.vpce.us-east-1.vpce-svc-000000000000000d3
  enablePrivateDns: true
  securityGroup: {useVpcCidr: true, ingressRules: [{fromPort: 443}]}
