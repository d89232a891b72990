//! A failed or partial read is never taken to mean that something is gone.

use std::time::Duration;

use sandbox::aws::{Calls, Endpoint, Fault};
use sandbox::kubernetes::{ControlPlane, Kubernetes};
use sandbox::wait::{consistently, eventually};
use sandbox::{A_WHILE, Sandbox};
use serde_json::json;

use super::batch::run_all;
use super::tenant::Tenant;

/// Longer than a restarted operator doubts what AWS does not list.
const PAST_DOUBT: Duration = Duration::from_secs(20);

fn reads(of: &str) -> Calls {
    Calls::to(of).such_that(|call| !call.is_write)
}

/// A Ready object, whose endpoint and group are not on the first page of their listings.
async fn at_rest(kube: &Kubernetes, sandbox: &Sandbox) -> Tenant {
    let tenant = Tenant::start(kube, sandbox, "alpha", json!({"syncPeriod": "3s"})).await;
    let first_listed =
        Endpoint { id: "vpce-00000000000000000".into(), ..Endpoint::new(&sandbox.vpc.id, &sandbox.service) };
    sandbox.aws.tag(&sandbox.aws.add_endpoint(first_listed).id, "kubernetes.io/aws-vpce-operator", "managed");
    sandbox.aws.configure(|settings| settings.page_size = 1);
    tenant.apply(&sandbox.spec().route53()).await;
    tenant.object.ready().await;
    sandbox.settles_for(A_WHILE).await;
    sandbox.aws.clear_calls();
    tenant
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_ready_object_stays_ready_and_untouched_while_reads_fail() {
    let kube = ControlPlane::pooled().await;
    let later_pages = reads("ec2").such_that(|call| call.param("NextToken").is_some());
    let cases = [
        ("ec2", reads("ec2"), Fault::ServerError, "Unavailable"),
        ("later pages", later_pages, Fault::ServerError, "Unavailable"),
        ("route53", reads("route53"), Fault::Throttle, "Throttled"),
        ("records", reads("ListResourceRecordSets"), Fault::error("AccessDenied"), "AccessDenied"),
        ("credentials", Calls::all(), Fault::ExpiredCredentials, "CredentialsUnavailable"),
    ];
    let runs =
        cases.map(|(name, calls, fault, reason)| (name.to_owned(), while_reads_fail(&kube, calls, fault, reason)));
    run_all(runs.into()).await;
}

async fn while_reads_fail(kube: &Kubernetes, calls: Calls, fault: Fault, reason: &str) {
    let sandbox = Sandbox::new();
    let tenant = at_rest(kube, &sandbox).await;
    let (object, first) = (&tenant.object, tenant.object.status().await);

    let injection = sandbox.aws.inject(calls, fault);
    assert!(object.condition("Degraded", true, reason).await.is_ready());
    // With no earlier listing to fall back on.
    tenant.operator.restart().await;
    consistently(PAST_DOUBT, "it is Ready", async || object.status().await.is_ready()).await;

    injection.lift();
    assert_eq!(object.wait_until("not Degraded", |now| now.condition("Degraded").is_none()).await, first);
    assert_eq!(sandbox.aws.count(Calls::writes()), 0);
}

#[tokio::test]
async fn an_empty_page_is_not_the_end_and_a_failed_read_keeps_the_finalizer() {
    let (kube, sandbox) = (ControlPlane::pooled().await, Sandbox::new());
    let tenant = at_rest(&kube, &sandbox).await;
    let (object, first) = (&tenant.object, tenant.object.status().await);

    let is_first_page =
        |call: &sandbox::aws::Call| call.params.keys().all(|key| !key.eq_ignore_ascii_case("NextToken"));
    let empty = ["ec2", "ListHostedZonesByVPC"]
        .map(|of| sandbox.aws.inject(reads(of).such_that(is_first_page), Fault::EmptyPage));
    tenant.operator.restart().await;
    consistently(PAST_DOUBT, "the status stays", async || object.status().await == first).await;
    assert!(empty[0].hits() > 0);
    assert_eq!(sandbox.aws.count(Calls::writes()), 0);

    let outage = sandbox.aws.inject(reads("ec2"), Fault::ServerError);
    tenant.operator.kill();
    object.start_deleting().await;
    tenant.operator.start().await;
    object.condition("Ready", false, "Unavailable").await;
    consistently(PAST_DOUBT, "the object stays", async || object.exists().await).await;

    outage.lift();
    eventually("the object goes", async || !object.exists().await).await;
    assert!(sandbox.aws.endpoint(&first.vpc_endpoint_id).is_none());
    assert!(sandbox.aws.group(&first.security_group_id).is_none() && sandbox.aws.zone(first.zone_id()).is_none());
}
