# On the provider's side: accept pending connections to a service. Needs config/iam/acceptance.json, and
# enableVpcEndpointAcceptanceController in avo-config.
apiVersion: avo.openshift.io/v1alpha1
kind: VpcEndpointAcceptance
metadata: {name: customers, namespace: openshift-aws-vpce-operator}
spec:
  id: vpce-svc-44444444444444444
  region: us-gov-east-1
  acceptanceCriteria:
    # Only from the accounts of aws-account-operator's Account objects. alwaysAccept: true takes every connection.
    awsAccountOperatorAccount: {namespace: aws-account-operator}
