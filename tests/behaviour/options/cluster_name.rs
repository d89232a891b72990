//! `multiclusterDNS`: a name for each cluster.

use sandbox::aws::{Calls, Record, Zone};
use sandbox::{NAME, NAMESPACE, Sandbox, ZONE};
use serde_json::{Value, json};

use super::{assert_rests_and_leaves_nothing, becomes, edit_record, records_in};

fn multicluster(names: Value) -> Value {
    json!({"customDns": {"multiclusterDNS": names}})
}

#[tokio::test]
async fn each_cluster_has_a_name_for_its_own_endpoint_whoever_holds_the_shared_one() {
    let sandbox = Sandbox::new();
    let (alpha, beta) = tokio::join!(sandbox.cluster("alpha").start(), sandbox.cluster("beta").start());
    let before = sandbox.aws.inventory();
    let spec = sandbox.spec().route53().external_name_service("db").with(multicluster(json!({"clusterSetZone": ZONE})));
    let name_of = |cluster: &str| format!("{cluster}.db.{NAMESPACE}.svc.{ZONE}");

    let (first, holder) = alpha.create_ready("api", &spec).await;
    let (second, standby) = beta.create_ready("api", &spec).await;
    for (cluster, status) in [(&alpha, &holder), (&beta, &standby)] {
        cluster.assert_reaches(NAME, &holder);
        cluster.assert_reaches(&name_of(cluster.id()), status);
        assert_eq!(cluster.service("db").get().await["spec"]["externalName"], name_of(cluster.id()));
    }

    let probe = beta.watch(&name_of("beta"));
    first.delete().await;
    assert!(sandbox.aws.resolve(&sandbox.vpc.id, &name_of("alpha")).is_err(), "a cluster's name is not handed over");
    assert_eq!(probe.outages(), [""; 0]);
    assert_rests_and_leaves_nothing(&sandbox, &second, &before).await;
}

#[tokio::test]
async fn the_name_follows_the_cluster_id_and_the_service_and_goes_when_removed() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let before = sandbox.aws.inventory();
    let names = json!({"clusterID": "east", "clusterSetZone": format!("set.{ZONE}")});
    let (object, status) = cluster.create_ready("web", &sandbox.spec().route53().with(multicluster(names))).await;
    let records = async || records_in(&sandbox, &status);
    let with_name = |start: &str| {
        let name = format!("{start}.{NAMESPACE}.svc.set");
        ["api CNAME".to_owned(), "cname-api TXT".to_owned(), format!("cname-{name} TXT"), format!("{name} CNAME")]
    };
    let target = async || cluster.service("db").get().await["spec"]["externalName"].take();
    assert_eq!(records().await, with_name("east.web"));

    edit_record(&object, json!({"externalNameService": {"name": "db"}})).await;
    becomes(with_name("east.db"), records).await;
    object.patch_spec(multicluster(json!({"clusterID": "west"}))).await;
    becomes(with_name("west.db"), records).await;
    assert_eq!(target().await, format!("west.db.{NAMESPACE}.svc.set.{ZONE}"));

    object.patch_spec(multicluster(Value::Null)).await;
    becomes(["api CNAME", "cname-api TXT"], records).await;
    assert_eq!(target().await, NAME);
    assert_rests_and_leaves_nothing(&sandbox, &object, &before).await;
}

#[tokio::test]
async fn a_cluster_set_zone_outside_the_zone_stalls() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let before = sandbox.aws.inventory();
    let spec = sandbox.spec().with(multicluster(json!({"clusterSetZone": "clusterset.local"})));

    let named = cluster.create("named", &spec.clone().route53()).await;
    let by_id = cluster.create("by-id", &spec.zone(json!({"id": cluster.nodes.zone_id}))).await;
    for object in [&named, &by_id] {
        object.stalled().await.assert_mentions("Stalled", "clusterSetZone");
    }
    assert_eq!(sandbox.aws.count(Calls::to("route53").such_that(|call| call.is_write)), 0);

    let domain = &cluster.nodes.base_domain;
    by_id.patch_spec(multicluster(json!({"clusterSetZone": domain}))).await;
    cluster.assert_reaches(&format!("alpha.by-id.{NAMESPACE}.svc.{domain}"), &by_id.ready().await);
    tokio::join!(named.delete(), by_id.delete());
    sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn the_service_leads_to_the_clusters_name_while_the_shared_one_is_taken() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let zone = sandbox.aws.add_zone(Zone::private(ZONE, &sandbox.vpc.id));
    sandbox.aws.put_record(&zone.id, Record::cname(NAME, "by-hand.example.org"));
    let spec = sandbox.spec().route53().external_name_service("db").with(multicluster(json!({"clusterSetZone": ZONE})));

    let status = cluster.create("api", &spec).await.condition("ExternalNameServiceReady", true, "Created").await;
    status.assert_has("Ready", false, "Conflict");
    let own_name = format!("alpha.db.{NAMESPACE}.svc.{ZONE}");
    assert_eq!(cluster.service("db").get().await["spec"]["externalName"], own_name);
    cluster.assert_reaches(&own_name, &status);
}
