//! The Route53 path: the zone, the names in it, and the ExternalName Service.

mod associations;
mod claim;
mod disposal;
mod marker;
mod names;
mod release;
mod tenure;
mod zone;
mod zone_tags;

pub(super) use claim::is_guest;
pub(super) use disposal::{recover_zones, release_zones, retain_zones};
pub use marker::marker_owner;
pub(super) use names::{Publication, check_allowed, cluster_name, prepare};
pub(super) use release::release_names;
pub(super) use zone::enter as enter_zone;

use super::converge::Site;
use super::inventory::Inventory;
use super::pass::Pass;
use super::problem::{Step, reason};
use super::report::{Good, condition};
use super::services;
use crate::model::ServiceShape;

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
    let verdict = publish_names(pass, site, publication);
    pass.findings.require(condition::RECORD, verdict.clone());
    let service = match (&publication.spec.service_name, publication.service_target()) {
        (Some(name), Some(target)) => {
            let wanted = vec![(name.clone(), ServiceShape::ExternalName(target.to_string()))];
            // A Service made sooner would lead to nothing, or to someone else's record.
            let service = verdict.clone().and_then(|_| services::converge(pass, wanted));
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

fn publish_names(pass: &mut Pass<'_>, site: &Site<'_>, publication: &Publication) -> Step<Good> {
    pass.status.dns_names = publication.names().map(ToString::to_string).collect();
    let zone =
        zone::ensure(pass, site, publication).inspect_err(|_| pass.findings.carry_over(&[condition::ZONE_TAGS]))?;
    zone_tags::converge(pass, site, &zone);
    let associated = associations::converge(pass, publication, &zone);
    let claimed = match publication.names().next() {
        Some(_) => claim::all(pass, site, publication, &zone),
        None => Ok(Good(reason::CREATED, format!("The zone {} is in place; no hostname is specified", zone.name))),
    };
    claimed.and_then(|good| associated.and(zone::check_resolvable(pass, site, publication, &zone)).map(|()| good))
}

/// Cleans up every name, zone and association in the ledger that `kept` does not ask for.
pub(super) fn release_unwanted(pass: &mut Pass<'_>, inventory: &Inventory, kept: Option<&Publication>) -> Step {
    let keep_records = kept.is_some_and(Publication::is_upsert_only);
    release_names(pass, inventory, kept, keep_records)?;
    release_zones(pass, inventory, kept)
}
