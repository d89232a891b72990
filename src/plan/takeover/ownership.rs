//! Two objects that claim the same resources, since their clusters share an id or both adopt one endpoint.
//!
//! From the tags alone, a second cluster looks the same as a restored one. So the newcomer asks, by adding its own id to
//! the owner tag. A running owner takes it out again. If none does, the newcomer is the owner's successor.

use jiff::SignedDuration;

use crate::api::ledger::Contest;
use crate::model::{By, Pace, Query, Tags, tags};
use crate::plan::action::Timer;
use crate::plan::inventory::Inventory;
use crate::plan::memory::after;
use crate::plan::naming;
use crate::plan::problem::{Problem, Verdict, reason};
use crate::plan::step::{Context, Draft, Outcome, status_part};
use crate::plan::tag_sets::{OwnerTag, set_owner_tag};

/// How long an owner has to answer. By default it lists endpoints every 10 s, and groups every minute.
pub(super) const ANSWER_ON_ENDPOINT: SignedDuration = SignedDuration::from_secs(40);
const ANSWER_ON_GROUP: SignedDuration = SignedDuration::from_secs(150);
status_part!(OwnershipStatus {} managed { owner: String, contest: Option<Box<Contest>> });

fn resources(inventory: &Inventory) -> impl Iterator<Item = (&String, &Tags)> {
    inventory.live().map(|own| (&own.id, &own.tags)).chain(inventory.own_groups.iter().map(|own| (&own.id, &own.tags)))
}

/// The one resource whose tag speaks for them all: the oldest endpoint, or the group if only that has the tag.
fn leading(inventory: &Inventory) -> Option<(&String, &Tags)> {
    let endpoint = inventory.live().min_by_key(|own| own.created).map(|own| (&own.id, &own.tags));
    let group = inventory.own_groups.first().map(|own| (&own.id, &own.tags));
    endpoint.into_iter().chain(group).min_by_key(|(_, tags)| OwnerTag::on(tags).owner.is_none())
}

/// The owner of what looks like this object's, if that is another.
fn other_owner<'a>(cx: &Context<'_>, inventory: &'a Inventory) -> Option<&'a str> {
    let (_, tags) = leading(inventory).filter(|(_, tags)| tags.get(tags::OBJECT) == Some(&cx.object_key))?;
    OwnerTag::on(tags).owner.filter(|owner| *owner != cx.owner_id)
}

/// Succeeds if the resources are this object's to change.
pub(in crate::plan) fn check_owner(
    cx: &Context<'_>,
    inventory: &Inventory,
    status: OwnershipStatus,
) -> Outcome<OwnershipStatus, Verdict> {
    cx.draft(OwnershipStatus { owner: cx.owner_id.clone(), ..status }, |step| check(step, inventory))
}

fn check(step: &mut Draft<'_, OwnershipStatus>, inventory: &Inventory) -> Verdict {
    let Some((id, tags)) = leading(inventory) else { return Ok(()) };
    let Some(owner) = other_owner(step, inventory) else {
        step.status.contest = None;
        answer(step, inventory);
        return Ok(());
    };
    let own_id = step.owner_id.clone();
    let about = naming::digest(&[owner, &step.subject.uid, &step.subject.generation.to_string()], 16);
    let earlier = step.status.contest.take().filter(|contest| contest.about == about);
    let contest =
        step.status.contest.insert(earlier.unwrap_or_else(|| Box::new(Contest { about, ..Contest::default() })));
    let asker = OwnerTag::on(tags).asker;
    contest.answered |= contest.asked && asker.is_none();
    contest.asked |= asker == Some(&own_id);
    if contest.answered {
        let message = format!(
            "{id} is managed by another running operator, most likely because two clusters have the clusterId {}",
            step.subject.cluster_id
        );
        return Err(Problem::stalled(reason::CONFLICT, message)
            .with_fix("give this cluster its own. If the other is gone for good, edit this spec to take over"));
    }

    let query = Query::listing_of(id);
    let patience = if query == Query::Endpoints { ANSWER_ON_ENDPOINT } else { ANSWER_ON_GROUP };
    match inventory.live().find(|own| own.id == *id) {
        Some(endpoint) => step.watch_endpoint(endpoint),
        None => step.watch_part(query, By::Id.of(id), Pace::Fast),
    }
    let Some(asker) = asker else {
        return Err(step.attempt(set_owner_tag(id, format!("{owner} {own_id}"))).unverified());
    };
    let deadline = after(step.timer(Timer::AskingOwner { asker: asker.to_owned(), owner: owner.to_owned() }), patience);
    if !step.has_come(deadline) {
        let message =
            format!("{id} is tagged for another cluster's object of this name; waiting to see whether that is gone");
        return Err(Problem::progressing(message).unverified());
    }
    inventory.refresh(step, Pace::Watchful.since(deadline))?;
    step.groups(&[&step.previous.security_group_id], Pace::Routine.since(deadline))?;
    if asker != own_id {
        return Err(step.attempt(set_owner_tag(id, format!("{owner} {own_id}"))).unverified());
    }
    // The leading resource last, so that none is left to speak for the former owner.
    let next = resources(inventory).find(|(other, tags)| *other != id && OwnerTag::on(tags).owner == Some(owner));
    Err(step.attempt(set_owner_tag(next.map_or(id, |(other, _)| other), own_id)).unverified())
}

/// Whether deleting the object deletes the resources. One that was restored with its status must ask first.
pub(in crate::plan) fn may_remove(
    cx: &Context<'_>,
    inventory: &Inventory,
    status: OwnershipStatus,
) -> Outcome<OwnershipStatus, Verdict<bool>> {
    cx.draft(status, |step| {
        step.status.owner = step.owner_id.clone();
        if other_owner(step, inventory).is_none() {
            return Ok(true);
        }
        let was_answered = |status: &OwnershipStatus| status.contest.as_ref().is_some_and(|contest| contest.answered);
        let has_used_them = inventory.own_groups.iter().any(|own| own.id == step.previous.security_group_id)
            || inventory.live().any(|own| own.is_gateway && own.id == step.previous.vpc_endpoint_id);
        if was_answered(&step.status) || !has_used_them {
            return Ok(false);
        }
        match check(step, inventory) {
            Err(_) if was_answered(&step.status) => Ok(false),
            outcome => outcome.map(|()| true),
        }
    })
}

fn answer(step: &mut Draft<'_, OwnershipStatus>, inventory: &Inventory) {
    let own_id = step.owner_id.clone();
    for (id, tags) in resources(inventory) {
        if matches!(OwnerTag::on(tags), OwnerTag { owner: Some(owner), asker: Some(_) } if owner == own_id) {
            step.attempt_optional(set_owner_tag(id, &own_id));
        }
    }
}
