//! The most specific zone of a VPC answers for a name, with no fall-through. So one zone can hide another's records.

use std::collections::BTreeSet;

use super::{Publication, marker};
use crate::api::values::DnsName;
use crate::model::{Pace, Query, RecordSet, Zone, ZoneOwner};
use crate::plan::action::Timer;
use crate::plan::problem::{Kind, Problem, Verdict, listed, reason};
use crate::plan::sharing::hidden_zone;
use crate::plan::step::Context;
use crate::plan::target::Target;

const NAMES_SHOWN: usize = 5;

/// Fails if the VPC asks something other than `zone` for this name.
pub(super) fn check_answers(cx: &Context<'_>, target: &Target<'_>, zone: &Zone, name: &DnsName) -> Verdict {
    let is_associated = zone.vpc_ids.contains(&target.vpc_id);
    // A private zone beats a public one, and the VPC's own beats one that a Profile shares.
    let answers_first = |other: &DnsName| {
        name.is_within(other)
            && (!zone.is_private || (other.is_within(&zone.name) && !(is_associated && *other == zone.name)))
    };
    let service = target.endpoints.current.as_ref().map_or(&target.endpoints.service, |current| &current.service);
    let holders = target.inventory.endpoints.hiding(&target.vpc_id, name);
    let mut holders =
        holders.filter(|it| it.state.is_live() && it.service != *service && !target.inventory.owns(&it.id));
    if let Some(holder) = holders.find(|holder| holder.private_names().iter().any(|it| answers_first(&hidden_zone(it))))
    {
        let message =
            format!("{name} is hidden by the private DNS of {}, which leads to {}", holder.describe(), holder.service);
        return Err(Problem::stalled(reason::CONFLICT, message).with_fix("choose another hostname"));
    }

    let zones = match cx.vpc_zones(&target.vpc_id, cx.since_edit(Pace::Rare)) {
        // Only the VPC's owner may list them.
        Err(problem) if problem.kind == Kind::Stalled => return Ok(()),
        zones => zones?,
    };
    // The listing of endpoints shows the zones of private DNS sooner.
    let others = zones.iter().filter(|other| other.id != zone.id && !other.is_of_private_dns());
    let Some(other) = others.filter(|other| answers_first(&other.name)).max_by_key(|other| other.name.as_str().len())
    else {
        return Ok(());
    };
    cx.watch(Query::VpcZones(target.vpc_id.to_string()), cx.blocked_pace());
    let message = format!(
        "Hosted zone {} ({}) answers for {name} in {}, and hides a record in zone {}",
        other.name, other.id, target.vpc_id, zone.id
    );
    Err(Problem::stalled(reason::CONFLICT, message).with_fix("select that zone, or choose another hostname"))
}

/// Fails if a new zone would hide names that others use.
pub(super) fn check_hides_nothing(cx: &Context<'_>, target: &Target<'_>, publication: &Publication) -> Verdict {
    let domain = publication.zone.name();
    let Some(hidden) = hidden_by(cx, target, domain, |_| false)? else { return Ok(()) };
    let message = format!(
        "spec.customDns.route53PrivateHostedZone: a new zone {domain} would hide {hidden} from {}",
        target.vpc_id
    );
    Err(Problem::stalled(reason::CONFLICT, message)
        .with_fix("select that zone and put the rest of the name in record.hostname, or choose another domain"))
}

/// The records of others that a zone of this name would hide from the VPC, in words.
pub(in crate::plan) fn hidden_by(
    cx: &Context<'_>,
    target: &Target<'_>,
    domain: &DnsName,
    is_spared: impl Fn(&RecordSet) -> bool,
) -> Verdict<Option<String>> {
    let since = cx.timer(Timer::AboutToAnswerFor(domain.clone()));
    let zones = cx.vpc_zones(&target.vpc_id, cx.since_edit(Pace::Routine))?;
    let parents =
        zones.iter().filter(|zone| domain.is_within(&zone.name) && zone.name != *domain && !zone.is_of_private_dns());
    let Some(parent) = parents.max_by_key(|zone| zone.name.as_str().len()) else { return Ok(None) };

    let mut hidden: BTreeSet<DnsName> = BTreeSet::new();
    if parent.owner == ZoneOwner::ThisAccount {
        let records = cx.records(&parent.id, Pace::Routine.since(since))?.unwrap_or_default();
        let is_ours = |set: &RecordSet| set.endpoint_id().is_some_and(|id| target.own.is_or_was_ours(&id));
        let within = records.iter().filter(|set| set.name.is_within(domain) && !marker::is_registry_entry(set));
        hidden.extend(within.filter(|set| !is_ours(set) && !is_spared(set)).map(|set| set.name.clone()));
    }
    // What a still more specific zone answers for is hidden already.
    hidden.retain(|name| !zones.iter().any(|zone| name.is_within(&zone.name) && zone.name.is_within(domain)));
    if hidden.is_empty() {
        return Ok(None);
    }
    cx.watch(Query::Records(parent.id.clone()), cx.blocked_pace());
    let more = if hidden.len() > NAMES_SHOWN { " and more" } else { "" };
    Ok(Some(format!("{}{more} of zone {} ({})", listed(hidden.iter().take(NAMES_SHOWN)), parent.name, parent.id)))
}
