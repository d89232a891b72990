//! The plan so far, and the conditions that it comes to.

use jiff::{SignedDuration, Timestamp};

use super::ServicePlan;
use super::action::{ServiceAction, VerificationAttempts};
use super::context::Context;
use crate::api::conditions;
use crate::api::endpoint_service::VpcEndpointServiceStatus;
use crate::plan::Plan;
use crate::plan::conditions::{Conditions, condition};
use crate::plan::memory::Attempt;
use crate::plan::problem::{Good, Kind, Problem, Verdict, reason};

#[derive(Default)]
pub(super) struct Draft {
    pub status: VpcEndpointServiceStatus,
    actions: Vec<ServiceAction>,
    pub blockers: Vec<Problem>,
    pub degradations: Vec<Problem>,
    pub warnings: Vec<Problem>,
    /// `None` if it was not judged.
    pub domain: Option<Verdict<Good>>,
}

impl Draft {
    pub fn new(status: VpcEndpointServiceStatus) -> Self {
        Self { status, ..Self::default() }
    }

    /// Plans each action that is not backing off. Fails with the gravest problem, unless there is no action.
    pub fn attempt(&mut self, cx: &Context<'_>, actions: impl IntoIterator<Item = ServiceAction>) -> Verdict {
        let mut problems = Vec::new();
        for action in actions {
            if cx.wanted.suspend {
                return Err(Problem::waiting(reason::SUSPENDED, "spec.suspend is set")
                    .with_fix(format_args!("unset it to {action}")));
            }
            let Attempt { problem, is_due } = match cx.wanted.refusal.clone().filter(|_| action.widens(&cx.previous)) {
                Some(problem) => Attempt { problem, is_due: false },
                None => cx.schedule.consider(&action, SignedDuration::MAX),
            };
            self.actions.extend(is_due.then_some(action));
            problems.push(problem);
        }
        gravest(problems).map_or(Ok(()), Err)
    }

    /// Passes on the value, or notes that Ready cannot hold.
    pub fn require<T>(&mut self, verdict: Verdict<T>) -> Option<T> {
        verdict.map_err(|problem| self.blockers.push(problem)).ok()
    }

    /// The same, for what consumers do not depend on.
    pub fn prefer<T>(&mut self, verdict: Verdict<T>) -> Option<T> {
        verdict.map_err(|problem| self.degradations.push(problem)).ok()
    }

    /// Also returns what to remember of the attempts to verify.
    pub fn finish(mut self, cx: Context<'_>) -> (ServicePlan, VerificationAttempts) {
        let (wanted, now, loading) = (cx.wanted, cx.schedule.now, cx.is_loading.get());
        let attempts = if matches!(self.domain, Some(Ok(_))) {
            VerificationAttempts::default()
        } else {
            cx.schedule.memory().history
        };
        let (ineffective, wake_at) = cx.schedule.finish(loading, !self.actions.is_empty());
        self.degradations.extend(ineffective);
        let removed = wanted.spec.is_none() && self.blockers.is_empty();
        let has_name = wanted.spec.as_ref().is_none_or(|spec| spec.private_name.is_some());
        if !has_name {
            conditions::remove(&mut self.status.conditions, condition::DOMAIN_VERIFIED);
        }
        (Plan { loading, wake_at, removed, ..self.report(wanted.generation, wanted.spec.is_none(), now) }, attempts)
    }

    pub fn report(mut self, generation: i64, is_deleted: bool, now: Timestamp) -> ServicePlan {
        let status = &mut self.status;
        let was_ready =
            status.observed_generation == generation && conditions::is_true(&status.conditions, condition::READY);
        // A read that fails is no evidence that anything broke.
        self.degradations
            .extend(self.blockers.extract_if(.., |problem| was_ready && !is_deleted && problem.unverified));
        let blocker = gravest(self.blockers);
        let degradation = gravest(self.degradations).filter(|problem| problem.reason != reason::PROGRESSING);

        let mut conditions = Conditions::new(&status.conditions, generation, now);
        let good = Good(
            reason::PUBLISHED,
            format!("Allowed consumers can connect to {}; Ready does not test the connection", status.service_name),
        );
        conditions.conclude(blocker.as_ref().map_or(Ok(good), Err));
        conditions.flag(condition::DEGRADED, degradation.as_ref());
        match &self.domain {
            Some(Ok(Good(reason, message))) => conditions.set(condition::DOMAIN_VERIFIED, true, reason, message),
            Some(Err(problem)) => conditions.set(condition::DOMAIN_VERIFIED, false, &problem.reason, &problem.message),
            None => {}
        }
        (status.observed_generation, status.conditions) = (generation, conditions.list);
        Plan { actions: self.actions, warnings: self.warnings, ..Plan::idle(self.status, blocker) }
    }
}

/// The first of those that deserve the most attention.
fn gravest(problems: Vec<Problem>) -> Option<Problem> {
    problems
        .into_iter()
        .rev()
        .max_by_key(|problem| (problem.kind, problem.kind == Kind::Waiting && problem.reason != reason::PROGRESSING))
}
