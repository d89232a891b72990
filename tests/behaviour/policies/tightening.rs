//! A policy that is tightened over objects that exist.

use sandbox::spec::tcp;
use sandbox::{A_WHILE, Sandbox};
use serde_json::json;

use super::{NAME, allowed, create, fenced, open_to, refused, start};

#[tokio::test]
async fn what_exists_keeps_working_cannot_be_widened_and_can_be_deleted() {
    let sandbox = Sandbox::new();
    let cluster = start(&sandbox, fenced(&sandbox, json!({}))).await;
    let before = sandbox.aws.inventory();
    let object = create(&cluster, "api", &allowed(&sandbox).security_group(open_to("10.0.1.0/24"))).await;
    let status = object.ready().await;
    sandbox.settles_for(A_WHILE).await;
    let (probe, built) = (cluster.watch(NAME), sandbox.aws.inventory());

    cluster.operator.configure(fenced(&sandbox, json!({"services": [], "domains": [], "cidrs": []}))).await;
    let degraded = object.condition("Degraded", true, "NotAllowed").await;
    assert!(degraded.is_ready());
    degraded.assert_mentions("Degraded", "spec.serviceName");
    sandbox.assert_unchanged_since(&built);
    assert_eq!(probe.outages(), [""; 0]);

    // Its name is still looked after.
    sandbox.aws.delete_record(status.zone_id(), NAME, "CNAME");
    cluster.reaches(NAME, &status).await;
    sandbox.returns_to(&built).await;

    let (probe, rules) = (cluster.watch(NAME), open_to("10.0.1.0/24")["ingressRules"].clone());
    for edit in [
        json!({"securityGroup": {"ingressRules": [tcp(8443)]}}),
        json!({"securityGroup": {"ingressRules": rules}, "customDns": {"route53PrivateHostedZone": {"record": {"hostname": "new"}}}}),
    ] {
        object.patch_spec(edit).await;
        refused(&object, "spec.serviceName").await.assert_has("Degraded", true, "NotAllowed");
        sandbox.assert_no_writes_for(A_WHILE).await;
        sandbox.assert_unchanged_since(&built);
    }

    let narrower =
        json!({"securityGroup": {"ingressRules": [tcp(443)]}, "customDns": allowed(&sandbox).0["customDns"]});
    object.patch_spec(narrower).await;
    object.ready().await;
    let has_block = || sandbox.admitted(&status).iter().any(|(source, _)| source == "10.0.1.0/24");
    sandbox::wait::eventually("the rule goes", async || !has_block()).await;
    assert_eq!(probe.outages(), [""; 0]);

    object.delete().await;
    sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn credentials_that_made_an_endpoint_still_delete_it() {
    let sandbox = Sandbox::new();
    let role = sandbox.aws.add_role("team-a");
    let mut config = fenced(&sandbox, json!({"roleArns": ["*:role/{namespace}"]}));
    config["allowedRoleArns"] = json!(["*"]);
    let cluster = start(&sandbox, config).await;
    let before = sandbox.aws.inventory();
    let object = create(&cluster, "api", &sandbox.spec().with(json!({"assumeRoleArn": role}))).await;
    object.ready().await;

    cluster.operator.configure(fenced(&sandbox, json!({}))).await;
    assert!(object.condition("Degraded", true, "NotAllowed").await.is_ready());
    object.patch_spec(json!({"assumeRoleArn": sandbox.aws.add_role("admin")})).await;
    refused(&object, "role/admin").await;
    object.delete().await;
    sandbox.assert_unchanged_since(&before);
    let assumed = sandbox.aws.calls(sandbox::aws::Calls::to("AssumeRole"));
    assert!(assumed.iter().all(|call| call.param("RoleArn") == Some(&role)));
}
