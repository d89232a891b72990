//! One identity's trouble stays its own.

use sandbox::aws::{Calls, Fault};
use sandbox::spec::Spec;
use sandbox::wait::eventually;
use sandbox::{A_WHILE, Cluster, NAME, Sandbox};
use serde_json::json;

async fn cluster(sandbox: &Sandbox, id: &str) -> Cluster {
    sandbox.cluster(id).config(json!({"allowedRoleArns": ["*"]})).start().await
}

fn as_role(spec: Spec, role: &str) -> Spec {
    spec.with(json!({"assumeRoleArn": role}))
}

#[tokio::test]
async fn a_role_that_cannot_be_assumed_blinds_no_other_object_of_its_account() {
    let sandbox = Sandbox::new();
    sandbox.aws.configure(|settings| settings.session_lifetime = A_WHILE * 2);
    let cluster = cluster(&sandbox, "alpha").await;
    let (troubled, _) = cluster.create_ready("first", &as_role(sandbox.spec(), &sandbox.aws.add_role("first"))).await;
    let (healthy, mut status) = cluster.create_ready("api", &sandbox.spec().route53()).await;

    let outage = sandbox.aws.inject(Calls::to("AssumeRole"), Fault::ServerError);
    tokio::time::sleep(A_WHILE * 2).await;
    troubled.patch_spec(json!({"tags": {"team": "a"}})).await;
    eventually("the role to be needed again", async || outage.hits() > 0).await;
    for is_deleted in [false, true] {
        if is_deleted {
            troubled.start_deleting().await;
        }
        sandbox.aws.delete_endpoint(&status.vpc_endpoint_id);
        status = healthy.wait_until("a new endpoint", |now| now.replaces(&status) && now.is_ready()).await;
        cluster.assert_reaches(NAME, &status);
    }
    outage.lift();
    troubled.gone().await;
}

#[tokio::test]
async fn a_service_is_described_as_whoever_needs_it() {
    let sandbox = Sandbox::new();
    let cluster = cluster(&sandbox, "alpha").await;
    let mut order = fastrand::Rng::with_seed(1);
    let mut objects = Vec::new();
    // The owner of a service lets only some principals see it.
    for index in 0..6 {
        let (name, is_allowed) = (format!("role-{index}"), index > 0 && (index == 1 || order.bool()));
        let role = sandbox.aws.add_role(&name);
        if !is_allowed {
            sandbox.aws.inject(Calls::to("DescribeVpcEndpointServices").by(&role), Fault::error("InvalidServiceName"));
        }
        let object = cluster.create(&name, &as_role(sandbox.spec(), &role)).await;
        object.wait_until("a verdict", |status| status.is_ready() || status.is_true("Stalled")).await;
        objects.push((object, is_allowed));
    }
    for (object, is_allowed) in objects {
        let status = object.status().await;
        assert!(
            if is_allowed { status.is_ready() } else { status.has("Stalled", true, "ServiceNotFound") },
            "{status:?}"
        );
    }
}

async fn the_holders_own_identity_decides_on_admission(may_revoke: bool) {
    let sandbox = Sandbox::new();
    let (alpha, beta) = tokio::join!(cluster(&sandbox, "alpha"), cluster(&sandbox, "beta"));
    let role = sandbox.aws.add_role("holder");
    sandbox.aws.deny(if may_revoke { &alpha.user.arn } else { &role }, "ec2:RevokeSecurityGroupIngress");
    alpha.create_ready("first", &sandbox.spec()).await;
    let (holder, status) = alpha.create_ready("api", &as_role(sandbox.spec().route53(), &role)).await;
    let alone = sandbox.admitted(&status);

    let standby = beta.create("api", &sandbox.spec().route53()).await;
    if may_revoke {
        standby.ready().await;
        beta.assert_reaches(NAME, &status);
    } else {
        holder.condition("Degraded", true, "PeerNotAdmitted").await;
        assert_eq!(sandbox.admitted(&status), alone);
    }
}

#[tokio::test]
async fn a_holder_that_may_revoke_admits_though_another_identity_may_not() {
    the_holders_own_identity_decides_on_admission(true).await;
}

#[tokio::test]
async fn a_holder_that_may_not_revoke_admits_no_one_though_another_identity_may() {
    the_holders_own_identity_decides_on_admission(false).await;
}
