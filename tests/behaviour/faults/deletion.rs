//! Deletion finishes, whatever else is deleted with the object and whatever the clock did.

use sandbox::aws::Rule;
use sandbox::kubernetes::{Kinds, Object};
use sandbox::wait::eventually;
use sandbox::{Cluster, NAMESPACE, Sandbox};
use serde_json::json;

use crate::replacement::referents::{keys, secret, with_secret};

#[tokio::test]
async fn a_namespace_goes_with_the_secret_that_its_object_needs() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").private_control_plane(Kinds::default()).start().await;
    let _controller = cluster.kube.start_namespace_controller().await;
    let (before, user) = (sandbox.aws.inventory(), sandbox.aws.add_user("tenant"));
    let tenant = async |cluster: &Cluster, name: &str| -> (Object, Object) {
        let namespace = cluster.create_namespace(name).await;
        let credentials = secret(cluster, (name, "aws"), keys(&user)).await;
        let object = cluster.apply(with_secret(sandbox.spec().route53(), (name, "aws")).manifest(name, "api")).await;
        object.ready().await;
        // The controller deletes kinds in no set order. This is the worse one.
        credentials.delete().await;
        (namespace, object)
    };

    let (namespace, object) = tenant(&cluster, "running").await;
    object
        .wait_until("the loss", |status| status.conditions.iter().any(|it| it.reason == "CredentialsUnavailable"))
        .await;
    namespace.delete().await;
    sandbox.assert_unchanged_since(&before);

    let (namespace, object) = tenant(&cluster, "restarted").await;
    cluster.operator.kill();
    namespace.start_deleting().await;
    cluster.operator.start().await;
    let says_how = |message: &str| message.contains("create the Secret in the operator's namespace");
    object.wait_until("the way out", |status| status.conditions.iter().any(|it| says_how(&it.message))).await;
    secret(&cluster, (NAMESPACE, "rescue"), keys(&user)).await;
    object.patch_spec(json!({"awsCredentialOverrideRef": {"namespace": NAMESPACE, "name": "rescue"}})).await;
    namespace.gone().await;
    sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn an_endpoint_with_no_room_for_another_tag_is_deleted() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let before = sandbox.aws.inventory();
    let (object, status) = cluster.create_ready("api", &sandbox.spec().route53()).await;
    for index in sandbox.endpoint(&status).tags.len()..50 {
        sandbox.aws.tag(&status.vpc_endpoint_id, &format!("cost-{index}"), "x");
    }
    object.delete().await;
    sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn a_drain_that_was_stored_under_a_wrong_clock_lasts_no_longer_than_its_ttl() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let spec = sandbox.spec().route53().zone(json!({"record": {"ttl": 10}}));
    let (object, first) = cluster.create_ready("api", &spec).await;
    object.patch_spec(json!({"serviceName": sandbox.aws.add_service(Default::default()).name})).await;
    let deadline_at = |managed: &serde_json::Value| managed.to_string().contains("\"until\"");
    eventually("the drain to begin", async || deadline_at(&object.get().await["status"]["managed"])).await;

    cluster.operator.kill();
    let stored = object.get().await["status"].to_string();
    object.patch_status(serde_json::from_str(&stored.replace("\"until\":\"20", "\"until\":\"21")).unwrap()).await;
    cluster.operator.start().await;
    let is_gone = async || sandbox.aws.endpoints().iter().all(|endpoint| endpoint.id != first.vpc_endpoint_id);
    eventually("the old endpoint to go", is_gone).await;
}

#[tokio::test]
async fn a_stuck_deletion_names_what_still_uses_the_group() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let (aws, nodes) = (&sandbox.aws, &cluster.nodes);
    let (object, status) = cluster.create_ready("api", &sandbox.spec()).await;
    let instance = aws.add_instance(nodes, &nodes.subnet_ids[0], &[&status.security_group_id]);
    let rules = [Rule::ingress, Rule::egress].into_iter().zip(&nodes.node_group_ids);
    let rules: Vec<Rule> = rules.map(|(rule, id)| aws.add_rule(rule(id, 80, &status.security_group_id))).collect();

    object.start_deleting().await;
    let users = [&instance.interface_id(), &rules[0].group_id, &rules[1].group_id];
    let names_all = |message: &str| users.iter().all(|id| message.contains(*id));
    let stuck =
        object.wait_until("all three to be named", |it| it.conditions.iter().any(|it| names_all(&it.message))).await;
    stuck.assert_has("Ready", false, "DependencyViolation");

    aws.terminate_instance(&instance.id);
    rules.iter().for_each(|rule| aws.delete_rule(&rule.id));
    object.gone().await;
}
