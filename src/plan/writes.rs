//! Writes that AWS accepts and that change nothing. Repeated at once, they would use up the account's rate limit.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use super::Action;
use super::memory::after;
use super::problem::{Kind, Problem, reason};
use crate::model::Sighting;

/// One repeat may be the repair of drift that came before the next read.
const TOLERATED: u32 = 2;
const FIRST_BACKOFF: SignedDuration = SignedDuration::from_mins(1);
const LONGEST_BACKOFF: SignedDuration = SignedDuration::from_mins(30);
/// A write is laid over the reads for a while, and the next read takes up to a minute more.
const VERDICT_DELAY: SignedDuration = SignedDuration::from_secs(90);
const LIFE: SignedDuration = SignedDuration::from_hours(2);

/// The successful writes that are not yet known to have worked, by fingerprint.
#[derive(Clone, Debug, Default)]
pub(super) struct Writes(BTreeMap<u64, Write>);

#[derive(Clone, Debug)]
struct Write {
    at: Timestamp,
    count: u32,
    /// `None` if no read of AWS would show it.
    sighting: Option<Sighting>,
    /// The plan in the making asks for it again.
    is_asked_for: bool,
    /// Some whole plan since did not.
    was_enough: bool,
    problem: Option<Box<Problem>>,
}

impl Writes {
    pub fn note(&mut self, action: &Action, sighting: Option<Sighting>, now: Timestamp) {
        let fingerprint = action.fingerprint();
        let (count, problem) =
            self.0.remove(&fingerprint).map_or((0, None), |earlier| (earlier.count, earlier.problem));
        let count = count.saturating_add(1);
        self.0.insert(fingerprint, Write { at: now, count, sighting, is_asked_for: false, was_enough: false, problem });
    }

    /// Whether what the reads show of this write is only our own account of it.
    pub fn is_unconfirmed(&self, action: &Action) -> bool {
        self.0.get(&action.fingerprint()).and_then(|write| write.sighting.as_ref()).is_some_and(|it| !it.is_confirmed())
    }

    pub fn begin_plan(&mut self, now: Timestamp) {
        self.0.retain(|_, write| {
            write.is_asked_for = false;
            let has_worked = write.was_enough && write.sighting.as_ref().is_none_or(Sighting::is_confirmed);
            !has_worked && now.duration_since(write.at) < LIFE
        });
    }

    /// If this very write keeps having no effect: the problem, and when to try it again.
    pub fn backoff(&mut self, action: &Action) -> Option<(Problem, Timestamp)> {
        if self.0.is_empty() {
            return None;
        }
        let write = self.0.get_mut(&action.fingerprint())?;
        write.is_asked_for = true;
        let doublings = write.count.checked_sub(TOLERATED)?.min(8);
        let message = format!(
            "The request to {action} succeeds and has no effect, so it is repeated less and less often; check whether \
             another tool undoes it, or whether AWS stores the value in another form"
        );
        let problem = Problem::new(Kind::Retrying, reason::WRITE_HAD_NO_EFFECT, message);
        write.problem = Some(Box::new(problem.clone()));
        Some((problem, after(write.at, (FIRST_BACKOFF * (1 << doublings)).min(LONGEST_BACKOFF))))
    }

    /// The problems that still stand, each with the time at which it lapses unless the write is asked for again.
    pub fn end_plan(&mut self, is_whole: bool, now: Timestamp) -> Vec<(Problem, Timestamp)> {
        let standing = |write: &mut Write| {
            write.was_enough |= is_whole && !write.is_asked_for;
            let lapses = after(write.at, VERDICT_DELAY);
            let problem = write.problem.as_deref().filter(|_| write.is_asked_for || now < lapses)?;
            Some((problem.clone(), lapses))
        };
        self.0.values_mut().filter_map(standing).collect()
    }
}
