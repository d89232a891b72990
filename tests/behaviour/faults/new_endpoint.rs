//! What needs another endpoint gets one without a gap or haste, and what cannot be done is refused.

use std::time::{Duration, Instant};

use sandbox::aws::{Calls, EndpointState, Service, Subnet, Vpc};
use sandbox::kubernetes::{ControlPlane, Kubernetes};
use sandbox::spec::Spec;
use sandbox::wait::{consistently, eventually};
use sandbox::{A_WHILE, NAME, NAMESPACE, Sandbox};
use serde_json::json;

use super::batch::run_all;
use super::tenant::Tenant;

const FIRST_WAIT: Duration = Duration::from_secs(30);

#[tokio::test]
async fn a_new_service_gets_a_new_endpoint_and_the_old_one_outlives_the_ttl() {
    const TTL: Duration = Duration::from_secs(8);
    let sandbox = Sandbox::new();
    let aws = &sandbox.aws;
    let cluster = sandbox.cluster("alpha").start().await;
    let before = aws.inventory();
    let refer_to = async |service: &Service| {
        let (metadata, status) = (json!({"name": "private-router"}), json!({"endpointServiceName": service.name}));
        let (version, kind) = ("hypershift.openshift.io/v1beta1", "AWSEndpointService");
        cluster.apply(json!({"apiVersion": version, "kind": kind, "metadata": metadata, "status": status})).await;
    };
    refer_to(&sandbox.service).await;
    let reference = json!({"valueFrom": {"awsEndpointServiceRef": {"name": "private-router"}}});
    let spec = Spec::new("").with(json!({"serviceNameRef": reference})).route53();
    let (object, first) = cluster.create_ready("api", &spec.zone(json!({"record": {"ttl": TTL.as_secs()}}))).await;
    let probe = cluster.watch(NAME);

    refer_to(&aws.add_service(Service::default().requiring_acceptance())).await;
    object.condition("Ready", false, "Replacing").await;
    let waiting = || aws.endpoints().into_iter().find(|it| it.state == EndpointState::PendingAcceptance);
    eventually("the new endpoint waits for acceptance", async || waiting().is_some()).await;
    sandbox.settles_for(A_WHILE).await;
    cluster.assert_reaches(NAME, &first);
    aws.accept(&waiting().unwrap().id);
    let second = object.wait_until("the second endpoint", |now| now.is_ready() && now.replaces(&first)).await;

    object.patch_spec(json!({"serviceName": aws.add_service(Service::default()).name})).await;
    let third = object.wait_until("the third endpoint", |now| now.is_ready() && now.replaces(&second)).await;
    eventually("only the third is left", async || aws.endpoints().len() == 1).await;
    cluster.assert_reaches(NAME, &third);
    assert_eq!(probe.outages(), [""; 0]);
    for (old, new) in [(&first, &second), (&second, &third)] {
        let moved = aws.calls(Calls::to("ChangeResourceRecordSets").mentioning(&new.vpc_endpoint_id))[0].at;
        let deleted = aws.calls(Calls::to("DeleteVpcEndpoints").mentioning(&old.vpc_endpoint_id))[0].at;
        assert!(deleted >= moved + TTL, "deleted {:?} after the record moved", deleted - moved);
    }

    object.delete().await;
    sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn another_vpc_account_or_region_is_refused_and_orphans_nothing() {
    let sandbox = Sandbox::new();
    let aws = &sandbox.aws;
    let cluster = sandbox.cluster("alpha").start().await;
    let elsewhere = aws.add_subnet(Subnet::new(&aws.add_vpc(Vpc::default()).id, 'a')).id;
    let stranger = aws.in_account("222222222222").add_user("stranger");
    let keys =
        json!({"aws_access_key_id": stranger.access_key_id, "aws_secret_access_key": stranger.secret_access_key});
    cluster
        .apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "other"}, "stringData": keys}))
        .await;
    let before = aws.inventory();
    let subnets = json!({"vpc": {"autoDiscoverSubnets": false, "subnetIds": cluster.nodes.subnet_ids}});

    let mut objects = Vec::new();
    for (what, edit) in [
        ("vpc", json!({"vpc": {"subnetIds": [elsewhere]}})),
        ("account", json!({"awsCredentialOverrideRef": {"name": "other", "namespace": NAMESPACE}})),
        ("region", json!({"region": "us-gov-west-1"})),
    ] {
        let spec = sandbox.spec().with(subnets.clone()).route53().hostname(what);
        let (object, first) = cluster.create_ready(what, &spec).await;
        let (made, refused) = (aws.inventory(), spec.clone().with(edit));

        cluster.create(what, &refused).await;
        object.condition("Stalled", true, "ChangeRefused").await.assert_mentions("Stalled", what);
        cluster.assert_reaches(&first.resource_record_set, &first);
        assert_eq!(cluster.create_ready(what, &spec).await.1.vpc_endpoint_id, first.vpc_endpoint_id);
        cluster.create(what, &refused).await.stalled().await;
        sandbox.assert_unchanged_since(&made);
        objects.push(object);
    }

    cluster.operator.restart().await;
    futures::future::join_all(objects.iter().map(|object| object.delete())).await;
    sandbox.assert_unchanged_since(&before);
    assert_eq!(aws.count(Calls::writes().by(&stranger.arn)), 0);
    // Route53 is signed for this region whichever one an object is in.
    let in_other_region = aws.calls(Calls::writes().in_region("us-gov-west-1"));
    assert!(in_other_region.iter().all(|call| call.service == "route53"), "{in_other_region:?}");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn an_endpoint_that_ended_badly_is_replaced_ever_more_slowly() {
    let kube = ControlPlane::pooled().await;
    let cases = [(EndpointState::Rejected, true), (EndpointState::Failed, false), (EndpointState::Expired, false)];
    run_all(cases.map(|(state, private_dns)| (format!("{state:?}"), ends_twice(&kube, state, private_dns))).into())
        .await;
}

async fn ends_twice(kube: &Kubernetes, state: EndpointState, private_dns: bool) {
    let sandbox = Sandbox::new();
    let aws = &sandbox.aws;
    let tenant = Tenant::start(kube, &sandbox, "alpha", json!({"enablePrivateDns": private_dns})).await;
    let (object, before) = (&tenant.object, aws.inventory());
    tenant.apply(&sandbox.spec().private_dns().route53()).await;
    let first = object.ready().await;

    let ended = Instant::now();
    aws.set_endpoint_state(&first.vpc_endpoint_id, state);
    assert_eq!(object.condition("Ready", false, state.as_str()).await.status, state.as_str());
    let second = object.wait_until("a replacement", |now| now.replaces(&first)).await;
    assert!(aws.calls(Calls::to("CreateVpcEndpoint"))[1].at >= ended + FIRST_WAIT);
    assert_eq!(second.dns_path, first.dns_path);

    // The wait grows only while no endpoint works, so the provider turns the next one down unseen.
    object.ready().await;
    aws.edit_service(&sandbox.service.id, |service| service.acceptance_required = true);
    aws.delete_endpoint(&second.vpc_endpoint_id);
    let mut last = second;
    for _ in 0..2 {
        last = object.wait_until("a request", |now| now.replaces(&last) && now.status == "pendingAcceptance").await;
        aws.set_endpoint_state(&last.vpc_endpoint_id, state);
        object.condition("Ready", false, state.as_str()).await;
    }
    let requests = aws.count(Calls::to("CreateVpcEndpoint"));
    tenant.operator.restart().await;
    let is_patient = async || aws.count(Calls::to("CreateVpcEndpoint")) == requests;
    consistently(FIRST_WAIT + A_WHILE, "the provider is left in peace", is_patient).await;

    aws.edit_service(&sandbox.service.id, |service| service.acceptance_required = false);
    object.patch_spec(json!({"tags": {"retry": "now"}})).await;
    sandbox::wait::eventually_within(FIRST_WAIT, "the edit ends the wait", async || !is_patient().await).await;
    assert_eq!(Ok(object.ready().await.vpc_endpoint_id), tenant.connection());
    eventually("the dead endpoints have gone", async || aws.endpoints().len() == 1).await;
    object.delete().await;
    sandbox.assert_unchanged_since(&before);
}
