//! What is remembered of an object between passes. Losing it costs time, never correctness.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};

use super::writes::Writes;
use super::{Action, Problem};
use crate::model::{Change, Class, Detail, Endpoint, Failure, Sighting, Subnet};

/// How long a write that we did not see succeed may take to show in AWS's reads.
pub const READ_LAG: SignedDuration = SignedDuration::from_secs(15);
const MAX_BACKOFF_SECONDS: f64 = 45.0;
/// A failure older than this no longer lengthens the backoff.
const FAILURE_LIFE: SignedDuration = SignedDuration::from_mins(3);
/// A stale view mends itself; only when it keeps failing is it worth reporting.
const QUIET_STALE_FAILURES: u32 = 4;

/// How long discovery avoids a subnet that AWS refused.
const SUBNET_REFUSAL_LIFE: SignedDuration = SignedDuration::from_hours(1);

#[derive(Clone, Debug, Default)]
pub struct Memory {
    /// When the present spec, or the deletion, was first seen. `None` if it was already realised by then.
    pub edited_at: Option<Timestamp>,
    /// Until then, a resource that AWS does not list may exist all the same.
    pub doubt_until: Option<Timestamp>,
    pub(super) noticed: BTreeMap<String, Timestamp>,
    /// The endpoint that our last change of records led a name away from.
    pub(super) displaced: Option<String>,
    /// When AWS last refused an endpoint's request that the descriptions of its service and subnets had allowed.
    pub(super) contradicted_at: Option<Timestamp>,
    pub(super) writes: Writes,
    subnet_refusals: Vec<(Timestamp, Detail)>,
    failures: BTreeMap<String, Setback>,
    done: BTreeSet<String>,
}

#[derive(Clone, Debug)]
pub(super) struct Setback {
    pub failure: Failure,
    pub at: Timestamp,
    /// When it first failed in this way.
    pub since: Timestamp,
    pub retry_at: Timestamp,
    count: u32,
    /// Of the request that failed.
    fingerprint: u64,
}

impl Memory {
    /// A new spec deserves a new try.
    pub fn note_edit(&mut self, now: Timestamp) {
        self.edited_at = Some(now);
        self.failures.clear();
        self.done.clear();
        self.subnet_refusals.clear();
        self.writes = Writes::default();
    }

    /// As [`Self::note_success`], and keeps the write in mind until it is known to have worked.
    pub(crate) fn note_write(&mut self, action: &Action, sighting: Option<Sighting>, now: Timestamp) {
        self.note_success(action);
        self.writes.note(action, sighting, now);
    }

    pub fn note_success(&mut self, action: &Action) {
        let key = action.key();
        self.failures.remove(&key);
        if let Action::ChangeRecords { changes, .. } = action {
            let deleted = changes.iter().filter(|change| matches!(change, Change::Delete(_)));
            self.displaced = deleted
                .filter_map(|change| Endpoint::id_in(change.record().target()?.as_str()).map(String::from))
                .next();
        } else if action.leaves_no_trace() {
            self.done.insert(key);
        } else if let Action::Associate(association) = action {
            self.done.remove(&Action::DropAuthorization(association.clone()).key());
        }
    }

    /// `jitter` is between 0 and 1.
    pub fn note_failure(&mut self, action: &Action, failure: Failure, now: Timestamp, jitter: f64) {
        if failure.class == Class::Unavailable && action.needs_ledger() {
            self.doubt_until = Some(after(now, READ_LAG));
        }
        if let (Action::CreateEndpoint(_) | Action::ModifyEndpoint(..), Class::Invalid) = (action, failure.class) {
            self.contradicted_at = Some(now);
            let detail = failure.detail.as_deref();
            self.subnet_refusals
                .retain(|(at, earlier)| now.duration_since(*at) < SUBNET_REFUSAL_LIFE && Some(earlier) != detail);
            self.subnet_refusals.extend(detail.map(|detail| (now, detail.clone())));
        }
        self.failures.retain(|_, setback| now.duration_since(setback.at) < FAILURE_LIFE);
        let was_not_heard = matches!(failure.class, Class::Queued | Class::Throttled);
        if let Some(setback) =
            self.failures.get_mut(&action.key()).filter(|earlier| was_not_heard && earlier.is_refusal())
        {
            // The refusal stands until AWS has answered again.
            let wait = setback.retry_at.duration_since(setback.at);
            (setback.at, setback.retry_at) = (now, after(now, wait));
            return;
        }
        let earlier = self.failures.get(&action.key()).filter(|setback| setback.failure.class == failure.class);
        let (count, since) = earlier.map_or((1, now), |setback| (setback.count.saturating_add(1), setback.since));
        let seconds = match failure.class {
            Class::Queued => 0.5,
            _ => 2f64.powi(count.min(8) as i32 - 1).min(MAX_BACKOFF_SECONDS) * (1.0 + jitter / 4.0),
        };
        let retry_at = after(now, SignedDuration::from_secs_f64(seconds));
        self.failures.insert(
            action.key(),
            Setback { failure, at: now, since, retry_at, count, fingerprint: action.fingerprint() },
        );
    }

    pub(super) fn was_refused(&self, subnet: &Subnet, now: Timestamp) -> bool {
        let mut recent = self.subnet_refusals.iter().filter(|(at, _)| now.duration_since(*at) < SUBNET_REFUSAL_LIFE);
        recent.any(|(_, detail)| match detail {
            Detail::Subnets(ids) => ids.contains(&subnet.id),
            Detail::OpenZones(ids) => !ids.contains(&subnet.zone_id),
            Detail::Denial(_) | Detail::Signature => false,
        })
    }

    pub(super) fn setback(&self, key: &str, now: Timestamp) -> Option<&Setback> {
        self.failures.get(key).filter(|setback| now.duration_since(setback.at) < FAILURE_LIFE)
    }

    pub(super) fn is_done(&self, action: &Action) -> bool {
        self.done.contains(&action.key())
    }
}

impl Setback {
    fn is_refusal(&self) -> bool {
        !matches!(self.failure.class, Class::Queued | Class::Throttled | Class::Unavailable)
    }
    /// That one request was wrong says nothing against a corrected one.
    pub fn holds_up(&self, action: &Action) -> bool {
        self.failure.class != Class::Invalid || self.fingerprint == action.fingerprint()
    }

    pub fn problem(&self) -> Problem {
        match self.failure.class {
            Class::Stale | Class::Gone | Class::TokenUsed if self.count <= QUIET_STALE_FAILURES => {
                Problem::progressing(Problem::from(&self.failure).message).unverified()
            }
            _ => Problem::from(&self.failure),
        }
    }
}

pub(super) fn after(time: Timestamp, wait: SignedDuration) -> Timestamp {
    time.checked_add(wait).unwrap_or(Timestamp::MAX)
}
