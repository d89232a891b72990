use anyhow::Result;
use aws_sdk_route53::error::SdkError;
use aws_sdk_route53::operation::change_resource_record_sets::ChangeResourceRecordSetsError;
use aws_sdk_route53::types::{Change, ChangeBatch, ResourceRecord, ResourceRecordSet, RrType, Tag, TagResourceType};

use crate::cleanup;
use crate::fixture::Fixture;
use crate::rule::{expect, refused, rules};

const ZONE: &str = "conformance.test";
const REFUSAL: &str = "InvalidChangeBatch";

rules! {
    Inferred "A caller reference cannot be used again, even after its zone is deleted." caller_reference,
    Documented "A VPC cannot have two zones of one name." second_zone,
    Documented "A batch applies whole or not at all, CREATE needs a free name, and DELETE an exact match." atomic_batch,
    Documented "A CNAME shares its name with nothing, and cannot be at the apex." cname,
    Documented "Names read back in lower case, with a final dot and * as \\052." names,
    Documented "A zone that has records cannot be deleted." not_empty,
    Documented "A zone's tags take fewer characters than EC2's." tag_characters,
}

/// Each change is an action, the labels before the zone's name, a type and a value.
async fn change(
    it: &Fixture,
    zone_id: &str,
    changes: &[[&str; 4]],
) -> Result<Result<(), SdkError<ChangeResourceRecordSetsError>>> {
    let mut batch = ChangeBatch::builder();
    for [action, labels, kind, value] in changes.iter().copied() {
        let set = ResourceRecordSet::builder().name(format!("{labels}{ZONE}")).r#type(kind.into()).ttl(60);
        let set = set.resource_records(ResourceRecord::builder().value(value).build()?).build()?;
        batch = batch.changes(Change::builder().action(action.into()).resource_record_set(set).build()?);
    }
    Ok(it
        .route53
        .change_resource_record_sets()
        .hosted_zone_id(zone_id)
        .change_batch(batch.build()?)
        .send()
        .await
        .map(drop))
}

async fn cnames(it: &Fixture, zone_id: &str) -> Result<Vec<String>> {
    let sets = it.route53.list_resource_record_sets().hosted_zone_id(zone_id).send().await?.resource_record_sets;
    Ok(sets.into_iter().filter(|set| set.r#type == RrType::Cname).map(|set| set.name).collect())
}

async fn caller_reference(it: &Fixture) -> Result<()> {
    cleanup::remove_zone(it, &it.create_zone(ZONE, "reused").await?).await?;
    refused(it.create_zone(ZONE, "reused").await, "HostedZoneAlreadyExists", "")
}

async fn second_zone(it: &Fixture) -> Result<()> {
    it.create_zone(ZONE, "first").await?;
    refused(it.create_zone(ZONE, "second").await, "ConflictingDomainExists", "")
}

async fn atomic_batch(it: &Fixture) -> Result<()> {
    let (id, harmless) = (it.create_zone(ZONE, "batch").await?, ["CREATE", "other.", "CNAME", "a.test"]);
    change(it, &id, &[["CREATE", "db.", "CNAME", "a.test"]]).await??;
    refused(change(it, &id, &[harmless, ["CREATE", "db.", "CNAME", "b.test"]]).await?, REFUSAL, "")?;
    refused(change(it, &id, &[harmless, ["DELETE", "db.", "CNAME", "b.test"]]).await?, REFUSAL, "")?;
    expect(cnames(it, &id).await?, [format!("db.{ZONE}.")])
}

async fn cname(it: &Fixture) -> Result<()> {
    let id = it.create_zone(ZONE, "cname").await?;
    change(it, &id, &[["CREATE", "db.", "CNAME", "a.test"]]).await??;
    refused(change(it, &id, &[["CREATE", "db.", "TXT", "\"text\""]]).await?, REFUSAL, "")?;
    refused(change(it, &id, &[["CREATE", "", "CNAME", "a.test"]]).await?, REFUSAL, "")
}

async fn names(it: &Fixture) -> Result<()> {
    let id = it.create_zone(ZONE, "names").await?;
    change(it, &id, &[["CREATE", "*.DB.", "CNAME", "a.test"]]).await??;
    expect(cnames(it, &id).await?, [format!("\\052.db.{ZONE}.")])
}

async fn not_empty(it: &Fixture) -> Result<()> {
    let id = it.create_zone(ZONE, "not-empty").await?;
    change(it, &id, &[["CREATE", "db.", "CNAME", "a.test"]]).await??;
    refused(it.route53.delete_hosted_zone().id(&id).send().await, "HostedZoneNotEmpty", "")
}

async fn tag_characters(it: &Fixture) -> Result<()> {
    let request = it.route53.change_tags_for_resource().resource_type(TagResourceType::Hostedzone);
    let request = request.resource_id(it.create_zone(ZONE, "tags").await?);
    refused(request.add_tags(Tag::builder().key("team").value("a*b").build()).send().await, "InvalidInput", "")
}
