//! The tags of zones that an operator created. Any other zone is never tagged: uninstallers delete what is `owned`.

use super::{marker, zone};
use crate::model::tags::{self, TagMap};
use crate::model::{Pace, Tags, Zone};
use crate::plan::converge::Site;
use crate::plan::pass::Pass;
use crate::plan::problem::{Step, reason};
use crate::plan::report::{Good, condition};
use crate::plan::wording::listed;
use crate::plan::{Action, tagging};

const PUNCTUATION: &str = "_.:/=+-@";

pub(super) fn converge(pass: &mut Pass<'_>, site: &Site<'_>, zone: &Zone) {
    if zone.made_by_operator {
        let (accepted, skipped): (TagMap, TagMap) =
            site.wanted.tags.clone().into_iter().partition(|(key, value)| is_accepted(key) && is_accepted(value));
        let mut message = "The zone has its tags".to_owned();
        if !skipped.is_empty() {
            message = format!(
                "Zone {} has its tags but for {}, since Route53 takes only letters, digits, spaces and {PUNCTUATION} in a tag; \
                 change that tag to have it there too",
                zone.id,
                listed(skipped.keys())
            );
            pass.findings.warn(reason::TAG_SKIPPED, message.clone());
        }
        let outcome = tag(pass, site, zone, &accepted);
        pass.findings.degrade_on(outcome.clone());
        pass.findings.inform(condition::ZONE_TAGS, outcome.map(|()| Good(reason::TAGS_VERIFIED, message)));
    }
}

/// EC2 takes any character. Route53 refuses a whole call for one that it does not.
fn is_accepted(text: &str) -> bool {
    text.chars().all(|symbol| symbol.is_alphanumeric() || symbol == ' ' || PUNCTUATION.contains(symbol))
}

fn tag(pass: &mut Pass<'_>, site: &Site<'_>, zone: &Zone, accepted: &TagMap) -> Step {
    let Some(present) = pass.zone_tags(&zone.id, pass.since_edit(Pace::Rare))? else { return Ok(()) };
    let cluster_id = &pass.subject.cluster_id;
    let own_value = present.clusters().find(|(id, _)| id == cluster_id).map(|(_, value)| value);
    let is_creator = own_value
        .map_or_else(|| zone.caller_reference.starts_with(&zone::reference_prefix(pass)), |value| value == tags::OWNED);
    let is_sole_user =
        is_creator && present.clusters().all(|(id, _)| id == cluster_id) && !has_guests(pass, site, zone);

    let mut wanted = tagging::basic(pass, if is_sole_user { tags::OWNED } else { tags::SHARED });
    let mut removed = Vec::new();
    if is_sole_user {
        let mut users_tags = present.lacking(accepted);
        let mut dropped = tagging::dropped_keys(pass, site, &present);
        // An earlier value must not stand in for one that is skipped.
        let skipped = pass
            .status
            .managed
            .tag_keys
            .iter()
            .filter(|key| site.wanted.tags.contains_key(*key) && !accepted.contains_key(*key));
        dropped.extend(skipped.filter(|key| present.get(key).is_some()).cloned());
        let takes_something = !dropped.is_empty() || users_tags.keys().any(|key| present.get(key).is_some());
        // Objects that share the zone would undo each other's values forever.
        if takes_something && !pass.input.cluster.users_of(zone.id.as_str()).is_empty() {
            users_tags.retain(|key, _| present.get(key).is_none());
        } else {
            removed = dropped;
        }
        wanted.extend(users_tags);
    } else {
        // The creator's uninstaller would delete the zone from under us, and the creator may not look for a while.
        wanted.extend(as_shared(&present));
    }
    let set = present.lacking(&wanted);
    if set.is_empty() && removed.is_empty() {
        return Ok(());
    }
    let set = tagging::to_write(pass, site, set);
    Err(pass.attempt(Action::TagZone { id: zone.id.clone(), set, removed }))
}

pub(super) fn as_shared(present: &Tags) -> TagMap {
    present
        .clusters()
        .filter(|(_, value)| *value == tags::OWNED)
        .map(|(id, _)| tagging::tag(&tags::cluster_key(id), tags::SHARED))
        .collect()
}

/// Whether another cluster advertises one of our names, or one of them leads to another cluster.
fn has_guests(pass: &mut Pass<'_>, site: &Site<'_>, zone: &Zone) -> bool {
    let names = site.shared_names().unwrap_or_default();
    let records = if names.is_empty() { None } else { pass.records(&zone.id, Pace::Routine).ok().flatten() };
    let endpoints = &site.inventory.endpoints;
    let sets = records.iter().flat_map(|records| names.iter().flat_map(|name| records.at(name)));
    let holders = sets.filter_map(|set| endpoints.get(&marker::endpoint_behind(set)?));
    let mut others = names.iter().flat_map(|name| endpoints.advertising(&site.vpc_id, name)).chain(holders);
    others.any(|other| {
        other.state.is_live() && other.tags.by_operator() && other.tags.cluster() != Some(&pass.subject.cluster_id)
    })
}
