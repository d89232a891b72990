# Every field that the Go operator's CRDs serve. A mapping is an object, a list an array, and a word a scalar's type.
VpcEndpoint/v1alpha1:
  spec:
    addtlHostedZoneName: string
    externalNameService: {name: string}
    securityGroup:
      egressRules: [{fromPort: integer, protocol: string, toPort: integer}]
      ingressRules: [{fromPort: integer, protocol: string, toPort: integer}]
    serviceName: string
    subdomainName: string
  status:
    conditions:
      - lastTransitionTime: string
        message: string
        observedGeneration: integer
        reason: string
        status: string
        type: string
    securityGroupId: string
    status: string
    vpcEndpointId: string
VpcEndpoint/v1alpha2:
  spec: &spec
    assumeRoleArn: string
    awsCredentialOverrideRef: {name: string, namespace: string}
    customDns:
      route53PrivateHostedZone:
        associatedVpcs: [{credentialsSecretRef: {name: string, namespace: string}, region: string, vpcId: string}]
        autoDiscoverPrivateHostedZone: boolean
        domainName: string
        domainNameRef:
          name: string
          valueFrom: {dnsRef: {name: string}, hostedControlPlaneRef: {namespaceFieldRef: {fieldPath: string}}}
        id: string
        record: {externalNameService: {name: string}, hostname: string}
    enablePrivateDns: boolean
    region: string
    securityGroup:
      egressRules: [{cidrIp: string, fromPort: integer, protocol: string, toPort: integer}]
      ingressRules: [{cidrIp: string, fromPort: integer, protocol: string, toPort: integer}]
      useVpcCidr: boolean
    serviceName: string
    serviceNameRef: {name: string, valueFrom: {awsEndpointServiceRef: {name: string}}}
    vpc:
      autoDiscoverSubnets: boolean
      ids: [string]
      subnetIds: [string]
      subnetTags: [{key: string, value: string}]
      tags: [{key: string, value: string}]
  status:
    conditions:
      - lastTransitionTime: string
        message: string
        observedGeneration: integer
        reason: string
        status: string
        type: string
    hostedZoneId: string
    infraId: string
    resourceRecordSet: string
    securityGroupId: string
    status: string
    vpcEndpointId: string
    vpcEndpointServiceName: string
    vpcId: string
VpcEndpointAcceptance/v1alpha1:
  spec:
    acceptanceCriteria: {alwaysAccept: boolean, awsAccountOperatorAccount: {namespace: string}}
    assumeRoleArn: string
    id: string
    region: string
  status: {}
VpcEndpointTemplate/v1alpha2:
  spec:
    selector: {matchExpressions: [{key: string, operator: string, values: [string]}], matchLabels: {}}
    template:
      metadata: {annotations: {}, finalizers: [string], labels: {}, name: string, namespace: string}
      spec: *spec
    type: string
  status: {}
