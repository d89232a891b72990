//! One write for a VpcEndpointService, as data.

use std::fmt;

use jiff::Timestamp;

use crate::api::endpoint_service::VpcEndpointServiceStatus;
use crate::api::values::ZoneId;
use crate::model::tags::TagMap;
use crate::model::{Change, Difference, Failure, Query, ServiceChange};
use crate::plan::memory::Operation;
use crate::plan::problem::listed;

/// A lone `String` is the endpoint service's id.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ServiceAction {
    Create(Box<NewService>),
    Modify(String, Box<ServiceChange>),
    Delete(String),
    Permit(String, Difference),
    Decide {
        service_id: String,
        endpoint_ids: Vec<String>,
        accepts: bool,
    },
    /// `attempt` keeps a repeat from counting as a write that has no effect.
    Verify {
        service_id: String,
        attempt: u32,
    },
    Tag(String, TagMap),
    Untag(String, Vec<String>),
    ChangeRecords(ZoneId, Vec<Change>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct NewService {
    /// As a change from nothing.
    pub settings: ServiceChange,
    pub tags: TagMap,
    pub token: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum RetryKey {
    Create,
    Modify(Setting),
    Delete(String),
    /// A principal that AWS refuses must not keep another from being removed.
    Permit {
        adds: bool,
    },
    /// Nor may one connection that it refuses hold up those that come later.
    Decide(Vec<String>),
    Verify,
    Tag,
    Untag,
    ChangeRecords(ZoneId),
}

/// What one modification changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Setting {
    Acceptance,
    PrivateName,
    RegionsAndFamilies,
    LoadBalancer,
}

impl Setting {
    fn of(change: &ServiceChange) -> Self {
        match change {
            ServiceChange { acceptance_required: Some(_), .. } => Self::Acceptance,
            ServiceChange { private_name: Some(_), .. } => Self::PrivateName,
            _ if [&change.regions, &change.address_families] == [&Difference::default(); 2] => Self::LoadBalancer,
            _ => Self::RegionsAndFamilies,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Timer {
    LoadBalancerUnlisted(String),
    Creating,
    Removing,
}

/// How often verification has been started since its record or name last changed, and when last.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct VerificationAttempts {
    pub count: u32,
    pub last: Timestamp,
}

impl ServiceAction {
    pub fn iam_action(&self) -> &'static str {
        match self {
            Self::Create(_) => "ec2:CreateVpcEndpointServiceConfiguration",
            Self::Modify(..) => "ec2:ModifyVpcEndpointServiceConfiguration",
            Self::Delete(_) => "ec2:DeleteVpcEndpointServiceConfigurations",
            Self::Permit(..) => "ec2:ModifyVpcEndpointServicePermissions",
            Self::Decide { accepts: true, .. } => "ec2:AcceptVpcEndpointConnections",
            Self::Decide { .. } => "ec2:RejectVpcEndpointConnections",
            Self::Verify { .. } => "ec2:StartVpcEndpointServicePrivateDnsVerification",
            Self::Tag(..) => "ec2:CreateTags",
            Self::Untag(..) => "ec2:DeleteTags",
            Self::ChangeRecords(..) => "route53:ChangeResourceRecordSets",
        }
    }

    /// Whether it lets more consumers in, or publishes something new. `previous` has the records that are ours already.
    pub(super) fn widens(&self, previous: &VpcEndpointServiceStatus) -> bool {
        match self {
            Self::Create(_) => true,
            Self::Modify(_, change) => {
                let sets = [&change.load_balancer_arns, &change.regions, &change.address_families];
                sets.iter().any(|set| !set.added.is_empty())
                    || change.acceptance_required == Some(false)
                    || matches!(change.private_name, Some(Some(_)))
            }
            Self::Permit(_, change) => !change.added.is_empty(),
            Self::Decide { accepts, .. } => *accepts,
            Self::ChangeRecords(id, changes) => {
                changes.iter().any(|change| matches!(change, Change::Create(_)))
                    && previous.managed.records.iter().all(|written| written.zone_id != id.as_str())
            }
            Self::Delete(_) | Self::Verify { .. } | Self::Tag(..) | Self::Untag(..) => false,
        }
    }

    /// The reads that it was planned on.
    pub fn premises(&self) -> Vec<Query> {
        match self {
            Self::Modify(..) | Self::Delete(_) | Self::Decide { .. } => {
                vec![Query::ServiceConfigurations, Query::Connections]
            }
            Self::Permit(id, _) => vec![Query::ServiceConfigurations, Query::Principals(id.clone())],
            Self::ChangeRecords(id, _) => vec![Query::Records(id.clone())],
            _ => vec![Query::ServiceConfigurations],
        }
    }
}

impl Operation for ServiceAction {
    type Key = RetryKey;
    type Timer = Timer;
    type History = VerificationAttempts;

    fn retry_key(&self) -> RetryKey {
        match self {
            Self::Create(_) => RetryKey::Create,
            Self::Modify(_, change) => RetryKey::Modify(Setting::of(change)),
            Self::Delete(id) => RetryKey::Delete(id.clone()),
            Self::Permit(_, change) => RetryKey::Permit { adds: !change.added.is_empty() },
            Self::Decide { endpoint_ids, .. } => RetryKey::Decide(endpoint_ids.clone()),
            Self::Verify { .. } => RetryKey::Verify,
            Self::Tag(..) => RetryKey::Tag,
            Self::Untag(..) => RetryKey::Untag,
            Self::ChangeRecords(id, _) => RetryKey::ChangeRecords(id.clone()),
        }
    }

    fn event(&self, made: Option<&str>) -> (&'static str, String) {
        let reason = match self {
            Self::Create(_) => "Created",
            Self::Delete(_) => "Deleted",
            Self::Decide { accepts: true, .. } => "Accepted",
            Self::Decide { .. } => "Rejected",
            _ => "Updated",
        };
        (reason, made.map_or_else(|| format!("Done: {self}"), |id| format!("Done, as {id}: {self}")))
    }

    fn creates(&self) -> bool {
        matches!(self, Self::Create(_))
    }

    fn needs_checkpoint(&self) -> bool {
        matches!(self, Self::Create(_) | Self::Tag(..) | Self::ChangeRecords(..))
    }

    fn note_result(&self, attempts: &mut VerificationAttempts, result: Result<(), &Failure>, now: Timestamp) {
        match (self, result) {
            (Self::Verify { .. }, Ok(())) => {
                *attempts = VerificationAttempts { count: attempts.count.saturating_add(1), last: now }
            }
            (Self::Create(_) | Self::ChangeRecords(..), Ok(())) => Self::note_edit(attempts),
            _ => {}
        }
    }

    fn note_edit(attempts: &mut VerificationAttempts) {
        *attempts = VerificationAttempts::default();
    }
}

impl fmt::Display for ServiceAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Create(new) => write!(f, "create an endpoint service ({})", edits(&new.settings)),
            Self::Modify(id, change) => write!(f, "modify endpoint service {id}: {}", edits(change)),
            Self::Delete(id) => write!(f, "delete endpoint service {id}"),
            Self::Permit(id, change) => {
                write!(f, "change the principals of {id}: {}", listed(in_words("principal", change)))
            }
            Self::Decide { service_id, endpoint_ids, accepts } => {
                write!(f, "{} {} on {service_id}", if *accepts { "accept" } else { "reject" }, listed(endpoint_ids))
            }
            Self::Verify { service_id, .. } => write!(f, "ask AWS to verify the private DNS name of {service_id}"),
            Self::Tag(id, tags) => {
                write!(f, "tag {id} with {}", listed(tags.iter().map(|(key, value)| format!("{key}={value}"))))
            }
            Self::Untag(id, keys) => write!(f, "remove tags {} from {id}", listed(keys)),
            Self::ChangeRecords(id, changes) => write!(f, "in hosted zone {id}, {}", listed(changes)),
        }
    }
}

fn in_words<'a>(noun: &'a str, difference: &'a Difference) -> impl Iterator<Item = String> {
    let added = difference.added.iter().map(move |entry| format!("add {noun} {entry}"));
    added.chain(difference.removed.iter().map(move |entry| format!("remove {noun} {entry}")))
}

fn edits(change: &ServiceChange) -> String {
    let acceptance = change.acceptance_required.map(|on| format!("acceptance {}", if on { "on" } else { "off" }));
    let name = change.private_name.as_ref().map(|name| match name {
        Some(name) => format!("private DNS name {name}"),
        None => "no private DNS name".to_owned(),
    });
    let sets = [
        ("load balancer", &change.load_balancer_arns),
        ("zone", &change.zones),
        ("region", &change.regions),
        ("address family", &change.address_families),
    ];
    listed(sets.into_iter().flat_map(|(noun, difference)| in_words(noun, difference)).chain(acceptance).chain(name))
}
