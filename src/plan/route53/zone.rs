//! Finding or creating the hosted zone.

use std::sync::Arc;

use super::{Publication, hiding};
use crate::api::ledger::{Aspect, UsedZone};
use crate::api::valid::ZoneSelector;
use crate::api::values::{DnsName, ZoneId};
use crate::model::{Pace, Query, Zone, ZoneOwner};
use crate::plan::converge::{Site, waiting_for_endpoint};
use crate::plan::pass::Pass;
use crate::plan::problem::{Problem, Step, reason};
use crate::plan::{Action, Wanted, naming};

const FIELD: &str = "spec.customDns.route53PrivateHostedZone";
/// Noticed when a zone's records could not be listed because it is gone.
pub(super) const VANISHED: &str = "the zone has vanished";

pub(in crate::plan) enum Located {
    Existing(Arc<Zone>),
    /// To be created.
    Missing(DnsName),
}

impl Located {
    pub fn name(&self) -> &DnsName {
        match self {
            Self::Existing(zone) => &zone.name,
            Self::Missing(name) => name,
        }
    }

    pub fn id(&self) -> Option<&ZoneId> {
        if let Self::Existing(zone) = self { Some(&zone.id) } else { None }
    }
}

pub(super) fn locate(pass: &mut Pass<'_>, wanted: &Wanted, selector: &ZoneSelector, vpc_id: &str) -> Step<Located> {
    let remembered = remembered(pass)?;
    if let ZoneSelector::Id(id) = selector {
        let other = remembered.filter(|zone| zone.id != *id);
        let difference = other.as_ref().map(|zone| format!("the record is in zone {}, not {id}", zone.id));
        let is_held = pass.holds_back(Aspect::Zone, difference);
        return other.filter(|_| is_held).map_or_else(|| by_id(pass, id), Ok).map(Located::Existing);
    }
    let domain = match (wanted.domain.as_ref(), &remembered) {
        (Some(Ok(domain)), _) => domain,
        // What named the zone may be gone before the object is.
        (_, Some(zone)) => return Ok(Located::Existing(zone.clone())),
        (Some(Err(problem)), None) => return Err(problem.clone()),
        (None, None) => {
            return Err(Problem::stalled(reason::INVALID_SPEC, format!("{FIELD}: selects no zone; set domainName")));
        }
    };
    if let Some(zone) = remembered {
        let fits = zone.name == *domain && zone.vpc_ids.iter().any(|id| id == vpc_id);
        let difference = (!fits).then(|| format!("zone {} ({}) is not {vpc_id}'s zone {domain}", zone.id, zone.name));
        if pass.holds_back(Aspect::Zone, difference) || fits {
            return Ok(Located::Existing(zone));
        }
    }
    pass.settle(&[Aspect::Zone]);
    on_vpc(pass, domain, vpc_id, *selector != ZoneSelector::Discover)
}

/// The zone that status names, if it still exists.
fn remembered(pass: &mut Pass<'_>) -> Step<Option<Arc<Zone>>> {
    if pass.status.hosted_zone_id.is_empty() {
        return Ok(None);
    }
    let id = ZoneId::from_aws(&pass.status.hosted_zone_id);
    let vanished = pass.memory.noticed.get(VANISHED).copied();
    if let Some(zone) = pass.zone(&id, Pace::Rare.since(vanished.max(pass.memory.edited_at)))? {
        return Ok(Some(zone));
    }
    surely_gone(pass, &id).map(|()| None)
}

/// A zone that was created just before a crash may not be readable yet.
pub(super) fn surely_gone(pass: &mut Pass<'_>, id: &ZoneId) -> Step {
    if !pass.memory.noticed.contains_key(&deletion_of(id)) {
        let since = pass.beyond_doubt()?;
        let (zone, records) = (pass.zone(id, Pace::Rare.since(since)), pass.records(id, Pace::Rare.since(since)));
        zone.and(records)?;
    }
    Ok(())
}

/// Noticed while we are deleting the zone ourselves.
pub(super) fn deletion_of(id: &ZoneId) -> String {
    format!("deleting {id}")
}

fn by_id(pass: &mut Pass<'_>, id: &ZoneId) -> Step<Arc<Zone>> {
    pass.zone(id, pass.since_edit(Pace::Rare))?.ok_or_else(|| {
        pass.watch(Query::Zone(id.clone()), pass.blocked_pace());
        Problem::stalled(
            reason::ZONE_NOT_FOUND,
            format!("{FIELD}.id: account {} has no zone {id}; correct the id", pass.subject.account_id),
        )
    })
}

/// Only the VPC's own zones count: one of the same name elsewhere is someone else's.
fn on_vpc(pass: &mut Pass<'_>, domain: &DnsName, vpc_id: &str, may_create: bool) -> Step<Located> {
    let since = pass.noticed("looking for the zone");
    let zones = pass.vpc_zones(vpc_id, Pace::Routine.since(since))?;
    let blocked = |pass: &Pass<'_>, reason, why: String| {
        pass.watch(Query::VpcZones(vpc_id.to_owned()), pass.blocked_pace());
        Problem::stalled(reason, format!("{FIELD}: {why}"))
    };
    match zones
        .iter()
        .filter(|zone| zone.name == *domain)
        .min_by_key(|zone| &zone.owner)
        .map(|zone| (&zone.id, &zone.owner))
    {
        Some((id, ZoneOwner::ThisAccount)) => {
            pass.zone(id, pass.since_edit(Pace::Rare))?.map(Located::Existing).ok_or_else(|| {
                [Query::VpcZones(vpc_id.to_owned()), Query::Zone(id.clone())]
                    .into_iter()
                    .for_each(|query| pass.watch(query, Pace::Fast));
                Problem::progressing("Waiting for Route53's reads to catch up")
            })
        }
        Some((id, ZoneOwner::Other(owner))) => Err(blocked(
            pass,
            reason::CONFLICT,
            format!("{vpc_id}'s zone {domain} ({id}) belongs to {owner}; select another zone"),
        )),
        None if may_create => Ok(Located::Missing(domain.clone())),
        None => Err(blocked(
            pass,
            reason::ZONE_NOT_FOUND,
            format!("{vpc_id} has no zone {domain}; associate it, or select another zone"),
        )),
    }
}

pub(super) fn ensure(pass: &mut Pass<'_>, site: &Site<'_>, publication: &Publication) -> Step<Arc<Zone>> {
    // Until there has been an endpoint, the DNS path may still change.
    if !pass.status.managed.path_decided {
        return Err(waiting_for_endpoint());
    }
    let domain = match &publication.zone {
        Located::Missing(domain) => domain,
        Located::Existing(zone) => {
            if ZoneId::from_aws(&pass.status.hosted_zone_id) != zone.id {
                pass.status.hosted_zone_id = zone.id.to_string();
                pass.status.resource_record_set.clear();
            }
            pass.ledger().zones.retain(|used| !used.id.is_empty() || used.name != zone.name.as_str());
            if zone.made_by_operator {
                enter(pass, &zone.id);
            }
            return Ok(zone.clone());
        }
    };
    hiding::check_hides_nothing(pass, site, publication)?;
    // From the moment that it exists, the zone answers for its whole domain, and resolvers remember a missing name.
    site.target(pass)?;
    let intent = UsedZone { name: domain.to_string(), ..UsedZone::default() };
    if !pass.status.managed.zones.contains(&intent) {
        pass.ledger().zones.push(intent);
    }
    let creation = |reference| Action::CreateZone { name: domain.clone(), vpc_id: site.vpc_id.clone(), reference };
    let limit = pass.renew_spent_token(&creation(String::new()).key());
    let salt = pass.status.managed.token_salt.to_string();
    let unique =
        naming::digest(&[&pass.subject.uid, domain.as_str(), &site.vpc_id, &pass.status.hosted_zone_id, &salt], 32);
    let problem = pass.attempt_within(creation(reference_prefix(pass) + &unique), limit);
    Err(Problem { unverified: false, ..problem })
}

/// Starts the caller reference of every zone that this cluster creates: CreateHostedZone takes no tags.
pub(super) fn reference_prefix(pass: &Pass<'_>) -> String {
    format!("avo-{}-", naming::digest(&[&pass.subject.cluster_id], 16))
}

/// The zone's entry in the ledger.
pub(in crate::plan) fn enter<'a>(pass: &'a mut Pass<'_>, id: &ZoneId) -> &'a mut UsedZone {
    let zones = &mut pass.ledger().zones;
    let index = zones.iter().position(|used| used.id == id.as_str()).unwrap_or_else(|| {
        zones.push(UsedZone { id: id.to_string(), ..UsedZone::default() });
        zones.len() - 1
    });
    &mut zones[index]
}

/// Whether the clients are known to be in the endpoint's VPC, or at least not known to be elsewhere.
pub(super) fn is_for_own_vpc(site: &Site<'_>, publication: &Publication, zone: &Zone) -> bool {
    let access = &site.wanted.spec.access;
    let is_local = access.region.is_none() && access.credentials.is_none() && access.assume_role_arn.is_none();
    zone.vpc_ids.contains(&site.vpc_id) || (is_local && publication.spec.associations.is_empty())
}

/// A zone that is not associated with the VPC may reach it through a Route 53 Profile, which no Route53 call shows.
pub(super) fn check_resolvable(pass: &mut Pass<'_>, site: &Site<'_>, publication: &Publication, zone: &Zone) {
    let spec = &publication.spec;
    let is_visible = !zone.is_private || zone.vpc_ids.contains(&site.vpc_id) || !spec.associations.is_empty();
    if is_visible || spec.via_profile || pass.is_unsettled(Aspect::Zone) {
        return;
    }
    pass.watch(Query::Zone(zone.id.clone()), pass.blocked_pace());
    let message = format!(
        "{FIELD}: zone {} is not associated with {}, so its names resolve there only if a Route 53 Profile shares it; \
         associate it, or set viaProfile: true",
        zone.id, site.vpc_id
    );
    pass.findings.degrade(Problem::stalled(reason::ZONE_NOT_ASSOCIATED, message));
}
