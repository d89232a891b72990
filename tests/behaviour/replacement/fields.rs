//! The fields that existing manifests use.

use sandbox::aws::{Calls, REGION, Service, Subnet, Vpc};
use sandbox::spec::tcp;
use sandbox::status::Condition;
use sandbox::wait::eventually;
use sandbox::{A_WHILE, NAME, NAMESPACE, Sandbox};
use serde_json::json;

use super::OTHER_ACCOUNT;
use super::referents::{control_plane, endpoint_service, hosted_name, hosted_spec, keys, secret};

#[tokio::test]
async fn a_hosted_control_plane_gives_the_service_the_cluster_id_and_the_domain() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    control_plane(&cluster, "hosted").await;
    let object = cluster.apply(hosted_spec(&sandbox.vpc.id).manifest("hosted", "api")).await;
    let names_it = |ready: &Condition| ready.reason == "ReferenceNotFound" && ready.message.contains("hosted/router");
    object.wait_until("the missing service", |now| now.condition("Ready").is_some_and(names_it)).await;

    endpoint_service(&cluster, "hosted", &sandbox.service.name).await;
    let status = object.ready().await;
    cluster.assert_reaches(&hosted_name("hosted"), &status);
    assert_eq!((status.infra_id.as_str(), &status.vpc_endpoint_service_name), ("hosted-id", &sandbox.service.name));
    let endpoint = sandbox.endpoint(&status);
    assert_eq!(endpoint.tag("Name"), Some("hosted-id-api-vpce"));
    assert_eq!(
        (endpoint.tag("kubernetes.io/cluster/hosted-id"), endpoint.tag(&cluster.nodes.tag_key())),
        (Some("owned"), None)
    );
}

#[tokio::test]
async fn a_named_reference_subnet_tags_the_vpcs_blocks_and_egress_rules_take_effect() {
    let sandbox = Sandbox::new();
    let (aws, cluster) = (&sandbox.aws, sandbox.cluster("alpha").start().await);
    aws.edit_vpc(&sandbox.vpc.id, |vpc| *vpc = vpc.clone().with_cidr("100.64.0.0/16"));
    let subnets = &cluster.nodes.subnet_ids;
    for (id, tier) in subnets.iter().zip(["links", "other", "links"]) {
        aws.tag(id, "tier", tier);
    }
    subnets[..2].iter().for_each(|id| aws.tag(id, "routed", "anything"));
    let egress = json!({"fromPort": 53, "toPort": 53, "protocol": "udp", "cidrIp": "10.0.0.2/32"});
    let spec = sandbox
        .spec()
        .with(json!({"serviceName": null, "serviceNameRef": {"name": sandbox.service.name}}))
        .with(json!({"vpc": {"subnetTags": [{"key": "tier", "value": "links"}, {"key": "routed", "value": ""}]}}))
        .security_group(json!({"useVpcCidr": true, "egressRules": [egress, tcp(8080)]}));

    let (_, status) = cluster.create_ready("api", &spec).await;
    let endpoint = sandbox.endpoint(&status);
    cluster.assert_reaches(&endpoint.regional_name, &status);
    assert_eq!(endpoint.subnet_ids, subnets[..1]);
    assert_eq!(sandbox.admitted(&status), [("10.0.0.0/16".into(), 443), ("100.64.0.0/16".into(), 443)]);
    let outbound = aws.rules_of(&status.security_group_id).into_iter().filter(|rule| rule.egress);
    let mut outbound: Vec<_> =
        outbound.map(|rule| format!("{} {} {}", rule.protocol, rule.ports.0, rule.source)).collect();
    outbound.sort();
    assert_eq!(outbound, ["-1 -1 0.0.0.0/0", "tcp 8080 10.0.0.0/16", "tcp 8080 100.64.0.0/16", "udp 53 10.0.0.2/32"]);
}

#[tokio::test]
async fn a_region_moves_every_ec2_call_and_the_zones_vpc() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let east = sandbox.aws.in_region("us-gov-west-1");
    let (vpc, service) = (east.add_vpc(Vpc::default()), east.add_service(Service::default()));
    let subnet = east.add_subnet(Subnet::new(&vpc.id, 'b'));
    let before = sandbox.aws.inventory();
    let placement = json!({"autoDiscoverSubnets": false, "subnetIds": [subnet.id]});
    let spec = sandbox.spec().route53().security_group(json!({"useVpcCidr": true}));
    let spec = spec.with(json!({"serviceName": service.name, "region": east.region(), "vpc": placement}));

    let (object, status) = cluster.create_ready("api", &spec).await;
    assert_eq!((east.resolve(&vpc.id, NAME), status.region.as_str()), (Ok(status.vpc_endpoint_id), east.region()));
    object.delete().await;
    sandbox.assert_unchanged_since(&before);
    assert_eq!(east.count(Calls::to("ec2").in_region(REGION).such_that(|call| call.is_write)), 0);
}

#[tokio::test]
async fn other_accounts_vpcs_are_associated_and_only_our_associations_are_undone() {
    let sandbox = Sandbox::new();
    let (aws, cluster) = (&sandbox.aws, sandbox.cluster("alpha").start().await);
    let elsewhere = aws.in_account(OTHER_ACCOUNT).in_region("us-gov-west-1");
    let [dropped, kept, theirs] = [(); 3].map(|()| elsewhere.add_vpc(Vpc::new("10.1.0.0/16")).id);
    let owner = elsewhere.add_user("vpc-owner");
    secret(&cluster, (NAMESPACE, "vpc-owner"), keys(&owner)).await;
    let zone = aws.add_zone(sandbox::aws::Zone::private(sandbox::ZONE, &sandbox.vpc.id).also_on(&theirs));
    let before = aws.inventory();
    let reference = json!({"namespace": NAMESPACE, "name": "vpc-owner"});
    let entry = |id| json!({"vpcId": id, "region": elsewhere.region(), "credentialsSecretRef": reference});

    let spec =
        sandbox.spec().route53().zone(json!({"associatedVpcs": [entry(&dropped), entry(&kept), entry(&theirs)]}));
    let (object, status) = cluster.create_ready("api", &spec).await;
    for vpc_id in [&dropped, &kept, &theirs] {
        assert_eq!(aws.resolve(vpc_id, NAME).as_ref(), Ok(&status.vpc_endpoint_id));
    }
    assert_eq!(aws.count(Calls::to("AssociateVPCWithHostedZone").by(&owner.arn)), 2);

    cluster.operator.restart().await;
    object.patch_spec(spec.zone(json!({"associatedVpcs": [entry(&kept)]})).0).await;
    eventually("the dropped VPC is disassociated", async || aws.resolve(&dropped, NAME).is_err()).await;
    sandbox.settles_for(A_WHILE).await;
    let now = aws.zone(&zone.id).unwrap();
    assert!(now.is_on(&kept) && now.is_on(&theirs) && now.authorized_vpc_ids.is_empty(), "{now:?}");

    object.delete().await;
    sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn an_association_that_someone_made_in_our_stead_is_not_undone() {
    let sandbox = Sandbox::new();
    let (aws, cluster) = (&sandbox.aws, sandbox.cluster("alpha").start().await);
    let vpc = aws.add_vpc(Vpc::new("10.1.0.0/16"));
    let zone = aws.add_zone(sandbox::aws::Zone::private(sandbox::ZONE, &sandbox.vpc.id));
    let entry = json!({"vpcId": vpc.id, "region": REGION, "credentialsSecretRef": {"name": "missing"}});
    let object = cluster.create("api", &sandbox.spec().route53().zone(json!({"associatedVpcs": [entry]}))).await;
    object.condition("Ready", false, "RequestRefused").await.assert_mentions("Ready", "missing");

    aws.edit_zone(&zone.id, |zone| *zone = zone.clone().also_on(&vpc.id));
    object.ready().await;
    object.delete().await;
    assert!(aws.zone(&zone.id).unwrap().is_on(&vpc.id));
}
