//! What a step returns, and how it builds that.

use std::ops::Deref;

use jiff::SignedDuration;

use super::context::ATTENTION_SPAN;
use super::{Context, Findings};
use crate::api::VpcEndpointStatus;
use crate::model::Class;
use crate::plan::action::Action;
use crate::plan::input::Goal;
use crate::plan::memory::{Attempt, Operation, RetryState};
use crate::plan::problem::{Problem, Verdict, reason};

/// The fields of the status that one step may change.
pub(in crate::plan) trait StatusPart {
    fn of(status: &VpcEndpointStatus) -> Self;
    fn store(self, status: &mut VpcEndpointStatus);
}

impl StatusPart for () {
    fn of(_: &VpcEndpointStatus) {}
    fn store(self, _: &mut VpcEndpointStatus) {}
}

/// Defines a [`StatusPart`] from fields of the status itself, and then fields of `status.managed`.
macro_rules! status_part {
    ($name:ident { $($field:ident: $type:ty),* } managed { $($entry:ident: $entry_type:ty),* $(,)? }) => {
        #[derive(Clone, Debug, Default)]
        pub(in crate::plan) struct $name {
            $(pub $field: $type,)*
            $(pub $entry: $entry_type,)*
        }

        impl $crate::plan::step::StatusPart for $name {
            fn of(status: &$crate::api::VpcEndpointStatus) -> Self {
                Self { $($field: Clone::clone(&status.$field),)* $($entry: Clone::clone(&status.managed.$entry),)* }
            }

            fn store(self, status: &mut $crate::api::VpcEndpointStatus) {
                $(status.$field = self.$field;)*
                $(status.managed.$entry = self.$entry;)*
            }
        }
    };
}
pub(in crate::plan) use status_part;

#[must_use]
pub(in crate::plan) struct Outcome<S, V = ()> {
    /// To be applied in order.
    pub actions: Vec<Action>,
    pub findings: Findings,
    pub status: S,
    pub verdict: V,
}

/// One step's outcome while it is being built. No other step sees it.
pub(in crate::plan) struct Draft<'a, S> {
    cx: &'a Context<'a>,
    actions: Vec<Action>,
    pub findings: Findings,
    pub status: S,
}

impl<'a, S> Deref for Draft<'a, S> {
    type Target = Context<'a>;

    fn deref(&self) -> &Context<'a> {
        self.cx
    }
}

impl Context<'_> {
    pub fn draft<S, V>(&self, status: S, build: impl FnOnce(&mut Draft<'_, S>) -> V) -> Outcome<S, V> {
        let mut draft = Draft { cx: self, actions: Vec::new(), findings: Findings::default(), status };
        let verdict = build(&mut draft);
        Outcome { actions: draft.actions, findings: draft.findings, status: draft.status, verdict }
    }
}

impl<S> Draft<'_, S> {
    /// Whether to note that a creation was asked for. After a plain refusal nothing exists, and the spec may still move
    /// to another account.
    pub fn may_have_effect(&self, action: &Action) -> bool {
        let may_succeed = matches!(
            self.failed_with(action),
            None | Some(Class::Unavailable | Class::Stale | Class::Queued | Class::TokenUsed)
        );
        may_succeed && !self.is_suspended()
    }

    fn is_suspended(&self) -> bool {
        matches!(self.input.goal, Goal::Converge(wanted) if wanted.spec.suspend)
    }

    /// Plans an action unless it is backing off. Either way its goal is not met yet, and this says why.
    pub fn attempt(&mut self, action: Action) -> Problem {
        self.attempt_within(action, SignedDuration::MAX).problem
    }

    /// As [`Self::attempt`], backing off no longer than `limit`.
    pub fn attempt_within(&mut self, action: Action, limit: SignedDuration) -> Attempt {
        if action.is_in_aws() && self.is_suspended() {
            let problem = Problem::waiting(reason::SUSPENDED, "spec.suspend is set")
                .with_fix(format_args!("unset it to {action}"));
            return Attempt { problem, is_due: false };
        }
        let attempt = self.consider(&action, limit);
        self.actions.extend(attempt.is_due.then_some(action));
        attempt
    }

    /// Attempts them all, and fails with the first one's problem unless there is none.
    pub fn attempt_all(&mut self, actions: impl IntoIterator<Item = Action>) -> Verdict {
        let problems: Vec<Problem> = actions.into_iter().map(|action| self.attempt(action)).collect();
        problems.into_iter().next().map_or(Ok(()), Err)
    }

    /// For work that the connection does not depend on: a failure is reported, and blocks nothing.
    pub fn attempt_optional(&mut self, action: Action) {
        let problem = self.attempt(action);
        self.findings.degrade(problem);
    }

    /// For cleanup that must not keep the object forever: it is given up once only a person could make it work.
    pub fn attempt_if_allowed(&mut self, action: Action) -> Verdict {
        let is_hopeless = |retry: &&RetryState| match retry.failure.class {
            Class::Credentials => !self.is_recent(retry.since, ATTENTION_SPAN),
            class => matches!(class, Class::Denied | Class::Invalid | Class::Quota),
        };
        match self.cx.retry_state(&action.retry_key()).filter(is_hopeless) {
            Some(retry) => self.findings.degrade(Problem::from(&retry.failure)),
            None => return Err(self.attempt(action)),
        }
        Ok(())
    }

    /// Takes in the outcome of a step that has no part of the status, and returns its verdict.
    pub fn include<V>(&mut self, outcome: Outcome<(), V>) -> V {
        self.merge(outcome).1
    }

    fn merge<P, V>(&mut self, outcome: Outcome<P, V>) -> (P, V) {
        self.actions.extend(outcome.actions);
        self.findings.append(outcome.findings);
        (outcome.status, outcome.verdict)
    }
}

/// A kind's plan is the draft of the whole status, made from its steps' outcomes.
impl Draft<'_, VpcEndpointStatus> {
    pub fn part<P: StatusPart>(&self) -> P {
        P::of(&self.status)
    }

    /// Takes in a step's outcome, and returns its verdict.
    pub fn add<P: StatusPart, V>(&mut self, outcome: Outcome<P, V>) -> V {
        let (part, verdict) = self.merge(outcome);
        part.store(&mut self.status);
        verdict
    }

    pub fn actions(&self) -> &[Action] {
        &self.actions
    }
}
