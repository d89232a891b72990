use super::*;

#[test]
fn an_endpoint_serves_once_available_and_through_a_modification() {
    let scene = Scene::new();
    let Scene { aws, cluster, .. } = &scene;
    aws.configure(|it| [it.pending, it.modifying] = [FOR_EVER; 2]);
    let probe = aws.watch(cluster, NAME, 443);
    let id =
        scene.create_endpoint(&format!("PrivateDnsEnabled=true&SecurityGroupId.1={}", scene.open_group())).unwrap();
    assert_fails(aws.can_connect(cluster, NAME, 443), "pending");

    aws.set_endpoint_state(&id, EndpointState::Available);
    let modify = format!("VpcEndpointId={id}&AddSubnetId.1={}", cluster.subnet_ids[1]);
    scene.ec2("ModifyVpcEndpoint", &modify).unwrap();
    assert_fails(scene.ec2("ModifyVpcEndpoint", &modify), "OperationInProgress");
    assert_eq!(aws.can_connect(cluster, NAME, 443), Ok(id.clone()));
    assert_fails(aws.can_connect(cluster, NAME, 80), "no rule");
    assert_fails(aws.can_connect(&aws.add_cluster(&cluster.vpc_id, "two"), NAME, 443), "no rule");
    assert!(probe.outages().is_empty());

    aws.reject(&id);
    aws.set_endpoint_state(&id, EndpointState::Available);
    assert_eq!(probe.outages(), [format!("{NAME} leads to {id}, which is rejected")]);
}

#[test]
fn private_dns_is_refused_for_each_cause() {
    let scene = Scene::new();
    let Scene { aws, cluster, service, .. } = &scene;
    let create = || scene.create_endpoint("PrivateDnsEnabled=true");
    aws.edit_service(&service.id, |it| *it = service.clone().requiring_acceptance());
    assert_fails(create(), "after the endpoint connection is accepted");
    aws.edit_service(&service.id, |it| *it = service.clone().unverified());
    assert_fails(create(), "has not verified");
    aws.edit_service(&service.id, |it| it.private_name = None);
    assert_fails(create(), "does not provide");
    aws.edit_service(&service.id, |it| *it = service.clone());
    aws.edit_vpc(&cluster.vpc_id, |it| it.dns_hostnames = false);
    assert_fails(create(), "enableDnsHostnames");
    aws.edit_vpc(&cluster.vpc_id, |it| it.dns_hostnames = true);
    let zone = aws.add_zone(Zone::private(NAME, &cluster.vpc_id));
    assert_fails(create(), "conflicting DNS domain");
    aws.delete_zone(&zone.id);

    let holder = create().unwrap();
    aws.configure(|it| it.deleting = FOR_EVER);
    aws.delete_endpoint(&holder);
    assert_fails(create(), "conflicting DNS domain");
    aws.set_endpoint_state(&holder, EndpointState::Deleted);
    create().unwrap();
}

#[test]
fn a_client_token_gives_one_endpoint_even_after_its_deletion() {
    let scene = Scene::new();
    scene.aws.configure(|it| it.deleted_listed = Duration::ZERO);
    let before = scene.aws.inventory();
    let id = scene.create_endpoint("ClientToken=t").unwrap();
    assert_eq!(scene.aws.inventory().changes_since(&before).len(), 1);
    assert_fails(scene.create_endpoint("ClientToken=t&IpAddressType=ipv4"), "IdempotentParameterMismatch");
    let reply = scene.ec2("DeleteVpcEndpoints", &format!("VpcEndpointId.1={id}&VpcEndpointId.2=vpce-1")).unwrap();
    assert_eq!(texts(&reply, "resourceId"), ["vpce-1"]);
    assert_eq!(scene.create_endpoint("ClientToken=t"), Ok(id));
    assert_eq!(scene.aws.inventory(), before);
}

#[test]
fn reads_lag_creations_and_deletions() {
    let scene = Scene::new();
    let old = scene.open_group();
    scene.aws.configure(|it| it.read_lag = FOR_EVER);
    let id = scene.create_endpoint("").unwrap();
    scene.ec2("DeleteSecurityGroup", &format!("GroupId={old}")).unwrap();
    assert_fails(scene.ec2("DescribeVpcEndpoints", &format!("VpcEndpointId.1={id}")), "InvalidVpcEndpointId.NotFound");
    scene.ec2("DescribeSecurityGroups", &format!("GroupId.1={old}")).unwrap();

    let scene = Scene::new();
    scene.aws.configure(|it| it.read_lag = Duration::from_millis(20));
    let id = scene.create_endpoint("").unwrap();
    eventually(|| scene.ec2("DescribeVpcEndpoints", "").unwrap().contains(&id));
}

#[test]
fn rules_read_back_canonical_and_one_duplicate_fails_the_call() {
    let scene = Scene::new();
    let group = scene.open_group();
    let authorize = |ranges: &str| {
        let permission = "IpPermissions.1.IpProtocol=6&IpPermissions.1.FromPort=80&IpPermissions.1.ToPort=80";
        let ranges = ranges.replace('#', "&IpPermissions.1.IpRanges.");
        scene.ec2("AuthorizeSecurityGroupIngress", &format!("GroupId={group}&{permission}{ranges}"))
    };
    let reply = authorize("#1.CidrIp=10.0.1.7/16").unwrap();
    assert_eq!([texts(&reply, "cidrIpv4"), texts(&reply, "ipProtocol")], [["10.0.0.0/16"], ["tcp"]]);
    let before = scene.aws.inventory();
    assert_fails(authorize("#1.CidrIp=10.9.0.0/16#2.CidrIp=10.0.0.0/16"), "InvalidPermission.Duplicate");
    assert_fails(authorize("#1.CidrIp=10.9.0.0/16&DryRun=true"), "DryRunOperation");
    assert_eq!(scene.aws.inventory(), before);
}

#[test]
fn a_rule_that_names_a_node_group_blocks_the_uninstaller() {
    let scene = Scene::new();
    let group = scene.open_group();
    assert_eq!(scene.aws.destroy_cluster(&scene.cluster).unwrap_err().len(), 2);
    scene.aws.delete_group(&group).unwrap();
    scene.aws.destroy_cluster(&scene.cluster).unwrap();
    assert_eq!((scene.aws.groups().len(), scene.aws.subnets().len(), scene.aws.zones().len()), (1, 0, 0));
}

#[test]
fn filters_have_wildcards_and_escapes() {
    let scene = Scene::new();
    scene.aws.tag(&scene.cluster.subnet_ids[0], "team", "a*");
    scene.aws.tag(&scene.cluster.subnet_ids[1], "team", "a<b");
    let describe =
        |name, value| scene.ec2("DescribeSubnets", &format!("Filter.1.Name={name}&Filter.1.Value.1={value}"));
    let count = |value| texts(&describe("tag:team", value).unwrap(), "subnetId").len();
    assert_eq!(["a*", "a\\*", "a?b", "a", "*b"].map(count), [2, 1, 1, 0, 1]);
    assert_fails(describe("colour", "red"), "The filter 'colour' is invalid");
}

#[test]
fn pages_cover_a_large_fleet_once_even_if_one_is_empty() {
    let scene = Scene::new();
    for _ in 0..2500 {
        scene.aws.add_endpoint(Endpoint::new(&scene.cluster.vpc_id, &scene.service));
    }
    scene.aws.inject(Calls::to("DescribeVpcEndpoints").nth(2), Fault::EmptyPage);
    let (mut pages, mut next) = (Vec::new(), Some(String::new()));
    while let Some(params) = next {
        let page = scene.ec2("DescribeVpcEndpoints", &params).unwrap();
        pages.push(texts(&page, "vpcEndpointId"));
        next = texts(&page, "nextToken").pop().map(|token| format!("NextToken={token}"));
    }
    assert_eq!(pages.iter().map(Vec::len).collect::<Vec<_>>(), [1000, 0, 1000, 500]);
    assert_eq!(pages.concat(), scene.aws.endpoints().into_iter().map(|it| it.id).collect::<Vec<_>>());
}
