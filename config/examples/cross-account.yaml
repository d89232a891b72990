# Create the endpoint in another account's VPC, by assuming a role there. Needs config/iam/assume-role.json, and the
# role in allowedRoleArns of avo-config.
apiVersion: avo.openshift.io/v1alpha2
kind: VpcEndpoint
metadata: {name: partner, namespace: openshift-aws-vpce-operator}
spec:
  serviceName: com.amazonaws.vpce.us-gov-east-1.vpce-svc-22222222222222222
  securityGroup:
    # The cluster's node groups are not in that VPC, so admit its address range.
    useVpcCidr: true
    ingressRules: [{fromPort: 443, toPort: 443, protocol: tcp}]
  vpc:
    subnetIds: [subnet-0123456789abcdef0]
  assumeRoleArn: arn:aws-us-gov:iam::222222222222:role/vpc-endpoints
