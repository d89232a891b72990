use anyhow::Result;
use aws_sdk_ec2::types::{Filter, IpPermission, IpRange, SecurityGroupRule, UserIdGroupPair};

use super::NO_SUCH;
use crate::fixture::{Fixture, filter};
use crate::rule::{expect, refused, rules};

rules! {
    Inferred "One duplicate fails a whole Authorize." duplicate_rule,
    Inferred "Protocol 6 reads back as tcp, and a block in its canonical form." canonical_rule,
    Inferred "In a filter, * is any text, ? is at most one character, and a backslash escapes." wildcards,
    Inferred "A dry run that is allowed gives DryRunOperation, even for a group that does not exist." dry_run,
    Documented "A group's name is unique in a VPC, whatever its case." duplicate_name,
    Documented "A new group allows all egress." default_egress,
    Documented "A group that another's rule names cannot be deleted, and a filter finds that other." dependency,
    Documented "A call takes at most 200 filter values." filter_limit,
}

fn from_blocks(protocol: &str, blocks: &[&str]) -> IpPermission {
    let ranges = blocks.iter().map(|block| IpRange::builder().cidr_ip(*block).build()).collect();
    IpPermission::builder().ip_protocol(protocol).from_port(443).to_port(443).set_ip_ranges(Some(ranges)).build()
}

async fn rules_of(it: &Fixture, group_id: &str, egress: bool) -> Result<Vec<SecurityGroupRule>> {
    it.settle().await;
    let reply = it.ec2.describe_security_group_rules().filters(filter("group-id", group_id)).send().await?;
    Ok(reply.security_group_rules().iter().filter(|rule| rule.is_egress() == Some(egress)).cloned().collect())
}

async fn ids_by(it: &Fixture, name: &str, value: &str) -> Result<Vec<String>> {
    let request = it.ec2.describe_security_groups().filters(filter("vpc-id", &it.vpc_id)).filters(filter(name, value));
    Ok(request.send().await?.security_groups().iter().filter_map(|group| group.group_id.clone()).collect())
}

async fn duplicate_rule(it: &Fixture) -> Result<()> {
    let id = it.create_group("rules").await?;
    let authorize =
        |blocks| it.ec2.authorize_security_group_ingress().group_id(&id).ip_permissions(from_blocks("tcp", blocks));
    authorize(&["10.1.0.0/16"]).send().await?;
    refused(authorize(&["10.2.0.0/16", "10.1.0.0/16"]).send().await, "InvalidPermission.Duplicate", "")?;
    expect(rules_of(it, &id, false).await?.len(), 1)
}

async fn canonical_rule(it: &Fixture) -> Result<()> {
    let id = it.create_group("canonical").await?;
    it.ec2
        .authorize_security_group_ingress()
        .group_id(&id)
        .ip_permissions(from_blocks("6", &["10.0.1.7/16"]))
        .send()
        .await?;
    let rules = rules_of(it, &id, false).await?;
    expect(rules.first().map(|rule| (rule.ip_protocol(), rule.cidr_ipv4())), Some((Some("tcp"), Some("10.0.0.0/16"))))
}

async fn wildcards(it: &Fixture) -> Result<()> {
    for name in ["wild*", "wild-card"] {
        it.create_group(name).await?;
    }
    let mut counts = Vec::new();
    for pattern in ["wild*", "wild\\*", "wild?card", "wild-?card", "wild"] {
        counts.push(ids_by(it, "group-name", pattern).await?.len());
    }
    expect(counts, [2, 1, 1, 1, 0])
}

async fn dry_run(it: &Fixture) -> Result<()> {
    refused(
        it.ec2.delete_security_group().group_id(format!("sg-{NO_SUCH}")).dry_run(true).send().await,
        "DryRunOperation",
        "",
    )
}

async fn duplicate_name(it: &Fixture) -> Result<()> {
    it.create_group("Name").await?;
    refused(it.create_group("name").await, "InvalidGroup.Duplicate", "")
}

async fn default_egress(it: &Fixture) -> Result<()> {
    let rules = rules_of(it, &it.create_group("egress").await?, true).await?;
    expect(
        rules.iter().map(|rule| (rule.ip_protocol(), rule.cidr_ipv4())).collect::<Vec<_>>(),
        [(Some("-1"), Some("0.0.0.0/0"))],
    )
}

async fn dependency(it: &Fixture) -> Result<()> {
    let (named, naming) = (it.create_group("named").await?, it.create_group("naming").await?);
    let permission = IpPermission::builder()
        .ip_protocol("-1")
        .user_id_group_pairs(UserIdGroupPair::builder().group_id(&named).build());
    it.ec2.authorize_security_group_ingress().group_id(&naming).ip_permissions(permission.build()).send().await?;
    it.settle().await;
    refused(it.ec2.delete_security_group().group_id(&named).send().await, "DependencyViolation", "")?;
    expect(ids_by(it, "ip-permission.group-id", &named).await?, [naming])
}

async fn filter_limit(it: &Fixture) -> Result<()> {
    let describe = |count: usize| {
        let ids = (0..count).map(|index| format!("sg-{index:017}")).collect();
        it.ec2
            .describe_security_groups()
            .filters(Filter::builder().name("group-id").set_values(Some(ids)).build())
            .send()
    };
    describe(200).await?;
    refused(describe(201).await, "FilterLimitExceeded", "")
}
