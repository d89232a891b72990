//! Other tools change what the operator has written.

use sandbox::spec::tcp;
use sandbox::wait::eventually;
use sandbox::{PORT, Sandbox};
use serde_json::json;

#[tokio::test]
async fn a_dropped_port_is_closed_though_its_rules_lost_their_tags() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let spec = sandbox.spec().security_group(json!({"ingressRules": [tcp(PORT), tcp(8443)]}));
    let (object, status) = cluster.create_ready("api", &spec).await;

    cluster.operator.kill();
    sandbox
        .aws
        .rules_of(&status.security_group_id)
        .iter()
        .for_each(|rule| sandbox.aws.edit_tags(&rule.id, |tags| tags.clear()));
    object.patch_spec(json!({"securityGroup": {"ingressRules": [tcp(PORT)]}})).await;
    cluster.operator.start().await;
    eventually("the port to close", async || {
        sandbox.admitted(&status).iter().all(|(_, port)| *port == i32::from(PORT))
    })
    .await;
    assert_eq!(sandbox.admitted(&status).len(), cluster.nodes.node_group_ids.len());
}
