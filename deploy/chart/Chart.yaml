apiVersion: v2
name: aws-vpce-operator
description: A Kubernetes operator that turns a VpcEndpoint object into a working AWS PrivateLink connection
type: application
version: 0.1.0
appVersion: 0.1.0
keywords: [aws, privatelink, route53]
dependencies:
  - {name: crds, version: 0.1.0, condition: crds.install}
