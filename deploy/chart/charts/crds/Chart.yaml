apiVersion: v2
name: crds
description: The CustomResourceDefinitions of aws-vpce-operator
version: 0.1.0
