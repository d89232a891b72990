# Publish several names for one endpoint, with a short TTL, and never delete them.
apiVersion: avo.openshift.io/v1alpha2
kind: VpcEndpoint
metadata: {name: registry, namespace: openshift-aws-vpce-operator}
spec:
  serviceName: com.amazonaws.vpce.us-gov-east-1.vpce-svc-22222222222222222
  securityGroup:
    ingressRules: [{fromPort: 443, toPort: 443, protocol: tcp}]
  vpc: {autoDiscoverSubnets: true}
  customDns:
    route53PrivateHostedZone:
      domainName: images.example.com
      record:
        hostname: registry
        additionalHostnames: [mirror, "*.registry"]
        ttl: 60
        # The default, sync, deletes a record when its hostname or this object goes.
        policy: upsert-only
