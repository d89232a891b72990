//! The most specific zone of a VPC answers for a name, with no fall-through. So one zone can hide another's records.

use std::collections::BTreeSet;

use super::{Publication, marker, tenure};
use crate::api::values::DnsName;
use crate::model::{Pace, Query, RecordSet, Zone, ZoneOwner, ZoneSummary};
use crate::plan::converge::Site;
use crate::plan::pass::Pass;
use crate::plan::private_dns::hidden_zone;
use crate::plan::problem::{Kind, Problem, Step, reason};
use crate::plan::wording::listed;

/// The owner of the zones behind private DNS. The listing of endpoints shows those sooner.
const PRIVATE_DNS_OWNER: &str = "vpce.amazonaws.com";
const NAMES_SHOWN: usize = 5;

/// Fails if the VPC asks something other than `zone` for this name.
pub(super) fn check_answers(pass: &mut Pass<'_>, site: &Site<'_>, zone: &Zone, name: &DnsName) -> Step {
    let is_associated = zone.vpc_ids.contains(&site.vpc_id);
    // A private zone beats a public one, and the VPC's own beats one that a Profile shares.
    let answers_first = |other: &DnsName| {
        name.is_within(other)
            && (!zone.is_private || (other.is_within(&zone.name) && !(is_associated && *other == zone.name)))
    };
    let service = site.lineup.primary.as_ref().map_or(&site.lineup.service, |primary| &primary.service);
    let holders = site.inventory.endpoints.private_dns_holders(&site.vpc_id);
    let mut holders = holders.filter(|it| it.state.is_live() && it.service != *service && !site.inventory.owns(&it.id));
    if let Some(holder) = holders.find(|holder| holder.private_names().iter().any(|it| answers_first(&hidden_zone(it))))
    {
        let message = format!(
            "{name} is hidden by the private DNS of {}, which leads to {}; choose another hostname",
            holder.describe(),
            holder.service
        );
        return Err(Problem::stalled(reason::CONFLICT, message));
    }

    let zones = match pass.vpc_zones(&site.vpc_id, pass.since_edit(Pace::Rare)) {
        // Only the VPC's owner may list them.
        Err(problem) if problem.kind == Kind::Stalled => return Ok(()),
        zones => zones?,
    };
    let others = zones.iter().filter(|other| other.id != zone.id && !is_private_dns(other));
    let Some(other) = others.filter(|other| answers_first(&other.name)).max_by_key(|other| other.name.as_str().len())
    else {
        return Ok(());
    };
    pass.watch(Query::VpcZones(site.vpc_id.clone()), pass.blocked_pace());
    let message = format!(
        "Hosted zone {} ({}) answers for {name} in {}, and hides a record in zone {}; select that zone, or choose another hostname",
        other.name, other.id, site.vpc_id, zone.id
    );
    Err(Problem::stalled(reason::CONFLICT, message))
}

fn is_private_dns(zone: &ZoneSummary) -> bool {
    matches!(&zone.owner, ZoneOwner::Other(owner) if owner == PRIVATE_DNS_OWNER)
}

/// Fails if a new zone would hide names that others use.
pub(super) fn check_hides_nothing(pass: &mut Pass<'_>, site: &Site<'_>, publication: &Publication) -> Step {
    let domain = publication.zone.name();
    let Some(hidden) = hidden_by(pass, site, domain, |_| false)? else { return Ok(()) };
    let message = format!(
        "spec.customDns.route53PrivateHostedZone: a new zone {domain} would hide {hidden} from {}; select that zone and put \
         the rest of the name in record.hostname, or choose another domain",
        site.vpc_id
    );
    Err(Problem::stalled(reason::CONFLICT, message))
}

/// The records of others that a zone of this name would hide from the VPC, in words.
pub(in crate::plan) fn hidden_by(
    pass: &mut Pass<'_>,
    site: &Site<'_>,
    domain: &DnsName,
    is_spared: impl Fn(&RecordSet) -> bool,
) -> Step<Option<String>> {
    let since = pass.noticed(format!("about to answer for {domain}"));
    let zones = pass.vpc_zones(&site.vpc_id, pass.since_edit(Pace::Routine))?;
    let parents =
        zones.iter().filter(|zone| domain.is_within(&zone.name) && zone.name != *domain && !is_private_dns(zone));
    let Some(parent) = parents.max_by_key(|zone| zone.name.as_str().len()) else { return Ok(None) };

    let mut hidden: BTreeSet<DnsName> = BTreeSet::new();
    if parent.owner == ZoneOwner::ThisAccount {
        let records = pass.records(&parent.id, Pace::Routine.since(since))?.unwrap_or_default();
        let is_ours = |set: &RecordSet| {
            marker::endpoint_behind(set).is_some_and(|id| tenure::is_or_was_ours(pass, site.inventory, &id))
        };
        let within = records.iter().filter(|set| set.name.is_within(domain) && !marker::is_registry_entry(set));
        hidden.extend(within.filter(|set| !is_ours(set) && !is_spared(set)).map(|set| set.name.clone()));
    }
    // What a still more specific zone answers for is hidden already.
    hidden.retain(|name| !zones.iter().any(|zone| name.is_within(&zone.name) && zone.name.is_within(domain)));
    if hidden.is_empty() {
        return Ok(None);
    }
    pass.watch(Query::Records(parent.id.clone()), pass.blocked_pace());
    let more = if hidden.len() > NAMES_SHOWN { " and more" } else { "" };
    Ok(Some(format!("{}{more} of zone {} ({})", listed(hidden.iter().take(NAMES_SHOWN)), parent.name, parent.id)))
}
