//! Users' tags, from the spec and from Infrastructure.

use sandbox::Sandbox;
use sandbox::aws::Tags;
use sandbox::status::Status;
use serde_json::{Value, json};

use super::{assert_at_rest, assert_rests_and_leaves_nothing, becomes};

/// The tags of the endpoint, the group, the zone and the group's two ingress rules.
fn tags_of_everything(sandbox: &Sandbox, status: &Status) -> Vec<Tags> {
    let rules = sandbox.aws.rules_of(&status.security_group_id).into_iter().filter(|rule| !rule.egress);
    let zone = sandbox.aws.zone(status.zone_id()).unwrap();
    let others = [sandbox.endpoint(status).tags, sandbox.group(status).tags, zone.tags];
    others.into_iter().chain(rules.map(|rule| rule.tags)).collect()
}

async fn everything_gets(sandbox: &Sandbox, status: &Status, expected: Value) {
    let is_ours = |key: &str| key == "Name" || key == "red-hat-managed" || key.contains(".io/");
    let users = |tags: Tags| tags.into_iter().filter(|(key, _)| !is_ours(key)).collect::<Value>();
    let found = async || tags_of_everything(sandbox, status).into_iter().map(users).collect::<Vec<_>>();
    becomes(vec![expected; 5], found).await;
}

#[tokio::test]
async fn tags_reach_everything_and_only_those_that_we_set_are_removed() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").prepare().await;
    let publish = async |tags: &[(&str, &str)]| {
        let tags: Value = tags.iter().map(|(key, value)| json!({"key": key, "value": value})).collect();
        cluster.infrastructure().patch(json!({"status": {"platformStatus": {"aws": {"resourceTags": tags}}}})).await;
    };
    publish(&[("org", "acme"), ("team", "platform"), ("red-hat-managed", "false")]).await;
    cluster.operator.start().await;
    let before = sandbox.aws.inventory();

    let spec =
        sandbox.spec().route53().with(json!({"tags": {"team": "payments", "cost centre": "a+b=c", "empty": ""}}));
    let (object, status) = cluster.create_ready("api", &spec).await;
    let tags = json!({"org": "acme", "team": "payments", "cost centre": "a+b=c", "empty": ""});
    everything_gets(&sandbox, &status, tags).await;
    assert!(tags_of_everything(&sandbox, &status).iter().all(|tags| tags["red-hat-managed"] == "true"));
    assert_at_rest(&sandbox, &object).await;

    let rules = sandbox.aws.rules_of(&status.security_group_id).into_iter().filter(|rule| !rule.egress);
    let others = [&status.vpc_endpoint_id, &status.security_group_id, status.zone_id()].map(String::from);
    rules.map(|rule| rule.id).chain(others).for_each(|id| sandbox.aws.tag(&id, "scanned", "yes"));
    sandbox.aws.tag(&status.vpc_endpoint_id, "org", "drifted");
    // Which tags are ours must outlast the process.
    cluster.operator.kill();
    object.patch_spec(json!({"tags": {"team": null, "cost centre": "42", "empty": null}})).await;
    cluster.operator.start().await;
    let tags = json!({"org": "acme", "team": "platform", "cost centre": "42", "scanned": "yes"});
    everything_gets(&sandbox, &status, tags).await;

    object.patch_spec(json!({"tags": null})).await;
    everything_gets(&sandbox, &status, json!({"org": "acme", "team": "platform", "scanned": "yes"})).await;
    publish(&[]).await;
    everything_gets(&sandbox, &status, json!({"scanned": "yes"})).await;
    assert_rests_and_leaves_nothing(&sandbox, &object, &before).await;
}

#[tokio::test]
async fn a_tag_that_may_not_be_removed_degrades_and_blocks_nothing() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    sandbox.aws.allow_as_existing_installation(&cluster.user.arn);
    let before = sandbox.aws.inventory();
    let (object, _) = cluster.create_ready("api", &sandbox.spec().with(json!({"tags": {"old": "1"}}))).await;

    object.patch_spec(json!({"tags": {"old": null, "new": "2"}})).await;
    let status = object.condition("Degraded", true, "AccessDenied").await;
    status.assert_mentions("Degraded", "ec2:DeleteTags");
    assert!(status.is_ready());
    becomes(true, async || sandbox.endpoint(&status).tag("new") == Some("2")).await;

    object.delete().await;
    sandbox.assert_unchanged_since(&before);
}
