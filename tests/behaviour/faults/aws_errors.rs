//! When AWS refuses or fails, a condition names the cause, and the work ends well once the fault does.

use std::collections::BTreeSet;

use sandbox::Sandbox;
use sandbox::aws::{Call, Calls, Fault};
use sandbox::kubernetes::{ControlPlane, Kubernetes};
use sandbox::status::Status;
use sandbox::wait::{eventually, eventually_ok};
use serde_json::json;

use super::batch::run_all;
use super::scenario::{Operation, PRIVATE_DNS, ROUTE53, Scenario};
use super::stage::Stage;

/// Waits for a condition with this reason, whose message has this text.
async fn reports(stage: &Stage, reason: &str, text: &str) {
    eventually_ok(&format!("a condition with the reason {reason} that mentions {text}"), async || {
        let status = Status::of(&stage.tenants[0].object.try_get().await.unwrap_or_default())?;
        let is_named = status.conditions.iter().any(|it| it.reason == reason && it.message.contains(text));
        anyhow::ensure!(is_named, "they are {:#?}", status.conditions);
        status.assert_invariants();
        Ok(())
    })
    .await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn each_fault_is_named_and_heals_when_it_ends() {
    use Operation::{Create, Delete, Edit};
    let kube = ControlPlane::pooled().await;
    let error = Fault::error;
    let cases = [
        (Create, "CreateVpcEndpoint", Fault::Throttle, "Throttled", "ec2:CreateVpcEndpoint"),
        (Create, "route53", Fault::Throttle, "Throttled", "route53:"),
        (Create, "CreateHostedZone", Fault::ServerError, "Unavailable", "route53:CreateHostedZone"),
        (Create, "CreateSecurityGroup", Fault::Hang, "Unavailable", "ec2:CreateSecurityGroup"),
        (Create, "DescribeSubnets", Fault::Hang, "Unavailable", "ec2:DescribeSubnets"),
        (Create, "ec2", Fault::ExpiredCredentials, "CredentialsUnavailable", "RequestExpired"),
        (Create, "CreateVpcEndpoint", error("VpcEndpointLimitExceeded"), "QuotaExceeded", "VpcEndpointLimitExceeded"),
        (Create, "CreateHostedZone", error("TooManyHostedZones"), "QuotaExceeded", "TooManyHostedZones"),
        (Edit, "ModifyVpcEndpoint", error("OperationInProgress"), "RequestRefused", "OperationInProgress"),
        (
            Edit,
            "ChangeResourceRecordSets",
            error("PriorRequestNotComplete"),
            "RequestRefused",
            "PriorRequestNotComplete",
        ),
        (Delete, "DeleteVpcEndpoints", Fault::Unsuccessful("InternalError".into()), "Unavailable", "InternalError"),
        (Delete, "DeleteSecurityGroup", error("DependencyViolation"), "DependencyViolation", "ec2:DeleteSecurityGroup"),
    ];
    let runs = cases.map(|(operation, calls, fault, reason, text)| {
        let kube = &kube;
        (format!("{operation:?}/{calls}/{reason}"), async move {
            let stage = Stage::set(kube, Scenario { operation, path: ROUTE53 }).await;
            let injection = stage.sandbox.aws.inject(Calls::to(calls), fault);
            stage.act().await;
            reports(&stage, reason, text).await;
            assert!(stage.tenants[0].operator.probe("/healthz").await, "trouble in AWS must not fail liveness");
            injection.lift();
            stage.reaches_its_end().await;
            stage.tear_down().await;
        })
    });
    run_all(runs.into()).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn each_action_denied_in_turn_is_named_and_heals_when_granted() {
    let kube = ControlPlane::pooled().await;
    let scenarios = [
        (Operation::Create, ROUTE53),
        (Operation::Create, PRIVATE_DNS),
        (Operation::Edit, ROUTE53),
        (Operation::Delete, ROUTE53),
    ]
    .map(|(operation, path)| Scenario { operation, path });
    let logs = run_all(scenarios.map(|it| (format!("{it}/clean"), calls_of(&kube, it))).into()).await;

    let (mut seen, mut runs) = (BTreeSet::new(), Vec::new());
    for (scenario, calls) in scenarios.into_iter().zip(logs) {
        // IAM cannot deny that one.
        for call in calls.into_iter().filter(|call| call.action != "GetCallerIdentity") {
            if seen.insert((scenario.operation == Operation::Delete, call.iam_action())) {
                runs.push((format!("{scenario}/{}", call.iam_action()), deny(&kube, scenario, call)));
            }
        }
    }
    assert!(seen.contains(&(true, "route53:DeleteHostedZone".into())), "the clean runs called only {seen:?}");
    run_all(runs).await;
}

async fn calls_of(kube: &Kubernetes, scenario: Scenario) -> Vec<Call> {
    let stage = Stage::set(kube, scenario).await;
    stage.sandbox.aws.clear_calls();
    stage.act().await;
    stage.reaches_its_end().await;
    stage.sandbox.aws.calls(Calls::all())
}

async fn deny(kube: &Kubernetes, scenario: Scenario, call: Call) {
    let stage = Stage::set(kube, scenario).await;
    let (tenant, action) = (&stage.tenants[0], call.iam_action());
    stage.sandbox.aws.deny(&tenant.user.arn, &action);
    stage.act().await;
    tokio::select! {
        () = reports(&stage, "AccessDenied", &action) => {
            let counted = tenant.operator.metrics().await.value("unauthorized_operation_total", &[("action", &action)]);
            assert!(counted >= Some(1.0), "the metric does not count {action}");
        }
        // A read may have been a routine one, that the work can do without.
        () = stage.reaches_its_end(), if !call.is_write => {}
    }
    stage.sandbox.aws.allow(&tenant.user.arn, &action);
    stage.reaches_its_end().await;
    stage.tear_down().await;
}

#[tokio::test]
async fn a_full_zone_is_a_quota_in_either_form_of_route53s_refusal() {
    for is_bare in [false, true] {
        let sandbox = Sandbox::new();
        let cluster = sandbox.cluster("alpha").config(json!({"syncPeriod": "10m"})).start().await;
        let zone_id = &cluster.nodes.zone_id;
        let spec = |name: &str| sandbox.spec().zone(json!({"id": zone_id})).hostname(name);
        let (first, _) = cluster.create_ready("first", &spec("first")).await;
        // With NS and SOA.
        let present = sandbox.aws.records(zone_id).len() + 2;
        sandbox.aws.configure(|aws| (aws.records_per_zone, aws.bare_batch_refusals) = (present, is_bare));

        let second = cluster.create("second", &spec("second")).await;
        second.condition("Stalled", true, "QuotaExceeded").await.assert_mentions("Ready", "limit");
        sandbox.aws.clear_calls();
        eventually("two more tries", async || sandbox.aws.count(Calls::to("ChangeResourceRecordSets")) >= 2).await;
        assert_eq!(sandbox.aws.count(Calls::to("ListResourceRecordSets")), 0, "a full zone is 34 pages");

        first.delete().await;
        let status = second.ready().await;
        cluster.assert_reaches(&status.resource_record_set, &status);
    }
}
