use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::NO_SUCH;
use crate::cleanup;
use crate::fixture::{Fixture, filter, state_of};
use crate::rule::{expect, refused, rules};

rules! {
    Inferred "An unknown service is InvalidServiceName." unknown_service,
    Inferred "One unknown id fails a whole Describe of endpoints by ids." unknown_id,
    Inferred "A modified endpoint is pending again, and a second Modify meanwhile is OperationInProgress." modification,
    Inferred "A client token gives the same endpoint even after that is deleted." token_after_deletion,
    Inferred "A policy reads back with an account id as its root ARN, and a boolean as a string." policy,
    Documented "A client token gives one endpoint, and is refused with other parameters." token,
    Documented "An endpoint with no group gets the VPC's default one, and its shortest name is the regional one." defaults,
    Documented "An endpoint takes one subnet in a zone." two_subnets,
    Documented "DeleteVpcEndpoints reports an unknown id inside a successful reply." deletion,
    Documented "S3 is described twice: as a gateway and as an interface." s3,
}

async fn unknown_service(it: &Fixture) -> Result<()> {
    let name = format!("com.amazonaws.vpce.{}.vpce-svc-{NO_SUCH}", it.region);
    refused(it.ec2.describe_vpc_endpoint_services().service_names(name).send().await, "InvalidServiceName", "")
}

async fn unknown_id(it: &Fixture) -> Result<()> {
    let (id, _) = it.create_available(it.endpoint()).await?;
    let request = it.ec2.describe_vpc_endpoints().vpc_endpoint_ids(id).vpc_endpoint_ids(format!("vpce-{NO_SUCH}"));
    refused(request.send().await, "InvalidVpcEndpointId.NotFound", "")
}

async fn modification(it: &Fixture) -> Result<()> {
    let group_id = it.create_group("added").await?;
    let (id, _) = it.create_available(it.endpoint()).await?;
    let modify = || it.ec2.modify_vpc_endpoint().vpc_endpoint_id(&id);
    modify().private_dns_enabled(true).send().await?;
    let second = modify().add_security_group_ids(group_id).send().await;
    it.settle().await;
    expect(it.read_endpoint(&id).await?.as_ref().map(state_of).as_deref(), Some("pending"))?;
    refused(second, "OperationInProgress", "")
}

async fn token_after_deletion(it: &Fixture) -> Result<()> {
    let request = it.endpoint();
    let (id, _) = it.create_available(request.clone()).await?;
    cleanup::remove_contents(it).await?;
    expect(it.create(request).await?, id)
}

async fn policy(it: &Fixture) -> Result<()> {
    let statement = json!({
        "Effect": "Allow", "Action": "*", "Resource": "*",
        "Principal": {"AWS": it.account_id}, "Condition": {"Bool": {"aws:SecureTransport": true}},
    });
    let document = json!({"Version": "2012-10-17", "Statement": [statement]}).to_string();
    let (_, endpoint) = it.create_available(it.endpoint().policy_document(document)).await?;
    let stored: Value = serde_json::from_str(endpoint.policy_document().context("it has no policy")?)?;
    let statement = &stored["Statement"][0];
    expect(&statement["Principal"]["AWS"], &json!(format!("arn:{}:iam::{}:root", it.partition, it.account_id)))?;
    expect(&statement["Condition"]["Bool"]["aws:SecureTransport"], &json!("true"))
}

async fn token(it: &Fixture) -> Result<()> {
    let request = it.endpoint();
    let id = it.create(request.clone()).await?;
    expect(it.create(request.clone()).await?, id)?;
    refused(it.create(request.set_subnet_ids(Some(it.subnet_ids[1..].into()))).await, "IdempotentParameterMismatch", "")
}

async fn defaults(it: &Fixture) -> Result<()> {
    let (id, endpoint) = it.create_available(it.endpoint()).await?;
    expect(endpoint.groups().iter().filter_map(|group| group.group_name()).collect::<Vec<_>>(), ["default"])?;
    let mut names: Vec<&str> = endpoint.dns_entries().iter().filter_map(|entry| entry.dns_name()).collect();
    names.sort_by_key(|name| name.len());
    let interfaces = it.ec2.describe_network_interfaces().filters(filter("vpc-id", &it.vpc_id)).send().await?;
    let zone = interfaces.network_interfaces().first().and_then(|it| it.availability_zone()).context("no interface")?;
    let regional = names.first().filter(|name| name.starts_with(&id)).copied().unwrap_or_default();
    expect(&names[..], [regional, &regional.replacen('.', &format!("-{zone}."), 1)])
}

async fn two_subnets(it: &Fixture) -> Result<()> {
    refused(it.create(it.endpoint().subnet_ids(&it.subnet_ids[1])).await, "DuplicateSubnetsInSameZone", "")
}

async fn deletion(it: &Fixture) -> Result<()> {
    let reply = it.ec2.delete_vpc_endpoints().vpc_endpoint_ids(format!("vpce-{NO_SUCH}")).send().await?;
    let codes: Vec<&str> = reply.unsuccessful().iter().filter_map(|item| item.error()?.code()).collect();
    expect(codes, ["InvalidVpcEndpoint.NotFound"])
}

async fn s3(it: &Fixture) -> Result<()> {
    let name = format!("com.amazonaws.{}.s3", it.region);
    let reply = it.ec2.describe_vpc_endpoint_services().service_names(name).send().await?;
    let types = reply.service_details().iter().flat_map(|service| service.service_type());
    let mut types: Vec<&str> = types.filter_map(|detail| Some(detail.service_type()?.as_str())).collect();
    types.sort();
    expect(types, ["Gateway", "Interface"])
}
