# What commit fb94177 stored for a holder and a standby on each DNS path, recorded against the simulator.
# Ids are replaced by <placeholders>. Never edit this to suit a later release.
privateDns:
  members:
    - endpoint:
        privateDns: true
        tags:
          Name: "alpha-api-vpce"
          avo.openshift.io/object: "openshift-aws-vpce-operator/api"
          avo.openshift.io/private-dns: "true"
          kubernetes.io/aws-vpce-operator: "managed"
          kubernetes.io/cluster/alpha: "owned"
          red-hat-managed: "true"
      finalizers: ["vpcendpoint.avo.openshift.io/finalizer"]
      group:
        description: "Managed by AWS VPCE Operator"
        ingress:
          - port: 443
            source: "<beta-nodes-1>"
            tags:
              avo.openshift.io/peer: "true"
              kubernetes.io/aws-vpce-operator: "managed"
              kubernetes.io/cluster/alpha: ""
              red-hat-managed: "true"
          - port: 443
            source: "<alpha-nodes-1>"
            tags:
              kubernetes.io/aws-vpce-operator: "managed"
              kubernetes.io/cluster/alpha: ""
              red-hat-managed: "true"
          - port: 443
            source: "<beta-nodes-0>"
            tags:
              avo.openshift.io/peer: "true"
              kubernetes.io/aws-vpce-operator: "managed"
              kubernetes.io/cluster/alpha: ""
              red-hat-managed: "true"
          - port: 443
            source: "<alpha-nodes-0>"
            tags:
              kubernetes.io/aws-vpce-operator: "managed"
              kubernetes.io/cluster/alpha: ""
              red-hat-managed: "true"
        name: "alpha-api-sg"
        tags:
          Name: "alpha-api-sg"
          avo.openshift.io/object: "openshift-aws-vpce-operator/api"
          avo.openshift.io/private-dns: "true"
          kubernetes.io/aws-vpce-operator: "managed"
          kubernetes.io/cluster/alpha: "owned"
          red-hat-managed: "true"
      spec:
        enablePrivateDns: true
        securityGroup: {"ingressRules": [{"fromPort": 443, "protocol": "tcp", "toPort": 443}], "useVpcCidr": false}
        serviceName: "<service>"
        vpc: {"autoDiscoverSubnets": true}
      status:
        conditions:
          - lastTransitionTime: "2026-12-25T16:10:09Z"
            message: "The security group has its rules"
            observedGeneration: 1
            reason: "Validated"
            status: "True"
            type: "AWSSecurityGroupReady"
          - lastTransitionTime: "2026-12-25T16:10:11Z"
            message: "<alpha-endpoint-0> is available"
            observedGeneration: 1
            reason: "available"
            status: "True"
            type: "AWSVpcEndpointReady"
          - lastTransitionTime: "2026-12-25T16:10:11Z"
            message: "AWS publishes api.service.example.net"
            observedGeneration: 1
            reason: "Enabled"
            status: "True"
            type: "PrivateDnsReady"
          - lastTransitionTime: "2026-12-25T16:10:09Z"
            message: "Route53 is skipped: the name is AWS's private DNS"
            observedGeneration: 1
            reason: "PrivateDnsEnabled"
            status: "True"
            type: "AWSRoute53RecordReady"
          - lastTransitionTime: "2026-12-25T16:10:11Z"
            message: "Pods can connect to api.service.example.net"
            observedGeneration: 1
            reason: "Connected"
            status: "True"
            type: "Ready"
        dnsNames: ["api.service.example.net"]
        dnsPath: "PrivateDns"
        infraId: "alpha"
        managed: {"accountId": "111111111111", "objectUid": "<alpha-uid-0>", "pathDecided": true}
        nameHolder: {"clusterId": "alpha", "vpcEndpointId": "<alpha-endpoint-0>"}
        networkInterfaceIds: ["<alpha-interface-0>", "<alpha-interface-1>", "<alpha-interface-2>"]
        observedGeneration: 1
        region: "<region>"
        securityGroupId: "<alpha-group-0>"
        status: "available"
        subnetIds: ["<alpha-subnet-0>", "<alpha-subnet-1>", "<alpha-subnet-2>"]
        vpcEndpointId: "<alpha-endpoint-0>"
        vpcEndpointServiceName: "<service>"
        vpcId: "<alpha-vpc-0>"
    - endpoint:
        privateDns: false
        tags:
          Name: "beta-api-vpce"
          avo.openshift.io/object: "openshift-aws-vpce-operator/api"
          avo.openshift.io/private-dns: "true"
          kubernetes.io/aws-vpce-operator: "managed"
          kubernetes.io/cluster/beta: "owned"
          red-hat-managed: "true"
      finalizers: ["vpcendpoint.avo.openshift.io/finalizer"]
      group:
        description: "Managed by AWS VPCE Operator"
        ingress:
          - port: 443
            source: "<beta-nodes-0>"
            tags:
              kubernetes.io/aws-vpce-operator: "managed"
              kubernetes.io/cluster/beta: ""
              red-hat-managed: "true"
          - port: 443
            source: "<beta-nodes-1>"
            tags:
              kubernetes.io/aws-vpce-operator: "managed"
              kubernetes.io/cluster/beta: ""
              red-hat-managed: "true"
        name: "beta-api-sg"
        tags:
          Name: "beta-api-sg"
          avo.openshift.io/object: "openshift-aws-vpce-operator/api"
          avo.openshift.io/private-dns: "true"
          kubernetes.io/aws-vpce-operator: "managed"
          kubernetes.io/cluster/beta: "owned"
          red-hat-managed: "true"
      spec:
        enablePrivateDns: true
        securityGroup: {"ingressRules": [{"fromPort": 443, "protocol": "tcp", "toPort": 443}], "useVpcCidr": false}
        serviceName: "<service>"
        vpc: {"autoDiscoverSubnets": true}
      status:
        conditions:
          - lastTransitionTime: "2026-12-25T16:10:12Z"
            message: "The security group has its rules"
            observedGeneration: 1
            reason: "Validated"
            status: "True"
            type: "AWSSecurityGroupReady"
          - lastTransitionTime: "2026-12-25T16:10:14Z"
            message: "<beta-endpoint-0> is available"
            observedGeneration: 1
            reason: "available"
            status: "True"
            type: "AWSVpcEndpointReady"
          - lastTransitionTime: "2026-12-25T16:10:14Z"
            message: "api.service.example.net is held by <alpha-endpoint-0> of cluster alpha, which admits this cluster; this endpoint takes over when it goes"
            observedGeneration: 1
            reason: "Standby"
            status: "True"
            type: "PrivateDnsReady"
          - lastTransitionTime: "2026-12-25T16:10:11Z"
            message: "Route53 is skipped: the name is AWS's private DNS"
            observedGeneration: 1
            reason: "PrivateDnsEnabled"
            status: "True"
            type: "AWSRoute53RecordReady"
          - lastTransitionTime: "2026-12-25T16:10:14Z"
            message: "Pods can connect to api.service.example.net"
            observedGeneration: 1
            reason: "Connected"
            status: "True"
            type: "Ready"
        dnsNames: ["api.service.example.net"]
        dnsPath: "PrivateDns"
        infraId: "beta"
        managed: {"accountId": "111111111111", "objectUid": "<beta-uid-0>", "pathDecided": true}
        nameHolder: {"clusterId": "alpha", "vpcEndpointId": "<alpha-endpoint-0>"}
        networkInterfaceIds: ["<beta-interface-1>", "<beta-interface-0>", "<beta-interface-2>"]
        observedGeneration: 1
        region: "<region>"
        securityGroupId: "<beta-group-0>"
        status: "available"
        subnetIds: ["<beta-subnet-2>", "<beta-subnet-0>", "<beta-subnet-1>"]
        vpcEndpointId: "<beta-endpoint-0>"
        vpcEndpointServiceName: "<service>"
        vpcId: "<alpha-vpc-0>"
route53:
  members:
    - endpoint:
        privateDns: false
        tags:
          Name: "alpha-api-vpce"
          avo.openshift.io/names: "api.service.example.net"
          avo.openshift.io/object: "openshift-aws-vpce-operator/api"
          avo.openshift.io/private-dns: "false"
          kubernetes.io/aws-vpce-operator: "managed"
          kubernetes.io/cluster/alpha: "owned"
          red-hat-managed: "true"
      finalizers: ["vpcendpoint.avo.openshift.io/finalizer"]
      group:
        description: "Managed by AWS VPCE Operator"
        ingress:
          - port: 443
            source: "<beta-nodes-1>"
            tags:
              avo.openshift.io/peer: "true"
              kubernetes.io/aws-vpce-operator: "managed"
              kubernetes.io/cluster/alpha: ""
              red-hat-managed: "true"
          - port: 443
            source: "<alpha-nodes-0>"
            tags:
              kubernetes.io/aws-vpce-operator: "managed"
              kubernetes.io/cluster/alpha: ""
              red-hat-managed: "true"
          - port: 443
            source: "<beta-nodes-0>"
            tags:
              avo.openshift.io/peer: "true"
              kubernetes.io/aws-vpce-operator: "managed"
              kubernetes.io/cluster/alpha: ""
              red-hat-managed: "true"
          - port: 443
            source: "<alpha-nodes-1>"
            tags:
              kubernetes.io/aws-vpce-operator: "managed"
              kubernetes.io/cluster/alpha: ""
              red-hat-managed: "true"
        name: "alpha-api-sg"
        tags:
          Name: "alpha-api-sg"
          avo.openshift.io/object: "openshift-aws-vpce-operator/api"
          avo.openshift.io/private-dns: "false"
          kubernetes.io/aws-vpce-operator: "managed"
          kubernetes.io/cluster/alpha: "owned"
          red-hat-managed: "true"
      spec:
        customDns:
          route53PrivateHostedZone: {"domainName": "service.example.net", "record": {"hostname": "api", "ttl": 2}}
        enablePrivateDns: false
        securityGroup: {"ingressRules": [{"fromPort": 443, "protocol": "tcp", "toPort": 443}], "useVpcCidr": false}
        serviceName: "<service>"
        vpc: {"autoDiscoverSubnets": true}
      status:
        conditions:
          - lastTransitionTime: "2026-12-25T16:09:47Z"
            message: "The security group has its rules"
            observedGeneration: 1
            reason: "Validated"
            status: "True"
            type: "AWSSecurityGroupReady"
          - lastTransitionTime: "2026-12-25T16:09:48Z"
            message: "<alpha-endpoint-0> is available"
            observedGeneration: 1
            reason: "available"
            status: "True"
            type: "AWSVpcEndpointReady"
          - lastTransitionTime: "2026-12-25T16:09:48Z"
            message: "api.service.example.net leads to <alpha-endpoint-0>"
            observedGeneration: 1
            reason: "Created"
            status: "True"
            type: "AWSRoute53RecordReady"
          - lastTransitionTime: "2026-12-25T16:09:48Z"
            message: "Pods can connect to api.service.example.net"
            observedGeneration: 1
            reason: "Connected"
            status: "True"
            type: "Ready"
          - lastTransitionTime: "2026-12-25T16:09:47Z"
            message: "The zone has its tags"
            observedGeneration: 1
            reason: "TagsVerified"
            status: "True"
            type: "AWSRoute53TagsReady"
        dnsNames: ["api.service.example.net"]
        dnsPath: "Route53"
        hostedZoneId: "<zone>"
        infraId: "alpha"
        managed:
          accountId: "111111111111"
          objectUid: "<alpha-uid-0>"
          pathDecided: true
          records: [{"name": "api.service.example.net", "zoneId": "<zone>"}]
          zones: [{"id": "<zone>"}]
        nameHolder: {"clusterId": "alpha", "vpcEndpointId": "<alpha-endpoint-0>"}
        networkInterfaceIds: ["<alpha-interface-0>", "<alpha-interface-2>", "<alpha-interface-1>"]
        observedGeneration: 1
        region: "<region>"
        resourceRecordSet: "api.service.example.net"
        securityGroupId: "<alpha-group-0>"
        status: "available"
        subnetIds: ["<alpha-subnet-1>", "<alpha-subnet-0>", "<alpha-subnet-2>"]
        vpcEndpointId: "<alpha-endpoint-0>"
        vpcEndpointServiceName: "<service>"
        vpcId: "<alpha-vpc-0>"
    - endpoint:
        privateDns: false
        tags:
          Name: "beta-api-vpce"
          avo.openshift.io/names: "api.service.example.net"
          avo.openshift.io/object: "openshift-aws-vpce-operator/api"
          avo.openshift.io/private-dns: "false"
          kubernetes.io/aws-vpce-operator: "managed"
          kubernetes.io/cluster/beta: "owned"
          red-hat-managed: "true"
      finalizers: ["vpcendpoint.avo.openshift.io/finalizer"]
      group:
        description: "Managed by AWS VPCE Operator"
        ingress:
          - port: 443
            source: "<beta-nodes-1>"
            tags:
              kubernetes.io/aws-vpce-operator: "managed"
              kubernetes.io/cluster/beta: ""
              red-hat-managed: "true"
          - port: 443
            source: "<beta-nodes-0>"
            tags:
              kubernetes.io/aws-vpce-operator: "managed"
              kubernetes.io/cluster/beta: ""
              red-hat-managed: "true"
        name: "beta-api-sg"
        tags:
          Name: "beta-api-sg"
          avo.openshift.io/object: "openshift-aws-vpce-operator/api"
          avo.openshift.io/private-dns: "false"
          kubernetes.io/aws-vpce-operator: "managed"
          kubernetes.io/cluster/beta: "owned"
          red-hat-managed: "true"
      spec:
        customDns:
          route53PrivateHostedZone: {"domainName": "service.example.net", "record": {"hostname": "api", "ttl": 2}}
        enablePrivateDns: false
        securityGroup: {"ingressRules": [{"fromPort": 443, "protocol": "tcp", "toPort": 443}], "useVpcCidr": false}
        serviceName: "<service>"
        vpc: {"autoDiscoverSubnets": true}
      status:
        conditions:
          - lastTransitionTime: "2026-12-25T16:09:49Z"
            message: "The security group has its rules"
            observedGeneration: 1
            reason: "Validated"
            status: "True"
            type: "AWSSecurityGroupReady"
          - lastTransitionTime: "2026-12-25T16:09:51Z"
            message: "<beta-endpoint-0> is available"
            observedGeneration: 1
            reason: "available"
            status: "True"
            type: "AWSVpcEndpointReady"
          - lastTransitionTime: "2026-12-25T16:09:51Z"
            message: "api.service.example.net is held by <alpha-endpoint-0> of cluster alpha, which admits this cluster; this endpoint takes over when it goes"
            observedGeneration: 1
            reason: "Standby"
            status: "True"
            type: "AWSRoute53RecordReady"
          - lastTransitionTime: "2026-12-25T16:09:51Z"
            message: "Pods can connect to api.service.example.net"
            observedGeneration: 1
            reason: "Connected"
            status: "True"
            type: "Ready"
          - lastTransitionTime: "2026-12-25T16:09:49Z"
            message: "The zone has its tags"
            observedGeneration: 1
            reason: "TagsVerified"
            status: "True"
            type: "AWSRoute53TagsReady"
        dnsNames: ["api.service.example.net"]
        dnsPath: "Route53"
        hostedZoneId: "<zone>"
        infraId: "beta"
        managed:
          accountId: "111111111111"
          objectUid: "<beta-uid-0>"
          pathDecided: true
          records: [{"name": "api.service.example.net", "zoneId": "<zone>"}]
          zones: [{"id": "<zone>"}]
        nameHolder: {"clusterId": "alpha", "vpcEndpointId": "<alpha-endpoint-0>"}
        networkInterfaceIds: ["<beta-interface-0>", "<beta-interface-1>", "<beta-interface-2>"]
        observedGeneration: 1
        region: "<region>"
        securityGroupId: "<beta-group-0>"
        status: "available"
        subnetIds: ["<beta-subnet-2>", "<beta-subnet-1>", "<beta-subnet-0>"]
        vpcEndpointId: "<beta-endpoint-0>"
        vpcEndpointServiceName: "<service>"
        vpcId: "<alpha-vpc-0>"
  zone:
    callerReference: "avo-8ed3f6ad685b959e-4c45fb2dc16ec767fd1123eb08b5e9d4"
    comment: "Managed by aws-vpce-operator"
    records:
      - {"name": "api.service.example.net", "ttl": 2, "type": "CNAME", "values": ["<alpha-name-0>"]}
      - name: "cname-api.service.example.net"
        ttl: 300
        type: "TXT"
        values:
          - "\"heritage=external-dns,external-dns/owner=avo-alpha,external-dns/resource=vpcendpoint/openshift-aws-vpce-operator/api,external-dns/scope=111111111111/<region>\""
    tags:
      kubernetes.io/aws-vpce-operator: "managed"
      kubernetes.io/cluster/alpha: "shared"
      kubernetes.io/cluster/beta: "shared"
      red-hat-managed: "true"
