//! One operator's shared reads: stale, repeated only at the pace asked for, and with its own writes laid over them.

use std::cell::RefCell;
use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use super::arbitration::Aws;
use crate::model::{Cloud, Effect, Need, Pace, Query, Snapshot, Unread};

const OVERLAY: SignedDuration = SignedDuration::from_secs(6);

#[derive(Default)]
pub struct Reads(RefCell<BTreeMap<Query, Feed>>);

#[derive(Default)]
struct Feed {
    snapshot: Option<Snapshot>,
    effects: Vec<(Timestamp, Effect)>,
    distrusted_before: Option<Timestamp>,
    /// What the last plan asked for.
    pace: Option<Pace>,
    is_demanded: bool,
}

impl Cloud for Reads {
    fn read(&self, query: Query, need: Need) -> Result<Snapshot, Unread> {
        let mut feeds = self.0.borrow_mut();
        let feed = feeds.entry(query).or_default();
        feed.pace = Some(feed.pace.map_or(need.pace, |pace| pace.min(need.pace)));
        let since = need.since.max(feed.distrusted_before);
        let fresh = feed.snapshot.clone().filter(|snapshot| Some(snapshot.as_of) >= since);
        feed.is_demanded |= fresh.is_none();
        fresh.ok_or(Unread::Loading)
    }
}

impl Reads {
    pub fn unsubscribe(&mut self) {
        self.0.get_mut().values_mut().for_each(|feed| feed.pace = None);
    }

    /// Repeats the reads that are due. Says whether that would wake the object.
    pub fn refresh(&mut self, aws: &Aws, now: Timestamp, lag: SignedDuration) -> bool {
        let mut wakes = false;
        for (query, feed) in self.0.get_mut().iter_mut().filter(|(_, feed)| feed.is_due(now)) {
            let mut answer = aws.answer_as_of(now - lag, query);
            feed.effects.retain(|(written, effect)| now < *written + OVERLAY && effect.apply(query, &mut answer));
            let earlier = feed.snapshot.take().map(|snapshot| snapshot.answer);
            let is_doubtful = earlier.as_ref().is_some_and(|earlier| answer.follow(earlier, now));
            wakes |= feed.is_demanded || earlier.as_ref() != Some(&answer);
            (feed.snapshot, feed.is_demanded) = (Some(Snapshot { answer, as_of: now }), is_doubtful);
        }
        wakes
    }

    pub fn record(&mut self, effect: &Effect, now: Timestamp) {
        for query in effect.queries() {
            let feed = self.0.get_mut().entry(query.clone()).or_default();
            match &mut feed.snapshot {
                Some(snapshot) => drop(effect.apply(&query, &mut snapshot.answer)),
                None => feed.snapshot = effect.first_answer(&query).map(|answer| Snapshot { answer, as_of: now }),
            }
            feed.effects.push((now, effect.clone()));
        }
    }

    pub fn distrust(&mut self, query: Query, now: Timestamp) {
        self.0.get_mut().entry(query).or_default().distrusted_before = Some(now);
    }
}

impl Feed {
    fn is_due(&self, now: Timestamp) -> bool {
        let seconds = match self.pace {
            None => return false,
            Some(Pace::Fast) => 4,
            Some(Pace::Watchful) => 10,
            Some(Pace::Routine) => 60,
            Some(Pace::Rare) => 600,
        };
        self.is_demanded || self.snapshot.as_ref().is_none_or(|it| now.duration_since(it.as_of).as_secs() >= seconds)
    }
}
