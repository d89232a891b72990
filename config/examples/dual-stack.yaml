# An endpoint with IPv4 and IPv6 addresses. The service and the subnets must support both.
apiVersion: avo.openshift.io/v1alpha2
kind: VpcEndpoint
metadata: {name: telemetry, namespace: openshift-aws-vpce-operator}
spec:
  serviceName: com.amazonaws.vpce.us-gov-east-1.vpce-svc-22222222222222222
  securityGroup:
    ingressRules:
      # From the cluster's nodes.
      - {fromPort: 443, toPort: 443, protocol: tcp}
      # From an IPv6 network.
      - {fromPort: 443, toPort: 443, protocol: tcp, cidrIpv6: "2001:db8:1::/64"}
  vpc: {autoDiscoverSubnets: true}
  ipAddressType: dualstack
  dnsOptions: {dnsRecordIpType: dualstack}
  customDns:
    route53PrivateHostedZone:
      domainName: telemetry.example.com
      # An A record and an AAAA record.
      record: {hostname: ingest, type: Alias}
