//! One shared read: its last answer, who wants which part of it, and whom a change wakes.

mod parts;
#[cfg(test)]
mod tests;
mod writes;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::Notify;

use self::parts::{LINGER, Parts};
use self::writes::Writes;
use super::limiter::Lane;
use crate::backoff::Backoff;
use crate::clock::{self, plus};
use crate::model::{
    Answer, Class, Confirmation, Effect, Failure, Filter, Filters, Identity, Lookup, Lookups, Pace, Query, Unread,
};

const FAST: Duration = Duration::from_secs(3);
const WATCHFUL: Duration = Duration::from_secs(10);
pub const SYNC_PERIODS_WHEN_RARE: u32 = 10;
const SYNC_PERIODS_WHEN_SELDOM: u32 = 1000;
/// Between a listing that lacks a row and the one that confirms it.
const SECOND_LOOK: Duration = Duration::from_secs(1);
/// The pause between reads on demand grows from the first to the second, so that a burst of objects shares them.
const PAUSES: (Duration, Duration) = (Duration::from_millis(200), Duration::from_secs(2));
const BACKOFF: Backoff = Backoff::doubling(Duration::from_secs(1), Duration::from_secs(30));
/// So that a changed `syncPeriod` is noticed.
const LONGEST_SLEEP: Duration = Duration::from_secs(30);

pub(super) struct Poller {
    pub query: Query,
    /// As whom to ask, if the answer depends on that.
    pub caller: Option<Identity>,
    state: Mutex<State>,
    nudge: Notify,
}

pub(super) struct Subscriber {
    pub parts: Box<[(Filter, Pace)]>,
    /// The rows whose change wakes it. `None` if it only sets the pace, so that no answer could change its plan.
    pub lookups: Option<Lookups>,
    /// It is to be woken by the next read of any of its parts, changed or not.
    pub is_waiting: bool,
    pub waker: Arc<Notify>,
}

pub(super) enum Next {
    WaitUntil(Timestamp),
    Load(Lane, Filters),
    Retire,
}

#[derive(Default)]
struct State {
    /// Of a listing, all the parts that have been read.
    answer: Option<Answer>,
    parts: Parts,
    writes: Writes,
    /// One of our writes has changed the answer since subscribers were last woken.
    was_written: bool,
    /// Counts the changes of the answer.
    version: u64,
    distrusted_before: Option<Timestamp>,
    last: Option<Attempt>,
    pause: Duration,
    subscribers: HashMap<u64, Subscriber>,
    touched: Timestamp,
}

struct Attempt {
    started: Timestamp,
    ended: Timestamp,
    /// With how many have failed in a row.
    failure: Option<(Failure, u32)>,
    /// What it asked for, if it failed.
    failed: Filters,
}

enum Changed {
    Everything,
    Rows(Vec<Lookup>),
}

impl Poller {
    pub fn new(query: Query, caller: Option<Identity>) -> Self {
        Self {
            query,
            caller,
            state: Mutex::new(State { touched: clock::now(), ..State::default() }),
            nudge: Notify::new(),
        }
    }

    /// A part that has not been read yet is loading, whatever rows the others brought: it proves no absence.
    pub fn read(&self, filters: &[Filter], since: Option<Timestamp>, lane: Lane) -> Result<Answer, Unread> {
        let mut guard = self.state.lock();
        let state = &mut *guard;
        let since = since.max(state.distrusted_before);
        let failure = state.last.as_ref().and_then(|last| Some((last.started, last.failure.as_ref()?)));
        // One failed refresh is ignored: it is about to be repeated.
        let is_failing = failure.is_some_and(|(_, (_, count))| *count > 1);
        let fresh =
            |parts: &Parts, filter| parts.get(filter)?.as_of.filter(|as_of| Some(*as_of) >= since && !is_failing);
        let oldest = filters.iter().map(|filter| fresh(&state.parts, filter)).min().flatten();
        if let (Some(answer), Some(_)) = (&state.answer, oldest) {
            return Ok(answer.clone());
        }
        let was_tried =
            is_failing || state.last.as_ref().is_some_and(|last| filters.iter().any(|it| last.failed.contains(it)));
        if let Some((_, (failure, _))) = failure.filter(|(started, _)| was_tried && Some(*started) >= since) {
            return Err(Unread::Failed(failure.clone()));
        }
        // Only a first look at something that is believed to be in order is a drift check.
        let (from, lane) = since.map_or((Timestamp::MIN, lane), |since| (since, lane.min(Lane::Background)));
        for filter in filters {
            if fresh(&state.parts, filter).is_none() {
                state.parts.touch(filter, clock::now()).ask(from, lane);
            }
        }
        self.nudge.notify_one();
        Err(Unread::Loading)
    }

    pub fn subscribe(&self, id: u64, mut subscriber: Option<Subscriber>) {
        let (mut state, now) = (self.state.lock(), clock::now());
        let mut earlier = state.subscribers.remove(&id);
        let mut has_new_pace = false;
        for (subscriber, change) in [(&mut subscriber, 1), (&mut earlier, -1)] {
            for (filter, pace) in subscriber.iter_mut().flat_map(|it| &mut it.parts) {
                has_new_pace |= state.parts.count(filter, *pace, change, now);
            }
        }
        state.subscribers.extend(subscriber.map(|subscriber| (id, subscriber)));
        if has_new_pace {
            state.touched = now;
            self.nudge.notify_one();
        }
    }

    pub fn record(&self, effect: &Effect, confirmation: Confirmation) {
        if let Some(answer) = effect.first_answer(&self.query) {
            self.assume(&Filter::all(), answer);
        }
        let (state, now) = (&mut *self.state.lock(), clock::now());
        state.writes.add(&self.query, state.answer.as_mut(), effect, plus(now, self.read_lag()), confirmation);
        (state.was_written, state.touched) = (true, now);
        state.version += 1;
    }

    /// For a part that needs no first read, since we have just made what it would list. `empty` is its answer.
    pub fn assume(&self, filter: &Filter, empty: Answer) {
        let (mut state, now) = (self.state.lock(), clock::now());
        state.answer.get_or_insert(empty);
        state.parts.touch(filter, now).as_of.get_or_insert(now);
        state.touched = now;
    }

    /// Repeating a write of a rule or a record does no harm, so there we believe AWS sooner, and repair drift sooner.
    fn read_lag(&self) -> Duration {
        Duration::from_secs(if matches!(self.query, Query::Rules | Query::Records(_)) { 6 } else { 20 })
    }

    pub fn distrust(&self) {
        self.state.lock().distrusted_before = Some(clock::now());
    }

    /// For when there is another identity to read as.
    pub fn retry_if_refused(&self) {
        let failure = self.state.lock().last.as_ref().and_then(|last| last.failure.clone());
        if failure.is_some_and(|(failure, _)| is_refusal(&failure)) {
            self.repeat(Lane::Background);
        }
    }

    /// Has it read again now. The last answer stands meanwhile.
    pub fn repeat(&self, lane: Lane) {
        let mut state = self.state.lock();
        let wanted = state.parts.all_wanted();
        state.parts.among(&wanted).for_each(|part| part.ask(clock::now(), lane));
        self.nudge.notify_one();
    }

    /// The last answer, with a number that changes when it does.
    pub fn peek(&self) -> Option<(Answer, u64)> {
        let state = self.state.lock();
        Some((state.answer.clone()?, state.version))
    }

    pub fn wake_all(&self) {
        self.state.lock().subscribers.values().for_each(|subscriber| subscriber.waker.notify_one());
    }

    pub fn subscriber_ids(&self) -> Vec<u64> {
        self.state.lock().subscribers.keys().copied().collect()
    }

    pub async fn nudged(&self) {
        self.nudge.notified().await;
    }

    /// Returns once someone more urgent than `lane` waits for the answer.
    pub async fn outranks(&self, lane: Lane) {
        while self.state.lock().parts.urgency() >= lane {
            self.nudged().await;
        }
    }

    /// Where a budget has stretched drift checks to `stretch`, rare reads are stretched with them.
    pub fn next(&self, sync_period: Duration, stretch: Duration) -> Next {
        let (state, now) = (&mut *self.state.lock(), clock::now());
        state.expire(now);
        let Some(pace) = state.parts.pace() else {
            let end = plus(state.touched, LINGER);
            return if now < end { Next::WaitUntil(end) } else { Next::Retire };
        };
        let period = |pace| match pace {
            Pace::Fast => FAST.min(sync_period),
            Pace::Watchful => WATCHFUL.min(sync_period),
            Pace::Steady => sync_period - sync_period / 20,
            Pace::Routine => sync_period,
            Pace::Rare => sync_period.max(stretch).saturating_mul(SYNC_PERIODS_WHEN_RARE),
            Pace::Seldom => sync_period.saturating_mul(SYNC_PERIODS_WHEN_SELDOM),
        };
        let retry = state.last.as_ref().and_then(|last| match last.failure.as_ref()? {
            (failure, _) if is_expected(&self.query, failure) => Some(plus(last.started, period(pace))),
            (_, count) => Some(plus(last.ended, BACKOFF.after(*count))),
        });
        // One object's reads follow each other with no pause, where each depends on the last.
        let pause = state.pause.saturating_sub(if retry.is_none() && state.parts.has_unread() {
            PAUSES.0
        } else {
            Duration::ZERO
        });
        let earliest = state.last.as_ref().map_or(Timestamp::MIN, |last| plus(last.ended, pause.min(sync_period / 2)));
        let due = retry
            .unwrap_or_else(|| state.parts.first_scheduled(period))
            .min(state.parts.first_demanded())
            .max(earliest);
        if now < due {
            return Next::WaitUntil(due.min(plus(now, LONGEST_SLEEP)));
        }
        let filters = if retry.is_some() { state.parts.all_wanted() } else { state.parts.due(now, period) };
        Next::Load(state.parts.urgency(), filters)
    }

    /// Takes in the result of a read of `asked` that began at `started`.
    pub fn finish(&self, asked: &Filters, started: Timestamp, result: Result<Answer, Failure>) {
        let (state, ended) = (&mut *self.state.lock(), clock::now());
        let last = state.last.take();
        let is_in_burst = last.as_ref().is_some_and(|last| started < plus(last.ended, PAUSES.1 + PAUSES.0));
        state.pause = if is_in_burst { (state.pause * 2).min(PAUSES.1) } else { PAUSES.0 };
        for part in state.parts.among(asked) {
            part.demand.take_if(|(since, _)| *since <= started);
        }

        let earlier_failure = last.as_ref().and_then(|last| last.failure.as_ref());
        let mut attempt = Attempt { started, ended, failure: None, failed: Filters::default() };
        let changed = match result {
            Ok(answer) => {
                let changed = state.accept(&self.query, answer, asked, &attempt);
                if earlier_failure.is_some() { Changed::Everything } else { changed }
            }
            Err(failure) => {
                let count = earlier_failure.map_or(1, |(_, count)| count.saturating_add(1));
                let is_news = count == 2 || earlier_failure.is_some_and(|(earlier, _)| *earlier != failure);
                (attempt.failure, attempt.failed) = (Some((failure, count)), asked.clone());
                if is_news { Changed::Everything } else { Changed::Rows(Vec::new()) }
            }
        };
        state.last = Some(attempt);
        let awaited = |it: &Subscriber| it.is_waiting && it.parts.iter().any(|(filter, _)| asked.contains(filter));
        for subscriber in state.subscribers.values().filter(|it| awaited(it) || changed.concerns(it)) {
            subscriber.waker.notify_one();
        }
    }
}

pub(super) fn is_expected(query: &Query, failure: &Failure) -> bool {
    query.is_optional() && matches!(failure.class, Class::Denied | Class::Invalid)
}

/// Whether another identity might fare better.
pub(super) fn is_refusal(failure: &Failure) -> bool {
    matches!(failure.class, Class::Denied | Class::Credentials)
}

impl Changed {
    fn concerns(&self, subscriber: &Subscriber) -> bool {
        subscriber.lookups.as_ref().is_some_and(|lookups| match self {
            Self::Everything => true,
            Self::Rows(rows) => lookups.include_any(rows),
        })
    }
}

impl State {
    fn expire(&mut self, now: Timestamp) {
        if self.parts.expire(now) {
            let known = self.parts.known();
            self.answer.iter_mut().for_each(|answer| answer.keep_only(&known));
        }
        self.writes.expire(now, |filter| self.parts.get(filter).is_some());
    }

    fn accept(&mut self, query: &Query, mut listed: Answer, asked: &Filters, attempt: &Attempt) -> Changed {
        self.writes.lay_over(query, &mut listed, asked, attempt.started);
        let known = self.parts.known();
        let wants_second_look = self.answer.as_mut().and_then(|it| it.merge(&listed, asked, &known, attempt.ended));
        for part in self.parts.among(asked) {
            part.as_of = Some(attempt.started);
            if wants_second_look == Some(true) && part.demand.is_none() {
                part.ask(plus(attempt.ended, SECOND_LOOK), Lane::Drift);
            }
        }
        let was_written = std::mem::take(&mut self.was_written);
        let changed = if wants_second_look.is_some() {
            Changed::Rows(self.answer.as_mut().and_then(Answer::take_changes).unwrap_or_default())
        } else {
            let differs = was_written || self.answer.as_ref() != Some(&listed);
            self.answer = Some(listed);
            if differs { Changed::Everything } else { Changed::Rows(Vec::new()) }
        };
        self.version += u64::from(!matches!(&changed, Changed::Rows(rows) if rows.is_empty()));
        changed
    }
}
