use anyhow::{Context, Result};

use crate::fixture::{Fixture, filter};
use crate::rule::{expect, rules};

rules! {
    Documented "Subnets are in the VPC's default ACL, which allows everything before rule 32767 denies it." default_acl,
}

async fn default_acl(it: &Fixture) -> Result<()> {
    let reply = it.ec2.describe_network_acls().filters(filter("vpc-id", &it.vpc_id)).send().await?;
    let acl = reply.network_acls().iter().find(|acl| acl.is_default() == Some(true)).context("no default ACL")?;
    expect(acl.associations().len(), it.subnet_ids.len())?;
    for egress in [false, true] {
        let mut entries: Vec<_> = acl.entries().iter().filter(|entry| entry.egress() == Some(egress)).collect();
        entries.sort_by_key(|entry| entry.rule_number());
        let found =
            entries.iter().filter_map(|it| Some((it.protocol()?, it.cidr_block()?, it.rule_action()?.as_str())));
        expect(found.collect::<Vec<_>>(), [("-1", "0.0.0.0/0", "allow"), ("-1", "0.0.0.0/0", "deny")])?;
        expect(entries.last().and_then(|entry| entry.rule_number()), Some(32767))?;
    }
    Ok(())
}
