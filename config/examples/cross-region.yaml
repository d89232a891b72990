# Reach a service in another region from an endpoint in the cluster's own. Needs config/iam/cross-region.json.
apiVersion: avo.openshift.io/v1alpha2
kind: VpcEndpoint
metadata: {name: archive, namespace: openshift-aws-vpce-operator}
spec:
  serviceName: com.amazonaws.vpce.us-gov-west-1.vpce-svc-33333333333333333
  securityGroup:
    ingressRules: [{fromPort: 443, toPort: 443, protocol: tcp}]
  vpc: {autoDiscoverSubnets: true}
  serviceRegion: us-gov-west-1
