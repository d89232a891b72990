# Let external-dns publish the names. The operator makes annotated headless Services, and no Route53 call.
# On Route53, external-dns makes aliases in place of these CNAMEs unless it runs with --aws-prefer-cname.
apiVersion: avo.openshift.io/v1alpha2
kind: VpcEndpoint
metadata: {name: search, namespace: openshift-aws-vpce-operator}
spec:
  serviceName: com.amazonaws.vpce.us-gov-east-1.vpce-svc-22222222222222222
  securityGroup:
    ingressRules: [{fromPort: 443, toPort: 443, protocol: tcp}]
  vpc: {autoDiscoverSubnets: true}
  customDns:
    externalDns:
      outputs:
        # A CNAME to the endpoint's regional name, for an external-dns with a default annotation prefix.
        - name: main
          hostnames: [search.corp.example.com]
          ttl: 60
        # A CNAME for each availability zone, such as us-gov-east-1a.search.corp.example.com.
        - name: near
          hostnames: [search.corp.example.com]
          addressSource: zonal
        # Address records, for the external-dns that runs with --annotation-prefix=onprem.example.com/.
        # Needs config/iam/external-dns-addresses.json.
        - name: onprem
          hostnames: [search.onprem.example.com]
          annotationPrefix: onprem.example.com/
          addressSource: ip
