//! `orphans` lists what an object left behind, and nothing that is in use, retained or another cluster's.

use std::collections::BTreeSet;

use sandbox::{NAME, NAMESPACE, Sandbox};
use serde_json::json;

use super::{assert_says, entries, idle_cluster, parsed, run};

#[tokio::test]
async fn it_finds_all_that_an_object_left_and_nothing_else() {
    let sandbox = Sandbox::new();
    let (alpha, beta) = tokio::join!(idle_cluster(&sandbox, "alpha"), sandbox.cluster("beta").start());
    alpha.operator.start().await;
    let in_zone = |name: &str| sandbox.spec().route53().zone(json!({"domainName": format!("{name}.example.org")}));
    let (lost_spec, kept_spec) = (sandbox.spec().route53(), in_zone("kept").with(json!({"deletionPolicy": "Retain"})));
    let (used_spec, other_spec) = (in_zone("used"), in_zone("other"));
    let ((lost, left), (kept, _), _, _) = tokio::join!(
        alpha.create_ready("lost", &lost_spec),
        alpha.create_ready("kept", &kept_spec),
        alpha.create_ready("used", &used_spec),
        beta.create_ready("other", &other_spec),
    );
    kept.delete().await;
    lost.condition("AWSRoute53TagsReady", true, "TagsVerified").await;
    alpha.operator.kill();
    sandbox.aws.allow_as_existing_installation(&alpha.user.arn);
    assert_says(&run(&sandbox, &alpha, &["orphans"], &[]).await, 0, &["No orphans of cluster alpha"]);

    lost.patch(json!({"metadata": {"finalizers": null}})).await;
    lost.delete().await;
    assert_says(&run(&sandbox, &alpha, &["orphans"], &[]).await, 1, &["5 orphans", &format!("{NAMESPACE}/lost")]);
    let report = parsed(&run(&sandbox, &alpha, &["orphans", "-o", "json"], &[]).await);
    let found: BTreeSet<_> =
        entries(&report["items"]).map(|it| ["type", "id"].map(|key| it[key].as_str().unwrap())).collect();
    let marker = format!("cname-{NAME}");
    let expected = [
        ["vpc_endpoint", &left.vpc_endpoint_id],
        ["security_group", &left.security_group_id],
        ["hosted_zone", left.zone_id()],
        ["record", NAME],
        ["record_marker", &marker],
    ];
    assert_eq!(found, BTreeSet::from(expected));
    assert_says(&run(&sandbox, &alpha, &["orphans", "-n", "default"], &[]).await, 0, &["No orphans"]);

    sandbox.aws.deny(&alpha.user.arn, "route53:ListHostedZonesByVPC");
    let phrases = [left.vpc_endpoint_id.as_str(), "incomplete", "route53:ListHostedZonesByVPC"];
    assert_says(&run(&sandbox, &alpha, &["orphans"], &[]).await, 2, &phrases);

    // The commands that it prints.
    sandbox.aws.allow(&alpha.user.arn, "route53:ListHostedZonesByVPC");
    let printed = run(&sandbox, &alpha, &["orphans"], &[]).await.stdout;
    assert!(printed.ends_with(&format!("kubectl delete vpcendpoint -n {NAMESPACE} lost\n")), "{printed}");
    alpha.operator.start().await;
    alpha.apply(serde_yaml::from_str(printed.split("EOF\n").nth(1).unwrap()).unwrap()).await.delete().await;
    alpha.operator.kill();
    assert_says(&run(&sandbox, &alpha, &["orphans"], &[]).await, 0, &["No orphans"]);
}
