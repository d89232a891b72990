//! Two replicas have one writer, and trouble with the API server is outlasted.

use std::time::Duration;

use sandbox::aws::Calls;
use sandbox::kubernetes::Kinds;
use sandbox::operator::Operator;
use sandbox::status::Status;
use sandbox::wait::{consistently, eventually, eventually_within};
use sandbox::{A_WHILE, Cluster, NAME, Sandbox};
use serde_json::json;

/// The default `leaseDuration`.
const LEASE: Duration = Duration::from_secs(15);

async fn leads(operator: &Operator) -> bool {
    operator.metrics().await.value("leader", &[]) == Some(1.0)
}

/// A leader, a follower, and the follower's own identity in AWS, by which the call log tells them apart.
async fn two_replicas(sandbox: &Sandbox) -> (Cluster, Operator, String) {
    let cluster =
        sandbox.cluster("alpha").config(json!({"leaderElection": null})).config_file_only().proxied().start().await;
    eventually("the first leads", async || leads(&cluster.operator).await).await;
    let user = sandbox.aws.add_user("second");
    let keys = [("AWS_ACCESS_KEY_ID", user.access_key_id), ("AWS_SECRET_ACCESS_KEY", user.secret_access_key)];
    let second =
        cluster.another_operator(|launch| launch.env.extend(keys.map(|(key, value)| (key.into(), value)))).await;
    second.start().await;
    eventually("the follower is ready", async || second.probe("/readyz").await).await;
    (cluster, second, user.arn)
}

/// Gives whoever leads something to fix.
fn delete_the_rules(sandbox: &Sandbox, status: &Status) {
    for rule in sandbox.aws.rules_of(&status.security_group_id).iter().filter(|rule| !rule.egress) {
        sandbox.aws.delete_rule(&rule.id);
    }
}

#[tokio::test]
async fn the_follower_takes_over_after_a_kill_and_sooner_after_a_sigterm() {
    let sandbox = Sandbox::new();
    let (cluster, second, second_arn) = two_replicas(&sandbox).await;
    let first = &cluster.operator;
    let before = sandbox.aws.inventory();
    let (object, status) = cluster.create_ready("api", &sandbox.spec().route53()).await;
    consistently(LEASE + A_WHILE, "the first alone leads", async || leads(first).await && !leads(&second).await).await;
    assert_eq!(sandbox.aws.count(Calls::all().by(&second_arn)), 0);
    assert!(second.proxy().writes().iter().all(|write| write.is_bookkeeping()));

    first.kill();
    eventually_within(2 * LEASE, "the second leads", async || leads(&second).await).await;
    delete_the_rules(&sandbox, &status);
    cluster.reaches(NAME, &status).await;

    first.start().await;
    consistently(A_WHILE, "the first stands by", async || !leads(first).await).await;
    assert!(second.terminate().await.success());
    // Generous, yet sooner than the Lease could have expired.
    eventually_within(LEASE * 2 / 3, "the first leads", async || leads(first).await).await;
    object.delete().await;
    sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn a_leader_that_is_cut_off_stops_writing_before_the_follower_starts() {
    let sandbox = Sandbox::new();
    let (cluster, second, second_arn) = two_replicas(&sandbox).await;
    let first = &cluster.operator;
    let (_, status) = cluster.create_ready("api", &sandbox.spec().route53()).await;
    let writes_by = |arn: &str| sandbox.aws.calls(Calls::writes().by(arn));

    first.proxy().cut_off();
    eventually("the second has written for a while", async || {
        delete_the_rules(&sandbox, &status);
        assert!(first.probe("/healthz").await, "a restart would not fix a partition");
        writes_by(&second_arn).first().is_some_and(|call| call.at.elapsed() > A_WHILE)
    })
    .await;
    assert!(!leads(first).await);

    first.proxy().reconnect();
    consistently(A_WHILE, "the second alone leads", async || leads(&second).await && !leads(first).await).await;
    assert!(writes_by(&cluster.user.arn).last().unwrap().at < writes_by(&second_arn)[0].at, "both wrote at once");

    second.terminate().await;
    delete_the_rules(&sandbox, &status);
    cluster.reaches(NAME, &status).await;
}

#[tokio::test]
async fn it_outlasts_a_restart_of_the_api_server() {
    let sandbox = Sandbox::new();
    let builder = sandbox.cluster("alpha").config(json!({"leaderElection": null}));
    let mut cluster = builder.private_control_plane(Kinds::default()).start().await;
    let before = sandbox.aws.inventory();
    let (object, status) = cluster.create_ready("api", &sandbox.spec().route53().external_name_service("api")).await;
    sandbox.settles_for(A_WHILE).await;
    sandbox.aws.clear_calls();

    cluster.kube.kill_api_server();
    consistently(LEASE, "it is alive", async || cluster.operator.probe("/healthz").await).await;
    cluster.kube.restart_api_server().await;
    eventually("it leads again", async || leads(&cluster.operator).await).await;
    sandbox.assert_no_writes_for(A_WHILE).await;
    assert_eq!(sandbox.aws.count(Calls::writes()), 0);
    assert_eq!(object.ready().await, status);

    cluster.set_private_dns_flag(true).await;
    object.delete().await;
    let (later, status) = cluster.create_ready("later", &sandbox.spec().private_dns()).await;
    assert_eq!(status.dns_path, "PrivateDns", "the ConfigMap is still followed");
    later.delete().await;
    sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn what_changed_while_a_watch_expired_is_caught_up_with() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").proxied().start().await;
    let proxy = cluster.operator.proxy();
    let (deleted, gone) = cluster.create_ready("deleted", &sandbox.spec()).await;
    let (edited, _) = cluster.create_ready("edited", &sandbox.spec().route53().external_name_service("api")).await;

    proxy.cut_off();
    deleted.start_deleting().await;
    edited.patch_spec(json!({"tags": {"team": "data"}})).await;
    cluster.service("api").delete().await;
    let created = cluster.create("created", &sandbox.spec()).await;
    proxy.expire_watches();
    proxy.reconnect();

    deleted.gone().await;
    assert!(sandbox.aws.group(&gone.security_group_id).is_none());
    created.ready().await;
    let status = edited.ready().await;
    eventually("the tag is set", async || sandbox.endpoint(&status).tags.contains_key("team")).await;
    eventually("the Service is back", async || cluster.service("api").exists().await).await;
    assert!(proxy.expiries() > 0, "no watch expired");
}
