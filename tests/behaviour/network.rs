//! Security group rules and subnets.

use sandbox::aws::{Group, Rule, Subnet};
use sandbox::kubernetes::Kinds;
use sandbox::spec::tcp;
use sandbox::wait::eventually;
use sandbox::{NAME, Sandbox};
use serde_json::json;

fn sorted<T: Ord + Clone>(items: &[T]) -> Vec<T> {
    let mut items = items.to_vec();
    items.sort();
    items
}

#[tokio::test]
async fn rules_follow_the_spec_and_others_rules_stay() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").private_dns().start().await;
    let (object, status) = cluster.create_ready("api", &sandbox.spec().private_dns()).await;
    let nodes_on = |port| cluster.nodes.node_group_ids.iter().map(|id| (id.clone(), port)).collect::<Vec<_>>();
    assert_eq!(sandbox.admitted(&status), sorted(&nodes_on(443)));
    let probe = cluster.watch(NAME);

    sandbox.aws.add_rule(Rule::ingress(&status.security_group_id, 22, "192.0.2.0/24"));
    let by_hand = vec![("192.0.2.0/24".to_owned(), 22)];
    let office = json!({"fromPort": 8443, "toPort": 8443, "protocol": "tcp", "cidrIp": "10.9.0.0/24"});
    object.patch_spec(json!({"securityGroup": {"ingressRules": [tcp(443), office]}})).await;
    let widened = sorted(&[nodes_on(443), by_hand.clone(), vec![("10.9.0.0/24".into(), 8443)]].concat());
    eventually("the new rule is there", async || sandbox.admitted(&status) == widened).await;
    object.event("Updated").await;
    assert_eq!(probe.outages(), [""; 0]);

    object.patch_spec(json!({"securityGroup": {"ingressRules": [tcp(9997)]}})).await;
    let moved = sorted(&[nodes_on(9997), by_hand].concat());
    eventually("the old rules are revoked", async || sandbox.admitted(&status) == moved).await;
    assert_eq!(sandbox.aws.can_connect(&cluster.nodes, NAME, 9997), Ok(status.vpc_endpoint_id.clone()));
    assert!(cluster.connection(NAME).is_err());
    let rules = sandbox.aws.rules_of(&status.security_group_id);
    assert!(rules.iter().any(|rule| rule.egress && rule.protocol == "-1"), "AWS's default egress rule has gone");
}

#[tokio::test]
async fn subnets_are_discovered_or_given_and_follow_the_spec() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").private_dns().start().await;
    sandbox.aws.add_cluster(&sandbox.vpc.id, "neighbour");
    let (object, status) = cluster.create_ready("api", &sandbox.spec().private_dns()).await;
    assert_eq!(sorted(&sandbox.endpoint(&status).subnet_ids), sorted(&cluster.nodes.subnet_ids));

    // In the zone of a subnet that it replaces, which AWS accepts only in one call.
    let untagged = sandbox.aws.add_subnet(Subnet::new(&sandbox.vpc.id, 'a')).id;
    let given = sorted(&[untagged, cluster.nodes.subnet_ids[1].clone()]);
    object.patch_spec(json!({"vpc": {"autoDiscoverSubnets": false, "subnetIds": given}})).await;
    object.wait_until("the given subnets", |now| now.is_ready() && sorted(&now.subnet_ids) == given).await;
    assert_eq!(sorted(&sandbox.endpoint(&status).subnet_ids), given);
    cluster.reaches(NAME, &status).await;
}

#[tokio::test]
async fn on_plain_kubernetes_the_config_names_the_cluster_and_its_nodes() {
    let sandbox = Sandbox::new();
    let plain = Kinds { openshift: false, ..Kinds::default() };
    let mut cluster =
        sandbox.cluster("plain").private_dns().without_node_objects().private_control_plane(plain).start().await;
    let nodes = sandbox.aws.add_group(Group::new(&sandbox.vpc.id, "untagged-nodes")).id;
    cluster.nodes.node_group_ids = vec![nodes.clone()];
    let before = sandbox.aws.inventory();

    let object = cluster.create("api", &sandbox.spec().private_dns()).await;
    let lost = object.wait_until("a verdict", |now| now.condition("Ready").is_some_and(|c| c.status == "False")).await;
    lost.assert_mentions("Ready", "clusterId");
    sandbox.assert_unchanged_since(&before);

    let config = json!({"clusterId": "plain", "region": sandbox.aws.region(), "nodeSecurityGroupIds": [nodes]});
    cluster.operator.configure(config).await;
    let status = object.ready().await;
    cluster.assert_reaches(NAME, &status);
    assert_eq!(sandbox.admitted(&status), [(nodes, 443)]);

    object.delete().await;
    sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn a_rule_with_no_source_is_not_ready_until_the_node_groups_are_found() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").private_dns().without_node_objects().prepare().await;
    let tag = cluster.nodes.tag_key();
    cluster.nodes.node_group_ids.iter().for_each(|group| sandbox.aws.untag(group, &tag));
    cluster.operator.start().await;

    let object = cluster.create("api", &sandbox.spec().private_dns()).await;
    let sourceless = |now: &sandbox::status::Status| {
        now.condition("AWSSecurityGroupReady").is_some_and(|group| group.message.contains("nodeSecurityGroupIds"))
    };
    let status = object.wait_until("the fix for a rule with no source", sourceless).await;
    assert!(!status.is_ready() && !status.is_true("AWSSecurityGroupReady"));

    cluster.nodes.node_group_ids.iter().for_each(|group| sandbox.aws.tag(group, &tag, "owned"));
    cluster.reaches(NAME, &object.ready().await).await;
}
