//! One field is enough: the defaults, and the short names of AWS's own services.

use sandbox::aws::{Calls, Service, Vpc};
use sandbox::spec::Spec;
use sandbox::{ClusterBuilder, Sandbox};
use serde_json::json;

use super::{assert_at_rest, assert_never_replaced, assert_rests_and_leaves_nothing};

fn only(service: &str) -> Spec {
    Spec(json!({"serviceName": service}))
}

#[tokio::test]
async fn a_short_name_alone_gives_a_working_endpoint_in_any_partition() {
    for (region, prefix) in [("us-gov-east-1", "com"), ("cn-north-1", "cn.com")] {
        let sandbox = Sandbox::new();
        let aws = sandbox.aws.in_region(region);
        let ecr = aws
            .add_service(Service { name: format!("{prefix}.amazonaws.{region}.ecr.api"), ..Service::aws("ecr.api") });
        aws.add_service(Service::aws("ecr.dkr"));
        let nodes = aws.add_cluster(&aws.add_vpc(Vpc::default()).id, "alpha");
        let cluster = ClusterBuilder::new(&aws, nodes).start().await;
        let before = aws.inventory();

        let (object, status) = cluster.create_ready("ecr", &only("ecr.api")).await;
        assert_eq!((&status.vpc_endpoint_service_name, status.subnet_ids.len()), (&ecr.name, 3));
        cluster.assert_reaches(&status.dns_names[0], &status);
        assert!(sandbox.admitted(&status).iter().all(|(source, port)| source.starts_with("sg-") && *port == 443));

        // The two spellings mean one endpoint, and an object that has it lists no services after a restart.
        object.patch_spec(json!({"serviceName": ecr.name})).await;
        object.ready().await;
        cluster.operator.kill();
        let asked = aws.count(Calls::to("DescribeVpcEndpointServices"));
        object.patch_spec(json!({"serviceName": "ecr.api"})).await;
        cluster.operator.start().await;
        assert_rests_and_leaves_nothing(&sandbox, &object, &before).await;
        assert_eq!(aws.count(Calls::to("DescribeVpcEndpointServices")), asked);
        assert_never_replaced(&sandbox);
    }
}

#[tokio::test]
async fn a_wrong_name_is_answered_with_the_right_one_and_takes_nothing_away() {
    let sandbox = Sandbox::new();
    let [secrets, _] = ["secretsmanager", "sts"].map(|name| sandbox.aws.add_service(Service::aws(name)));
    let cluster = sandbox.cluster("alpha").start().await;
    let before = sandbox.aws.inventory();
    for (name, written, hint) in [
        ("typo", "secretmanager", "did you mean secretsmanager?"),
        ("full-typo", "com.amazonaws.us-gov-east-1.secretmanager", &format!("did you mean {}?", secrets.name)),
        ("elsewhere", "com.amazonaws.eu-west-1.secretsmanager", &format!("here it is {}", secrets.name)),
        ("unknown", "xyzzy", "describe-vpc-endpoint-services"),
    ] {
        cluster
            .create(name, &only(written))
            .await
            .condition("Stalled", true, "ServiceNotFound")
            .await
            .assert_mentions("Ready", hint);
    }
    sandbox.assert_unchanged_since(&before);

    let (object, status) = cluster.create_ready("sts", &only("sts")).await;
    object.patch_spec(json!({"serviceName": "stss"})).await;
    object.condition("Stalled", true, "ServiceNotFound").await.assert_has("AWSVpcEndpointReady", true, "available");
    cluster.assert_reaches(&status.dns_names[0], &status);
}

#[tokio::test]
async fn an_empty_group_admits_no_one_and_a_rule_needs_only_its_port() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let object = cluster.create("api", &only(&sandbox.service.name).security_group(json!({}))).await;
    assert_eq!(sandbox.admitted(&object.condition("Ready", false, "NoIngressRules").await), []);

    object.patch_spec(json!({"securityGroup": {"ingressRules": [{"fromPort": 5432}]}})).await;
    assert_at_rest(&sandbox, &object).await;
    let rules = sandbox.aws.rules_of(&object.status().await.security_group_id);
    let ingress: Vec<_> = rules.iter().filter(|rule| !rule.egress).map(|rule| (&*rule.protocol, rule.ports)).collect();
    assert_eq!(ingress, [("tcp", (5432, 5432)); 2]);
}
