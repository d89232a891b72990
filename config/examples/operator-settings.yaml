# An avo-config that bounds the names that objects may publish, and turns on what the other examples need.
apiVersion: v1
kind: ConfigMap
metadata: {name: avo-config, namespace: openshift-aws-vpce-operator}
data:
  avo_config.yaml: |
    apiVersion: avo.openshift.io/v1alpha1
    kind: AvoConfig
    enablePrivateDns: true
    enableVpcEndpointAcceptanceController: true
    enableVpcEndpointTemplateController: true
    allowedRoleArns: ["arn:aws-us-gov:iam::*:role/vpc-endpoints"]

    # No name outside these domains is published.
    domainFilters: [example.com]

    # Match --txt-prefix and --txt-wildcard-replacement of an external-dns that shares the zones.
    txtPrefix: owner-
    txtWildcardReplacement: any

    # Other addresses for AWS's APIs. They win over those in OpenShift's Infrastructure.
    serviceEndpoints:
      - {name: ec2, url: "https://ec2.proxy.example.com"}
      - {name: sts, url: "https://sts.proxy.example.com"}
