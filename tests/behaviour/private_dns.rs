//! The private DNS path, and each way that AWS can refuse it.

use sandbox::aws::{Calls, Endpoint, EndpointState, Zone};
use sandbox::{A_WHILE, NAME, NAMESPACE, Sandbox};

#[tokio::test]
async fn one_call_makes_the_endpoint_and_route53_is_never_touched() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").private_dns().proxied().start().await;
    let before = sandbox.aws.inventory();

    let spec = sandbox.spec().private_dns().route53().external_name_service("api");
    let (object, status) = cluster.create_ready("api", &spec).await;
    cluster.assert_reaches(NAME, &status);
    status.assert_has("AWSSecurityGroupReady", true, "Validated");
    status.assert_has("AWSVpcEndpointReady", true, "available");
    status.assert_has("AWSRoute53RecordReady", true, "PrivateDnsEnabled");
    status.assert_has("PrivateDnsReady", true, "Enabled");
    assert_eq!((status.dns_path.as_str(), status.status.as_str()), ("PrivateDns", "available"));
    assert_eq!((status.infra_id.as_str(), status.region.as_str()), ("alpha", sandbox.aws.region()));
    assert_eq!((&status.vpc_id, &status.vpc_endpoint_service_name), (&sandbox.vpc.id, &sandbox.service.name));
    assert_eq!((status.hosted_zone_id.as_str(), status.resource_record_set.as_str()), ("", ""));
    assert!(status.dns_names.contains(&NAME.to_owned()), "{:?}", status.dns_names);
    assert_eq!((status.subnet_ids.len(), status.network_interface_ids.len()), (3, 3));
    assert!(!cluster.service("api").exists().await);
    assert_eq!(object.get().await["metadata"]["finalizers"][0], "vpcendpoint.avo.openshift.io/finalizer");

    let create = sandbox.aws.calls(Calls::to("CreateVpcEndpoint")).pop().unwrap();
    assert_eq!(create.param("PrivateDnsEnabled"), Some("true"));
    assert_eq!(create.param("SecurityGroupId.1"), Some(status.security_group_id.as_str()));
    for carried in ["SubnetId.3", "ClientToken", "TagSpecification.1.Tag.1.Key"] {
        assert!(create.param(carried).is_some(), "no {carried} in {create}");
    }

    sandbox.assert_no_writes_for(A_WHILE).await;
    let status_writes = cluster.operator.proxy().status_writes();
    sandbox.assert_no_writes_for(A_WHILE).await;
    assert_eq!(cluster.operator.proxy().status_writes(), status_writes, "status was written at rest");

    object.delete().await;
    sandbox.assert_unchanged_since(&before);
    assert_eq!(sandbox.aws.count(Calls::to("route53")), 0);
    assert_eq!(sandbox.aws.count(Calls::to("ModifyVpcEndpoint")), 0);
    for reason in ["Created", "CleanupStarted", "Deleted", "CleanupComplete"] {
        object.event(reason).await;
    }
}

#[tokio::test]
async fn what_it_makes_has_the_agreed_names_and_tags() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").private_dns().start().await;
    let (_, status) = cluster.create_ready("api", &sandbox.spec().private_dns()).await;

    let (group, endpoint) = (sandbox.group(&status), sandbox.endpoint(&status));
    assert_eq!((group.name.as_str(), group.description.as_str()), ("alpha-api-sg", "Managed by AWS VPCE Operator"));
    assert_eq!((group.tag("Name"), endpoint.tag("Name")), (Some("alpha-api-sg"), Some("alpha-api-vpce")));
    for (key, value) in [
        ("kubernetes.io/aws-vpce-operator", "managed"),
        ("red-hat-managed", "true"),
        ("kubernetes.io/cluster/alpha", "owned"),
        ("avo.openshift.io/object", &format!("{NAMESPACE}/api")),
        ("avo.openshift.io/private-dns", "true"),
    ] {
        assert_eq!((group.tag(key), endpoint.tag(key)), (Some(value), Some(value)), "{key}");
    }
    let ingress = sandbox.aws.rules_of(&group.id).into_iter().filter(|rule| !rule.egress);
    let cluster_tags: Vec<_> = ingress.map(|rule| rule.tags.get("kubernetes.io/cluster/alpha").cloned()).collect();
    assert_eq!(cluster_tags, [Some(String::new()), Some(String::new())]);
}

#[tokio::test]
async fn it_comes_on_once_the_provider_accepts() {
    let sandbox = Sandbox::new();
    sandbox.aws.edit_service(&sandbox.service.id, |service| service.acceptance_required = true);
    let cluster = sandbox.cluster("alpha").private_dns().start().await;

    let object = cluster.create("api", &sandbox.spec().private_dns()).await;
    let waiting = object.condition("AWSVpcEndpointReady", false, "pendingAcceptance").await;
    waiting.assert_has("PrivateDnsReady", false, "AwaitingAcceptance");
    assert_eq!((waiting.status.as_str(), waiting.dns_path.as_str()), ("pendingAcceptance", "PrivateDns"));
    assert!(!waiting.is_ready());
    let endpoint = sandbox.endpoint(&waiting);
    assert_eq!((endpoint.subnet_ids.len(), endpoint.group_ids), (3, vec![waiting.security_group_id.clone()]));

    sandbox.aws.accept(&waiting.vpc_endpoint_id);
    object.ready().await.assert_has("PrivateDnsReady", true, "Enabled");
    cluster.assert_reaches(NAME, &waiting);
}

#[tokio::test]
async fn it_comes_on_once_the_provider_has_a_name_and_has_verified_it() {
    let sandbox = Sandbox::new();
    sandbox.aws.edit_service(&sandbox.service.id, |service| service.private_name = None);
    let cluster = sandbox.cluster("alpha").private_dns().start().await;

    let object = cluster.create("api", &sandbox.spec().private_dns()).await;
    object.condition("AWSVpcEndpointReady", true, "available").await;
    let nameless = object.condition("Ready", false, "NoPrivateDnsName").await;
    nameless.assert_has("PrivateDnsReady", false, "NoPrivateDnsName");

    sandbox.aws.edit_service(&sandbox.service.id, |service| {
        service.private_name = Some(NAME.into());
        service.private_name_verified = false;
    });
    object.condition("Ready", false, "DomainNotVerified").await;

    sandbox.aws.edit_service(&sandbox.service.id, |service| service.private_name_verified = true);
    object.ready().await;
    cluster.assert_reaches(NAME, &nameless);
}

#[tokio::test]
async fn a_refusal_is_recognised_when_the_services_description_is_stale() {
    let sandbox = Sandbox::new();
    sandbox.aws.edit_service_unannounced(&sandbox.service.id, |service| service.private_name_verified = false);
    let cluster = sandbox.cluster("alpha").private_dns().start().await;

    let object = cluster.create("api", &sandbox.spec().private_dns()).await;
    object.condition("AWSVpcEndpointReady", true, "available").await;
    let refused = object.condition("PrivateDnsReady", false, "DomainNotVerified").await;
    assert_eq!(refused.dns_path, "PrivateDns");

    sandbox.aws.edit_service_unannounced(&sandbox.service.id, |service| service.private_name_verified = true);
    object.ready().await;
    cluster.assert_reaches(NAME, &refused);
    assert_eq!(sandbox.aws.endpoints().len(), 1);
}

#[tokio::test]
async fn it_comes_on_once_the_vpc_has_dns_hostnames() {
    let sandbox = Sandbox::new();
    sandbox.aws.edit_vpc(&sandbox.vpc.id, |vpc| vpc.dns_hostnames = false);
    let cluster = sandbox.cluster("alpha").private_dns().start().await;

    let object = cluster.create("api", &sandbox.spec().private_dns()).await;
    object.condition("AWSVpcEndpointReady", true, "available").await;
    let refused = object.condition("PrivateDnsReady", false, "VpcDnsDisabled").await;

    sandbox.aws.edit_vpc(&sandbox.vpc.id, |vpc| vpc.dns_hostnames = true);
    object.ready().await;
    cluster.assert_reaches(NAME, &refused);
}

#[tokio::test]
async fn a_name_that_a_strangers_endpoint_holds_is_left_alone_and_claimed_once_free() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").private_dns().start().await;
    let stranger = Endpoint::new(&sandbox.vpc.id, &sandbox.service).in_subnets(&cluster.nodes.subnet_ids);
    let stranger = sandbox.aws.add_endpoint(stranger.with_private_dns(&sandbox.service));

    let object = cluster.create("api", &sandbox.spec().private_dns()).await;
    object.condition("AWSVpcEndpointReady", true, "available").await;
    let blocked = object.condition("Ready", false, "Conflict").await;
    blocked.assert_has("PrivateDnsReady", false, "Conflict");
    blocked.assert_mentions("Ready", &stranger.id);
    assert_eq!(sandbox.aws.count(Calls::to("route53")), 0);
    assert_eq!(sandbox.aws.endpoint(&stranger.id).as_ref(), Some(&stranger));

    sandbox.aws.set_endpoint_state(&stranger.id, EndpointState::Deleting);
    object.ready().await;
    cluster.assert_reaches(NAME, &blocked);
}

#[tokio::test]
async fn a_name_that_a_customers_zone_holds_is_claimed_once_free() {
    let sandbox = Sandbox::new();
    let zone = sandbox.aws.add_zone(Zone::private(NAME, &sandbox.vpc.id));
    let cluster = sandbox.cluster("alpha").private_dns().start().await;

    let object = cluster.create("api", &sandbox.spec().private_dns()).await;
    object.condition("AWSVpcEndpointReady", true, "available").await;
    let blocked = object.condition("PrivateDnsReady", false, "Conflict").await;

    let names_it = |status: &sandbox::status::Status| status.conditions.iter().any(|it| it.message.contains(&zone.id));
    object.wait_until("the zone to be named", names_it).await.assert_mentions("Ready", &zone.id);

    sandbox.aws.delete_zone(&zone.id);
    object.ready().await;
    cluster.assert_reaches(NAME, &blocked);
    assert_eq!(sandbox.aws.count(Calls::to("route53")), sandbox.aws.count(Calls::to("ListHostedZonesByVPC")));
}

#[tokio::test]
async fn a_role_that_may_not_list_zones_still_reports_the_conflict_and_gets_over_it() {
    let sandbox = Sandbox::new();
    let zone = sandbox.aws.add_zone(Zone::private(NAME, &sandbox.vpc.id));
    let cluster = sandbox.cluster("alpha").private_dns().start().await;
    sandbox.aws.deny(&cluster.user.arn, "route53:List*");

    let object = cluster.create("api", &sandbox.spec().private_dns()).await;
    sandbox::wait::eventually("the denial", async || sandbox.aws.count(Calls::to("ListHostedZonesByVPC")) > 0).await;
    object.condition("Ready", false, "Conflict").await.assert_mentions("Ready", "list-hosted-zones-by-vpc");
    let denials = cluster
        .operator
        .metrics()
        .await
        .value("unauthorized_operation_total", &[("action", "route53:ListHostedZonesByVPC")]);
    assert_eq!(denials.unwrap_or_default(), 0.0, "an optional read must not raise the alert");

    sandbox.aws.delete_zone(&zone.id);
    assert_eq!(object.ready().await.condition("Degraded"), None);
}
