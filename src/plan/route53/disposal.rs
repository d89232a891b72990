//! Leaving a zone. One that an operator created goes with its last user, and never while it holds anyone's record.

use std::sync::Arc;

use super::batch::Batch;
use super::{Publication, associations, marker, release, tenure, zone, zone_tags};
use crate::api::ledger::UsedZone;
use crate::api::values::{DnsName, ZoneId};
use crate::model::tags::{self, TagMap};
use crate::model::{Change, Pace, RecordSet, Records, Tags, Zone, ZoneOwner};
use crate::plan::inventory::Inventory;
use crate::plan::pass::Pass;
use crate::plan::problem::Step;
use crate::plan::{Action, Goal, Purpose, tagging};

/// Leaves every zone in the ledger but `kept`'s. Its names must have been released.
pub(in crate::plan) fn release_zones(pass: &mut Pass<'_>, inventory: &Inventory, kept: Option<&Publication>) -> Step {
    let kept_id = kept.and_then(|kept| kept.zone.id()).map(ZoneId::as_str);
    if kept.is_none() {
        pass.status.hosted_zone_id.clear();
    }
    let mut outcome = Ok(());
    for mut used in std::mem::take(&mut pass.ledger().zones) {
        let left = (Some(used.id.as_str()) != kept_id).then(|| leave(pass, inventory, &used));
        let is_staying = matches!(pass.input.goal, Goal::Converge(_));
        if used.watch_until.is_some()
            && (!is_staying || pass.has_waited(&mut used.watch_until, release::watch_seconds(pass)))
        {
            used.watch_until = None;
        }
        if left != Some(Ok(())) || used.watch_until.is_some() {
            pass.ledger().zones.push(used);
        }
        outcome = outcome.and(left.unwrap_or(Ok(())));
    }
    outcome?;
    associations::release(pass, kept)
}

fn leave(pass: &mut Pass<'_>, inventory: &Inventory, used: &UsedZone) -> Step {
    let Some(zone) = find(pass, used)?.filter(|zone| zone.made_by_operator) else { return Ok(()) };
    if !pass.input.cluster.users_of(zone.id.as_str()).is_empty() {
        return pass.let_other_objects_report(zone.id.as_str());
    }
    let doubt_ended = pass.beyond_doubt()?.unwrap_or_default();
    let mut since = pass.noticed(format!("leaving {}", zone.id)).max(doubt_ended);
    let Some(mut present) = pass.zone_tags(&zone.id, Pace::Routine.since(since))? else { return Ok(()) };
    if is_used_by_other_clusters(pass, inventory, &present) {
        // Our tag goes first, so that of two clusters leaving at once, one sees that it is the last.
        untag(pass, &zone, &present)?;
        since = pass.let_settle(format!("left {}", zone.id))?;
        present = pass.zone_tags(&zone.id, Pace::Routine.since(since))?.unwrap_or_default();
        if is_used_by_other_clusters(pass, inventory, &present) {
            return Ok(());
        }
    }

    let Some(mut records) = pass.records(&zone.id, Pace::Routine)? else { return Ok(()) };
    if contents(&records, &zone).next().is_some() {
        records = pass.records(&zone.id, Pace::Routine.since(since))?.unwrap_or_default();
    }
    // The Go operator left a record behind whenever a hostname changed.
    let is_ours = |set: &&Arc<RecordSet>| {
        let is_marked =
            marker::possible_names(pass, &set.name, &zone.name).iter().any(|name| records.at(name).next().is_some());
        !is_marked && marker::endpoint_behind(set).is_some_and(|id| tenure::is_or_was_ours(pass, inventory, &id))
    };
    let mut batch = Batch::default();
    contents(&records, &zone).filter(is_ours).for_each(|set| batch.add(vec![Change::Delete(RecordSet::clone(set))]));
    batch.attempt(pass, &zone.id, Purpose::Release).map_or(Ok(()), Err)?;
    if contents(&records, &zone).next().is_some() {
        return untag(pass, &zone, &present);
    }
    pass.noticed(zone::deletion_of(&zone.id));
    Err(pass.attempt(Action::DeleteZone(zone)))
}

fn find(pass: &mut Pass<'_>, used: &UsedZone) -> Step<Option<Arc<Zone>>> {
    if !used.id.is_empty() {
        return pass.zone(&ZoneId::from_aws(&used.id), Pace::Rare);
    }
    // A creation whose outcome was never stored.
    let since = pass.beyond_doubt()?.max(Some(pass.noticed(format!("looking for {}", used.name))));
    let zones = pass.vpc_zones(&pass.status.vpc_id.clone(), Pace::Routine.since(since))?;
    match zones.iter().find(|zone| zone.owner == ZoneOwner::ThisAccount && zone.name.as_str() == used.name) {
        Some(found) => pass.zone(&found.id, Pace::Rare),
        None => Ok(None),
    }
}

/// A destroyed cluster may leave its tag behind, so a tag counts only while that cluster has an endpoint.
fn is_used_by_other_clusters(pass: &Pass<'_>, inventory: &Inventory, present: &Tags) -> bool {
    let others = present.clusters().filter(|(id, _)| *id != pass.subject.cluster_id);
    others
        .flat_map(|(id, _)| inventory.endpoints.of_cluster(id))
        .any(|other| other.state.is_live() && !other.is_leaving())
}

/// Everything but the two records that every zone has.
fn contents<'a>(records: &'a Records, zone: &'a Zone) -> impl Iterator<Item = &'a Arc<RecordSet>> {
    records.iter().filter(|set| set.name != zone.name || !["NS", "SOA"].contains(&set.kind.as_str()))
}

/// A zone that stays must not be deleted by this cluster's uninstaller.
fn untag(pass: &mut Pass<'_>, zone: &Zone, present: &Tags) -> Step {
    let key = tags::cluster_key(&pass.subject.cluster_id);
    if present.get(&key).is_none() {
        return Ok(());
    }
    pass.attempt_if_allowed(Action::TagZone { id: zone.id.clone(), set: TagMap::new(), removed: vec![key] })
}

/// `deletionPolicy: Retain`: the zones that we created must outlive the cluster too.
pub(in crate::plan) fn retain_zones(pass: &mut Pass<'_>) -> Step {
    for used in pass.status.managed.zones.clone() {
        let Some(zone) = find(pass, &used)?.filter(|zone| zone.made_by_operator) else { continue };
        let present = pass.zone_tags(&zone.id, pass.since_edit(Pace::Routine))?.unwrap_or_default();
        let set = present.lacking(
            &zone_tags::as_shared(&present).into_iter().chain([tagging::tag(tags::ADOPTABLE, true)]).collect(),
        );
        if !set.is_empty() {
            return Err(pass.attempt(Action::TagZone { id: zone.id.clone(), set, removed: Vec::new() }));
        }
    }
    Ok(())
}

/// With status lost, finds the zones that may hold our records: from the names that the endpoints advertise, and
/// from the name of the zone that the spec selects.
pub(in crate::plan) fn recover_zones(pass: &mut Pass<'_>, inventory: &Inventory, domain: Option<&DnsName>) -> Step {
    let Some(vpc_id) = inventory.vpc_id() else { return Ok(()) };
    let advertised = inventory.present_endpoints().flat_map(|own| own.tags.advertised_names()).map(DnsName::from_aws);
    for name in advertised.chain(domain.cloned()) {
        let zones = pass.vpc_zones(vpc_id, pass.since_edit(Pace::Routine))?;
        let around = zones.iter().filter(|zone| zone.owner == ZoneOwner::ThisAccount && name.is_within(&zone.name));
        if let Some(closest) = around.max_by_key(|zone| zone.name.as_str().len()) {
            zone::enter(pass, &closest.id);
        }
    }
    Ok(())
}
