use super::*;

/// Each change is an action, a label, a type and a value.
fn change(scene: &Scene, changes: &[[&str; 4]]) -> Response {
    let changes = changes.iter().map(|[action, label, kind, value]| {
        format!(
            "<Change><Action>{action}</Action><ResourceRecordSet><Name>{label}one.example.com</Name><Type>{kind}</Type>\
             <TTL>300</TTL><ResourceRecords><ResourceRecord><Value>{value}</Value></ResourceRecord></ResourceRecords>\
             </ResourceRecordSet></Change>"
        )
    });
    let body =
        format!("<Request><ChangeBatch><Changes>{}</Changes></ChangeBatch></Request>", String::from_iter(changes));
    scene.send(&format!("POST /2013-04-01/hostedzone/{}/rrset", scene.cluster.zone_id), &body)
}

#[test]
fn a_batch_is_atomic_and_can_compare_and_swap() {
    let scene = Scene::new();
    change(&scene, &[["CREATE", "DB.", "CNAME", "a.test"]]).unwrap();
    let before = scene.aws.inventory();
    let harmless = ["CREATE", "*.", "CNAME", "b.test"];
    assert_fails(change(&scene, &[harmless, ["CREATE", "db.", "CNAME", "b.test"]]), "already exists");
    assert_fails(change(&scene, &[harmless, ["DELETE", "db.", "CNAME", "b.test"]]), "do not match");
    assert_fails(change(&scene, &[harmless, ["UPSERT", "db.", "TXT", "\"text\""]]), "conflicts");
    assert_fails(change(&scene, &[harmless, ["UPSERT", "", "CNAME", "b.test"]]), "apex");
    assert_eq!(scene.aws.inventory(), before);

    change(&scene, &[harmless, ["DELETE", "db.", "CNAME", "a.test"], ["CREATE", "db.", "CNAME", "c.test"]]).unwrap();
    let zone = format!("/2013-04-01/hostedzone/{}", scene.cluster.zone_id);
    let listed = scene.send(&format!("GET {zone}/rrset?name=%2A.one.example.com"), "").unwrap();
    assert_eq!(texts(&listed, "Name"), ["\\052.one.example.com.", "db.one.example.com."]);
    assert_eq!(texts(&listed, "Value"), ["b.test", "c.test"]);
    assert_fails(scene.send(&format!("DELETE {zone}"), ""), "HostedZoneNotEmpty");
}

#[test]
fn the_most_specific_zone_answers_with_no_fall_through() {
    let scene = Scene::new();
    let Scene { aws, cluster, service, .. } = &scene;
    let vpc = &cluster.vpc_id;
    let first = aws.add_endpoint(Endpoint::new(vpc, service).in_subnets(&cluster.subnet_ids));
    let zone = aws.add_zone(Zone::private("example.org", vpc)).id;
    aws.put_record(&zone, Record::cname("*.example.org", &first.regional_name));
    aws.put_record(&zone, Record::alias("example.org", &first.zonal_names()[1]));
    aws.put_record(&zone, Record::new("ip.example.org", "A", &[first.interfaces[0].addresses[0].to_string()]));
    aws.put_record(&zone, Record::txt("text.example.org", "no address"));
    for name in [NAME, "example.org", "ip.example.org", "below.api.example.org"] {
        assert_eq!(aws.resolve(vpc, name).as_ref(), Ok(&first.id), "{name}");
    }
    assert_fails(aws.resolve(vpc, "text.example.org"), "does not exist");

    let holder = aws.add_endpoint(Endpoint::new(vpc, service).with_private_dns(service));
    assert_eq!(aws.resolve(vpc, NAME), Ok(holder.id));
    assert_fails(aws.resolve(vpc, "below.api.example.org"), "does not exist");
    let zones = format!("/2013-04-01/hostedzonesbyvpc?vpcid={vpc}&vpcregion={REGION}");
    assert_eq!(texts(&scene.send(&format!("GET {zones}"), "").unwrap(), "OwningService"), ["vpce.amazonaws.com"]);
}

#[test]
fn another_account_associates_only_once_authorized() {
    let scene = Scene::new();
    let other = scene.aws.in_account("222222222222");
    let (vpc, key) = (other.add_vpc(Vpc::default()).id, other.add_user("guest").access_key_id);
    let body = format!("<Request><VPC><VPCRegion>{REGION}</VPCRegion><VPCId>{vpc}</VPCId></VPC></Request>");
    let path = |verb| format!("POST /2013-04-01/hostedzone/{}/{verb}", scene.cluster.zone_id);
    assert_fails(scene.send_as(&key, "", &path("associatevpc"), &body), "NotAuthorizedException");
    assert_fails(scene.send_as(&key, "", &path("authorizevpcassociation"), &body), "AccessDenied");
    scene.send(&path("authorizevpcassociation"), &body).unwrap();
    scene.send_as(&key, "", &path("associatevpc"), &body).unwrap();
    assert!(scene.aws.zone(&scene.cluster.zone_id).unwrap().is_on(&vpc));
}
