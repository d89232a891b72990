# A dedicated Confluent Cloud cluster in several zones. Take the service's name and the DNS domain from its network's page.
# It follows Confluent's published requirements, and was not tried against Confluent. See docs/guides/recipes.md.
apiVersion: avo.openshift.io/v1alpha2
kind: VpcEndpoint
metadata: {name: confluent, namespace: openshift-aws-vpce-operator}
spec:
  serviceName: com.amazonaws.vpce.us-east-1.vpce-svc-000000000000000c1
  securityGroup:
    ingressRules: [{fromPort: 443}, {fromPort: 9092}]
  customDns:
    route53PrivateHostedZone:
      domainName: dom4gl2rd6w.us-east-1.aws.confluent.cloud
      record:
        # The bootstrap name goes to any zone, and each broker's name to its own.
        hostname: "*"
        zonalHostnames: ["*.{zoneId}"]
        ttl: 60
