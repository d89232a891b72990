# Give each cluster in a VPC a name that always leads to its own endpoint. Here that is
# east.orders.openshift-aws-vpce-operator.svc.fleet.example.com, and the Service "orders" points at it.
apiVersion: avo.openshift.io/v1alpha2
kind: VpcEndpoint
metadata: {name: orders, namespace: openshift-aws-vpce-operator}
spec:
  serviceName: com.amazonaws.vpce.us-gov-east-1.vpce-svc-22222222222222222
  securityGroup:
    ingressRules: [{fromPort: 443, toPort: 443, protocol: tcp}]
  vpc: {autoDiscoverSubnets: true}
  customDns:
    route53PrivateHostedZone:
      domainName: fleet.example.com
      record:
        hostname: orders
        externalNameService: {name: orders}
    multiclusterDNS:
      # Defaults to the cluster's id.
      clusterID: east
      # The zone above, or a domain inside it.
      clusterSetZone: fleet.example.com
