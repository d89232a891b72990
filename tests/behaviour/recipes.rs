//! Each recipe in `config/recipes/` is applied as it is, and the nodes connect by the vendor's names and ports.

use sandbox::aws::{Service, Vpc};
use sandbox::{ClusterBuilder, Sandbox};

use crate::examples::manifests_in;

const PRIVATE_EKS: [&str; 7] = ["ec2", "sts", "eks-auth", "ecr.api", "ecr.dkr", "elasticloadbalancing", "logs"];
const DATADOG: [(&str, &str); 3] = [
    ("d1", "metrics.agent.datadoghq.com"),
    ("d2", "agent-http-intake.logs.datadoghq.com"),
    ("d3", "api.datadoghq.com"),
];
/// By object: a name that its clients use, and the ports.
const VENDORS: [(&str, &str, &[u16]); 7] = [
    ("confluent", "lkc-abc123.dom4gl2rd6w.us-east-1.aws.confluent.cloud", &[443, 9092]),
    ("confluent", "e-0a1b.use1-az2.dom4gl2rd6w.us-east-1.aws.confluent.cloud", &[9092]),
    ("snowflake", "xy12345.us-east-1.privatelink.snowflakecomputing.com", &[443]),
    ("snowflake", "ocsp.xy12345.us-east-1.privatelink.snowflakecomputing.com", &[80]),
    ("elastic", "my-deployment.vpce.us-east-1.aws.elastic-cloud.com", &[443, 9243]),
    ("temporal", "my-namespace.a1b2c.tmprl.cloud", &[7233]),
    ("atlas", "", &[1024, 27017, 65535]),
];

#[tokio::test]
async fn the_nodes_connect_through_every_recipe() {
    let sandbox = Sandbox::new();
    let aws = sandbox.aws.in_region("us-east-1");
    let vendor = |end: &str| Service::with_id(&format!("vpce-svc-000000000000000{end}"));
    let own = PRIVATE_EKS.map(|name| (name.replace('.', "-"), aws.add_service(Service::aws(name))));
    let datadog = DATADOG.map(|(end, name)| aws.add_service(vendor(end).with_private_name(name)));
    let s3 = aws.add_service(Service::s3());
    for end in ["c1", "51", "e1", "71", "a1"] {
        aws.add_service(vendor(end));
    }
    let nodes = aws.add_cluster(&aws.add_vpc(Vpc::default()).id, "alpha");
    let cluster = ClusterBuilder::new(&aws, nodes).private_dns().start().await;

    let mut objects = Vec::new();
    for file in manifests_in("config/recipes") {
        objects.extend(cluster.apply_file(&file).await);
    }
    let mut statuses = std::collections::BTreeMap::new();
    for object in &objects {
        statuses.insert(object.name(), object.ready().await);
    }
    assert!(statuses.values().all(|status| !status.is_true("Degraded")));

    let by_private_dns = own.iter().map(|(object, service)| (object.as_str(), service));
    let by_private_dns =
        by_private_dns.chain(["datadog-metrics", "datadog-logs", "datadog-api"].into_iter().zip(&datadog));
    let by_private_dns =
        by_private_dns.map(|(object, service)| (object, service.private_name.as_deref().unwrap(), &[443][..]));
    let mut untried: std::collections::BTreeSet<&str> = statuses.keys().copied().collect();
    for (object, name, ports) in by_private_dns.chain(VENDORS) {
        let status = &statuses[object];
        let name = if name.is_empty() { &status.dns_names[0] } else { name };
        for port in ports {
            assert_eq!(
                aws.can_connect(&cluster.nodes, name, *port).as_ref(),
                Ok(&status.vpc_endpoint_id),
                "{name}:{port}"
            );
        }
        untried.remove(object);
    }
    assert_eq!(Vec::from_iter(untried), ["s3"]);
    for table in &cluster.nodes.route_table_ids {
        assert_eq!(aws.route_to(&s3, table).as_ref(), Some(&statuses["s3"].vpc_endpoint_id));
    }
}

#[tokio::test]
async fn the_readmes_manifest_sends_calls_to_sts_over_privatelink() {
    let sandbox = Sandbox::new();
    let name = sandbox.aws.add_service(Service::aws("sts")).private_name.unwrap();
    let cluster = sandbox.cluster("alpha").private_dns().start().await;
    let (_, rest) = include_str!("../../README.md").split_once("```yaml\n").unwrap();
    let objects = cluster.apply_yaml(rest.split_once("```").unwrap().0).await;
    cluster.assert_reaches(&name, &objects[0].ready().await);
}
