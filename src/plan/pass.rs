//! One plan in the making: what its steps have decided so far.

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

use super::memory::{Memory, READ_LAG, Setback, after};
use super::problem::{Problem, Step, reason};
use super::report::Findings;
use super::{Action, Goal, Input, Subject, naming};
use crate::api::VpcEndpointStatus;
use crate::api::ledger::{Drain, Ledger};
use crate::model::{Class, Pace};

/// For this long after an edit, whatever blocks the object is watched closely: someone is probably mending it.
const ATTENTION_SPAN: SignedDuration = SignedDuration::from_mins(5);

const SETTLING_TIME: SignedDuration = SignedDuration::from_secs(3);

pub(super) struct Pass<'a> {
    pub input: &'a Input<'a>,
    pub subject: &'a Subject,
    pub now: Timestamp,
    /// The value of the object tag.
    pub object_key: String,
    pub memory: &'a mut Memory,
    /// Its conditions are set last, from `findings`.
    pub status: VpcEndpointStatus,
    pub findings: Findings,
    pub actions: Vec<Action>,
    pub loading: bool,
    pub wake_at: Option<Timestamp>,
    /// The Go operator gave another object the same endpoint or group.
    pub is_shared: bool,
    /// Some resource still has a tag that the spec dropped.
    pub has_dropped_tags: bool,
    /// Names are released on records read no earlier than this.
    pub records_since: Option<Timestamp>,
    still_noticed: Vec<String>,
}

impl<'a> Pass<'a> {
    pub fn new(input: &'a Input<'a>, memory: &'a mut Memory) -> Self {
        memory.writes.begin_plan(input.now);
        Self {
            input,
            subject: input.subject,
            now: input.now,
            object_key: naming::object_key(&input.subject.namespace, &input.subject.name),
            memory,
            status: input.carried.unwrap_or(input.stored).clone(),
            findings: Findings::default(),
            actions: Vec::new(),
            loading: false,
            wake_at: None,
            is_shared: false,
            has_dropped_tags: false,
            records_since: None,
            still_noticed: Vec::new(),
        }
    }

    pub fn ledger(&mut self) -> &mut Ledger {
        &mut self.status.managed
    }

    /// Plans an action unless it is backing off. Either way its goal is not met yet, and this says why.
    pub fn attempt(&mut self, action: Action) -> Problem {
        self.attempt_within(action, SignedDuration::MAX)
    }

    /// As [`Self::attempt`], backing off no longer than `limit`.
    pub fn attempt_within(&mut self, action: Action, limit: SignedDuration) -> Problem {
        if action.is_in_aws() && matches!(self.input.goal, Goal::Converge(wanted) if wanted.spec.suspend) {
            return Problem::waiting(reason::SUSPENDED, format!("spec.suspend is set; unset it to {action}"));
        }
        let setback = self
            .setback(&action.key())
            .filter(|setback| setback.holds_up(&action))
            .map(|setback| (setback.problem(), setback.retry_at.min(after(setback.at, limit))));
        let latest = setback.into_iter().chain(self.memory.writes.backoff(&action)).max_by_key(|(_, due)| *due);
        let (problem, due) = latest.unwrap_or_else(|| (Problem::progressing(format!("About to {action}")), self.now));
        if self.has_come(due) {
            self.actions.push(action);
        }
        problem
    }

    /// For the end of the plan.
    pub fn report_ineffective_writes(&mut self) {
        for (problem, lapses) in self.memory.writes.end_plan(!self.loading, self.now) {
            self.has_come(lapses);
            self.findings.degrade(problem);
        }
    }

    /// For work that the connection does not depend on: a failure is reported, and blocks nothing.
    pub fn attempt_aside(&mut self, action: Action) {
        let problem = self.attempt(action);
        self.findings.degrade(problem);
    }

    /// For cleanup that must not keep the object forever: it is given up once only a person could make it work.
    pub fn attempt_if_allowed(&mut self, action: Action) -> Step {
        let is_hopeless = |setback: &&Setback| match setback.failure.class {
            Class::Credentials => !self.is_recent(setback.since, ATTENTION_SPAN),
            class => matches!(class, Class::Denied | Class::Invalid | Class::Quota),
        };
        match self.setback(&action.key()).filter(is_hopeless).map(|setback| setback.failure.clone()) {
            Some(failure) => self.findings.degrade(Problem::from(&failure)),
            None => return Err(self.attempt(action)),
        }
        Ok(())
    }

    pub fn setback(&self, key: &str) -> Option<&Setback> {
        self.memory.setback(key, self.now)
    }

    pub fn failed_with(&self, action: &Action) -> Option<Class> {
        self.setback(&action.key()).map(|setback| setback.failure.class)
    }

    /// Whether `time` has come. If not, the object is woken then.
    pub fn has_come(&mut self, time: Timestamp) -> bool {
        if time > self.now {
            self.wake_at = Some(self.wake_at.map_or(time, |earlier| earlier.min(time)));
        }
        time <= self.now
    }

    /// When `what` was first noticed. It is forgotten by the first whole plan that does not mention it.
    pub fn noticed(&mut self, what: impl Into<String>) -> Timestamp {
        let what = what.into();
        self.still_noticed.push(what.clone());
        *self.memory.noticed.entry(what).or_insert(self.now)
    }

    /// Waits for other clusters' writes of about the same moment to show. Returns the time to read from.
    pub fn let_settle(&mut self, what: impl Into<String>) -> Step<Timestamp> {
        let settled = after(self.noticed(what), SETTLING_TIME);
        if self.has_come(settled) {
            Ok(settled)
        } else {
            Err(Problem::progressing("Looking at what other clusters do").unverified())
        }
    }

    /// Before leaving something to another object: that one may be leaving too, and have yet to say so in its status.
    pub fn let_other_objects_report(&mut self, about: &str) -> Step {
        match self.input.goal {
            // Being deleted shows at once.
            Goal::Remove(_) => Ok(()),
            Goal::Converge(_) => self.let_settle(format!("others use {about}")).map(drop),
        }
    }

    pub fn forget_unnoticed(&mut self) {
        if !self.loading && self.actions.is_empty() {
            self.memory.noticed.retain(|what, _| self.still_noticed.contains(what));
        }
    }

    /// Waits out the read lag of writes whose outcome is unknown. A read from the returned time on proves absence.
    pub fn beyond_doubt(&mut self) -> Step<Option<Timestamp>> {
        let until = self.memory.doubt_until;
        if until.is_some_and(|until| !self.has_come(until)) {
            return Err(Problem::progressing("Waiting for AWS's reads to catch up").unverified());
        }
        Ok(until)
    }

    /// A creation whose token is spent made something that will be listed, or else something that is gone by now.
    /// Returns the limit for its backoff.
    pub fn renew_spent_token(&mut self, key: &str) -> SignedDuration {
        let Some(setback) = self.setback(key).filter(|setback| setback.failure.class == Class::TokenUsed) else {
            return SignedDuration::MAX;
        };
        let (first, last) = (setback.since, setback.at);
        // One from the future was stored under another clock.
        let salted = Timestamp::from_second(self.status.managed.token_salt)
            .ok()
            .filter(|time| *time <= self.now)
            .unwrap_or_default();
        if last > after(first.max(salted), READ_LAG) {
            self.ledger().token_salt = self.now.as_second();
        }
        READ_LAG / 3
    }

    /// Starts a drain's wait if need be, and says whether it is over.
    pub fn has_drained(&mut self, drain: &mut Drain) -> bool {
        if drain.seconds <= 0 {
            return true;
        }
        self.has_waited(&mut drain.until, drain.seconds)
    }

    /// Starts a stored wait if need be, and says whether it is over. Whatever the clock did, no more than `seconds` is left.
    pub fn has_waited(&mut self, until: &mut Option<Time>, seconds: i64) -> bool {
        let latest = self.whole_seconds_from_now(seconds).0;
        let end = until.as_ref().map_or(latest, |until| until.0.min(latest));
        *until = Some(Time(end));
        self.has_come(end)
    }

    /// Status keeps whole seconds, so this rounds up.
    pub fn whole_seconds_from_now(&self, seconds: i64) -> Time {
        Time(Timestamp::from_second(self.now.as_second().saturating_add(seconds).saturating_add(1)).unwrap_or(self.now))
    }

    pub fn is_recent(&self, time: Timestamp, span: SignedDuration) -> bool {
        self.now.duration_since(time) < span
    }

    /// The pace for a read that would show a blocker to be gone.
    pub fn blocked_pace(&self) -> Pace {
        if self.memory.edited_at.is_some_and(|edit| self.is_recent(edit, ATTENTION_SPAN)) {
            Pace::Watchful
        } else {
            Pace::Routine
        }
    }
}
