//! The Kubernetes Services that an object owns. Anyone else's is never edited.

use std::mem::discriminant;
use std::sync::Arc;

use super::Action;
use super::pass::Pass;
use super::problem::{Problem, Step, reason};
use super::report::{Good, condition};
use super::wording::listed;
use crate::api::conditions;
use crate::api::ledger::Aspect;
use crate::model::{KubeService, ServiceShape};

/// Makes these the object's only Services.
pub(super) fn converge(pass: &mut Pass<'_>, wanted: Vec<(String, ServiceShape)>) -> Step<Good> {
    pass.input.cluster.check_services()?;
    let names: Vec<String> = wanted.iter().map(|(name, _)| name.clone()).collect();
    let outcomes: Vec<Step> = wanted.into_iter().map(|(name, shape)| ensure(pass, name, shape)).collect();
    outcomes.into_iter().collect::<Step>()?;
    let removed = retire_except(pass, &names);
    pass.findings.degrade_on(removed);

    let stored = conditions::find(&pass.input.stored.conditions, condition::SERVICE);
    let was_edited =
        pass.memory.noticed.contains_key(EDITED) || stored.is_some_and(|stored| stored.reason == reason::RECONCILED);
    Ok(Good(
        if was_edited { reason::RECONCILED } else { reason::CREATED },
        format!("Service {} is as specified", listed(names)),
    ))
}

const EDITED: &str = "a Service was edited";

fn ensure(pass: &mut Pass<'_>, name: String, shape: ServiceShape) -> Step {
    let subject = pass.subject;
    let owner = Some((subject.name.clone(), subject.uid.clone()));
    let Some(existing) = pass.input.cluster.service(&name) else {
        return Err(pass.attempt(Action::CreateService(KubeService { name, uid: String::new(), owner, shape })));
    };
    // By name alone, since an object that is restored from a backup has a new UID.
    if existing.owner.as_ref().is_none_or(|(owner, _)| *owner != subject.name) {
        let message = format!(
            "The Service {}/{name} is someone else's; delete it, or choose another name in spec.customDns",
            subject.namespace
        );
        return Err(Problem::stalled(reason::CONFLICT, message));
    }
    let wanted = KubeService { name, uid: existing.uid.clone(), owner, shape };
    if wanted == *existing {
        return Ok(());
    }
    pass.noticed(EDITED);
    let can_be_edited = discriminant(&wanted.shape) == discriminant(&existing.shape);
    Err(pass.attempt(if can_be_edited {
        Action::UpdateService { from: existing, to: wanted }
    } else {
        Action::DeleteService(existing)
    }))
}

/// As [`remove_except`], but the Go operator left a Service behind whenever its name was edited, and pods may use it.
pub(super) fn retire_except(pass: &mut Pass<'_>, kept: &[String]) -> Step {
    if pass.input.cluster.check_services().is_err() {
        return Ok(());
    }
    let left = listed(unwanted(pass, kept).iter().map(|service| &service.name));
    let difference = (!left.is_empty()).then(|| format!("the Service {left} is no longer in the spec"));
    if pass.holds_back(Aspect::Services, difference) { Ok(()) } else { remove_except(pass, kept) }
}

pub(super) fn remove_except(pass: &mut Pass<'_>, kept: &[String]) -> Step {
    let deletions = unwanted(pass, kept).into_iter().map(Action::DeleteService);
    let problems: Vec<Problem> = deletions.map(|deletion| pass.attempt(deletion)).collect();
    problems.into_iter().next().map_or(Ok(()), Err)
}

fn unwanted(pass: &Pass<'_>, kept: &[String]) -> Vec<Arc<KubeService>> {
    pass.input.cluster.owned_services().into_iter().filter(|service| !kept.contains(&service.name)).collect()
}
