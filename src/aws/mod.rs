//! The only importer of the AWS SDK: clients by identity, shared reads, rate limits and error classes.

mod batch;
mod clients;
mod credentials;
mod denial;
mod errors;
mod feed;
mod limiter;
mod read;
mod scope;
mod session;
mod signing;
mod view;
mod write;

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::OwnedSemaphorePermit;
use tokio_util::sync::{CancellationToken, DropGuard};

pub use clients::ApiUrls;
pub use credentials::{Identity, Keys};
pub use limiter::Lane;
pub use view::{Reader, View};

use self::clients::Clients;
use self::feed::Feed;
use self::limiter::Limiter;
use self::scope::Scope;
use self::session::Session;
use crate::config::Config;
use crate::model::{Answer, Class, Effect, Endpoints, Failure, Groups, Pace, Query, Sighting};
use crate::operator::Metrics;

/// What the AWS layer needs to know of the process around it. Asked anew for each call, so changes apply at once.
pub trait Surroundings: Send + Sync {
    fn config(&self) -> Arc<Config>;

    fn api_urls(&self, region: &str) -> ApiUrls;

    fn may_write(&self) -> bool;
}

/// The most endpoints that one call may delete or accept.
pub(crate) const ENDPOINTS_PER_CALL: usize = 25;

/// Every way into AWS. Dropping it stops the shared reads.
pub struct Aws {
    shared: Arc<Shared>,
    sessions: Mutex<HashMap<(Identity, String), Weak<Session>>>,
    scopes: Mutex<HashMap<(String, String), Arc<Scope>>>,
    _stop_reads: DropGuard,
}

struct Shared {
    surroundings: Arc<dyn Surroundings>,
    metrics: Metrics,
    clients: Clients,
    limiter: Limiter,
    stopped: CancellationToken,
}

/// An identity in a region, and the reads that it shares with every other identity of its account.
#[derive(Clone)]
pub struct Account {
    session: Arc<Session>,
    scope: Arc<Scope>,
}

impl Aws {
    pub async fn new(surroundings: Arc<dyn Surroundings>, metrics: Metrics) -> Self {
        let stopped = CancellationToken::new();
        let clients = Clients::load().await;
        Self {
            _stop_reads: stopped.clone().drop_guard(),
            shared: Arc::new(Shared { surroundings, metrics, clients, limiter: Limiter::default(), stopped }),
            sessions: Mutex::default(),
            scopes: Mutex::default(),
        }
    }

    /// The region that the SDK's own chain gives.
    pub async fn default_region(&self) -> Option<String> {
        self.shared.clients.default_region().await
    }

    /// Calls AWS only to learn the account of an identity that is new.
    pub async fn connect(&self, identity: &Identity, region: &str) -> Result<Account, Failure> {
        let session = self.session(identity, region);
        let account_id = session.identify().await?;
        let key = (account_id.clone(), region.to_owned());
        let new = || Arc::new(Scope::new(self.shared.clone(), account_id, region.to_owned()));
        let scope = self.scopes.lock().entry(key).or_insert_with(new).clone();
        scope.admit(&session);
        Ok(Account { session, scope })
    }

    fn session(&self, identity: &Identity, region: &str) -> Arc<Session> {
        let parent = identity.parent().map(|parent| self.session(parent, region));
        let new = || Session::new(self.shared.clone(), identity.clone(), region.to_owned(), parent);
        let session = shared_entry(&self.sessions, (identity.clone(), region.to_owned()), new);
        session.keep_for_a_while();
        session
    }
}

impl Account {
    pub fn id(&self) -> &str {
        &self.scope.account_id
    }

    pub fn region(&self) -> &str {
        &self.scope.region
    }

    /// The two listings that say what the operator has made, read at most `max_age` ago.
    pub async fn endpoints_and_groups(&self, max_age: Duration) -> Result<(Arc<Endpoints>, Arc<Groups>), Failure> {
        let need = Pace::Routine.since(crate::clock::now().checked_sub(max_age).ok());
        let (endpoints, groups) =
            tokio::try_join!(Reader::fetch(self, Query::Endpoints, need), Reader::fetch(self, Query::Groups, need))?;
        match (endpoints.answer, groups.answer) {
            (Answer::Endpoints(endpoints), Answer::Groups(groups)) => Ok((endpoints, groups)),
            _ => Err(Failure::new(Class::Unavailable, "reading from AWS", "a listing is missing")),
        }
    }

    /// Leave to do work that nobody is waiting for, which only a few objects of an account and region have at once.
    pub async fn background_turn(&self) -> Option<OwnedSemaphorePermit> {
        self.scope.background_turns.clone().acquire_owned().await.ok()
    }

    /// Lays a write over the shared reads until they show it.
    pub fn record(&self, effect: &Effect) {
        self.record_and_follow(effect);
    }

    /// As [`Self::record`]. The result tells when they do.
    pub(crate) fn record_and_follow(&self, effect: &Effect) -> Sighting {
        let sighting = Sighting::default();
        effect.queries().into_iter().for_each(|query| self.feed(query).record(effect, sighting.clone()));
        sighting
    }

    fn feed(&self, query: Query) -> Arc<Feed> {
        let caller = query.depends_on_caller().then(|| self.session.identity.clone());
        self.scope.feed(query, caller)
    }

    /// Nothing is planned on this read until it has been repeated.
    pub fn distrust(&self, query: Query) {
        self.feed(query).distrust();
    }
}

/// The value that others hold under this key, or a new one.
fn shared_entry<K: Eq + Hash, V>(map: &Mutex<HashMap<K, Weak<V>>>, key: K, new: impl FnOnce() -> V) -> Arc<V> {
    let mut map = map.lock();
    map.get(&key).and_then(Weak::upgrade).unwrap_or_else(|| {
        if map.len() == map.capacity() {
            map.retain(|_, value| value.strong_count() > 0);
        }
        let value = Arc::new(new());
        map.insert(key, Arc::downgrade(&value));
        value
    })
}
