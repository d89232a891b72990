//! A kind that cannot be listed holds up only those who need it, and no failure makes a hot loop.

use std::time::Duration;

use futures::future::join_all;
use sandbox::kubernetes::Outage;
use sandbox::wait::eventually;
use sandbox::{NAME, Sandbox};
use serde_json::json;

use crate::replacement::referents::{control_plane, endpoint_service, hosted_name, hosted_spec};

#[tokio::test]
async fn a_kind_that_cannot_be_listed_holds_up_only_objects_that_refer_to_it() {
    const RESOURCE: &str = "hostedcontrolplanes";
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").proxied().prepare().await;
    control_plane(&cluster, "hosted").await;
    endpoint_service(&cluster, "hosted", &sandbox.service.name).await;
    let hosted = cluster.apply(hosted_spec(&sandbox.vpc.id).manifest("hosted", "api")).await;
    cluster.operator.proxy().set_outage(Some(Outage::Kind(RESOURCE)));
    cluster.operator.start().await;

    cluster.assert_reaches(NAME, &cluster.create_ready("api", &sandbox.spec().route53()).await.1);
    hosted.condition("Ready", false, "KindUnavailable").await.assert_mentions("Ready", "HostedControlPlane");
    let is_failing =
        async |resource| cluster.operator.metrics().await.value("watch_failing", &[("resource", resource)]);
    assert_eq!((is_failing(RESOURCE).await, is_failing("vpcendpoints").await), (Some(1.0), Some(0.0)));

    cluster.operator.proxy().set_outage(None);
    cluster.assert_reaches(&hosted_name("hosted"), &hosted.ready().await);
    assert_eq!(is_failing(RESOURCE).await, Some(0.0));
}

#[tokio::test]
async fn an_idle_operator_makes_few_requests_also_while_every_watch_fails() {
    const PERIOD: Duration = Duration::from_secs(20);
    let sandbox = Sandbox::new();
    let all_on = json!({"enableVpcEndpointTemplateController": true, "enableVpcEndpointAcceptanceController": true});
    // A quiet operator renews its Lease and reads its config. A failing one also retries each of about 12 watches.
    let cases =
        [("alpha", None, 20), ("beta", Some(Outage::WatchErrors), 60), ("gamma", Some(Outage::EmptyWatches), 80)];
    join_all(cases.map(async |(id, outage, most)| {
        let cluster = sandbox.cluster(id).default_config().config(all_on.clone()).proxied().prepare().await;
        let (object, proxy) = (cluster.create("api", &sandbox.spec()).await, cluster.operator.proxy());
        proxy.set_outage(outage);
        cluster.operator.start().await;
        eventually("an endpoint", async || !object.status().await.vpc_endpoint_id.is_empty()).await;
        tokio::time::sleep(PERIOD).await;

        let before = proxy.requests();
        tokio::time::sleep(PERIOD).await;
        let requests = proxy.requests() - before;
        assert!(requests <= most, "{requests} requests in {PERIOD:?} with {outage:?}");
        assert_eq!(cluster.operator.log().contains("cannot list or watch"), outage == Some(Outage::WatchErrors));
    }))
    .await;
}
