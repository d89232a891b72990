//! One write to AWS or the cluster, as data.

mod change;
mod effect;
mod failure;
mod halves;
mod history;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use self::change::{Change, Known, Line, Verb, record_text, rule_text};
pub use self::effect::Receipt;
pub use self::history::{History, RetryKey};
use crate::api::ledger::UsedAssociation;
use crate::api::values::{DnsName, ZoneId};
use crate::model::tags::TagMap;
use crate::model::{
    Call, Difference, Direction, Endpoint, EndpointChange, EndpointId, EndpointOptions, GroupId, Key, KubeService,
    Permission, ProfileId, RecordChange, Rule, ServiceChange, SubnetId, VpcId, Zone,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    CreateGroup {
        name: String,
        vpc_id: VpcId,
        tags: TagMap,
    },
    DeleteGroup(GroupId),
    Authorize {
        group_id: GroupId,
        direction: Direction,
        purpose: Purpose,
        permissions: Vec<Permission>,
        descriptions: BTreeMap<Permission, String>,
        tags: TagMap,
    },
    /// `rules` has each one's id and its description, which may be empty.
    Describe {
        group_id: GroupId,
        direction: Direction,
        rules: Vec<(String, String)>,
    },
    Revoke {
        group_id: GroupId,
        direction: Direction,
        rules: Vec<Arc<Rule>>,
    },
    CreateEndpoint(Box<NewEndpoint>),
    ModifyEndpoint(EndpointId, Box<EndpointChange>),
    DeleteEndpoint(EndpointId),
    /// The resources are all of one type.
    Tag {
        ids: Vec<String>,
        tags: TagMap,
    },
    Untag {
        ids: Vec<String>,
        keys: Vec<String>,
    },
    CreateZone {
        name: DnsName,
        vpc_id: VpcId,
        reference: String,
    },
    DeleteZone(Arc<Zone>),
    TagZone {
        id: ZoneId,
        set: TagMap,
        removed: Vec<String>,
    },
    /// Atomic: a deletion and a creation of one record are a compare-and-swap.
    ChangeRecords {
        zone_id: ZoneId,
        purpose: Purpose,
        changes: Vec<RecordChange>,
    },
    /// Authorizes as the zone's owner, then associates as the VPC's.
    Associate(Box<UsedAssociation>),
    DropAuthorization(Box<UsedAssociation>),
    Disassociate(Box<UsedAssociation>),
    JoinProfile {
        profile_id: ProfileId,
        endpoint_id: EndpointId,
        name: String,
    },
    LeaveProfile(ProfileId, EndpointId),
    CreateService(KubeService),
    UpdateService {
        from: Arc<KubeService>,
        to: KubeService,
    },
    DeleteService(Arc<KubeService>),
    CreateEndpointService(Box<NewEndpointService>),
    ModifyEndpointService(String, Box<ServiceChange>),
    DeleteEndpointService(String),
    /// Changes who may connect to an endpoint service.
    Permit(String, Difference),
    Decide {
        service_id: String,
        endpoint_ids: Vec<EndpointId>,
        accepts: bool,
    },
    /// `attempt` keeps a repeat from counting as a write that has no effect.
    Verify {
        service_id: String,
        attempt: u32,
    },
    /// Writes the VpcEndpoint that a template has in one namespace.
    Child(Key, ChildChange),
}

/// Each but `Create` names the uid of the object that it was decided for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChildChange {
    Create,
    Update(Option<String>),
    Delete(Option<String>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NewEndpointService {
    /// As a change from nothing.
    pub settings: ServiceChange,
    pub tags: TagMap,
    pub token: String,
}

/// Keeps writes apart that must not fail together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Purpose {
    Own,
    Peers,
    Release,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NewEndpoint {
    pub vpc_id: VpcId,
    pub service: String,
    pub service_region: Option<String>,
    pub subnet_ids: Vec<SubnetId>,
    pub group_ids: Vec<GroupId>,
    /// With any, it is a gateway.
    pub route_table_ids: Vec<String>,
    pub options: EndpointOptions,
    pub tags: TagMap,
    pub token: String,
}

impl Action {
    pub(super) fn disable_private_dns(holder: &Endpoint) -> Self {
        let options = EndpointOptions { private_dns: Some(false), ..EndpointOptions::default() };
        Self::ModifyEndpoint(holder.id.clone(), Box::new(EndpointChange { options, ..EndpointChange::default() }))
    }

    /// The tags that it writes.
    pub(super) fn tags(&self) -> Option<&TagMap> {
        match self {
            Self::CreateGroup { tags, .. }
            | Self::Authorize { tags, .. }
            | Self::Tag { tags, .. }
            | Self::TagZone { set: tags, .. } => Some(tags),
            Self::CreateEndpoint(new) => Some(&new.tags),
            Self::CreateEndpointService(new) => Some(&new.tags),
            _ => None,
        }
    }

    /// The hosted zone that it changes.
    pub fn zone_id(&self) -> Option<ZoneId> {
        match self {
            Self::ChangeRecords { zone_id: id, .. } | Self::TagZone { id, .. } => Some(id.clone()),
            Self::DeleteZone(zone) => Some(zone.id.clone()),
            Self::Associate(it) | Self::DropAuthorization(it) | Self::Disassociate(it) => {
                Some(ZoneId::from_aws(&it.zone_id))
            }
            _ => None,
        }
    }

    /// `None` for a write to the cluster.
    pub fn call(&self) -> Option<Call> {
        Some(match self {
            Self::CreateGroup { .. } => Call::CreateSecurityGroup,
            Self::DeleteGroup(_) => Call::DeleteSecurityGroup,
            Self::Authorize { direction: Direction::Ingress, .. } => Call::AuthorizeSecurityGroupIngress,
            Self::Authorize { .. } => Call::AuthorizeSecurityGroupEgress,
            Self::Revoke { direction: Direction::Ingress, .. } => Call::RevokeSecurityGroupIngress,
            Self::Revoke { .. } => Call::RevokeSecurityGroupEgress,
            Self::Describe { direction: Direction::Ingress, .. } => Call::UpdateSecurityGroupRuleDescriptionsIngress,
            Self::Describe { .. } => Call::UpdateSecurityGroupRuleDescriptionsEgress,
            Self::JoinProfile { .. } => Call::AssociateResourceToProfile,
            Self::LeaveProfile(..) => Call::DisassociateResourceFromProfile,
            Self::CreateEndpoint(_) => Call::CreateVpcEndpoint,
            Self::ModifyEndpoint(..) => Call::ModifyVpcEndpoint,
            Self::DeleteEndpoint(_) => Call::DeleteVpcEndpoints,
            Self::Tag { .. } => Call::CreateTags,
            Self::Untag { .. } => Call::DeleteTags,
            Self::CreateZone { .. } => Call::CreateHostedZone,
            Self::DeleteZone(_) => Call::DeleteHostedZone,
            Self::TagZone { .. } => Call::ChangeTagsForResource,
            Self::ChangeRecords { .. } => Call::ChangeResourceRecordSets,
            Self::Associate(_) => Call::AssociateVPCWithHostedZone,
            Self::DropAuthorization(_) => Call::DeleteVPCAssociationAuthorization,
            Self::Disassociate(_) => Call::DisassociateVPCFromHostedZone,
            Self::CreateEndpointService(_) => Call::CreateVpcEndpointServiceConfiguration,
            Self::ModifyEndpointService(..) => Call::ModifyVpcEndpointServiceConfiguration,
            Self::DeleteEndpointService(_) => Call::DeleteVpcEndpointServiceConfigurations,
            Self::Permit(..) => Call::ModifyVpcEndpointServicePermissions,
            Self::Decide { accepts: true, .. } => Call::AcceptVpcEndpointConnections,
            Self::Decide { .. } => Call::RejectVpcEndpointConnections,
            Self::Verify { .. } => Call::StartVpcEndpointServicePrivateDnsVerification,
            Self::CreateService(_) | Self::UpdateService { .. } | Self::DeleteService(_) | Self::Child(..) => {
                return None;
            }
        })
    }

    /// Whether AWS may ignore it for some minutes, so that repeating it is no sign of a fault.
    pub fn may_be_early(&self) -> bool {
        matches!(self, Self::ModifyEndpointService(_, change) if !change.zones.added.is_empty())
    }

    /// Whether it carries an idempotency token.
    pub fn creates(&self) -> bool {
        matches!(
            self,
            Self::CreateGroup { .. }
                | Self::CreateEndpoint(_)
                | Self::CreateZone { .. }
                | Self::CreateEndpointService(_)
        )
    }

    /// Whether cleanup after a crash depends on the plan's ledger having been stored first.
    pub fn needs_ledger(&self) -> bool {
        self.creates()
            || matches!(
                self,
                Self::ChangeRecords { .. }
                    | Self::Associate(_)
                    | Self::JoinProfile { .. }
                    | Self::Describe { .. }
                    | Self::ModifyEndpoint(..)
                    | Self::Tag { .. }
            )
    }
}

impl NewEndpoint {
    pub fn is_gateway(&self) -> bool {
        !self.route_table_ids.is_empty()
    }
}
