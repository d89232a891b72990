//! Associating the zone with more VPCs, across accounts, and undoing only what we did.

use super::Publication;
use crate::api::endpoint::SecretReference;
use crate::api::ledger::UsedAssociation;
use crate::api::values::ZoneId;
use crate::model::{Class, Pace, Query, Zone};
use crate::plan::pass::Pass;
use crate::plan::problem::{Problem, Step};
use crate::plan::{Action, Goal};

pub(super) fn converge(pass: &mut Pass<'_>, publication: &Publication, zone: &Zone) -> Step {
    let mut outcome = Ok(());
    for wanted in &publication.spec.associations {
        pass.watch(Query::Zone(zone.id.clone()), Pace::Routine);
        let secret = &wanted.credentials;
        let mut entry = UsedAssociation {
            zone_id: zone.id.to_string(),
            vpc_id: wanted.vpc_id.clone(),
            region: wanted.region.clone(),
            secret: SecretReference {
                name: secret.name.clone(),
                namespace: secret.namespace.clone().unwrap_or_default(),
            },
            ..UsedAssociation::default()
        };
        let recorded = &pass.status.managed.associations;
        let index = recorded.iter().position(|used| is_same(used, &entry));
        (entry.made, entry.authorized) =
            index.map_or((false, false), |index| (recorded[index].made, recorded[index].authorized));
        // Whichever object is the last to need it undoes it.
        entry.made = entry.made || wanted_by_others(pass, &entry).iter().any(|theirs| theirs.made);

        let (action, planned) = (Action::Associate(Box::new(entry.clone())), pass.actions.len());
        let failure = pass.failed_with(&action);
        // After a plain refusal, an association that appears is someone else's.
        let may_have_worked = matches!(failure, Some(Class::Unavailable | Class::Stale));
        if zone.vpc_ids.contains(&wanted.vpc_id) {
            entry.made &=
                failure.is_none() || may_have_worked || wanted_by_others(pass, &entry).iter().any(|theirs| theirs.made);
            drop_authorization(pass, &mut entry);
        } else {
            outcome = outcome.and(Err(pass.attempt(action)));
            entry.made = pass.actions.len() > planned || may_have_worked;
            entry.authorized |= entry.made;
        }
        match index {
            Some(index) => pass.ledger().associations[index] = entry,
            None => pass.ledger().associations.push(entry),
        }
    }
    outcome
}

fn is_same(one: &UsedAssociation, other: &UsedAssociation) -> bool {
    (&one.zone_id, &one.vpc_id) == (&other.zone_id, &other.vpc_id)
}

fn wanted_by_others(pass: &Pass<'_>, entry: &UsedAssociation) -> Vec<UsedAssociation> {
    let users = pass.input.cluster.users_of(&entry.zone_id);
    let theirs = users.iter().filter_map(|user| user.status.as_ref()).flat_map(|status| &status.managed.associations);
    theirs.filter(|used| is_same(used, entry) && !used.unwanted).cloned().collect()
}

/// Existing installations may not do this, and the Go operator never did, so a denial is let pass in silence.
fn drop_authorization(pass: &mut Pass<'_>, entry: &mut UsedAssociation) {
    let action = Action::DropAuthorization(Box::new(entry.clone()));
    if pass.memory.is_done(&action) || matches!(pass.failed_with(&action), Some(Class::Denied | Class::Invalid)) {
        entry.authorized = false;
    } else if entry.authorized {
        pass.attempt_aside(action);
    }
}

/// Undoes the associations in the ledger that `kept` does not ask for.
pub(super) fn release(pass: &mut Pass<'_>, kept: Option<&Publication>) -> Step {
    let is_kept = |used: &UsedAssociation| {
        let in_zone = kept.filter(|kept| kept.zone.id().is_some_and(|id| id.as_str() == used.zone_id));
        in_zone.is_some_and(|kept| kept.spec.associations.iter().any(|wanted| wanted.vpc_id == used.vpc_id))
    };
    let mut outcome = Ok(());
    for mut entry in std::mem::take(&mut pass.ledger().associations) {
        let undone = if is_kept(&entry) { None } else { Some(undo(pass, &mut entry)) };
        if undone != Some(Ok(())) {
            pass.ledger().associations.push(entry);
        }
        outcome = outcome.and(undone.unwrap_or(Ok(())));
    }
    outcome
}

fn undo(pass: &mut Pass<'_>, entry: &mut UsedAssociation) -> Step {
    entry.unwanted = true;
    if !entry.made {
        return finish(pass, entry);
    }
    if !wanted_by_others(pass, entry).is_empty() {
        return pass.let_other_objects_report(&entry.vpc_id);
    }
    // It may have been made just before a crash.
    let since = pass.beyond_doubt()?.max(pass.memory.edited_at);
    let zone = pass.zone(&ZoneId::from_aws(&entry.zone_id), Pace::Routine.since(since))?;
    let Some(zone) = zone else { return Ok(()) };
    // A private zone cannot lose its last VPC.
    if zone.vpc_ids.contains(&entry.vpc_id) && zone.vpc_ids.len() > 1 {
        let action = Action::Disassociate(Box::new(entry.clone()));
        match pass.input.goal {
            Goal::Converge(_) => return Err(pass.attempt(action)),
            Goal::Remove(_) => pass.attempt_if_allowed(action)?,
        }
    }
    finish(pass, entry)
}

fn finish(pass: &mut Pass<'_>, entry: &mut UsedAssociation) -> Step {
    drop_authorization(pass, entry);
    if entry.authorized { Err(Problem::progressing("Withdrawing an association's authorization")) } else { Ok(()) }
}
