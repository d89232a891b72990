# One Temporal Cloud namespace. Take the region's service name from Temporal's documentation.
# It follows Temporal's published requirements, and was not tried against Temporal. See docs/guides/recipes.md.
apiVersion: avo.openshift.io/v1alpha2
kind: VpcEndpoint
metadata: {name: temporal, namespace: openshift-aws-vpce-operator}
spec:
  serviceName: com.amazonaws.vpce.us-east-1.vpce-svc-00000000000000071
  securityGroup:
    ingressRules: [{fromPort: 7233}]
  customDns:
    route53PrivateHostedZone:
      # <namespace>.<account>.tmprl.cloud. It also resolves publicly, so the zone is made only once the endpoint works.
      domainName: my-namespace.a1b2c.tmprl.cloud
      record: {hostname: "@", type: Alias}
