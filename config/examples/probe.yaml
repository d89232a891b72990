# Ready says that AWS is configured. With a probe, Reachable says that the name resolves and every zone answers.
#   kubectl -n openshift-aws-vpce-operator wait vpce/billing --for=condition=Reachable --timeout=10m
apiVersion: avo.openshift.io/v1alpha2
kind: VpcEndpoint
metadata: {name: billing, namespace: openshift-aws-vpce-operator}
spec:
  serviceName: com.amazonaws.vpce.us-gov-east-1.vpce-svc-22222222222222222
  securityGroup:
    ingressRules: [{fromPort: 443, toPort: 443, protocol: tcp}]
  vpc: {autoDiscoverSubnets: true}
  customDns:
    route53PrivateHostedZone:
      domainName: billing.example.com
      record: {hostname: api}
  probe: {tls: true}
