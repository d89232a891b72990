//! One shared read: its last answer, our writes laid over it, who wants it, and when it is due again.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::Identity;
use super::limiter::Lane;
use crate::backoff::Backoff;
use crate::clock::{self, plus};
use crate::model::{Answer, Class, Confirmation, Effect, Failure, Pace, Query, Snapshot, Unread};

const FAST: Duration = Duration::from_secs(3);
const WATCHFUL: Duration = Duration::from_secs(10);
const SYNC_PERIODS_WHEN_RARE: u32 = 10;
/// Between a listing that lacks a row and the one that confirms it.
const SECOND_LOOK: Duration = Duration::from_secs(1);
/// The pause between reads on demand grows from the first to the second, so that a burst of objects shares them.
const PAUSES: (Duration, Duration) = (Duration::from_millis(200), Duration::from_secs(2));
const BACKOFF: Backoff = Backoff::doubling(Duration::from_secs(1), Duration::from_secs(30));
/// How long an answer that nobody wants is kept. Longer than any write is laid over it.
const LINGER: Duration = Duration::from_secs(30);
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
    pub pace: Pace,
    /// It is to be woken by the next read, changed or not.
    pub is_waiting: bool,
    pub waker: Arc<Notify>,
}

pub(super) enum Next {
    WaitUntil(Timestamp),
    Load(Lane),
    Retire,
}

#[derive(Default)]
struct State {
    snapshot: Option<Snapshot>,
    /// With the time until which each may be missing from AWS's answer.
    effects: Vec<(Timestamp, Effect, Confirmation)>,
    /// One of our writes has changed the answer since subscribers were last woken.
    was_written: bool,
    distrusted_before: Option<Timestamp>,
    /// Someone waits for a read that begins no earlier than this.
    demand: Option<(Timestamp, Lane)>,
    last: Option<Attempt>,
    pause: Duration,
    subscribers: HashMap<u64, Subscriber>,
    /// How many subscribers want each pace.
    paces: [usize; 4],
    touched: Timestamp,
}

struct Attempt {
    started: Timestamp,
    ended: Timestamp,
    /// With how many have failed in a row.
    failure: Option<(Failure, u32)>,
    wants_second_look: bool,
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

    pub fn read(&self, since: Option<Timestamp>, lane: Lane) -> Result<Snapshot, Unread> {
        let mut state = self.state.lock();
        let since = since.max(state.distrusted_before);
        let failure = state.last.as_ref().and_then(|last| Some((last.started, last.failure.as_ref()?)));
        // One failed refresh is ignored: it is about to be repeated.
        let is_failing = failure.is_some_and(|(_, (_, count))| *count > 1);
        if let Some(snapshot) = state.snapshot.as_ref().filter(|snapshot| Some(snapshot.as_of) >= since && !is_failing)
        {
            return Ok(snapshot.clone());
        }
        if let Some((_, (failure, _))) = failure.filter(|(started, _)| Some(*started) >= since) {
            return Err(Unread::Failed(failure.clone()));
        }
        // Only a first look at something that is believed to be in order is a drift check.
        let (since, lane) = since.map_or((Timestamp::MIN, lane), |since| (since, lane.min(Lane::Background)));
        state.ask(since, lane);
        self.nudge.notify_one();
        Err(Unread::Loading)
    }

    pub fn subscribe(&self, id: u64, subscriber: Option<Subscriber>) {
        let mut state = self.state.lock();
        let before = state.pace();
        let earlier = match subscriber {
            Some(subscriber) => {
                state.paces[subscriber.pace as usize] += 1;
                state.subscribers.insert(id, subscriber)
            }
            None => state.subscribers.remove(&id),
        };
        if let Some(earlier) = earlier {
            state.paces[earlier.pace as usize] -= 1;
        }
        if state.pace() != before {
            state.touched = clock::now();
            self.nudge.notify_one();
        }
    }

    pub fn record(&self, effect: &Effect, confirmation: Confirmation) {
        let mut state = self.state.lock();
        let now = clock::now();
        match &mut state.snapshot {
            Some(snapshot) => drop(effect.apply(&self.query, &mut snapshot.answer)),
            None => state.snapshot = effect.first_answer(&self.query).map(|answer| Snapshot { answer, as_of: now }),
        }
        state.effects.push((plus(now, self.read_lag()), effect.clone(), confirmation));
        (state.was_written, state.touched) = (true, now);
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
        let mut state = self.state.lock();
        if state.last.as_ref().and_then(|last| last.failure.as_ref()).is_some_and(|(failure, _)| is_refusal(failure)) {
            state.ask(clock::now(), Lane::Background);
            self.nudge.notify_one();
        }
    }

    pub async fn nudged(&self) {
        self.nudge.notified().await;
    }

    /// Returns once someone more urgent than `lane` waits for the answer.
    pub async fn outranks(&self, lane: Lane) {
        while self.state.lock().urgency() >= lane {
            self.nudged().await;
        }
    }

    /// Where a budget has stretched drift checks to `stretch`, rare reads are stretched with them.
    pub fn next(&self, sync_period: Duration, stretch: Duration) -> Next {
        let state = self.state.lock();
        let now = clock::now();
        let Some(pace) = state.pace() else {
            let end = plus(state.touched, LINGER);
            return if now < end { Next::WaitUntil(end) } else { Next::Retire };
        };
        let due = state.due(&self.query, pace, sync_period, stretch);
        if now < due { Next::WaitUntil(due.min(plus(now, LONGEST_SLEEP))) } else { Next::Load(state.urgency()) }
    }

    /// Takes in the result of a read that began at `started`.
    pub fn finish(&self, started: Timestamp, result: Result<Answer, Failure>) {
        let mut guard = self.state.lock();
        let state = &mut *guard;
        let ended = clock::now();
        let last = state.last.take();
        let is_in_burst = last.as_ref().is_some_and(|last| started < plus(last.ended, PAUSES.1 + PAUSES.0));
        state.pause = if is_in_burst { (state.pause * 2).min(PAUSES.1) } else { PAUSES.0 };
        state.demand.take_if(|(since, _)| *since <= started);

        let earlier_failure = last.as_ref().and_then(|last| last.failure.as_ref());
        let mut attempt = Attempt { started, ended, failure: None, wants_second_look: false };
        let changed = match result {
            Ok(answer) => state.accept(&self.query, answer, &mut attempt) || earlier_failure.is_some(),
            Err(failure) => {
                let count = earlier_failure.map_or(1, |(_, count)| count.saturating_add(1));
                let is_news = count == 2 || earlier_failure.is_some_and(|(earlier, _)| *earlier != failure);
                attempt.failure = Some((failure, count));
                is_news
            }
        };
        state.last = Some(attempt);
        for subscriber in state.subscribers.values().filter(|subscriber| changed || subscriber.is_waiting) {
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

impl State {
    fn ask(&mut self, since: Timestamp, lane: Lane) {
        let (other, other_lane) = self.demand.unwrap_or((since, lane));
        self.demand = Some((since.max(other), lane.min(other_lane)));
    }

    fn pace(&self) -> Option<Pace> {
        [Pace::Fast, Pace::Watchful, Pace::Routine, Pace::Rare].into_iter().find(|pace| self.paces[*pace as usize] > 0)
    }

    fn urgency(&self) -> Lane {
        let by_pace = if self.pace() == Some(Pace::Fast) { Lane::Urgent } else { Lane::Drift };
        self.demand.map_or(by_pace, |(_, lane)| lane.min(by_pace))
    }

    fn due(&self, query: &Query, pace: Pace, sync_period: Duration, stretch: Duration) -> Timestamp {
        let period = match pace {
            Pace::Fast => FAST.min(sync_period),
            Pace::Watchful => WATCHFUL.min(sync_period),
            Pace::Routine => sync_period,
            Pace::Rare => sync_period.max(stretch).saturating_mul(SYNC_PERIODS_WHEN_RARE),
        };
        let demanded = self.demand.map_or(Timestamp::MAX, |(since, _)| since);
        let Some(last) = &self.last else {
            return self.snapshot.as_ref().map_or(Timestamp::MIN, |seeded| plus(seeded.as_of, period).min(demanded));
        };
        let scheduled = match &last.failure {
            Some((failure, _)) if is_expected(query, failure) => plus(last.started, period),
            Some((_, count)) => plus(last.ended, BACKOFF.after(*count)),
            None if last.wants_second_look => plus(last.ended, SECOND_LOOK),
            None => plus(last.started, period),
        };
        scheduled.min(demanded).max(plus(last.ended, self.pause.min(sync_period / 2)))
    }

    /// Says whether subscribers have something new to see.
    fn accept(&mut self, query: &Query, mut answer: Answer, attempt: &mut Attempt) -> bool {
        // An effect whose time is up is laid over a copy, only to learn whether AWS shows it.
        let mut copy = None;
        // In order, so that an effect that a later one undid is itself undone.
        self.effects.retain(|(until, effect, confirmation)| {
            let is_current = attempt.started < *until;
            let target = if is_current { &mut answer } else { copy.get_or_insert_with(|| answer.clone()) };
            let is_lacking = effect.apply(query, target);
            if !is_lacking {
                confirmation.confirm();
            }
            is_current && is_lacking
        });
        let earlier = self.snapshot.take().map(|snapshot| snapshot.answer);
        attempt.wants_second_look = earlier.as_ref().is_some_and(|earlier| answer.follow(earlier, attempt.ended));
        let changed = earlier.as_ref() != Some(&answer);
        self.snapshot = Some(Snapshot { answer, as_of: attempt.started });
        std::mem::take(&mut self.was_written) || changed
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Group;

    const SYNC_PERIOD: Duration = Duration::from_secs(60);

    fn poller(paces: &[Pace]) -> Poller {
        clock::PAUSED_START.set(Some((Timestamp::UNIX_EPOCH, tokio::time::Instant::now())));
        let poller = Poller::new(Query::Groups, None);
        for (id, &pace) in (0..).zip(paces) {
            poller.subscribe(id, Some(Subscriber { pace, is_waiting: false, waker: Arc::default() }));
        }
        poller
    }

    /// Waits until a read is due, and answers it with these groups, or a failure. Returns the seconds that it waited.
    async fn poll(poller: &Poller, ids: Option<&[&str]>) -> u64 {
        let start = clock::now();
        while let Next::WaitUntil(time) = poller.next(SYNC_PERIOD, Duration::ZERO) {
            clock::sleep_until(time).await;
        }
        let groups = ids.map(|ids| Answer::Groups(Arc::new(ids.iter().map(|id| group(id)).collect())));
        poller.finish(clock::now(), groups.ok_or(Failure::new(Class::Unavailable, "a read", "no answer")));
        clock::since(start).as_secs()
    }

    fn group(id: &str) -> Group {
        Group { id: id.to_owned(), ..Group::default() }
    }

    fn shows(poller: &Poller, id: &str) -> Option<bool> {
        let answer = poller.read(None, Lane::Drift).ok()?.answer;
        Some(matches!(answer, Answer::Groups(groups) if groups.get(id).is_some()))
    }

    #[tokio::test(start_paused = true)]
    async fn the_fastest_pace_wins_and_a_read_that_nobody_wants_retires() {
        let poller = poller(&[Pace::Fast, Pace::Watchful, Pace::Routine, Pace::Rare]);
        assert_eq!(poll(&poller, Some(&[])).await, 0);
        for (id, seconds) in (0..).zip([3, 10, 60, 600]) {
            assert_eq!(poll(&poller, Some(&[])).await, seconds);
            poller.subscribe(id, None);
        }
        tokio::time::sleep(LINGER).await;
        assert!(matches!(poller.next(SYNC_PERIOD, Duration::ZERO), Next::Retire));
    }

    #[tokio::test(start_paused = true)]
    async fn a_row_is_gone_only_after_a_second_look_and_one_failure_is_not_shown() {
        let poller = poller(&[Pace::Routine]);
        for (ids, seconds, shown) in [
            (Some(&["sg-1"][..]), 0, Some(true)),
            (Some(&[]), 60, Some(true)),
            (Some(&[]), 1, Some(false)),
            (None, 60, Some(false)),
            (None, 1, None),
            (None, 2, None),
            (Some(&["sg-1"]), 4, Some(true)),
        ] {
            assert_eq!((poll(&poller, ids).await, shows(&poller, "sg-1")), (seconds, shown));
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_write_is_laid_over_the_reads_until_they_show_it_or_its_time_is_up() {
        let (poller, [seen, unseen]) = (poller(&[Pace::Watchful]), [(); 2].map(|()| Confirmation::default()));
        poll(&poller, Some(&[])).await;
        poller.record(&Effect::GroupCreated(group("sg-1")), seen.clone());
        poller.record(&Effect::GroupCreated(group("sg-2")), unseen.clone());
        for shown in [true, true, false] {
            poll(&poller, Some(&["sg-1"])).await;
            assert_eq!(shows(&poller, "sg-2"), Some(shown));
        }
        assert!(seen.is_confirmed() && !unseen.is_confirmed());
    }
}
