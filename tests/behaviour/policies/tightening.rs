//! A policy that is tightened over objects that exist.

use sandbox::aws::{EndpointState, Vpc, Zone};
use sandbox::spec::{Spec, tcp};
use sandbox::{A_WHILE, Sandbox};
use serde_json::json;

use super::{DOMAIN, NAME, TEAM, allowed, create, fenced, open_to, refused, start};
use crate::options::becomes;

#[tokio::test]
async fn what_exists_keeps_working_cannot_be_widened_and_can_be_deleted() {
    let sandbox = Sandbox::new();
    let cluster = start(&sandbox, fenced(&sandbox, json!({}))).await;
    let before = sandbox.aws.inventory();
    let object = create(&cluster, "api", &allowed(&sandbox).security_group(open_to("10.0.1.0/24"))).await;
    let status = object.ready().await;
    sandbox.settles_for(A_WHILE).await;
    let (probe, built) = (cluster.watch(NAME), sandbox.aws.inventory());

    cluster.operator.configure(fenced(&sandbox, json!({"services": [], "domains": [], "cidrs": []}))).await;
    let degraded = object.condition("Degraded", true, "NotAllowed").await;
    assert!(degraded.is_ready());
    degraded.assert_mentions("Degraded", "spec.serviceName");
    sandbox.assert_unchanged_since(&built);
    assert_eq!(probe.outages(), [""; 0]);

    // Its name is still looked after.
    sandbox.aws.delete_record(status.zone_id(), NAME, "CNAME");
    cluster.reaches(NAME, &status).await;
    sandbox.returns_to(&built).await;

    let (probe, rules) = (cluster.watch(NAME), open_to("10.0.1.0/24")["ingressRules"].clone());
    for edit in [
        json!({"securityGroup": {"ingressRules": [tcp(8443)]}}),
        json!({"securityGroup": {"ingressRules": rules}, "customDns": {"route53PrivateHostedZone": {"record": {"hostname": "new"}}}}),
    ] {
        object.patch_spec(edit).await;
        refused(&object, "spec.serviceName").await.assert_has("Degraded", true, "NotAllowed");
        sandbox.assert_no_writes_for(A_WHILE).await;
        sandbox.assert_unchanged_since(&built);
    }

    let narrower =
        json!({"securityGroup": {"ingressRules": [tcp(443)]}, "customDns": allowed(&sandbox).0["customDns"]});
    object.patch_spec(narrower).await;
    object.ready().await;
    let has_block = || sandbox.admitted(&status).iter().any(|(source, _)| source == "10.0.1.0/24");
    sandbox::wait::eventually("the rule goes", async || !has_block()).await;
    assert_eq!(probe.outages(), [""; 0]);

    object.delete().await;
    sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn credentials_that_made_an_endpoint_still_delete_it() {
    let sandbox = Sandbox::new();
    let role = sandbox.aws.add_role("team-a");
    let mut config = fenced(&sandbox, json!({"roleArns": ["*:role/{namespace}"]}));
    config["allowedRoleArns"] = json!(["*"]);
    let cluster = start(&sandbox, config).await;
    let before = sandbox.aws.inventory();
    let object = create(&cluster, "api", &sandbox.spec().with(json!({"assumeRoleArn": role}))).await;
    object.ready().await;

    cluster.operator.configure(fenced(&sandbox, json!({}))).await;
    assert!(object.condition("Degraded", true, "NotAllowed").await.is_ready());
    object.patch_spec(json!({"assumeRoleArn": sandbox.aws.add_role("admin")})).await;
    refused(&object, "role/admin").await;
    object.delete().await;
    sandbox.assert_unchanged_since(&before);
    let assumed = sandbox.aws.calls(sandbox::aws::Calls::to("AssumeRole"));
    assert!(assumed.iter().all(|call| call.param("RoleArn") == Some(&role)));
}

#[tokio::test]
async fn a_role_in_a_secret_stays_in_use_and_no_other_takes_its_place() {
    let sandbox = Sandbox::new();
    let (role, admin) = (sandbox.aws.add_role("team-a"), sandbox.aws.add_role("admin"));
    let with_roles = |roles| fenced(&sandbox, json!({"secrets": ["{namespace}/*"], "roleArns": roles}));
    let cluster = start(&sandbox, Spec(with_roles(json!([role]))).with(json!({"allowedRoleArns": ["*"]})).0).await;
    let metadata = json!({"namespace": TEAM, "name": "role"});
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"role_arn": role}});
    let secret = cluster.apply(secret).await;
    let object = create(&cluster, "api", &allowed(&sandbox).with(json!({"awsCredentialOverrideRef": metadata}))).await;
    let status = object.ready().await;

    cluster.operator.configure(with_roles(json!([]))).await;
    object.condition("Degraded", true, "NotAllowed").await.assert_mentions("Degraded", "roleArns");
    sandbox.aws.delete_record(status.zone_id(), NAME, "CNAME");
    cluster.reaches(NAME, &status).await;

    secret.patch(json!({"stringData": {"role_arn": admin}})).await;
    refused(&object, "role/admin").await;
    let assumed = sandbox.aws.calls(sandbox::aws::Calls::to("AssumeRole"));
    assert!(assumed.iter().all(|call| call.param("RoleArn") == Some(&role)));
}

#[tokio::test]
async fn a_name_can_be_given_up() {
    let sandbox = Sandbox::new();
    let cluster = start(&sandbox, fenced(&sandbox, json!({}))).await;
    let with_names = |names| allowed(&sandbox).zone(json!({"record": {"additionalHostnames": names}}));
    let object = create(&cluster, "api", &with_names(json!(["extra"]))).await;
    let status = object.ready().await;
    cluster.operator.configure(fenced(&sandbox, json!({"services": []}))).await;
    object.condition("Degraded", true, "NotAllowed").await;

    object.patch_spec(with_names(json!([])).0).await;
    let names = async || sandbox.endpoint(&status).tag("avo.openshift.io/names").map(String::from);
    becomes(Some(NAME.to_owned()), names).await;
    becomes(false, async || cluster.connection(&format!("extra.{DOMAIN}")).is_ok()).await;
    object.ready().await;
}

#[tokio::test]
async fn a_refused_move_from_external_dns_leaves_its_services() {
    let sandbox = Sandbox::new();
    let cluster = start(&sandbox, fenced(&sandbox, json!({}))).await;
    let outputs = json!([{"name": "main", "hostnames": [NAME]}]);
    let spec = sandbox.spec().with(json!({"customDns": {"externalDns": {"outputs": outputs}}}));
    let object = create(&cluster, "api", &spec).await;
    object.ready().await;
    let service = cluster.object("v1", "Service", TEAM, "api-main");
    assert!(service.exists().await);

    let mut edit = sandbox.spec().route53().zone(json!({"domainName": "team-b.vpce.example.com"})).0;
    edit["customDns"]["externalDns"] = json!(null);
    object.patch_spec(edit).await;
    assert_eq!(refused(&object, "domains").await.dns_path, "ExternalDns");
    sandbox.assert_no_writes_for(A_WHILE).await;
    assert!(service.exists().await);
}

#[tokio::test]
async fn a_refused_edit_does_not_slip_through_while_the_endpoint_is_being_modified() {
    let sandbox = Sandbox::new();
    let cluster = start(&sandbox, fenced(&sandbox, json!({}))).await;
    let zone = sandbox.aws.add_zone(Zone::private("vpce.example.com", &sandbox.vpc.id));
    let spec = sandbox.spec().route53().zone(json!({"domainName": zone.name})).hostname("api.team-a");
    let object = create(&cluster, "api", &spec).await;
    let status = object.ready().await;
    let records = sandbox.aws.records(&zone.id);

    sandbox.aws.configure(|aws| aws.pending = std::time::Duration::MAX);
    sandbox.aws.set_endpoint_state(&status.vpc_endpoint_id, EndpointState::Pending);
    object.wait_until("pending", |status| status.status == "pending").await;
    object.patch_spec(spec.zone(json!({"record": {"zonalHostnames": ["{zoneId}.db.team-b"]}})).0).await;
    object.condition("Degraded", true, "NotAllowed").await;
    sandbox.assert_no_writes_for(A_WHILE).await;
    sandbox.aws.set_endpoint_state(&status.vpc_endpoint_id, EndpointState::Available);
    refused(&object, "domains").await;
    assert_eq!(sandbox.aws.records(&zone.id), records);
}

#[tokio::test]
async fn deletion_leaves_alone_what_a_refused_edit_named() {
    let sandbox = Sandbox::new();
    let (aws, cluster) = (&sandbox.aws, start(&sandbox, fenced(&sandbox, json!({}))).await);
    let (vpc, zone) = (aws.add_vpc(Vpc::new("10.1.0.0/16")), aws.add_zone(Zone::private(DOMAIN, &sandbox.vpc.id)));
    let object = create(&cluster, "api", &allowed(&sandbox)).await;
    object.ready().await;

    let entry = json!({"vpcId": vpc.id, "region": aws.region(), "credentialsSecretRef": {"name": "theirs"}});
    object.patch_spec(allowed(&sandbox).zone(json!({"associatedVpcs": [entry]})).0).await;
    refused(&object, "associatedVpcs").await;
    aws.edit_zone(&zone.id, |zone| *zone = zone.clone().also_on(&vpc.id));
    object.delete().await;
    assert!(aws.zone(&zone.id).unwrap().is_on(&vpc.id));
}
