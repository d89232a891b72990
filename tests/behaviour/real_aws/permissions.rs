//! Signatures and denials.

use sandbox::aws::{Calls, Service, Vpc};
use sandbox::spec::Spec;
use sandbox::{ClusterBuilder, NAME, Sandbox};
use serde_json::json;

#[tokio::test]
async fn route53_and_global_sts_are_signed_for_their_own_regions() {
    for (region, home) in
        [("us-gov-east-1", "us-gov-west-1"), ("eu-west-1", "us-east-1"), ("cn-north-1", "cn-northwest-1")]
    {
        let aws = Sandbox::new().aws.in_region(region);
        let (service, role) = (aws.add_service(Service::default()), aws.add_role("endpoints"));
        let addresses = json!([
            {"name": "route53", "url": aws.listen_again().unwrap()},
            {"name": "sts", "url": aws.listen_as_global_sts().unwrap()},
        ]);
        let config = json!({"serviceEndpoints": addresses, "allowedRoleArns": [role]});
        let nodes = aws.add_cluster(&aws.add_vpc(Vpc::default()).id, "alpha");
        let cluster = ClusterBuilder::new(&aws, nodes).config(config).start().await;
        let spec = Spec::new(&service.name).route53().with(json!({"assumeRoleArn": role}));
        let (_, status) = cluster.create_ready("api", &spec).await;
        cluster.assert_reaches(NAME, &status);
        assert_eq!(aws.count(Calls::to("route53")), aws.count(Calls::to("route53").in_region(home)));
    }
}

#[tokio::test]
async fn a_denial_names_the_missing_action_the_policy_and_the_identity() {
    const NEEDED: &str = "route53:AssociateVPCWithHostedZone";
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").private_dns().start().await;
    sandbox.aws.allow_as_existing_installation(&cluster.user.arn);
    let object = cluster.create("api", &sandbox.spec().private_dns()).await;
    let status = object.condition("Stalled", true, "AccessDenied").await;
    for part in [NEEDED, "no identity-based policy", &cluster.user.arn] {
        status.assert_mentions("Ready", part);
    }
    assert!(cluster.operator.metrics().await.value("unauthorized_operation_total", &[("action", NEEDED)]).is_some());

    sandbox.aws.allow(&cluster.user.arn, NEEDED);
    cluster.assert_reaches(NAME, &object.ready().await);

    sandbox.aws.forbid(&cluster.user.arn, "ec2:CreateSecurityGroup");
    let status = cluster.create("other", &sandbox.spec()).await.condition("Stalled", true, "AccessDenied").await;
    status.assert_mentions("Ready", "ec2:CreateSecurityGroup: its service control policy denies it explicitly");
}
