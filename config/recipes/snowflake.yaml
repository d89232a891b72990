# Snowflake. SYSTEM$GET_PRIVATELINK_CONFIG() gives the service's name, and every hostname that your account needs.
# It follows Snowflake's published requirements, and was not tried against Snowflake. See docs/guides/recipes.md.
apiVersion: avo.openshift.io/v1alpha2
kind: VpcEndpoint
metadata: {name: snowflake, namespace: openshift-aws-vpce-operator}
spec:
  serviceName: com.amazonaws.vpce.us-east-1.vpce-svc-00000000000000051
  securityGroup:
    # Port 80 is for the OCSP cache.
    ingressRules: [{fromPort: 443}, {fromPort: 80}]
  customDns:
    route53PrivateHostedZone:
      domainName: privatelink.snowflakecomputing.com
      record:
        hostname: xy12345.us-east-1
        additionalHostnames: [ocsp.xy12345.us-east-1, myorg-myaccount, ocsp.myorg-myaccount, app.us-east-1]
