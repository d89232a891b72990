# Publish the Service goalert, of type LoadBalancer, to one other account. Needs config/iam/endpoint-service.json and
# endpoint-service-domain.json, and enableVpcEndpointServiceController in avo-config. See docs/guides/provider.md.
apiVersion: avo.openshift.io/v1alpha2
kind: VpcEndpointService
metadata: {name: goalert, namespace: openshift-aws-vpce-operator}
spec:
  serviceRef: {name: goalert}
  allowedPrincipals: ["111111111111"]
  privateDns: {name: goalert.example.com, hostedZoneId: Z0123456789}
