# MongoDB Atlas, which publishes the names itself. Register status.vpcEndpointId with Atlas; until then the endpoint
# waits for acceptance. An endpoint that replaces it has another id, and must be registered again.
# It follows MongoDB's published requirements, and was not tried against MongoDB. See docs/guides/recipes.md.
apiVersion: avo.openshift.io/v1alpha2
kind: VpcEndpoint
metadata: {name: atlas, namespace: openshift-aws-vpce-operator}
spec:
  serviceName: com.amazonaws.vpce.us-east-1.vpce-svc-000000000000000a1
  securityGroup:
    # Each database node has a port of its own.
    ingressRules: [{fromPort: 1024, toPort: 65535}]
  # Deleting the object by mistake then does not lose the registered endpoint.
  deletionPolicy: Retain
