# Tag what the operator creates, and attach a security group that you manage.
apiVersion: avo.openshift.io/v1alpha2
kind: VpcEndpoint
metadata: {name: billing, namespace: openshift-aws-vpce-operator}
spec:
  serviceName: com.amazonaws.vpce.us-gov-east-1.vpce-svc-22222222222222222
  securityGroup:
    ingressRules: [{fromPort: 443, toPort: 443, protocol: tcp}]
    # Attached beside the operator's group, and never edited.
    additionalIds: [sg-0123456789abcdef0]
  vpc: {autoDiscoverSubnets: true}
  # On the endpoint, its security group and rules, and a zone that the operator creates.
  tags:
    team: payments
    cost-center: "4711"
