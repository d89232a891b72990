# promtool test rules deploy/monitoring/alerts.test.yaml
rule_files:
  - ../chart/files/alerts.yaml

tests:
  # The wait carries on when another replica takes the lead.
  - interval: 1m
    input_series:
      - series: aws_vpce_operator_vpce_not_ready_seconds{namespace="team",name="db",pod="a"}
        values: 0+60x35 stale
      - series: aws_vpce_operator_vpce_not_ready_seconds{namespace="team",name="db",pod="b"}
        values: _x36 2160+60x10 stale
    alert_rule_test:
      - {eval_time: 39m, alertname: AVOVPCEndpointNotReady, exp_alerts: []}
      - eval_time: 42m
        alertname: AVOVPCEndpointNotReady
        exp_alerts:
          - exp_labels: {severity: warning, namespace: team, name: db}
            exp_annotations:
              message: "VpcEndpoint team/db has not been ready for over 30 minutes."
              runbook_url: docs/operate/runbooks.md#avovpcendpointnotready
      - {eval_time: 50m, alertname: AVOVPCEndpointNotReady, exp_alerts: []}

  - interval: 1m
    input_series:
      - series: aws_vpce_operator_vpce_security_group_ready_duration_seconds_bucket{le="600"}
        values: 0x120
      - series: aws_vpce_operator_vpce_security_group_ready_duration_seconds_bucket{le="900"}
        values: 0x30 1x90
      - series: aws_vpce_operator_vpce_security_group_ready_duration_seconds_bucket{le="+Inf"}
        values: 0x30 1x90
    alert_rule_test:
      - {eval_time: 25m, alertname: AVOSecurityGroupSlowProvisioning, exp_alerts: []}
      - eval_time: 50m
        alertname: AVOSecurityGroupSlowProvisioning
        exp_alerts:
          - exp_labels: {severity: warning, namespace: openshift-aws-vpce-operator}
            exp_annotations:
              message: "In the last hour, the slowest 5% of security groups took over 10 minutes to become ready."
              runbook_url: docs/operate/runbooks.md#avosecuritygroupslowprovisioning
      - {eval_time: 110m, alertname: AVOSecurityGroupSlowProvisioning, exp_alerts: []}

  - interval: 1m
    input_series:
      - series: aws_vpce_operator_vpce_endpoint_ready_duration_seconds_bucket{le="900"}
        values: 0x120
      - series: aws_vpce_operator_vpce_endpoint_ready_duration_seconds_bucket{le="1800"}
        values: 0x30 1x90
      - series: aws_vpce_operator_vpce_endpoint_ready_duration_seconds_bucket{le="+Inf"}
        values: 0x30 1x90
    alert_rule_test:
      - {eval_time: 25m, alertname: AVOVPCEndpointSlowProvisioning, exp_alerts: []}
      - eval_time: 50m
        alertname: AVOVPCEndpointSlowProvisioning
        exp_alerts:
          - exp_labels: {severity: warning, namespace: openshift-aws-vpce-operator}
            exp_annotations:
              message: "In the last hour, the slowest 5% of endpoints took over 20 minutes to become ready."
              runbook_url: docs/operate/runbooks.md#avovpcendpointslowprovisioning
      - {eval_time: 110m, alertname: AVOVPCEndpointSlowProvisioning, exp_alerts: []}

  - interval: 1m
    input_series:
      - series: aws_vpce_operator_vpce_route53_ready_duration_seconds_bucket{le="1800"}
        values: 0x120
      - series: aws_vpce_operator_vpce_route53_ready_duration_seconds_bucket{le="3600"}
        values: 0x30 1x90
      - series: aws_vpce_operator_vpce_route53_ready_duration_seconds_bucket{le="+Inf"}
        values: 0x30 1x90
    alert_rule_test:
      - {eval_time: 25m, alertname: AVORoute53RecordSlowProvisioning, exp_alerts: []}
      - eval_time: 50m
        alertname: AVORoute53RecordSlowProvisioning
        exp_alerts:
          - exp_labels: {severity: warning, namespace: openshift-aws-vpce-operator}
            exp_annotations:
              message: "In the last hour, the slowest 5% of Route53 records took over 30 minutes to become ready."
              runbook_url: docs/operate/runbooks.md#avoroute53recordslowprovisioning
      - {eval_time: 110m, alertname: AVORoute53RecordSlowProvisioning, exp_alerts: []}

  - interval: 1m
    input_series:
      - series: aws_vpce_operator_vpce_stalled{namespace="team",name="db",reason="NoSubnets"}
        values: 1x20 stale
    alert_rule_test:
      - {eval_time: 9m, alertname: AVOVPCEndpointStalled, exp_alerts: []}
      - eval_time: 11m
        alertname: AVOVPCEndpointStalled
        exp_alerts:
          - exp_labels: {severity: warning, namespace: team, name: db, reason: NoSubnets}
            exp_annotations:
              message: "VpcEndpoint team/db needs a person: NoSubnets."
              runbook_url: docs/operate/runbooks.md#avovpcendpointstalled
      - {eval_time: 25m, alertname: AVOVPCEndpointStalled, exp_alerts: []}

  - interval: 1m
    input_series:
      - series: aws_vpce_operator_vpce_info{namespace="team",name="db",reason="PeerUnreachable"}
        values: 1x20 stale
      - series: aws_vpce_operator_vpce_info{namespace="team",name="admitted",reason="Connected"}
        values: 1x30
    alert_rule_test:
      - {eval_time: 9m, alertname: AVOStandbyNotAdmitted, exp_alerts: []}
      - eval_time: 11m
        alertname: AVOStandbyNotAdmitted
        exp_alerts:
          - exp_labels: {severity: warning, namespace: team, name: db, reason: PeerUnreachable}
            exp_annotations:
              message: "VpcEndpoint team/db cannot connect through the other cluster's endpoint that holds its name."
              runbook_url: docs/operate/runbooks.md#avostandbynotadmitted
      - {eval_time: 25m, alertname: AVOStandbyNotAdmitted, exp_alerts: []}

  - interval: 1m
    input_series:
      - series: aws_vpce_operator_vpce_deletion_pending_seconds{namespace="team",name="db"}
        values: 0+60x40 stale
    alert_rule_test:
      - {eval_time: 34m, alertname: AVOVPCEndpointDeletionStuck, exp_alerts: []}
      - eval_time: 37m
        alertname: AVOVPCEndpointDeletionStuck
        exp_alerts:
          - exp_labels: {severity: warning, namespace: team, name: db}
            exp_annotations:
              message: "VpcEndpoint team/db was deleted over 30 minutes ago, and its cleanup has not finished."
              runbook_url: docs/operate/runbooks.md#avovpcendpointdeletionstuck
      - {eval_time: 45m, alertname: AVOVPCEndpointDeletionStuck, exp_alerts: []}

  - interval: 1m
    input_series:
      - series: aws_vpce_operator_vpce_pendingAcceptance_total{namespace="team",name="db",vpce_id="vpce-1"}
        values: 1x70 0x10
      - series: aws_vpce_operator_vpce_pendingAcceptance_total{namespace="team",name="accepted",vpce_id="vpce-2"}
        values: 0x80
    alert_rule_test:
      - {eval_time: 59m, alertname: AVOVPCEndpointAwaitingAcceptance, exp_alerts: []}
      - eval_time: 61m
        alertname: AVOVPCEndpointAwaitingAcceptance
        exp_alerts:
          - exp_labels: {severity: warning, namespace: team, name: db, vpce_id: vpce-1}
            exp_annotations:
              message: "VpcEndpoint team/db has waited an hour for the service's owner to accept vpce-1."
              runbook_url: docs/operate/runbooks.md#avovpcendpointawaitingacceptance
      - {eval_time: 75m, alertname: AVOVPCEndpointAwaitingAcceptance, exp_alerts: []}

  # Both the first denial and a later one.
  - interval: 1m
    input_series:
      - series: aws_vpce_operator_unauthorized_operation_total{action="ec2:DeleteTags"}
        values: _x10 1x49 2x60
    alert_rule_test:
      - {eval_time: 9m, alertname: AVOAWSActionDenied, exp_alerts: []}
      - eval_time: 16m
        alertname: AVOAWSActionDenied
        exp_alerts:
          - exp_labels: {severity: warning, namespace: openshift-aws-vpce-operator, action: "ec2:DeleteTags"}
            exp_annotations:
              message: "AWS denied ec2:DeleteTags to the operator in the last 30 minutes."
              runbook_url: docs/operate/runbooks.md#avoawsactiondenied
      - {eval_time: 50m, alertname: AVOAWSActionDenied, exp_alerts: []}
      - eval_time: 70m
        alertname: AVOAWSActionDenied
        exp_alerts:
          - exp_labels: {severity: warning, namespace: openshift-aws-vpce-operator, action: "ec2:DeleteTags"}
            exp_annotations:
              message: "AWS denied ec2:DeleteTags to the operator in the last 30 minutes."
              runbook_url: docs/operate/runbooks.md#avoawsactiondenied
      - {eval_time: 100m, alertname: AVOAWSActionDenied, exp_alerts: []}

  - interval: 1m
    input_series:
      - series: aws_vpce_operator_aws_calls_total{action="route53:GetHostedZone"}
        values: 0+10x60
      - series: aws_vpce_operator_aws_throttles_total{action="route53:GetHostedZone"}
        values: 0+3x30 90x29
      - series: aws_vpce_operator_aws_calls_total{action="ec2:DescribeVpcs"}
        values: 0+100x60
      - series: aws_vpce_operator_aws_throttles_total{action="ec2:DescribeVpcs"}
        values: 0+3x60
    alert_rule_test:
      - {eval_time: 10m, alertname: AVOAWSThrottled, exp_alerts: []}
      - eval_time: 20m
        alertname: AVOAWSThrottled
        exp_alerts:
          - exp_labels: {severity: warning, namespace: openshift-aws-vpce-operator, action: "route53:GetHostedZone"}
            exp_annotations:
              message: "AWS is throttling over 10% of the calls to route53:GetHostedZone."
              runbook_url: docs/operate/runbooks.md#avoawsthrottled
      - {eval_time: 50m, alertname: AVOAWSThrottled, exp_alerts: []}

  - interval: 1m
    input_series:
      - series: aws_vpce_operator_config_valid{pod="a"}
        values: 1x9 0x9 1x10
    alert_rule_test:
      - {eval_time: 14m, alertname: AVOConfigInvalid, exp_alerts: []}
      - eval_time: 16m
        alertname: AVOConfigInvalid
        exp_alerts:
          - exp_labels: {severity: warning, namespace: openshift-aws-vpce-operator}
            exp_annotations:
              message: "The operator's config is invalid, so it is not in force."
              runbook_url: docs/operate/runbooks.md#avoconfiginvalid
      - {eval_time: 22m, alertname: AVOConfigInvalid, exp_alerts: []}

  - interval: 1m
    input_series:
      - series: aws_vpce_operator_orphans{resource_type="endpoint"}
        values: 2x70 0x10
    alert_rule_test:
      - {eval_time: 59m, alertname: AVOOrphanedResources, exp_alerts: []}
      - eval_time: 61m
        alertname: AVOOrphanedResources
        exp_alerts:
          - exp_labels: {severity: info, namespace: openshift-aws-vpce-operator, resource_type: endpoint}
            exp_annotations:
              message: "AWS has resources of type endpoint with this cluster's tags and no VpcEndpoint."
              runbook_url: docs/operate/runbooks.md#avoorphanedresources
      - {eval_time: 75m, alertname: AVOOrphanedResources, exp_alerts: []}

  # A follower alone, and then no replica at all.
  - interval: 1m
    input_series:
      - series: aws_vpce_operator_leader{pod="a"}
        values: 1x14 stale
      - series: aws_vpce_operator_leader{pod="b"}
        values: 0x30 stale
    alert_rule_test:
      - {eval_time: 14m, alertname: AVONoLeader, exp_alerts: []}
      - {eval_time: 24m, alertname: AVONoLeader, exp_alerts: []}
      - eval_time: 26m
        alertname: AVONoLeader
        exp_alerts:
          - exp_labels: {severity: warning, namespace: openshift-aws-vpce-operator}
            exp_annotations:
              message: "No replica of the operator is acting, or none can be scraped."
              runbook_url: docs/operate/runbooks.md#avonoleader
      - eval_time: 45m
        alertname: AVONoLeader
        exp_alerts:
          - exp_labels: {severity: warning, namespace: openshift-aws-vpce-operator}
            exp_annotations:
              message: "No replica of the operator is acting, or none can be scraped."
              runbook_url: docs/operate/runbooks.md#avonoleader

  - interval: 1m
    input_series:
      - series: aws_vpce_operator_watch_failing{pod="a", resource="hostedcontrolplanes"}
        values: 1x14 0x10
    alert_rule_test:
      - {eval_time: 9m, alertname: AVOWatchFailing, exp_alerts: []}
      - eval_time: 12m
        alertname: AVOWatchFailing
        exp_alerts:
          - exp_labels: {severity: warning, namespace: openshift-aws-vpce-operator, resource: hostedcontrolplanes}
            exp_annotations:
              message: "The operator cannot list or watch hostedcontrolplanes, so objects that depend on them wait or go stale."
              runbook_url: docs/operate/runbooks.md#avowatchfailing
      - {eval_time: 16m, alertname: AVOWatchFailing, exp_alerts: []}

  - interval: 1m
    input_series:
      - series: aws_vpce_operator_vpce_reachable{namespace="team",name="db",reason="ProbeSucceeded"}
        values: 1x9 stale _x9 1x10
      - series: aws_vpce_operator_vpce_reachable{namespace="team",name="db",reason="Refused"}
        values: _x10 0x2 stale
      - series: aws_vpce_operator_vpce_reachable{namespace="team",name="db",reason="TimedOut"}
        values: _x13 0x6 stale
    alert_rule_test:
      - {eval_time: 14m, alertname: AVOVPCEndpointUnreachable, exp_alerts: []}
      - eval_time: 16m
        alertname: AVOVPCEndpointUnreachable
        exp_alerts:
          - exp_labels: {severity: warning, namespace: team, name: db}
            exp_annotations:
              message: "The probe of VpcEndpoint team/db has not got through for 5 minutes."
              runbook_url: docs/operate/runbooks.md#avovpcendpointunreachable
      - {eval_time: 22m, alertname: AVOVPCEndpointUnreachable, exp_alerts: []}

  # A domain that has never been verified is not lost.
  - interval: 1m
    input_series:
      - series: aws_vpce_operator_service_ready{namespace="team",name="api",reason="Conflict"}
        values: 0x70
      - series: aws_vpce_operator_service_domain_verified{namespace="team",name="api",reason="VerificationLost"}
        values: 0x70
      - series: aws_vpce_operator_service_domain_verified{namespace="team",name="new",reason="VerificationPending"}
        values: 0x70
      - series: aws_vpce_operator_service_connections{namespace="team",name="api",state="pendingAcceptance"}
        values: 2x70
      - series: aws_vpce_operator_service_connections{namespace="team",name="new",state="available"}
        values: 2x70
    alert_rule_test:
      - {eval_time: 29m, alertname: AVOEndpointServiceNotReady, exp_alerts: []}
      - eval_time: 31m
        alertname: AVOEndpointServiceNotReady
        exp_alerts:
          - exp_labels: {severity: warning, namespace: team, name: api}
            exp_annotations:
              message: "VpcEndpointService team/api has not been ready for 30 minutes."
              runbook_url: docs/operate/runbooks.md#avoendpointservicenotready
      - {eval_time: 9m, alertname: AVODomainVerificationLost, exp_alerts: []}
      - eval_time: 11m
        alertname: AVODomainVerificationLost
        exp_alerts:
          - exp_labels: {severity: warning, namespace: team, name: api}
            exp_annotations:
              message: "The domain of VpcEndpointService team/api is no longer verified."
              runbook_url: docs/operate/runbooks.md#avodomainverificationlost
      - {eval_time: 59m, alertname: AVOConnectionAwaitingAcceptance, exp_alerts: []}
      - eval_time: 61m
        alertname: AVOConnectionAwaitingAcceptance
        exp_alerts:
          - exp_labels: {severity: warning, namespace: team, name: api}
            exp_annotations:
              message: "For an hour, connections to VpcEndpointService team/api have waited for acceptance."
              runbook_url: docs/operate/runbooks.md#avoconnectionawaitingacceptance
