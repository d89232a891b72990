//! A Service in one account is published, and two clusters in another connect to it by its private name.

use serde_json::json;

use super::{PRIVATE_DNS_EXAMPLE, PRIVATE_NAME, Stage, read_yaml};
use crate::aws::{LoadBalancer, Vpc, Zone};
use crate::load_balancer::ExposedService;
use crate::wait::OrFail;
use crate::{API_VERSION, ClusterBuilder, NAMESPACE};

const EXAMPLE: &str = "config/provider/service.yaml";
const ACCOUNT: &str = "222222222222";

pub async fn tell(stage: &mut Stage<'_>) {
    stage
        .say
        .heading("Starting a provider's cluster in one simulated AWS account, and two clusters in one VPC of another");
    let aws = stage.sandbox.aws.in_account(ACCOUNT);
    let zone = aws.add_zone(Zone { id: "Z0123456789".into(), ..Zone::public("example.com") });
    let nodes = aws.add_cluster(&aws.add_vpc(Vpc::default()).id, "provider");
    let config = json!({"enableVpcEndpointServiceController": true});
    let provider = ClusterBuilder::new(&aws, nodes).default_config().config(config).start().await;
    stage.say.success(&format!("cluster provider: in account {ACCOUNT}, with enableVpcEndpointServiceController"));
    let consumers = [stage.start_cluster("blue").await, stage.start_cluster("green").await];
    let before = [aws.inventory(), stage.sandbox.aws.inventory()];

    stage.say.heading("1. The provider publishes its Service, and the operator has the domain verified");
    let load_balancer = LoadBalancer::for_service("provider", NAMESPACE, "goalert");
    let exposed = ExposedService::new(&provider, &aws, (NAMESPACE, "goalert"), load_balancer).await;
    stage.say.note(&format!("the Service goalert has the load balancer {}", exposed.load_balancer.name));
    stage.kubectl(&provider, &["apply", "-f", EXAMPLE]).await;
    let object = provider.object(API_VERSION, "VpcEndpointService", NAMESPACE, "goalert");
    let status = object.condition("DomainVerified", true, "Verified").await;
    stage.say.note(&format!("endpoint service {} is in {}", status.service_name, status.zone_ids.join(", ")));
    for record in aws.records(&zone.id).iter().filter(|record| record.name.starts_with('_')) {
        stage.say.note(&format!("{} TXT {} is in the public zone", record.name, record.values.join(" ")));
    }

    stage.say.heading("2. Both clusters of the other account connect by its private name");
    let mut manifest = read_yaml(PRIVATE_DNS_EXAMPLE).or_fail();
    manifest["spec"]["serviceName"] = json!(status.service_name);
    for cluster in &consumers {
        stage.say.note(&format!("{} applies {PRIVATE_DNS_EXAMPLE}, with that service's name", cluster.id()));
        cluster.apply(manifest.clone()).await.ready().await;
        stage.show_connection(cluster, PRIVATE_NAME, 443);
    }
    object.wait_until("two connections", |status| status.connections["available"] == 2).await;
    stage.kubectl(&provider, &["get", "vpces"]).await;
    if stage.keep {
        return stage.hand_over(&[&consumers[0], &consumers[1], &provider]).await;
    }

    stage.say.heading("3. The provider deletes its Service. Nobody is cut off");
    stage.kubectl(&provider, &["delete", "service", "goalert", "--wait=false"]).await;
    let held = object.condition("Ready", false, "ConnectionsExist").await;
    stage.say.note(&held.condition("Ready").map(|it| it.message.clone()).unwrap_or_default());
    stage.show_connection(&consumers[1], PRIVATE_NAME, 443);

    stage.say.heading("4. The consumers leave, and then everything goes");
    for cluster in consumers.iter().rev() {
        stage.kubectl(cluster, &["delete", "vpce", "goalert"]).await;
    }
    exposed.finish_deleting().await;
    stage.kubectl(&provider, &["delete", "vpces", "goalert"]).await;
    assert_eq!([aws.inventory(), stage.sandbox.aws.inventory()], before);
    stage.say.success("both AWS accounts are exactly as they were");
}
