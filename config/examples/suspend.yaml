# Stage an endpoint, or freeze one during maintenance. Nothing changes in AWS until suspend is unset:
#   kubectl -n openshift-aws-vpce-operator patch vpce reports --type merge -p '{"spec": {"suspend": false}}'
apiVersion: avo.openshift.io/v1alpha2
kind: VpcEndpoint
metadata: {name: reports, namespace: openshift-aws-vpce-operator}
spec:
  serviceName: com.amazonaws.vpce.us-gov-east-1.vpce-svc-22222222222222222
  securityGroup:
    ingressRules: [{fromPort: 443, toPort: 443, protocol: tcp}]
  vpc: {autoDiscoverSubnets: true}
  suspend: true
