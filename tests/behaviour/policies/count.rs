//! `maxEndpoints`.

use futures::future::join_all;
use sandbox::Sandbox;
use sandbox::aws::Calls;
use sandbox::spec::Spec;
use serde_json::json;

use super::{create, fenced, open_to, refused, start};

#[tokio::test]
async fn the_count_holds_under_a_burst_and_a_free_place_goes_to_the_oldest() {
    let sandbox = Sandbox::new();
    let cluster = start(&sandbox, fenced(&sandbox, json!({"maxEndpoints": 3}))).await;
    // Those that are stalled anyway take no place.
    refused(&create(&cluster, "wide", &sandbox.spec().security_group(open_to("0.0.0.0/0"))).await, "0.0.0.0/0").await;
    create(&cluster, "typo", &Spec::new("sqz")).await.stalled().await;

    let mut objects = Vec::new();
    for name in ["h", "g", "f", "e", "d", "c", "b", "a"] {
        objects.push(create(&cluster, name, &sandbox.spec()).await);
    }
    join_all(objects[..3].iter().map(|object| object.ready())).await;
    join_all(objects[3..].iter().map(|object| refused(object, "maxEndpoints: 3"))).await;
    let made = || ["CreateSecurityGroup", "CreateVpcEndpoint"].map(|action| sandbox.aws.count(Calls::to(action)));
    assert_eq!(made(), [3, 3]);

    objects[1].delete().await;
    objects[3].ready().await;
    cluster.operator.kill();
    cluster.operator.start().await;
    cluster.operator.configure(fenced(&sandbox, json!({"maxEndpoints": 2}))).await;
    let kept = async || join_all([0, 2, 3].map(|index| objects[index].status())).await;
    sandbox::wait::eventually("one is over the limit", async || {
        kept().await.iter().filter(|status| status.has("Degraded", true, "NotAllowed")).count() == 1
    })
    .await;
    assert!(kept().await.iter().all(|status| status.is_ready()));
    assert_eq!((made(), sandbox.aws.count(Calls::to("DeleteVpcEndpoints"))), ([4, 4], 1));
}
