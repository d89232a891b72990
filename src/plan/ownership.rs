//! Two objects that claim the same resources, since their clusters share an id or both adopt one endpoint.
//!
//! From the tags alone, a second cluster looks the same as a restored one. So the newcomer asks, by adding its own id to
//! the owner tag. A running owner takes it out again. If none does, the newcomer is the owner's successor.

use jiff::SignedDuration;

use super::inventory::Inventory;
use super::memory::after;
use super::pass::Pass;
use super::problem::{Problem, Step, reason};
use super::{Action, naming, tagging};
use crate::api::ledger::Contest;
use crate::model::tags::{self, TagMap};
use crate::model::{Endpoint, Pace, Query, Tags};

/// How long an owner has to answer. By default it lists endpoints every 10 s, and groups every minute.
const ANSWER_ON_ENDPOINT: SignedDuration = SignedDuration::from_secs(40);
const ANSWER_ON_GROUP: SignedDuration = SignedDuration::from_secs(150);
/// Stands for the owner of an endpoint that is being adopted.
const NO_OWNER: &str = "-";

/// The value of the owner tag.
struct Claim<'a> {
    owner: Option<&'a str>,
    asker: Option<&'a str>,
}

impl<'a> Claim<'a> {
    fn on(tags: &'a Tags) -> Self {
        let mut words = tags.get(tags::OWNER).unwrap_or_default().split_whitespace();
        Self { owner: words.next().filter(|owner| *owner != NO_OWNER), asker: words.next() }
    }
}

fn set_tag(id: &str, value: impl ToString) -> Action {
    Action::Tag { ids: vec![id.to_owned()], tags: TagMap::from([tagging::tag(tags::OWNER, value)]) }
}

/// Settles this object's id. It survives lost status and a restore into the same cluster. Must see the ledger as stored.
pub(super) fn identify(pass: &mut Pass<'_>) {
    let subject = pass.subject;
    if pass.status.managed.owner.is_empty() || pass.status.managed.object_uid != subject.uid {
        pass.status.managed.owner =
            naming::digest(&[subject.cluster_uid.as_ref().unwrap_or(&subject.uid), &pass.object_key], 16);
    }
}

/// The owner tag for a resource of ours, unless it has ours already.
pub(super) fn tag_for(pass: &Pass<'_>, present: &Tags) -> Option<(String, String)> {
    let own_id = &pass.status.managed.owner;
    (Claim::on(present).owner != Some(own_id)).then(|| tagging::tag(tags::OWNER, own_id))
}

fn resources(inventory: &Inventory) -> impl Iterator<Item = (&String, &Tags)> {
    inventory.live().map(|own| (&own.id, &own.tags)).chain(inventory.own_groups.iter().map(|own| (&own.id, &own.tags)))
}

/// The one resource whose tag speaks for them all: the oldest endpoint, or the group if only that has the tag.
fn leading(inventory: &Inventory) -> Option<(&String, &Tags)> {
    let endpoint = inventory.live().min_by_key(|own| own.created).map(|own| (&own.id, &own.tags));
    let group = inventory.own_groups.first().map(|own| (&own.id, &own.tags));
    endpoint.into_iter().chain(group).min_by_key(|(_, tags)| Claim::on(tags).owner.is_none())
}

/// The owner of what looks like this object's, if that is another.
fn other_owner<'a>(pass: &Pass<'_>, inventory: &'a Inventory) -> Option<&'a str> {
    let (_, tags) = leading(inventory).filter(|(_, tags)| tags.get(tags::OBJECT) == Some(&pass.object_key))?;
    Claim::on(tags).owner.filter(|owner| *owner != pass.status.managed.owner)
}

/// Succeeds if the resources are this object's to change.
pub(super) fn check(pass: &mut Pass<'_>, inventory: &Inventory) -> Step {
    let Some((id, tags)) = leading(inventory) else { return Ok(()) };
    let Some(owner) = other_owner(pass, inventory) else {
        pass.ledger().contest = None;
        answer(pass, inventory);
        return Ok(());
    };
    let own_id = pass.status.managed.owner.clone();
    let about = naming::digest(&[owner, &pass.subject.uid, &pass.subject.generation.to_string()], 16);
    let earlier = pass.ledger().contest.take().filter(|contest| contest.about == about);
    let contest =
        pass.ledger().contest.insert(earlier.unwrap_or_else(|| Box::new(Contest { about, ..Contest::default() })));
    let asker = Claim::on(tags).asker;
    contest.answered |= contest.asked && asker.is_none();
    contest.asked |= asker == Some(&own_id);
    if contest.answered {
        let message = format!(
            "{id} is managed by another running operator, most likely because two clusters have the clusterId {}; give this \
             cluster its own. If the other is gone for good, edit this spec to take over",
            pass.subject.cluster_id
        );
        return Err(Problem::stalled(reason::CONFLICT, message));
    }

    let query = Query::listing_of(id);
    let patience = if query == Query::Endpoints { ANSWER_ON_ENDPOINT } else { ANSWER_ON_GROUP };
    pass.watch(query, Pace::Fast);
    let Some(asker) = asker else { return Err(pass.attempt(set_tag(id, format!("{owner} {own_id}"))).unverified()) };
    let deadline = after(pass.noticed(format!("{asker} asks {owner}")), patience);
    if !pass.has_come(deadline) {
        let message =
            format!("{id} is tagged for another cluster's object of this name; waiting to see whether that is gone");
        return Err(Problem::progressing(message).unverified());
    }
    pass.endpoints(Pace::Watchful.since(deadline))?;
    pass.groups(Pace::Routine.since(deadline))?;
    if asker != own_id {
        return Err(pass.attempt(set_tag(id, format!("{owner} {own_id}"))).unverified());
    }
    // The leading resource last, so that none is left to speak for the former owner.
    let next = resources(inventory).find(|(other, tags)| *other != id && Claim::on(tags).owner == Some(owner));
    Err(pass.attempt(set_tag(next.map_or(id, |(other, _)| other), own_id)).unverified())
}

/// Whether deleting the object deletes the resources. One that was restored with its status must ask first.
pub(super) fn may_remove(pass: &mut Pass<'_>, inventory: &Inventory) -> Step<bool> {
    if other_owner(pass, inventory).is_none() {
        return Ok(true);
    }
    let was_answered = |pass: &Pass<'_>| pass.status.managed.contest.as_ref().is_some_and(|contest| contest.answered);
    let has_used_them = inventory.own_groups.iter().any(|own| own.id == pass.status.security_group_id);
    if was_answered(pass) || !has_used_them {
        return Ok(false);
    }
    match check(pass, inventory) {
        Err(_) if was_answered(pass) => Ok(false),
        outcome => outcome.map(|()| true),
    }
}

fn answer(pass: &mut Pass<'_>, inventory: &Inventory) {
    let own_id = pass.status.managed.owner.clone();
    for (id, tags) in resources(inventory) {
        if matches!(Claim::on(tags), Claim { owner: Some(owner), asker: Some(_) } if owner == own_id) {
            pass.attempt_aside(set_tag(id, &own_id));
        }
    }
}

/// Of objects that adopt one endpoint at once, this succeeds for one: the last to write the tag.
pub(super) fn reserve(pass: &mut Pass<'_>, endpoint: &Endpoint) -> Step {
    let own_id = pass.status.managed.owner.clone();
    let action = set_tag(&endpoint.id, format!("{NO_OWNER} {own_id}"));
    pass.ledger().contest = Some(Box::new(Contest { about: endpoint.id.clone(), asked: true, answered: false }));
    match Claim::on(&endpoint.tags).asker {
        Some(asker) if asker == own_id => {
            let since = pass.let_settle("reserved for adoption")?;
            pass.endpoints(Pace::Fast.since(since))?;
            if pass.memory.writes.is_unconfirmed(&action) {
                pass.has_come(after(pass.now, SignedDuration::from_secs(1)));
                return Err(Problem::progressing("Waiting for AWS's reads to catch up").unverified());
            }
            Ok(())
        }
        Some(asker) => {
            let deadline = after(pass.noticed(format!("{asker} adopts")), ANSWER_ON_ENDPOINT);
            Err(if pass.has_come(deadline) { pass.attempt(action) } else { adopted_by_another(&endpoint.id) })
        }
        None => Err(pass.attempt(action)),
    }
}

/// Whether this object set out to adopt the endpoint while no one managed it.
pub(super) fn has_tried_to_reserve(pass: &Pass<'_>, endpoint_id: &str) -> bool {
    pass.status.managed.contest.as_ref().is_some_and(|contest| contest.about == endpoint_id)
}

pub(super) fn adopted_by_another(endpoint_id: &str) -> Problem {
    let message = format!(
        "spec.adoptVpcEndpointId: another object adopted {endpoint_id} at the same moment, most likely from the same \
         manifest in another cluster; remove the field, and this object gets its own endpoint"
    );
    Problem::stalled(reason::CONFLICT, message)
}
