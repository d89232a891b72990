//! What is remembered of an object of any kind between plans. Losing it costs time, never correctness.

mod retries;
mod schedule;
mod writes;

use std::collections::BTreeMap;
use std::fmt::{Debug, Display};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use jiff::{SignedDuration, Timestamp};

use self::retries::Retries;
pub(crate) use self::retries::RetryState;
pub(crate) use self::schedule::{Attempt, Schedule};
use self::writes::Writes;
use super::problem::Problem;
use crate::model::{Class, Confirmation, Failure};

/// How long a write that we did not see succeed may take to show in AWS's reads.
pub const READ_LAG: SignedDuration = SignedDuration::from_secs(15);

/// The actions of one kind of object: each is one write, as data.
pub trait Operation: Clone + Debug + Display + PartialEq {
    /// Names an intent, so that a failure is found again when the same thing is planned next.
    type Key: Clone + Debug + Ord;
    /// What the kind's plans wait for.
    type Timer: Clone + Debug + Ord;
    /// What they need to know of earlier writes.
    type History: Clone + Debug + Default;

    fn retry_key(&self) -> Self::Key;

    /// The reason and message of the Event for its success. `made` is the id of what it created.
    fn event(&self, made: Option<&str>) -> (&'static str, String);

    fn problem(&self, failure: &Failure) -> Problem {
        Problem::from(failure)
    }

    /// Whether it carries an idempotency token.
    fn creates(&self) -> bool {
        false
    }

    /// Whether cleanup after a crash depends on the plan's status having been stored first.
    fn needs_checkpoint(&self) -> bool {
        false
    }

    fn note_result(&self, history: &mut Self::History, result: Result<(), &Failure>, now: Timestamp);

    fn note_edit(_: &mut Self::History) {}
}

#[derive(Clone, Debug)]
pub struct ObjectMemory<A: Operation> {
    /// When the present spec, or the deletion, was first seen. `None` if it was already realised by then.
    pub edited_at: Option<Timestamp>,
    /// Until then, a resource that AWS does not list may exist all the same.
    pub doubt_until: Option<Timestamp>,
    pub(crate) history: A::History,
    timers: BTreeMap<A::Timer, Timestamp>,
    retries: Retries<A::Key>,
    writes: Writes,
}

impl<A: Operation> Default for ObjectMemory<A> {
    fn default() -> Self {
        let (edited_at, doubt_until, history, timers, writes) = Default::default();
        Self { edited_at, doubt_until, history, timers, retries: Retries::default(), writes }
    }
}

impl<A: Operation> ObjectMemory<A> {
    /// A new spec is tried at once.
    pub fn note_edit(&mut self, now: Timestamp) {
        (self.edited_at, self.retries, self.writes) = (Some(now), Retries::default(), Writes::default());
        A::note_edit(&mut self.history);
    }

    /// As [`Self::note_success`], and remembers the write until it is known to have worked.
    pub(crate) fn note_write(&mut self, action: &A, confirmation: Option<Confirmation>, now: Timestamp) {
        self.retries.forget(&action.retry_key());
        action.note_result(&mut self.history, Ok(()), now);
        self.writes.note(fingerprint(action), confirmation, now);
    }

    pub fn note_success(&mut self, action: &A) {
        self.retries.forget(&action.retry_key());
        action.note_result(&mut self.history, Ok(()), Timestamp::MAX);
    }

    /// `jitter` is between 0 and 1.
    pub fn note_failure(&mut self, action: &A, failure: Failure, now: Timestamp, jitter: f64) {
        if failure.class == Class::Unavailable && action.needs_checkpoint() {
            self.doubt_until = Some(after(now, READ_LAG));
        }
        action.note_result(&mut self.history, Err(&failure), now);
        self.retries.note(action.retry_key(), fingerprint(action), failure, now, jitter);
    }
}

/// Tells one request from another that has the same key.
fn fingerprint(action: &impl Debug) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(format!("{action:?}"))
}

pub(crate) fn after(time: Timestamp, wait: impl Into<jiff::TimestampArithmetic>) -> Timestamp {
    time.checked_add(wait).unwrap_or(Timestamp::MAX)
}
