//! Giving up a name: handing it to a standby, or deleting it.

use std::sync::Arc;

use super::batch::Batch;
use super::tenure::{self, Occupancy, Tenure};
use super::{Publication, marker, zone};
use crate::api::DnsPath;
use crate::api::ledger::{Drain, UsedName};
use crate::api::valid::RecordType;
use crate::api::values::{DnsName, ZoneId};
use crate::model::{Change, Endpoint, Pace, RecordSet, Records, tags};
use crate::plan::Purpose;
use crate::plan::inventory::Inventory;
use crate::plan::pass::Pass;
use crate::plan::problem::{Problem, Step, reason};
use crate::plan::succession::{self, Departure};

/// How long a zone is watched after we gave up a name that a peer holds. Its view of our tags may be out of date.
pub(super) fn watch_seconds(pass: &Pass<'_>) -> i64 {
    // That path is meant to make no Route53 call.
    if pass.status.dns_path == Some(DnsPath::PrivateDns) { 60 } else { 600 }
}

/// Whether a record that another cluster resolves leads to our endpoint.
pub(in crate::plan) fn leads_peers_here(pass: &mut Pass<'_>, inventory: &Inventory) -> Step<bool> {
    let advertised = inventory.live().flat_map(|own| own.tags.advertised_names()).map(DnsName::from_aws);
    let shared: Vec<DnsName> = advertised.filter(|name| standbys(pass, inventory, name).next().is_some()).collect();
    for used in pass.status.managed.zones.clone().iter().filter(|used| !used.id.is_empty()) {
        let records = pass.records(&ZoneId::from_aws(&used.id), pass.since_edit(Pace::Routine))?.unwrap_or_default();
        let mut targets =
            shared.iter().flat_map(|name| records.at(name)).filter_map(|set| marker::endpoint_behind(set));
        if targets.any(|id| inventory.owns(&id)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Releases every name in the ledger that `kept` does not ask for, and any that only a marker remembers.
pub(in crate::plan) fn release_names(
    pass: &mut Pass<'_>,
    inventory: &Inventory,
    kept: Option<&Publication>,
    departure: Departure,
) -> Step {
    let ledger = &pass.status.managed;
    let mut zone_ids: Vec<&String> =
        ledger.zones.iter().map(|used| &used.id).chain(ledger.records.iter().map(|used| &used.zone_id)).collect();
    zone_ids.sort();
    zone_ids.dedup();
    let zone_ids: Vec<ZoneId> =
        zone_ids.into_iter().filter(|id| !id.is_empty()).map(|id| ZoneId::from_aws(id)).collect();
    let outcomes: Vec<Step> =
        zone_ids.iter().map(|zone_id| release_in(pass, inventory, zone_id, kept, departure)).collect();
    outcomes.into_iter().collect()
}

fn release_in(
    pass: &mut Pass<'_>,
    inventory: &Inventory,
    zone_id: &ZoneId,
    kept: Option<&Publication>,
    departure: Departure,
) -> Step {
    let kept: Vec<&DnsName> =
        kept.filter(|kept| kept.zone.id() == Some(zone_id)).into_iter().flat_map(Publication::names).collect();
    let is_released =
        |used: &UsedName| used.zone_id == zone_id.as_str() && kept.iter().all(|name| name.as_str() != used.name);
    let (zone, records) =
        (pass.zone(zone_id, Pace::Rare), pass.records(zone_id, Pace::Routine.since(pass.records_since)));
    let (Some(zone), Some(records)) = (zone?, records?) else {
        zone::surely_gone(pass, zone_id)?;
        pass.ledger().records.retain(|used| used.zone_id != zone_id.as_str());
        pass.ledger()
            .zones
            .iter_mut()
            .filter(|used| used.id == zone_id.as_str())
            .for_each(|used| used.watch_until = None);
        return Ok(());
    };
    let is_upsert_only = pass.status.managed.zones.iter().any(|used| used.id == zone_id.as_str() && used.keep_records);
    let departure =
        if departure == Departure::Delete { Departure::keeping_records_if(is_upsert_only) } else { departure };
    let mut changes = Batch::default();
    if departure == Departure::Delete {
        sweep(pass, &records, zone_id, &zone.name).into_iter().for_each(|change| changes.add(vec![change]));
    }

    let mut outcome = Ok(());
    let released: Vec<UsedName> = pass.ledger().records.extract_if(.., |used| is_released(used)).collect();
    for mut used in released {
        let name = DnsName::from_aws(&used.name);
        let here = Occupancy::of(pass, &records, &name, &zone.name);
        let step = release(pass, inventory, &mut used, &here, &zone.name, departure).and_then(|needed| {
            let seen = format!("{name} was listed");
            if !needed.is_empty() {
                pass.noticed(seen);
                changes.add(needed);
                return Ok(false);
            }
            if here.addresses.is_empty() && !pass.memory.noticed.contains_key(&seen) {
                // It may have been written just before a crash.
                let since = pass.beyond_doubt()?;
                pass.records(zone_id, Pace::Routine.since(since))?;
            }
            wait_for_caches(pass, inventory, &mut used).map(|()| true)
        });
        let is_held_by_peer =
            here.target.as_ref().is_some_and(|id| !inventory.owns(id) && inventory.endpoints.get(id).is_some());
        if step == Ok(true) && is_held_by_peer {
            zone::enter(pass, zone_id).watch_until = Some(pass.whole_seconds_from_now(watch_seconds(pass)));
        }
        if step != Ok(true) {
            pass.ledger().records.push(used);
        } else if pass.status.resource_record_set == used.name
            && ZoneId::from_aws(&pass.status.hosted_zone_id) == *zone_id
        {
            pass.status.resource_record_set.clear();
        }
        outcome = outcome.and(step.map(drop));
    }
    changes.attempt(pass, zone_id, Purpose::Release).map_or(outcome, Err)
}

/// Finds our markers for names that the ledger lacks. Their records join it, and a marker with none is deleted.
fn sweep(pass: &mut Pass<'_>, records: &Records, zone_id: &ZoneId, zone: &DnsName) -> Vec<Change> {
    let in_zone = |used: &&UsedName| used.zone_id == zone_id.as_str();
    let known: Vec<DnsName> =
        pass.status.managed.records.iter().filter(in_zone).map(|used| DnsName::from_aws(&used.name)).collect();
    let expected: Vec<DnsName> = known.iter().flat_map(|name| marker::possible_names(pass, name, zone)).collect();
    let mut changes = Vec::new();
    for stray in records.with_text(&marker::own_text(pass)).filter(|set| !expected.contains(&set.name)) {
        let mut names = marker::marked_names(pass, &stray.name, zone).into_iter();
        let is_marked = |name: &DnsName| marker::possible_names(pass, name, zone).contains(&stray.name);
        match names.find(|name| is_marked(name) && records.at(name).any(|set| set.is_address())) {
            Some(name) if pass.status.managed.records.iter().filter(in_zone).any(|used| used.name == name.as_str()) => {
            }
            Some(name) => pass.ledger().records.push(UsedName {
                name: name.to_string(),
                zone_id: zone_id.to_string(),
                ..UsedName::default()
            }),
            None => changes.push(Change::Delete(RecordSet::clone(stray))),
        }
    }
    changes
}

/// The changes that end our hold on a name.
fn release(
    pass: &mut Pass<'_>,
    inventory: &Inventory,
    used: &mut UsedName,
    here: &Occupancy,
    zone: &DnsName,
    departure: Departure,
) -> Step<Vec<Change>> {
    let name = DnsName::from_aws(&used.name);
    here.recognise_outdated(pass, inventory, &name)?;
    let only_markers = || here.own_markers().map(|set| Change::Delete(RecordSet::clone(set))).collect();
    let is_or_may_be_ours = here.own_markers().next().is_some()
        || here.target.as_ref().is_some_and(|id| tenure::is_or_was_ours(pass, inventory, id));
    if !is_or_may_be_ours
        || !matches!(here.tenure(pass, inventory)?, Tenure::Ours)
        || is_needed_by_co_owner(pass, used, here)
    {
        return Ok(only_markers());
    }
    let standbys: Vec<_> = standbys(pass, inventory, &name).collect();
    let Some(successor) = succession::successor(pass, inventory, &standbys, departure)? else {
        return Ok(if departure == Departure::Delete { here.changes_to(&[]) } else { Vec::new() });
    };
    // One batch, since resolvers would remember a missing record for 15 minutes.
    let record_type =
        if here.addresses.iter().any(|set| set.alias.is_some()) { RecordType::Alias } else { RecordType::Cname };
    let wanted = marker::address_records(&name, successor, record_type, u32::try_from(here.ttl()).unwrap_or_default());
    let text = marker::text(
        pass,
        successor.tags.cluster().unwrap_or_default(),
        successor.tags.get(tags::OBJECT).unwrap_or_default(),
    );
    used.drain = Drain { seconds: here.ttl(), until: None };
    Ok(here.changes_to(&here.with_markers(pass, wanted, zone, &text)))
}

/// The Go operator may have given an object of the same name this very record.
fn is_needed_by_co_owner(pass: &Pass<'_>, used: &UsedName, here: &Occupancy) -> bool {
    let users = here.target.iter().flat_map(|id| pass.input.cluster.users_of(id));
    users.into_iter().any(|user| {
        user.status.as_ref().is_some_and(|status| DnsName::from_aws(&status.resource_record_set).as_str() == used.name)
    })
}

/// Other objects' endpoints that want this name, and are staying.
fn standbys<'a>(
    pass: &Pass<'_>,
    inventory: &'a Inventory,
    name: &DnsName,
) -> impl Iterator<Item = &'a Arc<Endpoint>> + use<'a> {
    let service = pass.status.vpc_endpoint_service_name.clone();
    let others: Vec<_> = inventory.endpoints.advertising(&pass.status.vpc_id, name).collect();
    others.into_iter().filter(move |other| {
        let is_staying = other.state.is_live() && !other.is_leaving() && other.regional_name().is_some();
        is_staying && other.tags.by_operator() && other.service == service && !inventory.owns(&other.id)
    })
}

/// After a hand-over, peers' resolvers go on sending them here for one TTL.
fn wait_for_caches(pass: &mut Pass<'_>, inventory: &Inventory, used: &mut UsedName) -> Step {
    let has_clients =
        inventory.live().next().is_some() && standbys(pass, inventory, &DnsName::from_aws(&used.name)).next().is_some();
    if !has_clients || pass.has_drained(&mut used.drain) {
        return Ok(());
    }
    let until = used.drain.until.as_ref().map_or(pass.now, |until| until.0);
    Err(Problem::waiting(
        reason::DRAINING,
        format!("{} was handed to another cluster; this endpoint serves cached answers until {until}", used.name),
    ))
}
