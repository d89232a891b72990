use anyhow::{Context, Result};

use crate::fixture::Fixture;
use crate::rule::{expect, refused, rules};

const CONFLICT: &str = "there is already a conflicting DNS domain";

rules! {
    Documented "Private DNS is on by default for AWS's services, is listed as a zone of AWS's, and keeps a second endpoint from the name." one_holder,
    Documented "A hosted zone of the same name keeps private DNS off." zone_of_same_name,
    Documented "Private DNS needs the VPC's DNS hostnames." vpc_settings,
}

async fn one_holder(it: &Fixture) -> Result<()> {
    let (_, endpoint) = it.create_available(it.endpoint().set_private_dns_enabled(None)).await?;
    expect(endpoint.private_dns_enabled(), Some(true))?;
    it.settle().await;
    let zones =
        it.route53.list_hosted_zones_by_vpc().vpc_id(&it.vpc_id).vpc_region(it.region.as_str().into()).send().await?;
    let mut owners = zones.hosted_zone_summaries().iter().filter_map(|zone| zone.owner()?.owning_service());
    expect(owners.next(), Some("vpce.amazonaws.com"))?;
    refused(it.create(it.endpoint().private_dns_enabled(true)).await, "InvalidParameter", CONFLICT)
}

async fn zone_of_same_name(it: &Fixture) -> Result<()> {
    let services = it.ec2.describe_vpc_endpoint_services().service_names(&it.service).send().await?;
    let name = services.service_details().iter().find_map(|service| service.private_dns_name());
    it.create_zone(name.context("the service has no private name")?, "same-name").await?;
    it.settle().await;
    refused(it.create(it.endpoint().private_dns_enabled(true)).await, "InvalidParameter", CONFLICT)
}

async fn vpc_settings(it: &Fixture) -> Result<()> {
    it.set_dns_hostnames(false).await?;
    let reply = it.create(it.endpoint().private_dns_enabled(true)).await;
    it.set_dns_hostnames(true).await?;
    refused(reply, "InvalidParameter", "requires both enableDnsSupport and enableDnsHostnames")
}
