//! What Kubernetes forgets is found again by tag, and what AWS loses does not stick the finalizer.

use sandbox::aws::{Calls, EndpointState};
use sandbox::kubernetes::Object;
use sandbox::status::Status;
use sandbox::wait::eventually;
use sandbox::{A_WHILE, NAME, Sandbox};
use serde_json::{Value, json};

/// Removes an object as the loss of etcd would. The operator must be down.
async fn lose(object: &Object) {
    object.patch(json!({"metadata": {"finalizers": null}})).await;
    object.delete().await;
}

fn identity(status: &Status) -> [&str; 5] {
    [
        &status.dns_path,
        &status.vpc_endpoint_id,
        &status.security_group_id,
        status.zone_id(),
        &status.resource_record_set,
    ]
}

async fn resources_are_found_again(private_dns: bool) {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").config(json!({"enablePrivateDns": private_dns})).start().await;
    let before = sandbox.aws.inventory();
    let spec = sandbox.spec().private_dns().route53().external_name_service("api");
    let (object, first) = cluster.create_ready("api", &spec).await;
    // From here on, only the tags can tell the path.
    cluster.set_private_dns_flag(!private_dns).await;
    let (made, probe) = (sandbox.aws.inventory(), cluster.watch(NAME));

    object.patch_status(Value::Null).await;
    assert_eq!(identity(&object.ready().await), identity(&first), "after its status was wiped");

    for with_status in [false, true] {
        cluster.operator.kill();
        let mut backup = object.get().await;
        lose(&object).await;
        let uid = cluster.create("api", &spec).await.get().await["metadata"]["uid"].take();
        assert_ne!(uid, backup["metadata"]["uid"]);
        if with_status {
            object.patch_status(backup["status"].take()).await;
        }
        cluster.operator.start().await;
        eventually("the copy has a finalizer", async || object.get().await["metadata"]["finalizers"].is_array()).await;
        assert_eq!(identity(&object.ready().await), identity(&first), "restored, with status: {with_status}");
        if !private_dns {
            let owner = async || cluster.service("api").get().await["metadata"]["ownerReferences"][0]["uid"].take();
            eventually("the copy owns the Service", async || owner().await == uid).await;
        }
    }
    sandbox.assert_unchanged_since(&made);
    assert_eq!(probe.outages(), [""; 0]);

    cluster.operator.kill();
    object.patch_status(Value::Null).await;
    object.start_deleting().await;
    cluster.operator.start().await;
    object.gone().await;
    sandbox.assert_unchanged_since(&before);
    assert!(!private_dns || sandbox.aws.count(Calls::to("route53")) == 0, "Route53 was called");
}

#[tokio::test]
async fn private_dns_resources_are_found_again_after_a_wipe_or_a_restore() {
    resources_are_found_again(true).await;
}

#[tokio::test]
async fn route53_resources_are_found_again_after_a_wipe_or_a_restore() {
    resources_are_found_again(false).await;
}

#[tokio::test]
async fn what_was_deleted_by_hand_does_not_stick_the_finalizer() {
    let sandbox = Sandbox::new();
    let aws = &sandbox.aws;
    let cluster = sandbox.cluster("alpha").start().await;
    let before = aws.inventory();
    let objects = futures::future::join_all(["record", "zone", "endpoint", "everything"].map(async |name| {
        let spec = sandbox.spec().route53().zone(json!({"domainName": format!("{name}.test")}));
        cluster.create_ready(name, &spec.external_name_service(name)).await
    }))
    .await;
    let [record, zone, endpoint, everything] = [0, 1, 2, 3].map(|place| &objects[place].1);

    cluster.operator.kill();
    aws.delete_record(record.zone_id(), &record.resource_record_set, "CNAME");
    for status in [zone, everything] {
        aws.delete_zone(status.zone_id());
    }
    for status in [endpoint, everything] {
        aws.set_endpoint_state(&status.vpc_endpoint_id, EndpointState::Deleted);
    }
    aws.delete_group(&everything.security_group_id).unwrap();
    cluster.service("everything").delete().await;
    for (object, _) in &objects {
        object.start_deleting().await;
    }

    cluster.operator.start().await;
    for (object, _) in &objects {
        object.gone().await;
    }
    sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn orphans_are_counted_and_never_deleted() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let orphans_come_to = async |count: f64| {
        eventually(&format!("{count} orphans of each type"), async || {
            let metrics = cluster.operator.metrics().await;
            let of = |kind| metrics.value("orphans", &[("resource_type", kind)]);
            ["vpc_endpoint", "security_group"].map(of) == [Some(count); 2]
        })
        .await;
    };
    cluster.create_ready("kept", &sandbox.spec()).await;
    let (retained, _) =
        cluster.create_ready("retained", &sandbox.spec().with(json!({"deletionPolicy": "Retain"}))).await;
    retained.delete().await;
    let (object, first) = cluster.create_ready("lost", &sandbox.spec().route53()).await;
    orphans_come_to(0.0).await;

    cluster.operator.kill();
    lose(&object).await;
    cluster.operator.start().await;
    orphans_come_to(1.0).await;
    sandbox.assert_no_writes_for(A_WHILE).await;
    cluster.assert_reaches(NAME, &first);

    let (_, again) = cluster.create_ready("lost", &sandbox.spec().route53()).await;
    assert_eq!(identity(&again), identity(&first));
    orphans_come_to(0.0).await;
}
