//! The Route53 path: the zone, the names in it, and the ExternalName Service.

mod associations;
mod batch;
mod claim;
mod disposal;
mod hiding;
mod marker;
mod names;
mod release;
mod tenure;
mod zone;
mod zone_tags;

pub(super) use claim::is_guest;
pub(super) use disposal::{recover_zones, release_zones, retain_zones};
pub(super) use hiding::hidden_by;
pub use marker::marker_owner;
pub(super) use names::{Publication, check_allowed, cluster_name, prepare};
pub(super) use release::{leads_peers_here, release_names};
pub(super) use zone::enter as enter_zone;

use super::converge::Site;
use super::inventory::Inventory;
use super::pass::Pass;
use super::problem::{Step, reason};
use super::report::{Good, condition};
use super::services;
use super::succession::Departure;
use crate::api::DnsPath;
use crate::api::values::ZoneId;
use crate::model::{Pace, Query, ServiceShape};

/// Asks for a zone and its records together. One after the other, each would queue behind every other zone's read.
pub(super) fn read_ahead(pass: &Pass<'_>) {
    for used in pass.status.managed.records.iter().filter(|_| pass.status.dns_path == Some(DnsPath::Route53)) {
        let id = ZoneId::from_aws(&used.zone_id);
        pass.watch(Query::Zone(id.clone()), Pace::Rare);
        pass.watch(Query::Records(id), Pace::Routine);
        pass.watch(Query::VpcZones(pass.status.vpc_id.clone()), Pace::Rare);
    }
}

/// Says whether every name leads to the primary endpoint, or to a peer that admits it.
pub(super) fn publish(pass: &mut Pass<'_>, site: &Site<'_>, publication: &Step<Publication>) -> bool {
    let publication = match publication {
        Ok(publication) => publication,
        Err(problem) => {
            pass.findings.carry_over(&[condition::ZONE_TAGS, condition::SERVICE]);
            pass.findings.require(condition::RECORD, Err(problem.clone()));
            return false;
        }
    };
    let Verdicts { overall: verdict, service_target } = publish_names(pass, site, publication)
        .unwrap_or_else(|problem| Verdicts { overall: Err(problem.clone()), service_target: Err(problem) });
    pass.findings.require(condition::RECORD, verdict.clone());
    let service = match (&publication.spec.service_name, publication.service_target()) {
        (Some(name), Some(target)) => {
            let wanted = vec![(name.clone(), ServiceShape::ExternalName(target.to_string()))];
            // A Service made sooner would lead to nothing, or to someone else's record.
            let service = service_target.and_then(|()| services::converge(pass, wanted));
            pass.findings.require(condition::SERVICE, service.clone());
            service.map(drop)
        }
        _ => {
            let removed = services::retire_except(pass, &[]);
            pass.findings.degrade_on(removed.clone());
            removed
        }
    };
    // An old name stays until its successor works, and the Service leads there.
    if verdict.is_ok() && service.is_ok() {
        let released = release_unwanted(pass, site.inventory, Some(publication));
        pass.findings.degrade_on(released);
    }
    verdict.is_ok()
}

struct Verdicts {
    overall: Step<Good>,
    /// On the one name that the Service points at.
    service_target: Step,
}

fn publish_names(pass: &mut Pass<'_>, site: &Site<'_>, publication: &Publication) -> Step<Verdicts> {
    pass.status.dns_names = publication.names().map(ToString::to_string).collect();
    let zone =
        zone::ensure(pass, site, publication).inspect_err(|_| pass.findings.carry_over(&[condition::ZONE_TAGS]))?;
    // The records go first: until they exist, a new zone answers that the names do not.
    let claims =
        if publication.names().next().is_some() { claim::all(pass, site, publication, &zone) } else { Ok(Vec::new()) };
    zone_tags::converge(pass, site, &zone);
    let associated = associations::converge(pass, publication, &zone);
    let claims = claims?;
    zone::check_resolvable(pass, site, publication, &zone);

    let target = publication.names().zip(&claims).find(|(name, _)| Some(*name) == publication.service_target());
    let service_target = target.map_or(Ok(()), |(_, claim)| claim.clone().map(drop));
    let worst = claims.iter().rev().max_by_key(|claim| claim.as_ref().err().map(|problem| problem.kind)).cloned();
    let nameless =
        || Ok(Good(reason::CREATED, format!("The zone {} is in place; no hostname is specified", zone.name)));
    let overall = worst.unwrap_or_else(nameless).and_then(|good| associated.map(|()| good));
    Ok(Verdicts { overall, service_target })
}

/// Cleans up every name, zone and association in the ledger that `kept` does not ask for.
pub(super) fn release_unwanted(pass: &mut Pass<'_>, inventory: &Inventory, kept: Option<&Publication>) -> Step {
    release_names(pass, inventory, kept, Departure::keeping_records_if(kept.is_some_and(Publication::is_upsert_only)))?;
    release_zones(pass, inventory, kept)
}
