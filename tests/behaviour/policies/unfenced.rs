//! What is refused with no policy.

use futures::future::join_all;
use sandbox::aws::{Calls, Vpc};
use sandbox::{NAMESPACE, Sandbox};
use serde_json::json;

use super::other_kinds::acceptance;
use super::{create, refused, start};

#[tokio::test]
async fn another_objects_group_and_a_zone_that_hides_what_the_cluster_needs() {
    let sandbox = Sandbox::new();
    let cluster = start(&sandbox, json!({})).await;
    let (owner, status) = cluster.create_ready("owner", &sandbox.spec()).await;
    let before = sandbox.aws.inventory();

    let in_zone = |domain: &str| sandbox.spec().route53().zone(json!({"domainName": domain}));
    let apps = format!("apps.{}", cluster.nodes.base_domain);
    let cases = [
        (sandbox.spec().security_group(json!({"additionalIds": [status.security_group_id]})), "/owner"),
        (in_zone("amazonaws.com"), "would hide amazonaws.com"),
        (in_zone("com"), "would hide"),
        (in_zone("us-gov-east-1.amazonaws.com"), "would hide us-gov-east-1.amazonaws.com"),
        (in_zone(&apps), &apps),
        (in_zone(&format!("oauth-openshift.{apps}")), "would hide oauth-openshift"),
    ];
    let attempts = cases.iter().enumerate().map(async |(index, (spec, cause))| {
        refused(&create(&cluster, &format!("case-{index}"), spec).await, cause).await;
    });
    join_all(attempts).await;
    sandbox.assert_unchanged_since(&before);

    // The cluster's own zone exists, and one service's name may be taken.
    for (name, domain) in [("own", cluster.nodes.base_domain.as_str()), ("one", "sqs.us-gov-east-1.amazonaws.com")] {
        create(&cluster, name, &in_zone(domain).hostname("db")).await.ready().await;
    }
    // The cluster does not resolve names in another VPC.
    let other = sandbox.aws.add_cluster(&sandbox.aws.add_vpc(Vpc::default()).id, "other");
    let elsewhere = json!({"vpc": {"autoDiscoverSubnets": false, "subnetIds": other.subnet_ids}, "securityGroup": {"useVpcCidr": true}});
    create(&cluster, "elsewhere", &in_zone(&apps).with(elsewhere)).await.ready().await;
    owner.delete().await;
}

#[tokio::test]
async fn allowed_role_arns_binds_an_acceptance_outside_the_operators_namespace_once_it_is_set() {
    let sandbox = Sandbox::new();
    let config = json!({"enableVpcEndpointAcceptanceController": true, "allowedRoleArns": ["*:role/other"]});
    let (cluster, mut manifest) = (start(&sandbox, config).await, acceptance(&sandbox, &sandbox.aws.add_role("admin")));
    let teams = cluster.apply(manifest.clone()).await;
    teams.condition("Stalled", true, "ReferenceNotAllowed").await.assert_mentions("Stalled", "allowedRoleArns");
    assert_eq!(sandbox.aws.count(Calls::to("AssumeRole")), 0);

    manifest["metadata"]["namespace"] = NAMESPACE.into();
    cluster.apply(manifest).await.ready().await;
    cluster.operator.configure(json!({"allowedRoleArns": []})).await;
    teams.ready().await;
}
