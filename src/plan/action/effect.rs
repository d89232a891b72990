//! What an action that succeeded did in AWS.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::{Action, NewEndpoint};
use crate::api::values::ZoneId;
use crate::model::tags::TagMap;
use crate::model::{
    Effect, Endpoint, EndpointChange, Failure, Group, GroupId, Permission, ProfileEndpoint, Rule, ServiceConfiguration,
    State, Tags, Zone,
};

/// What AWS's reply adds to the request.
#[derive(Clone, Debug, Default)]
pub enum Receipt {
    #[default]
    Nothing,
    Id(String),
    Endpoint(Box<Endpoint>),
    Rules(Vec<Rule>),
    Service(Box<ServiceConfiguration>),
    /// The call succeeded, but for the entries with these ids.
    Refused(Vec<(String, Failure)>),
}

impl Receipt {
    pub fn id(&self) -> Option<&str> {
        match self {
            Self::Id(id) => id.rsplit('/').next(),
            Self::Endpoint(endpoint) => Some(&endpoint.id),
            Self::Service(service) => Some(&service.id),
            Self::Nothing | Self::Rules(_) | Self::Refused(_) => None,
        }
    }
}

impl Action {
    /// What it did in AWS, given the reply.
    pub fn effect(&self, receipt: Receipt, now: Timestamp) -> Option<Effect> {
        Some(match (self.clone(), receipt) {
            (Self::CreateGroup { name, vpc_id, tags }, Receipt::Id(id)) => Effect::GroupCreated(Group {
                id: id.into(),
                name,
                vpc_id,
                has_our_description: true,
                permissions: 0,
                tags: Tags::from(&tags),
            }),
            (Self::DeleteGroup(id), _) => Effect::GroupDeleted(id),
            (Self::Authorize { group_id, permissions, descriptions, tags, .. }, receipt) => {
                Effect::RulesAdded(added_rules(&group_id, permissions, &descriptions, &tags, receipt))
            }
            (Self::Revoke { rules, .. }, _) => Effect::RulesRevoked(rules.iter().map(|rule| rule.id.clone()).collect()),
            (Self::CreateEndpoint(new), Receipt::Endpoint(endpoint)) => {
                Effect::EndpointCreated(new.complete(*endpoint, now))
            }
            (Self::ModifyEndpoint(id, change), _) => Effect::EndpointModified(id, change),
            (Self::Describe { rules, .. }, _) => Effect::RulesDescribed(rules),
            (Self::JoinProfile { profile_id, endpoint_id: id, name }, _) => Effect::ProfileChanged(
                profile_id,
                ProfileEndpoint { id, name, state: State::Pending, ..Default::default() },
            ),
            (Self::LeaveProfile(profile_id, id), _) => {
                Effect::ProfileChanged(profile_id, ProfileEndpoint { id, state: State::Deleting, ..Default::default() })
            }
            (Self::DeleteEndpoint(id), _) => Effect::EndpointDeleted(id),
            (Self::Tag { ids, tags }, _) => Effect::Tagged { ids, set: tags, removed: Vec::new() },
            (Self::Untag { ids, keys }, _) => Effect::Tagged { ids, set: TagMap::new(), removed: keys },
            (Self::CreateZone { name, vpc_id, reference }, Receipt::Id(id)) => Effect::ZoneCreated(Arc::new(Zone {
                id: ZoneId::from_aws(&id),
                name,
                is_private: true,
                made_by_operator: true,
                caller_reference: reference,
                vpc_ids: vec![vpc_id],
            })),
            (Self::DeleteZone(zone), _) => Effect::ZoneDeleted(zone),
            (Self::TagZone { id, set, removed }, _) => Effect::ZoneTagged { id, set, removed },
            (Self::ChangeRecords { zone_id, changes, .. }, _) => Effect::RecordsChanged(zone_id, changes),
            (Self::Associate(link) | Self::Disassociate(link), _) => Effect::Associated {
                id: ZoneId::from_aws(&link.zone_id),
                vpc_id: link.vpc_id,
                associated: matches!(self, Self::Associate(_)),
            },
            // The reply can leave out what the request said.
            (Self::CreateEndpointService(new), Receipt::Service(mut service)) => {
                service.apply(&new.settings);
                service.tags = Tags::from(&new.tags);
                Effect::ServiceCreated(service)
            }
            (Self::ModifyEndpointService(id, change), _) => Effect::ServiceModified(id, change),
            (Self::DeleteEndpointService(id), _) => Effect::ServiceDeleted(id),
            (Self::Permit(id, change), _) => Effect::PrincipalsChanged(id, change),
            (Self::Decide { endpoint_ids, accepts, .. }, _) => {
                Effect::ConnectionsDecided { ids: endpoint_ids, accepted: accepts }
            }
            _ => return None,
        })
    }
}

/// A rule that the reply does not list gets a stand-in id until a listing shows it.
fn added_rules(
    group_id: &GroupId,
    permissions: Vec<Permission>,
    descriptions: &BTreeMap<Permission, String>,
    tags: &TagMap,
    receipt: Receipt,
) -> Vec<Rule> {
    let returned = if let Receipt::Rules(rules) = receipt { rules } else { Vec::new() };
    let rule = |permission: Permission| {
        let listed = returned.iter().find(|rule| rule.permission == permission);
        let id = listed
            .map_or_else(|| format!("{} in {group_id}: {permission})", Rule::PLACEHOLDER), |rule| rule.id.clone());
        let description = descriptions.get(&permission).cloned().unwrap_or_default();
        Rule { id, group_id: group_id.to_owned(), permission, description, tags: Tags::from(tags) }
    };
    permissions.into_iter().map(rule).collect()
}

impl NewEndpoint {
    /// The reply to a creation can leave out what the request said.
    fn complete(self, mut endpoint: Endpoint, now: Timestamp) -> Box<Endpoint> {
        let is_gateway = self.is_gateway();
        let change = EndpointChange {
            add_subnets: self.subnet_ids,
            add_route_tables: self.route_table_ids,
            add_groups: self.group_ids,
            options: self.options,
            ..EndpointChange::default()
        };
        endpoint.apply(&change);
        Box::new(Endpoint {
            vpc_id: self.vpc_id,
            service: self.service,
            service_region: self.service_region,
            is_interface: !is_gateway,
            is_gateway,
            created: if endpoint.created == Timestamp::UNIX_EPOCH { now } else { endpoint.created },
            // A replayed token returns the endpoint of an earlier request, whose tags hold its DNS path.
            tags: if endpoint.tags.by_operator() { endpoint.tags.clone() } else { Tags::from(&self.tags) },
            ..endpoint
        })
    }
}
