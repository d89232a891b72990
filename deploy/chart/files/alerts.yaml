groups:
  - name: aws-vpce-operator
    rules:
      - alert: AVOVPCEndpointNotReady
        expr: max without (instance, pod) (aws_vpce_operator_vpce_not_ready_seconds) > 1800
        for: 10m
        labels:
          severity: warning
        annotations:
          message: "VpcEndpoint {{ $labels.namespace }}/{{ $labels.name }} has not been ready for over 30 minutes."
          runbook_url: docs/operate/runbooks.md#avovpcendpointnotready
      - alert: AVOVPCEndpointUnreachable
        # A change of reason does not start the wait again.
        expr: max without (instance, pod, reason) (aws_vpce_operator_vpce_reachable) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          message: "The probe of VpcEndpoint {{ $labels.namespace }}/{{ $labels.name }} has not got through for 5 minutes."
          runbook_url: docs/operate/runbooks.md#avovpcendpointunreachable
      - alert: AVOSecurityGroupSlowProvisioning
        expr: |
          histogram_quantile(0.95,
            sum without (instance, pod) (rate(aws_vpce_operator_vpce_security_group_ready_duration_seconds_bucket[1h]))
          ) > 600
        for: 5m
        labels:
          severity: warning
          namespace: openshift-aws-vpce-operator
        annotations:
          message: "In the last hour, the slowest 5% of security groups took over 10 minutes to become ready."
          runbook_url: docs/operate/runbooks.md#avosecuritygroupslowprovisioning
      - alert: AVOVPCEndpointSlowProvisioning
        expr: |
          histogram_quantile(0.95,
            sum without (instance, pod) (rate(aws_vpce_operator_vpce_endpoint_ready_duration_seconds_bucket[1h]))
          ) > 1200
        for: 10m
        labels:
          severity: warning
          namespace: openshift-aws-vpce-operator
        annotations:
          message: "In the last hour, the slowest 5% of endpoints took over 20 minutes to become ready."
          runbook_url: docs/operate/runbooks.md#avovpcendpointslowprovisioning
      - alert: AVORoute53RecordSlowProvisioning
        expr: |
          histogram_quantile(0.95,
            sum without (instance, pod) (rate(aws_vpce_operator_vpce_route53_ready_duration_seconds_bucket[1h]))
          ) > 1800
        for: 10m
        labels:
          severity: warning
          namespace: openshift-aws-vpce-operator
        annotations:
          message: "In the last hour, the slowest 5% of Route53 records took over 30 minutes to become ready."
          runbook_url: docs/operate/runbooks.md#avoroute53recordslowprovisioning
      - alert: AVOVPCEndpointStalled
        expr: max without (instance, pod) (aws_vpce_operator_vpce_stalled) == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          message: "VpcEndpoint {{ $labels.namespace }}/{{ $labels.name }} needs a person: {{ $labels.reason }}."
          runbook_url: docs/operate/runbooks.md#avovpcendpointstalled
      - alert: AVOStandbyNotAdmitted
        expr: max without (instance, pod) (aws_vpce_operator_vpce_info{reason="PeerUnreachable"}) == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          message: "VpcEndpoint {{ $labels.namespace }}/{{ $labels.name }} cannot connect through the other cluster's endpoint that holds its name."
          runbook_url: docs/operate/runbooks.md#avostandbynotadmitted
      - alert: AVOVPCEndpointDeletionStuck
        expr: max without (instance, pod) (aws_vpce_operator_vpce_deletion_pending_seconds) > 1800
        for: 5m
        labels:
          severity: warning
        annotations:
          message: "VpcEndpoint {{ $labels.namespace }}/{{ $labels.name }} was deleted over 30 minutes ago, and its cleanup has not finished."
          runbook_url: docs/operate/runbooks.md#avovpcendpointdeletionstuck
      - alert: AVOVPCEndpointAwaitingAcceptance
        expr: max without (instance, pod) (aws_vpce_operator_vpce_pendingAcceptance_total) == 1
        for: 1h
        labels:
          severity: warning
        annotations:
          message: "VpcEndpoint {{ $labels.namespace }}/{{ $labels.name }} has waited an hour for the service's owner to accept {{ $labels.vpce_id }}."
          runbook_url: docs/operate/runbooks.md#avovpcendpointawaitingacceptance
      - alert: AVOAWSActionDenied
        # A series starts at its first denial, which increase() cannot see.
        expr: |
          sum without (instance, pod) (
            increase(aws_vpce_operator_unauthorized_operation_total[30m]) > 0
            or
            (aws_vpce_operator_unauthorized_operation_total unless aws_vpce_operator_unauthorized_operation_total offset 30m)
          ) > 0
        for: 5m
        labels:
          severity: warning
          namespace: openshift-aws-vpce-operator
        annotations:
          message: "AWS denied {{ $labels.action }} to the operator in the last 30 minutes."
          runbook_url: docs/operate/runbooks.md#avoawsactiondenied
      - alert: AVOAWSThrottled
        expr: |
          sum without (instance, pod) (rate(aws_vpce_operator_aws_throttles_total[10m]))
          /
          sum without (instance, pod) (rate(aws_vpce_operator_aws_calls_total[10m]))
          > 0.1
        for: 15m
        labels:
          severity: warning
          namespace: openshift-aws-vpce-operator
        annotations:
          message: "AWS is throttling over 10% of the calls to {{ $labels.action }}."
          runbook_url: docs/operate/runbooks.md#avoawsthrottled
      - alert: AVOConfigInvalid
        expr: min without (instance, pod) (aws_vpce_operator_config_valid) == 0
        for: 5m
        labels:
          severity: warning
          namespace: openshift-aws-vpce-operator
        annotations:
          message: "The operator's config is invalid, so it is not in force."
          runbook_url: docs/operate/runbooks.md#avoconfiginvalid
      - alert: AVOWatchFailing
        expr: max without (instance, pod) (aws_vpce_operator_watch_failing) == 1
        for: 10m
        labels:
          severity: warning
          namespace: openshift-aws-vpce-operator
        annotations:
          message: "The operator cannot list or watch {{ $labels.resource }}, so objects that depend on them wait or go stale."
          runbook_url: docs/operate/runbooks.md#avowatchfailing
      - alert: AVOOrphanedResources
        expr: max without (instance, pod) (aws_vpce_operator_orphans) > 0
        for: 1h
        labels:
          severity: info
          namespace: openshift-aws-vpce-operator
        annotations:
          message: "AWS has resources of type {{ $labels.resource_type }} with this cluster's tags and no VpcEndpoint."
          runbook_url: docs/operate/runbooks.md#avoorphanedresources
      - alert: AVONoLeader
        expr: absent(aws_vpce_operator_leader == 1)
        for: 10m
        labels:
          severity: warning
          namespace: openshift-aws-vpce-operator
        annotations:
          message: "No replica of the operator is acting, or none can be scraped."
          runbook_url: docs/operate/runbooks.md#avonoleader
      - alert: AVOEndpointServiceNotReady
        expr: max without (instance, pod, reason) (aws_vpce_operator_service_ready) == 0
        for: 30m
        labels:
          severity: warning
        annotations:
          message: "VpcEndpointService {{ $labels.namespace }}/{{ $labels.name }} has not been ready for 30 minutes."
          runbook_url: docs/operate/runbooks.md#avoendpointservicenotready
      - alert: AVODomainVerificationLost
        expr: max without (instance, pod, reason) (aws_vpce_operator_service_domain_verified{reason="VerificationLost"}) == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          message: "The domain of VpcEndpointService {{ $labels.namespace }}/{{ $labels.name }} is no longer verified."
          runbook_url: docs/operate/runbooks.md#avodomainverificationlost
      - alert: AVOConnectionAwaitingAcceptance
        expr: max without (instance, pod, state) (aws_vpce_operator_service_connections{state="pendingAcceptance"}) > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          message: "For an hour, connections to VpcEndpointService {{ $labels.namespace }}/{{ $labels.name }} have waited for acceptance."
          runbook_url: docs/operate/runbooks.md#avoconnectionawaitingacceptance
