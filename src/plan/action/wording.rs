//! Actions in words, for logs, Events and the `plan` command.

use std::fmt::{self, Display};

use super::{Action, Purpose};
use crate::model::tags::TagMap;
use crate::model::{Change, Direction, EndpointChange, EndpointOptions, KubeService, ServiceShape};
use crate::plan::problem::listed;

impl Action {
    /// `None` for a write to the cluster.
    pub(crate) fn iam_action(&self) -> Option<&'static str> {
        Some(match self {
            Self::CreateGroup { .. } => "ec2:CreateSecurityGroup",
            Self::DeleteGroup(_) => "ec2:DeleteSecurityGroup",
            Self::Authorize { direction: Direction::Ingress, .. } => "ec2:AuthorizeSecurityGroupIngress",
            Self::Authorize { .. } => "ec2:AuthorizeSecurityGroupEgress",
            Self::Revoke { direction: Direction::Ingress, .. } => "ec2:RevokeSecurityGroupIngress",
            Self::Revoke { .. } => "ec2:RevokeSecurityGroupEgress",
            Self::CreateEndpoint(_) => "ec2:CreateVpcEndpoint",
            Self::ModifyEndpoint(..) => "ec2:ModifyVpcEndpoint",
            Self::DeleteEndpoint(_) => "ec2:DeleteVpcEndpoints",
            Self::Tag { .. } => "ec2:CreateTags",
            Self::Untag { .. } => "ec2:DeleteTags",
            Self::CreateZone { .. } => "route53:CreateHostedZone",
            Self::DeleteZone(_) => "route53:DeleteHostedZone",
            Self::TagZone { .. } => "route53:ChangeTagsForResource",
            Self::ChangeRecords { .. } => "route53:ChangeResourceRecordSets",
            Self::Associate(_) => "route53:AssociateVPCWithHostedZone",
            Self::DropAuthorization(_) => "route53:DeleteVPCAssociationAuthorization",
            Self::Disassociate(_) => "route53:DisassociateVPCFromHostedZone",
            Self::CreateService(_) | Self::UpdateService { .. } | Self::DeleteService(_) => return None,
        })
    }

    /// The reason of the Event that reports it.
    pub fn event_reason(&self) -> &'static str {
        match self {
            Self::CreateGroup { .. } | Self::CreateEndpoint(_) | Self::CreateZone { .. } | Self::CreateService(_) => {
                "Created"
            }
            Self::DeleteGroup(_) | Self::DeleteEndpoint(_) | Self::DeleteZone(_) | Self::DeleteService(_) => "Deleted",
            Self::ChangeRecords { changes, .. } if changes.iter().all(|change| matches!(change, Change::Create(_))) => {
                "Created"
            }
            Self::ChangeRecords { changes, .. } if changes.iter().all(|change| matches!(change, Change::Delete(_))) => {
                "Deleted"
            }
            _ => "Updated",
        }
    }
}

impl Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CreateGroup { name, vpc_id, .. } => write!(f, "create security group {name} in {vpc_id}"),
            Self::DeleteGroup(id) => write!(f, "delete security group {id}"),
            Self::Authorize { group_id, purpose, permissions, .. } => {
                let whom = if *purpose == Purpose::Peers { ", for other clusters" } else { "" };
                write!(f, "allow {} on {group_id}{whom}", listed(permissions))
            }
            Self::Revoke { group_id, rules, .. } => {
                write!(f, "revoke {} on {group_id}", listed(rules.iter().map(|rule| &rule.permission)))
            }
            Self::CreateEndpoint(new) => write!(
                f,
                "create VPC endpoint to {} in {} ({})",
                new.service,
                listed(new.subnet_ids.iter().chain(&new.route_table_ids)),
                listed(new.is_gateway().then(|| "gateway".to_owned()).into_iter().chain(options(&new.options)))
            ),
            Self::ModifyEndpoint(id, change) => write!(f, "modify VPC endpoint {id}: {}", listed(edits(change))),
            Self::DeleteEndpoint(id) => write!(f, "delete VPC endpoint {id}"),
            Self::Tag { ids, tags } => write!(f, "tag {} with {}", listed(ids), listed(pairs(tags))),
            Self::Untag { ids, keys } => write!(f, "remove tags {} from {}", listed(keys), listed(ids)),
            Self::CreateZone { name, vpc_id, .. } => write!(f, "create private hosted zone {name} on {vpc_id}"),
            Self::DeleteZone(zone) => write!(f, "delete hosted zone {} ({})", zone.name, zone.id),
            Self::TagZone { id, set, removed } => {
                let removals = removed.iter().map(|key| format!("no {key}"));
                write!(f, "tag hosted zone {id} with {}", listed(pairs(set).chain(removals)))
            }
            Self::ChangeRecords { zone_id, changes, .. } => write!(f, "in hosted zone {zone_id}, {}", listed(changes)),
            Self::Associate(link) => write!(f, "associate {} with hosted zone {}", link.vpc_id, link.zone_id),
            Self::DropAuthorization(link) => {
                write!(f, "withdraw the authorization of {} for hosted zone {}", link.vpc_id, link.zone_id)
            }
            Self::Disassociate(link) => write!(f, "disassociate {} from hosted zone {}", link.vpc_id, link.zone_id),
            Self::CreateService(service) => write!(f, "create {}", described(service)),
            Self::UpdateService { to, .. } => write!(f, "update {}", described(to)),
            Self::DeleteService(service) => write!(f, "delete Service {}", service.name),
        }
    }
}

impl Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if matches!(self, Self::Create(_)) { "create" } else { "delete" };
        write!(f, "{verb} {}", self.record())
    }
}

fn pairs(tags: &TagMap) -> impl Iterator<Item = String> {
    tags.iter().map(|(key, value)| format!("{key}={value}"))
}

impl EndpointOptions {
    pub fn in_words(&self) -> impl Iterator<Item = String> {
        options(self)
    }
}

fn options(options: &EndpointOptions) -> impl Iterator<Item = String> {
    let switch = |on| if on { "on" } else { "off" };
    [
        options.private_dns.map(|on| format!("private DNS {}", switch(on))),
        options
            .policy
            .as_ref()
            .map(|policy| format!("{} policy", if policy.is_some() { "the spec's" } else { "the default" })),
        options.ip_address_type.map(|family| format!("{family} addresses")),
        options.dns_record_ip_type.map(|family| format!("{family} records")),
        options.inbound_resolver_only.map(|on| format!("inbound resolver only {}", switch(on))),
    ]
    .into_iter()
    .flatten()
}

fn edits(change: &EndpointChange) -> impl Iterator<Item = String> {
    let attached = change.attached().map(|id| format!("attach {id}"));
    let detached = change.detached().map(|id| format!("detach {id}"));
    attached.chain(detached).chain(options(&change.options))
}

fn described(service: &KubeService) -> String {
    match &service.shape {
        ServiceShape::ExternalName(target) => format!("ExternalName Service {} for {target}", service.name),
        _ => format!("Service {} for external-dns", service.name),
    }
}
