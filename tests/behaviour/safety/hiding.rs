//! Nothing is hidden, and Ready means that the name leads here.

use sandbox::aws::{Calls, Endpoint, Fault, Profile, Record, Service, Vpc, Zone};
use sandbox::spec::Spec;
use sandbox::{A_WHILE, NAME, Sandbox, ZONE};
use serde_json::json;

const PROFILES: &str = "route53profiles:ListProfileAssociations";

/// A private zone of another VPC.
fn zone_elsewhere(aws: &sandbox::aws::Aws, name: &str) -> Zone {
    aws.add_zone(Zone::private(name, &aws.add_vpc(Vpc::new("10.1.0.0/16")).id))
}

#[tokio::test]
async fn a_new_zone_does_not_hide_public_names() {
    let sandbox = Sandbox::new();
    let (aws, cluster) = (&sandbox.aws, sandbox.cluster("alpha").start().await);
    let public = aws.add_zone(Zone::public("shop.test"));
    for name in ["www.shop.test", "api.shop.test", "www.eu.shop.test"] {
        aws.put_record(&public.id, Record::cname(name, "web.example.org"));
    }
    let in_domain = |domain: &str| sandbox.spec().zone(json!({"domainName": domain})).hostname("api");
    let object = cluster.create("api", &in_domain("shop.test")).await;
    object.condition("Ready", false, "Conflict").await.assert_mentions("Ready", "www.shop.test");
    cluster
        .create("eu", &in_domain("eu.shop.test"))
        .await
        .condition("Ready", false, "Conflict")
        .await
        .assert_mentions("Ready", "www.eu.shop.test");
    assert_eq!(aws.count(Calls::to("CreateHostedZone")), 0);

    let advised = json!({"domainName": "api.shop.test", "record": {"hostname": "@", "type": "Alias"}});
    object.patch_spec(json!({"customDns": {"route53PrivateHostedZone": advised}})).await;
    cluster.assert_reaches("api.shop.test", &object.ready().await);
}

#[tokio::test]
async fn public_zones_that_may_not_be_read_are_reported_as_not_checked() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    sandbox.aws.deny(&cluster.user.arn, "route53:ListHostedZonesByName");
    let (object, status) = cluster.create_ready("api", &sandbox.spec().route53()).await;
    cluster.assert_reaches(NAME, &status);
    assert!(object.event("PublicZonesNotChecked").await.message.unwrap().contains(ZONE));
}

#[tokio::test]
async fn a_profiles_zone_is_used_and_stays_in_use_when_profiles_may_no_longer_be_read() {
    let sandbox = Sandbox::new();
    let (aws, cluster) = (&sandbox.aws, sandbox.cluster("alpha").start().await);
    let shared = zone_elsewhere(aws, ZONE);
    aws.add_profile(Profile::new(&sandbox.vpc.id, &[&zone_elsewhere(aws, "other.test"), &shared]));
    aws.configure(|settings| settings.page_size = 1);
    let before = aws.inventory();

    aws.deny(&cluster.user.arn, "route53:ChangeResourceRecordSets");
    let object = cluster.create("api", &sandbox.spec().route53()).await;
    object.condition("Ready", false, "Conflict").await.assert_mentions("Ready", &shared.id);
    aws.allow(&cluster.user.arn, "route53:ChangeResourceRecordSets");
    object.patch_spec(json!({"tags": {"try": "again"}})).await;
    let status = object.ready().await;
    assert_eq!((status.zone_id(), status.condition("Degraded")), (&*shared.id, None));
    cluster.assert_reaches(NAME, &status);

    aws.deny(&cluster.user.arn, PROFILES);
    cluster.operator.restart().await;
    let unchecked =
        |now: &sandbox::status::Status| now.is_ready() && now.condition("Ready").unwrap().message.contains(PROFILES);
    assert_eq!(object.wait_until("Profiles are not checked", unchecked).await.condition("Degraded"), None);
    assert_eq!(aws.count(Calls::to("CreateHostedZone")), 0);
    object.delete().await;
    sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn a_new_zone_hides_nothing_that_a_profile_gives_or_may_give() {
    let sandbox = Sandbox::new();
    let (aws, cluster) = (&sandbox.aws, sandbox.cluster("alpha").start().await);
    let parent = zone_elsewhere(aws, "corp.test");
    aws.put_record(&parent.id, Record::cname("db.team.corp.test", "db.example.org"));
    let service = aws.add_service(Service::aws("sts"));
    let (api_name, sts) = (service.private_name.as_ref().unwrap(), Spec::new(&service.name));
    let hub = aws.add_endpoint(Endpoint::new(&parent.vpc_ids[0], &service).with_private_dns(&service)).id;
    let unreadable = zone_elsewhere(&aws.in_account("222222222222"), "secret.test");
    aws.add_profile(Profile { endpoint_ids: vec![hub], ..Profile::new(&sandbox.vpc.id, &[&parent, &unreadable]) });

    let in_domain = |domain: &str| sandbox.spec().zone(json!({"domainName": domain})).hostname("api");
    for (name, spec, named) in [
        ("team", in_domain("team.corp.test"), "db.team.corp.test"),
        ("secret", in_domain("secret.test"), &unreadable.id),
        ("sts", sts.zone(json!({"domainName": api_name, "record": {"hostname": "@", "type": "Alias"}})), "private DNS"),
    ] {
        cluster.create(name, &spec).await.condition("Ready", false, "Conflict").await.assert_mentions("Ready", named);
    }
    assert_eq!(aws.count(Calls::to("CreateHostedZone")), 0);
}

#[tokio::test]
async fn the_first_profile_with_a_match_decides_which_zone_answers() {
    let sandbox = Sandbox::new();
    let (aws, cluster) = (&sandbox.aws, sandbox.cluster("alpha").start().await);
    let (shared, wider) = (zone_elsewhere(aws, ZONE), zone_elsewhere(aws, "example.net"));
    aws.add_profile(Profile { id: "rp-1".into(), priority: 200, ..Profile::new(&sandbox.vpc.id, &[&shared]) });
    let (object, status) =
        cluster.create_ready("api", &sandbox.spec().zone(json!({"id": shared.id})).hostname("api")).await;
    cluster.assert_reaches(NAME, &status);

    aws.add_profile(Profile { id: "rp-2".into(), ..Profile::new(&sandbox.vpc.id, &[&wider]) });
    assert!(cluster.connection(NAME).is_err());
    object.condition("Ready", false, "Conflict").await.assert_mentions("Ready", "rp-2");
    let explained = cluster.operator.cli(&["explain", "api"]).await;
    assert!(explained.code == Some(1) && explained.stdout.contains(&wider.id), "{}", explained.stdout);
}

#[tokio::test]
async fn a_zone_that_the_vpc_does_not_resolve_is_not_ready_and_via_profile_counts_only_where_that_is_unknown() {
    let sandbox = Sandbox::new();
    let (aws, cluster) = (&sandbox.aws, sandbox.cluster("alpha").start().await);
    let spec = sandbox.spec().zone(json!({"id": zone_elsewhere(aws, ZONE).id, "viaProfile": true})).hostname("api");
    let object = cluster.create("api", &spec).await;
    object.condition("Ready", false, "ZoneNotAssociated").await;

    aws.deny(&cluster.user.arn, PROFILES);
    object.ready().await.assert_mentions("Ready", "were not checked");
    object.patch_spec(json!({"customDns": {"route53PrivateHostedZone": {"viaProfile": null}}})).await;
    object.condition("Ready", false, "ZoneNotAssociated").await.assert_mentions("Ready", "viaProfile");
}

#[tokio::test]
async fn a_cluster_with_no_route_to_the_profiles_api_gets_its_name() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let _outage = sandbox.aws.inject(Calls::to("route53profiles"), Fault::ServerError);
    let (object, status) = cluster.create_ready("api", &sandbox.spec().route53()).await;
    cluster.assert_reaches(NAME, &status);
    status.assert_mentions("Ready", "were not checked");
    sandbox.settles_for(A_WHILE).await;
    assert_eq!(object.ready().await.condition("Degraded"), None);
}

#[tokio::test]
async fn plan_and_status_say_that_private_dns_for_eks_hides_the_oidc_issuer() {
    let sandbox = Sandbox::new();
    sandbox.aws.add_service(Service::aws("eks"));
    let cluster = sandbox.cluster("alpha").private_dns().prepare().await;
    let object = cluster.create("eks", &Spec::of_api("eks").private_dns()).await;
    let issuer = format!("oidc.eks.{}.amazonaws.com", sandbox.aws.region());
    cluster.operator.write_config_map(&cluster.operator.config_text()).await;
    let plan = cluster.operator.cli(&["plan"]).await.stdout;
    assert!(plan.contains(&issuer), "{plan}");
    cluster.operator.start().await;
    object.ready().await.assert_mentions("Ready", &issuer);
}
