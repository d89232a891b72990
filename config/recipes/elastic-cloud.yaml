# Elastic Cloud. Take the region's service name from Elastic's documentation, and give Elastic status.vpcEndpointId.
# It follows Elastic's published requirements, and was not tried against Elastic. See docs/guides/recipes.md.
apiVersion: avo.openshift.io/v1alpha2
kind: VpcEndpoint
metadata: {name: elastic, namespace: openshift-aws-vpce-operator}
spec:
  serviceName: com.amazonaws.vpce.us-east-1.vpce-svc-000000000000000e1
  securityGroup:
    ingressRules: [{fromPort: 443}, {fromPort: 9243}]
  customDns:
    route53PrivateHostedZone:
      domainName: vpce.us-east-1.aws.elastic-cloud.com
      record: {hostname: "*"}
