//! One endpoint on each DNS path, from apply to deletion.

use super::{PRIVATE_DNS_EXAMPLE, PRIVATE_NAME, Stage};
use crate::aws::Calls;
use crate::status::Status;

const ROUTE53_EXAMPLE: &str = "config/examples/route53.yaml";

pub async fn tell(stage: &mut Stage<'_>) {
    stage.say.heading("Starting a cluster, in a simulated AWS account");
    let cluster = stage.start_cluster("demo").await;
    let aws = stage.sandbox.aws.clone();
    let before = aws.inventory();

    stage.say.heading("1. By private DNS: AWS publishes the provider's own name");
    let status = stage.apply(&cluster, PRIVATE_DNS_EXAMPLE).await.ready().await;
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
    if stage.keep {
        return stage.hand_over(&[&cluster]).await;
    }

    stage.say.heading("4. Deleting them removes all that they made");
    stage.kubectl(&cluster, &["delete", "vpce", "goalert", "splunk"]).await;
    stage.show_account_as_it_was(&before);
    stage.say.heading("Next: `cargo demo --keep` to try your own objects, or `cargo demo shared-vpc`.");
}

fn show_endpoint(stage: &mut Stage<'_>, status: &Status) {
    let (group, endpoint) = (stage.sandbox.group(status), stage.sandbox.endpoint(status));
    let sources = stage.sandbox.admitted(status).len();
    stage.say.note(&format!("security group {} admits the cluster's {sources} node groups", group.name));
    stage.say.note(&format!("endpoint {} is {} in {} zones", endpoint.id, status.status, endpoint.subnet_ids.len()));
}
