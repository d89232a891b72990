//! What an action that failed means for its object, and for the reads that it was planned on.

use super::Action;
use crate::api::conditions::shortened;
use crate::api::values::ZoneId;
use crate::model::{Class, Detail, Failure, Query};
use crate::plan::problem::{Kind, Problem};
use crate::plan::reason;

impl Action {
    /// What a failure of it means for its object.
    pub fn problem(&self, failure: &Failure) -> Problem {
        match self {
            Self::Decide { accepts, .. } if failure.detail.as_deref() == Some(&Detail::Entry) => {
                let verb = if *accepts { "accept" } else { "reject" };
                let message = format!("AWS did not {verb} {}", failure.message);
                Problem::new(Kind::Retrying, reason::UNSUCCESSFUL, message).with_fix("trying again")
            }
            Self::Child((namespace, _), _) => {
                let message = format!("in {namespace}: {}", shortened(&failure.message, 500));
                match failure.class {
                    Class::Stale | Class::Queued => Problem::progressing(message),
                    _ => Problem::new(Kind::Retrying, reason::WRITE_FAILED, message),
                }
            }
            Self::Associate(link) if failure.detail.as_deref() == Some(&Detail::DomainTaken) => {
                let message = format!(
                    "{} is not given hosted zone {}: it has another zone, or an endpoint's private DNS, of that name",
                    link.vpc_id, link.zone_id
                );
                Problem::stalled(reason::CONFLICT, message)
                    .with_fix("ask that VPC's owner whether anything still needs it, or take the VPC out of the list")
            }
            Self::Associate(_) | Self::Disassociate(_) | Self::JoinProfile { .. } | Self::LeaveProfile(..)
                if failure.class != Class::Queued =>
            {
                self.refused(failure)
            }
            // AWS need not say which item it objects to. Only the bad ones are still asked for.
            Self::Permit(..) | Self::Authorize { .. } | Self::ModifyEndpointService(..) | Self::Tag { .. }
                if matches!(failure.class, Class::Invalid | Class::Gone) =>
            {
                self.refused(failure)
            }
            _ => Problem::from(failure),
        }
    }

    fn refused(&self, failure: &Failure) -> Problem {
        let problem = Problem::from(failure);
        Problem { summary: format!("Cannot {}: {}", shortened(&self.to_string(), 1000), problem.summary), ..problem }
    }

    /// The reads to repeat before planning again, after it failed in this way.
    pub fn put_in_doubt_by(&self, class: Class) -> Vec<Query> {
        let mut premises = self.premises();
        premises.truncate(match class {
            Class::Stale | Class::Gone => premises.len(),
            Class::Unavailable | Class::TokenUsed | Class::InUse | Class::PrivateDns(_) => 1,
            _ => 0,
        });
        premises
    }

    /// The reads that it was planned on. The one that would show it comes first.
    fn premises(&self) -> Vec<Query> {
        match self {
            Self::CreateGroup { .. } | Self::DeleteGroup(_) => vec![Query::Groups],
            Self::Authorize { .. } | Self::Revoke { .. } | Self::Describe { .. } => vec![Query::Rules, Query::Groups],
            Self::JoinProfile { profile_id: id, .. } | Self::LeaveProfile(id, _) => {
                vec![Query::ProfileEndpoints(id.clone()), Query::Profile(id.clone())]
            }
            Self::CreateEndpoint(new) if new.is_gateway() => vec![Query::Endpoints, Query::RouteTables],
            Self::ModifyEndpoint(_, change) if !change.add_route_tables.is_empty() => {
                vec![Query::Endpoints, Query::RouteTables]
            }
            Self::CreateEndpoint(new) => {
                let service = Query::Service(new.service.clone(), new.service_region.clone());
                vec![Query::Endpoints, Query::Groups, Query::Subnets, service]
            }
            Self::ModifyEndpoint(..) => vec![Query::Endpoints, Query::Groups, Query::Subnets],
            Self::DeleteEndpoint(_) => vec![Query::Endpoints],
            Self::Tag { ids, .. } | Self::Untag { ids, .. } => {
                ids.iter().take(1).map(|id| Query::listing_of(id)).collect()
            }
            Self::CreateZone { vpc_id, .. } => vec![Query::VpcZones(vpc_id.clone())],
            Self::DeleteZone(zone) => vec![Query::Records(zone.id.clone()), Query::Zone(zone.id.clone())],
            Self::TagZone { id, .. } => vec![Query::ZoneTags(id.clone()), Query::Zone(id.clone())],
            Self::ChangeRecords { zone_id, .. } => vec![Query::Records(zone_id.clone())],
            Self::Associate(link) | Self::Disassociate(link) => vec![Query::Zone(ZoneId::from_aws(&link.zone_id))],
            Self::CreateEndpointService(_) | Self::Verify { .. } => vec![Query::ServiceConfigurations],
            Self::ModifyEndpointService(..) | Self::DeleteEndpointService(_) => {
                vec![Query::ServiceConfigurations, Query::Connections]
            }
            Self::Permit(id, _) => vec![Query::Principals(id.clone()), Query::ServiceConfigurations],
            Self::Decide { .. } => vec![Query::Connections, Query::ServiceConfigurations],
            _ => Vec::new(),
        }
    }
}
