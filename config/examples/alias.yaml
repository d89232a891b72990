# Publish payments.example.com itself. A zone's apex cannot hold a CNAME, so the records are aliases.
apiVersion: avo.openshift.io/v1alpha2
kind: VpcEndpoint
metadata: {name: payments, namespace: openshift-aws-vpce-operator}
spec:
  serviceName: com.amazonaws.vpce.us-gov-east-1.vpce-svc-22222222222222222
  securityGroup:
    ingressRules: [{fromPort: 443, toPort: 443, protocol: tcp}]
  vpc: {autoDiscoverSubnets: true}
  customDns:
    route53PrivateHostedZone:
      domainName: payments.example.com
      record:
        hostname: "@"
        additionalHostnames: [www]
        type: Alias
