//! A local copy of the objects of a kind that may be absent, forbidden, or installed later.

use std::collections::BTreeMap;
use std::fmt::{Debug, Display};
use std::time::Duration;

use futures::StreamExt;
use futures::stream::BoxStream;
use kube::runtime::watcher::{self, Event};
use kube::{Api, Resource, ResourceExt};
use serde::de::DeserializeOwned;
use tokio::time::{Instant, sleep_until, timeout_at};

use super::Metrics;

use super::client::status_code;

const FIRST_RETRY: Duration = Duration::from_secs(1);
/// A server that answers with errors is spared more than one that cannot be reached.
const LONGEST_RETRIES: (Duration, Duration) = (Duration::from_secs(30), Duration::from_secs(4));
/// A listing that works is no cure if the watch after it fails again, so only this long without an error is.
const HEALTHY_AFTER: Duration = Duration::from_secs(90);
/// A first listing that gets nowhere for this long counts as failing, so that others need not wait for it.
const FIRST_LISTING_PATIENCE: Duration = Duration::from_secs(10);
const UNAVAILABLE_POLL: Duration = Duration::from_secs(5);
const WARNING_INTERVAL: Duration = Duration::from_secs(60);
/// Objects in one page of a listing, which is held in memory twice while it is read.
const PAGE_SIZE: u32 = 250;

/// An object's namespace, empty if it has none, and its name.
pub type Key = (String, String);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Availability {
    /// Not listed yet.
    Unknown,
    Listed,
    /// The cluster does not serve the kind.
    KindAbsent,
    Forbidden,
    /// It has never been listed: the API server fails, as it does when the kind's conversion webhook is down.
    Failing,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    /// This object appeared, went, or changed in the part that is kept.
    Object(Key),
    /// The availability changed, or a fresh listing may have changed any object.
    Everything,
}

/// Keeps a `T` for each object. A failure never empties it: unless it is [`Availability::Listed`], it holds what was
/// last seen, and an object's absence proves nothing.
pub struct Mirror<K, T> {
    api: Api<K>,
    config: watcher::Config,
    keep: fn(K) -> T,
    events: Option<BoxStream<'static, watcher::Result<Event<K>>>>,
    resume_at: Option<Instant>,
    warned_at: Option<Instant>,
    /// When it last failed, and the wait after that.
    failed: Option<(Instant, Duration)>,
    /// When a first listing will count as failing.
    overdue_at: Option<Instant>,
    metrics: Option<Metrics>,
    /// The listing so far. `None` is as in `objects`, so that a fleet is not in memory twice.
    listing: BTreeMap<Key, Option<T>>,
    objects: BTreeMap<Key, T>,
    availability: Availability,
}

impl<K, T> Mirror<K, T>
where
    K: Resource + Clone + DeserializeOwned + Debug + Send + 'static,
    T: PartialEq,
{
    /// `keep` picks the part of an object that matters. Nothing happens until [`Self::changed`] is polled.
    pub fn new(api: Api<K>, config: watcher::Config, keep: fn(K) -> T) -> Self {
        Self {
            api,
            config: watcher::Config { page_size: config.page_size.map(|size| size.min(PAGE_SIZE)), ..config },
            keep,
            events: None,
            resume_at: None,
            warned_at: None,
            failed: None,
            overdue_at: None,
            metrics: None,
            listing: BTreeMap::new(),
            objects: BTreeMap::new(),
            availability: Availability::Unknown,
        }
    }

    pub(crate) fn reporting_to(self, metrics: Option<Metrics>) -> Self {
        Self { metrics, ..self }
    }

    /// Whether a listing or a watch has failed of late.
    pub(crate) fn is_troubled(&self) -> bool {
        self.failed.is_some_and(|(time, _)| time.elapsed() < HEALTHY_AFTER)
    }

    pub fn objects(&self) -> &BTreeMap<Key, T> {
        &self.objects
    }

    pub fn availability(&self) -> Availability {
        self.availability
    }

    /// Follows the cluster until something changes. Safe to cancel, so it can be a branch of `select!`.
    pub async fn changed(&mut self) -> Change {
        loop {
            if let Some(time) = self.resume_at {
                sleep_until(time).await;
                self.resume_at = None;
            }
            let events =
                self.events.get_or_insert_with(|| watcher::watcher(self.api.clone(), self.config.clone()).boxed());
            let next = match self.availability {
                Availability::Unknown | Availability::Failing => {
                    let overdue_at = *self.overdue_at.get_or_insert_with(|| Instant::now() + FIRST_LISTING_PATIENCE);
                    timeout_at(overdue_at, events.next()).await
                }
                _ => Ok(events.next().await),
            };
            self.overdue_at = None;
            let change = match next {
                Ok(Some(Ok(event))) => self.apply(event),
                Ok(Some(Err(error))) => self.failed(&error),
                Ok(None) => self.events.take().and(None),
                Err(_) => self.report_failure(&"no answer in time"),
            };
            if let Some(change) = change {
                return change;
            }
        }
    }

    fn apply(&mut self, event: Event<K>) -> Option<Change> {
        // After an earlier failure, a listing shows only that listing works.
        let has_recovered =
            matches!(event, Event::InitDone) && (self.availability != Availability::Listed || !self.is_troubled());
        if has_recovered {
            self.export(false);
        }
        let key = |object: &K| (object.namespace().unwrap_or_default(), object.name_any());
        match event {
            Event::Init => self.listing.clear(),
            Event::InitApply(object) => {
                let (key, kept) = (key(&object), (self.keep)(object));
                let changed = Some(kept).filter(|kept| self.objects.get(&key) != Some(kept));
                self.listing.insert(key, changed);
            }
            Event::InitDone => {
                let mut earlier = std::mem::take(&mut self.objects);
                let listed = std::mem::take(&mut self.listing).into_iter();
                self.objects = listed
                    .filter_map(|(key, changed)| changed.or_else(|| earlier.remove(&key)).map(|kept| (key, kept)))
                    .collect();
                self.availability = Availability::Listed;
                return Some(Change::Everything);
            }
            Event::Apply(object) => {
                let (key, kept) = (key(&object), (self.keep)(object));
                if self.objects.get(&key) != Some(&kept) {
                    self.objects.insert(key.clone(), kept);
                    return Some(Change::Object(key));
                }
            }
            Event::Delete(object) => {
                return self.objects.remove_entry(&key(&object)).map(|(key, _)| Change::Object(key));
            }
        }
        None
    }

    fn back_off(&mut self, error: &watcher::Error) -> Option<Change> {
        use watcher::Error::{InitialListFailed, WatchError, WatchFailed, WatchStartFailed};
        let was_answered = match error {
            InitialListFailed(error) | WatchStartFailed(error) | WatchFailed(error) => status_code(error).is_some(),
            _ => true,
        };
        let longest = if was_answered { LONGEST_RETRIES.0 } else { LONGEST_RETRIES.1 };
        let earlier = self.failed.filter(|_| self.is_troubled());
        let wait = earlier.map_or(FIRST_RETRY, |(_, wait)| (wait * 3).min(longest));
        self.failed = Some((Instant::now(), wait));
        self.resume_at = Some(Instant::now() + wait);
        // A quiet watch expires now and then.
        let is_routine = earlier.is_none() && matches!(error, WatchError(status) if status.code == 410);
        if is_routine { None } else { self.report_failure(error) }
    }

    fn report_failure(&mut self, error: &dyn Display) -> Option<Change> {
        if self.warned_at.is_none_or(|time| time.elapsed() > WARNING_INTERVAL) {
            tracing::warn!(url = self.api.resource_url(), %error, "cannot list or watch a kind; trying again");
            self.warned_at = Some(Instant::now());
        }
        self.export(true);
        (self.availability == Availability::Unknown).then(|| {
            self.availability = Availability::Failing;
            Change::Everything
        })
    }

    fn export(&self, is_failing: bool) {
        let resource = self.api.resource_url().rsplit('/').next().unwrap_or_default();
        self.metrics.iter().for_each(|metrics| metrics.set_watch_failing(resource, is_failing));
    }

    fn failed(&mut self, error: &watcher::Error) -> Option<Change> {
        use watcher::Error::{InitialListFailed, WatchStartFailed};
        let code =
            if let InitialListFailed(error) | WatchStartFailed(error) = error { status_code(error) } else { None };
        let availability = match code {
            Some(404) => Availability::KindAbsent,
            Some(403) => Availability::Forbidden,
            _ => return self.back_off(error),
        };
        self.export(false);
        let url = self.api.resource_url();
        self.events = None;
        self.resume_at = Some(Instant::now() + UNAVAILABLE_POLL);
        // A restarting API server gives both answers for a moment, so only a fresh listing's is believed.
        if matches!(error, WatchStartFailed(_)) {
            return None;
        }
        (std::mem::replace(&mut self.availability, availability) != availability).then(|| {
            tracing::info!(url, ?availability, "a kind cannot be listed; waiting for it");
            Change::Everything
        })
    }
}
