//! AWS refuses a whole call for one bad item. The others still go through.

use sandbox::Sandbox;
use sandbox::aws::{Calls, Fault};
use sandbox::wait::eventually;
use serde_json::json;

#[tokio::test]
async fn a_rule_for_a_group_that_is_gone_is_named_and_the_others_are_added() {
    let sandbox = Sandbox::new();
    let (aws, cluster) = (&sandbox.aws, sandbox.cluster("alpha").start().await);
    let (object, status) = cluster.create_ready("api", &sandbox.spec()).await;

    let gone = "sg-0123456789abcdef0";
    let rules = json!([
        {"fromPort": 443},
        {"fromPort": 80, "cidrIp": "10.8.0.0/16"},
        {"fromPort": 81, "groupId": gone},
        {"fromPort": 82, "cidrIp": "10.9.0.0/16"},
    ]);
    object.patch_spec(json!({"securityGroup": {"ingressRules": rules}})).await;
    let is_open = |port| aws.rules_of(&status.security_group_id).iter().any(|it| !it.egress && it.covers_tcp(port));
    eventually("the other rules", async || is_open(80) && is_open(82)).await;
    object
        .wait_until("the rule is named", |it| it.condition("Ready").is_some_and(|it| it.message.contains(gone)))
        .await;
    assert!(is_open(443) && !is_open(81));
}

#[tokio::test]
async fn a_tag_that_is_refused_holds_up_no_other() {
    let sandbox = Sandbox::new();
    let (aws, cluster) = (&sandbox.aws, sandbox.cluster("alpha").start().await);
    let (object, status) = cluster.create_ready("api", &sandbox.spec()).await;

    let with_bad_tag = Calls::to("CreateTags").such_that(|call| call.params.values().any(|it| it == "refused"));
    let _refusal = aws.inject(with_bad_tag, Fault::error("InvalidParameterValue"));
    object.patch_spec(json!({"tags": {"a": "1", "b": "refused", "c": "3"}})).await;
    let has = |key| sandbox.endpoint(&status).tags.contains_key(key);
    eventually("the other tags", async || has("a") && has("c")).await;
    assert!(!has("b"));
}
