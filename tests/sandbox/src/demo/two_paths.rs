//! One endpoint on each DNS path, from apply to deletion.

use super::{PRIVATE_DNS_EXAMPLE, PRIVATE_NAME, Stage};
use crate::Cluster;
use crate::aws::Calls;
use crate::kubernetes::Object;
use crate::loopback::Listener;
use crate::status::Status;

const ROUTE53_EXAMPLE: &str = "config/examples/route53.yaml";

pub async fn tell(stage: &mut Stage<'_>) {
    stage.say.heading("Starting a cluster, in a simulated AWS account");
    let cluster = stage.start_cluster("demo").await;
    let aws = stage.sandbox.aws.clone();
    let before = aws.inventory();

    stage.say.heading("1. By private DNS: AWS publishes the provider's own name");
    let goalert = stage.apply(&cluster, PRIVATE_DNS_EXAMPLE).await;
    let status = goalert.ready().await;
    show_endpoint(stage, &status);
    assert_eq!((status.dns_path.as_str(), aws.count(Calls::to("route53"))), ("PrivateDns", 0));
    stage.say.note("private DNS is on, and Route53 was never called");
    stage.show_connection(&cluster, PRIVATE_NAME, 443);

    stage.say.heading("2. By Route53: a name of your choice, and a Service for it");
    let status = stage.apply(&cluster, ROUTE53_EXAMPLE).await.ready().await;
    show_endpoint(stage, &status);
    for record in aws.records(status.zone_id()) {
        let meaning = record.target().unwrap_or_else(|| "(marks the record as ours)".to_owned());
        stage.say.note(&format!("{} {} {meaning}", record.name, record.kind));
    }
    stage.show_connection(&cluster, &status.resource_record_set, 9997);

    stage.say.heading("3. Both are Ready");
    stage.kubectl(&cluster, &["get", "vpce"]).await;
    stage.kubectl(&cluster, &["get", "services"]).await;
    // Other systems route only one address of 127.0.0.0/8.
    if cfg!(target_os = "linux") {
        show_probe(stage, &cluster, &goalert).await;
    }
    if stage.keep {
        return stage.hand_over(&[&cluster]).await;
    }

    stage.say.heading("5. Deleting them removes all that they made");
    stage.kubectl(&cluster, &["delete", "vpce", "goalert", "splunk"]).await;
    stage.show_account_as_it_was(&before);
    stage.say.heading(
        "Next: `cargo demo --keep` to try your own objects, `cargo demo shared-vpc` or `cargo demo provider`.",
    );
}

fn show_endpoint(stage: &mut Stage<'_>, status: &Status) {
    let (group, endpoint) = (stage.sandbox.group(status), stage.sandbox.endpoint(status));
    let sources = stage.sandbox.admitted(status).len();
    stage.say.note(&format!("security group {} admits the cluster's {sources} node groups", group.name));
    stage.say.note(&format!("endpoint {} is {} in {} zones", endpoint.id, status.status, endpoint.subnet_ids.len()));
}

async fn show_probe(stage: &mut Stage<'_>, cluster: &Cluster, object: &Object) {
    stage
        .say
        .heading("4. Ready means configured. A probe resolves the name and connects, with real packets on loopback");
    let probe = format!(r#"--patch={{"spec":{{"probe":{{"periodSeconds":1,"port":{}}}}}}}"#, stage.network.port());
    stage.kubectl(cluster, &["patch", "vpce", object.name(), "--type=merge", &probe]).await;
    let message = |status: Status| status.condition("Reachable").map(|it| it.message.clone()).unwrap_or_default();
    stage.say.success(&format!("Reachable: {}", message(object.condition("Reachable", true, "ProbeSucceeded").await)));
    stage.network.set_listener('b', Listener::Refuses);
    stage.say.note("the service goes down in one zone, and three probes in a row fail");
    stage.say.note(&format!("Refused: {}", message(object.condition("Reachable", false, "Refused").await)));
    stage.network.set_listener('b', Listener::Accepts);
    object.condition("Reachable", true, "ProbeSucceeded").await;
    stage.say.success("the zone is back, and Reachable is true again");
}
