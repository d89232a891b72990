# Reach a service as splunk.vpce.example.com, a record in a private zone, and through the Service "splunk".
apiVersion: avo.openshift.io/v1alpha2
kind: VpcEndpoint
metadata: {name: splunk, namespace: openshift-aws-vpce-operator}
spec:
  serviceName: com.amazonaws.vpce.us-gov-east-1.vpce-svc-11111111111111111
  securityGroup:
    ingressRules: [{fromPort: 9997, toPort: 9997, protocol: tcp}]
  vpc: {autoDiscoverSubnets: true}
  customDns:
    route53PrivateHostedZone:
      # The VPC's zone of this name is used, or else one is created.
      domainName: vpce.example.com
      record:
        hostname: splunk
        externalNameService: {name: splunk}
