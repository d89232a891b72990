//! The reads that only `explain` and `doctor` make. Each is made once, so none is shared.

use aws_sdk_ec2::types::{self as sdk, Filter, VpcAttributeName};
use aws_sdk_route53resolver::types as resolver;

use super::{Read, paged, token};
use crate::api::values::{DnsName, Protocol};
use crate::aws::{Account, Lane};
use crate::model::{AclEntry, Class, Direction, DnsAttributes, Failure, NetworkAcl, ResolverRule};

impl Account {
    pub(crate) async fn dns_attributes(&self, vpc_id: &str) -> Read<DnsAttributes> {
        const ACTION: &str = "ec2:DescribeVpcAttribute";
        let attribute = async |name| {
            let call = self.session.read(ACTION, Lane::Urgent).await?;
            let reply = call.send(call.ec2().describe_vpc_attribute().vpc_id(vpc_id).attribute(name).send()).await?;
            let value = reply.enable_dns_support.or(reply.enable_dns_hostnames).and_then(|it| it.value);
            value.ok_or_else(|| Failure::new(Class::Unavailable, ACTION, "the reply has no value"))
        };
        let (support, hostnames) = tokio::try_join!(
            attribute(VpcAttributeName::EnableDnsSupport),
            attribute(VpcAttributeName::EnableDnsHostnames)
        )?;
        Ok(DnsAttributes { support, hostnames })
    }

    /// Each is an address, or `AmazonProvidedDNS`.
    pub(crate) async fn name_servers(&self, dhcp_options_id: &str) -> Read<Vec<String>> {
        let call = self.session.read("ec2:DescribeDhcpOptions", Lane::Urgent).await?;
        let reply = call.send(call.ec2().describe_dhcp_options().dhcp_options_ids(dhcp_options_id).send()).await?;
        let options = reply.dhcp_options().iter().flat_map(|set| set.dhcp_configurations());
        let values = options.filter(|it| it.key() == Some("domain-name-servers")).flat_map(|it| it.values());
        Ok(values.filter_map(|it| it.value()).flat_map(|list| list.split(',')).map(|it| it.trim().to_owned()).collect())
    }

    pub(crate) async fn network_acls(&self, vpc_id: &str) -> Read<Vec<NetworkAcl>> {
        const ACTION: &str = "ec2:DescribeNetworkAcls";
        let in_vpc = &Filter::builder().name("vpc-id").values(vpc_id).build();
        paged(ACTION, |cursor| async move {
            let call = self.session.read(ACTION, Lane::Urgent).await?;
            let request = call.ec2().describe_network_acls().filters(in_vpc.clone()).set_next_token(cursor);
            let reply = call.send(request.send()).await?;
            Ok((reply.network_acls().iter().filter_map(network_acl).collect(), token(reply.next_token)))
        })
        .await
    }

    /// The rules that are associated with a VPC.
    pub(crate) async fn resolver_rules(&self, vpc_id: &str) -> Read<Vec<ResolverRule>> {
        let ids = self.resolver_rule_ids(vpc_id).await?;
        let mut rules = if ids.is_empty() { Vec::new() } else { self.all_resolver_rules().await? };
        rules.retain(|rule| ids.contains(&rule.id));
        Ok(rules)
    }

    pub(crate) async fn resolver_rule_ids(&self, vpc_id: &str) -> Read<Vec<String>> {
        const ACTION: &str = "route53resolver:ListResolverRuleAssociations";
        let in_vpc = &resolver::Filter::builder().name("VPCId").values(vpc_id).build();
        paged(ACTION, |cursor| async move {
            let call = self.session.read(ACTION, Lane::Urgent).await?;
            let request = call.route53_resolver().list_resolver_rule_associations().filters(in_vpc.clone());
            let reply = call.send(request.set_next_token(cursor).send()).await?;
            let in_force = reply.resolver_rule_associations().iter().filter(|association| {
                association.status().is_none_or(|status| !matches!(status.as_str(), "FAILED" | "OVERRIDDEN"))
            });
            Ok((in_force.filter_map(|it| it.resolver_rule_id.clone()).collect(), token(reply.next_token)))
        })
        .await
    }

    /// Those that other accounts share are listed too.
    pub(crate) async fn all_resolver_rules(&self) -> Read<Vec<ResolverRule>> {
        const ACTION: &str = "route53resolver:ListResolverRules";
        paged(ACTION, |cursor| async move {
            let call = self.session.read(ACTION, Lane::Urgent).await?;
            let reply = call.send(call.route53_resolver().list_resolver_rules().set_next_token(cursor).send()).await?;
            Ok((reply.resolver_rules().iter().filter_map(resolver_rule).collect(), token(reply.next_token)))
        })
        .await
    }
}

fn resolver_rule(rule: &resolver::ResolverRule) -> Option<ResolverRule> {
    Some(ResolverRule {
        id: rule.id.clone()?,
        domain: Some(DnsName::from_aws(rule.domain_name()?)).filter(|domain| !domain.as_str().is_empty()),
        forwards: !matches!(rule.rule_type()?.as_str(), "SYSTEM" | "RECURSIVE"),
    })
}

fn network_acl(acl: &sdk::NetworkAcl) -> Option<NetworkAcl> {
    let mut entries: Vec<AclEntry> = acl.entries().iter().filter_map(tcp_entry).collect();
    entries.sort_by_key(|entry| entry.number);
    let subnet_ids = acl.associations().iter().filter_map(|association| association.subnet_id.clone()).collect();
    Some(NetworkAcl { id: acl.network_acl_id.clone()?, subnet_ids, entries })
}

fn tcp_entry(entry: &sdk::NetworkAclEntry) -> Option<AclEntry> {
    let ports = match (entry.protocol()?.parse().ok()?, entry.port_range()) {
        (Protocol::Tcp, Some(range)) => range.from?.try_into().ok()?..=range.to?.try_into().ok()?,
        (Protocol::Tcp | Protocol::All, _) => 0..=u16::MAX,
        _ => return None,
    };
    Some(AclEntry {
        number: entry.rule_number?,
        direction: if entry.egress == Some(true) { Direction::Egress } else { Direction::Ingress },
        block: [entry.cidr_block(), entry.ipv6_cidr_block()].into_iter().flatten().find_map(|it| it.parse().ok())?,
        ports,
        allows: entry.rule_action()?.as_str() == "allow",
    })
}
