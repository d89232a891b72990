# Reach a service by the private DNS name that its provider has verified. Needs enablePrivateDns in avo-config too.
apiVersion: avo.openshift.io/v1alpha2
kind: VpcEndpoint
metadata: {name: goalert, namespace: openshift-aws-vpce-operator}
spec:
  enablePrivateDns: true
  serviceName: com.amazonaws.vpce.us-gov-east-1.vpce-svc-00000000000000000
  securityGroup:
    ingressRules: [{fromPort: 443, toPort: 443, protocol: tcp}]
  vpc: {autoDiscoverSubnets: true}
