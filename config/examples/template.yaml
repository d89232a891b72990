# One VpcEndpoint named "monitoring" in the namespace of each HyperShift HostedControlPlane. Needs
# enableVpcEndpointTemplateController in avo-config.
apiVersion: avo.openshift.io/v1alpha2
kind: VpcEndpointTemplate
metadata: {name: monitoring, namespace: openshift-aws-vpce-operator}
spec:
  type: HostedControlPlane
  selector:
    matchLabels: {purpose: monitoring}
  template:
    metadata:
      labels: {purpose: monitoring}
    spec:
      # Each control plane has a service of its own.
      serviceNameRef:
        valueFrom:
          awsEndpointServiceRef: {name: private-router}
      securityGroup:
        ingressRules: [{fromPort: 443, toPort: 443, protocol: tcp}]
      vpc: {autoDiscoverSubnets: true}
