//! The Kubernetes Services that an object owns. Anyone else's is never edited.

mod external_dns;

use std::mem::discriminant;
use std::sync::Arc;

pub(super) use self::external_dns::publish_through_external_dns;
use super::action::{Action, Timer};
use super::conditions::condition;
use super::problem::{Good, Problem, Verdict, listed, reason};
use super::step::{Context, Draft, DriftPolicy, Outcome};
use crate::api::conditions;
use crate::api::ledger::DriftKind;
use crate::model::{KubeService, ServiceShape};

/// A name, and what that Service is.
pub(super) type WantedService = (String, ServiceShape);

/// Makes these the object's only Services. `wanted` fails while they would lead nowhere.
pub(super) fn converge(
    cx: &Context<'_>,
    policy: &DriftPolicy,
    wanted: Verdict<Vec<WantedService>>,
) -> Outcome<(), Verdict> {
    cx.draft((), |step| {
        let verdict = wanted.and_then(|wanted| ensure_only(step, policy, wanted));
        step.findings.require(condition::SERVICE, verdict.clone());
        verdict.map(drop)
    })
}

fn ensure_only(step: &mut Draft<'_, ()>, policy: &DriftPolicy, wanted: Vec<WantedService>) -> Verdict<Good> {
    step.input.cluster.check_services()?;
    let names: Vec<String> = wanted.iter().map(|(name, _)| name.clone()).collect();
    let outcomes: Vec<Verdict> = wanted.into_iter().map(|(name, shape)| ensure(step, name, shape)).collect();
    outcomes.into_iter().collect::<Verdict>()?;
    let _ = step.include(retire_except(step, policy, &names));

    let stored = conditions::find(&step.input.stored.conditions, condition::SERVICE);
    let was_edited = step.running_since(&Timer::ServiceEdited).is_some()
        || stored.is_some_and(|stored| stored.reason == reason::RECONCILED);
    Ok(Good(
        if was_edited { reason::RECONCILED } else { reason::CREATED },
        format!("Service {} is as specified", listed(names)),
    ))
}

fn ensure(step: &mut Draft<'_, ()>, name: String, shape: ServiceShape) -> Verdict {
    let subject = step.subject;
    let owner = Some((subject.name.clone(), subject.uid.clone()));
    let Some(existing) = step.input.cluster.service(&name) else {
        return Err(step.attempt(Action::CreateService(KubeService { name, uid: String::new(), owner, shape })));
    };
    // By name alone, since an object that is restored from a backup has a new UID.
    if existing.owner.as_ref().is_none_or(|(owner, _)| *owner != subject.name) {
        let message = format!("The Service {}/{name} is someone else's", subject.namespace);
        return Err(
            Problem::stalled(reason::CONFLICT, message).with_fix("delete it, or choose another name in spec.customDns")
        );
    }
    let wanted = KubeService { name, uid: existing.uid.clone(), owner, shape };
    if wanted == *existing {
        return Ok(());
    }
    step.timer(Timer::ServiceEdited);
    let can_be_edited = discriminant(&wanted.shape) == discriminant(&existing.shape);
    Err(step.attempt(if can_be_edited {
        Action::UpdateService { from: existing, to: wanted }
    } else {
        Action::DeleteService(existing)
    }))
}

/// Deletes the object's other Services. The Go operator left one behind at each renaming, and pods may use it.
pub(super) fn retire_except(cx: &Context<'_>, policy: &DriftPolicy, kept: &[String]) -> Outcome<(), Verdict> {
    cx.draft((), |step| {
        if step.input.cluster.check_services().is_err() {
            return Ok(());
        }
        let left = listed(unwanted(step, kept).iter().map(|service| &service.name));
        let difference = (!left.is_empty()).then(|| format!("the Service {left} is no longer in the spec"));
        if step.findings.defers(policy, DriftKind::Services, difference) {
            return Ok(());
        }
        step.attempt_all(unwanted(step, kept).into_iter().map(Action::DeleteService))
            .inspect_err(|problem| step.findings.degrade(problem.clone()))
    })
}

pub(super) fn remove_all(cx: &Context<'_>) -> Outcome<(), Verdict> {
    cx.draft((), |step| step.attempt_all(unwanted(cx, &[]).into_iter().map(Action::DeleteService)))
}

fn unwanted(cx: &Context<'_>, kept: &[String]) -> Vec<Arc<KubeService>> {
    cx.input.cluster.owned_services().into_iter().filter(|service| !kept.contains(&service.name)).collect()
}
