//! An object's window on the shared reads. It is woken by exactly the rows that its last plan looked at.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use tokio::sync::Notify;

use super::Account;
use super::limiter::Lane;
use super::poller::{Poller, Subscriber};
use crate::model::{Answer, Cloud, Failure, Filter, Lookups, Need, Pace, Query, Read, Unread};

/// Holds subscriptions from one plan to the next.
pub struct Reader {
    id: u64,
    waker: Arc<Notify>,
    pollers: Vec<Arc<Poller>>,
    /// The reads need one of the account's identities to stay in use.
    account: Option<Account>,
}

struct View<'a> {
    account: &'a Account,
    lane: Lane,
    touched: RefCell<Vec<Touched>>,
}

struct Touched {
    poller: Arc<Poller>,
    parts: BTreeMap<Filter, Pace>,
    /// It was not only watched.
    is_read: bool,
    /// Some part had to be waited for.
    is_waiting: bool,
}

impl Reader {
    pub fn new(waker: Arc<Notify>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), waker, pollers: Vec::new(), account: None }
    }

    /// Runs `look`, and then follows what it read in place of whatever was followed before.
    pub fn look<T>(&mut self, account: &Account, lane: Lane, look: impl FnOnce(&dyn Cloud) -> T) -> T {
        let view = View { account, lane, touched: RefCell::default() };
        let (result, lookups) = Lookups::record(|| look(&view));
        let touched = view.touched.into_inner();
        self.pollers.retain(|poller| touched.iter().all(|kept| !Arc::ptr_eq(&kept.poller, poller)));
        self.rest();
        for Touched { poller, parts, is_read, is_waiting } in touched {
            let (parts, lookups) = (parts.into_iter().collect(), is_read.then(|| lookups.clone()));
            poller.subscribe(self.id, Some(Subscriber { parts, lookups, is_waiting, waker: self.waker.clone() }));
            self.pollers.push(poller);
        }
        self.account = Some(account.clone());
        result
    }

    /// Follows nothing.
    pub fn rest(&mut self) {
        self.pollers.drain(..).for_each(|poller| poller.subscribe(self.id, None));
        self.account = None;
    }

    /// Waits for one fresh answer, for callers that have nothing else to do meanwhile.
    pub async fn fetch<R: Read + Clone>(
        account: &Account,
        read: R,
        filters: &[Filter],
        need: Need,
    ) -> Result<R::Answer, Failure> {
        let waker = Arc::new(Notify::new());
        let mut reader = Self::new(waker.clone());
        loop {
            match reader.look(account, Lane::Urgent, |cloud| cloud.read(read.clone(), filters, need)) {
                Ok(answer) => return Ok(answer),
                Err(Unread::Failed(failure)) => return Err(failure),
                Err(Unread::Loading) => crate::clock::in_queue(waker.notified()).await,
            }
        }
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.rest();
    }
}

impl Cloud for View<'_> {
    fn answer(&self, query: Query, filters: &[Filter], need: Need) -> Result<Answer, Unread> {
        self.touch(query, filters, need, true)
    }

    fn watch(&self, query: Query, filter: Filter, need: Need) {
        let _ = self.touch(query, &[filter], need, false);
    }
}

impl View<'_> {
    fn touch(&self, query: Query, filters: &[Filter], need: Need, is_read: bool) -> Result<Answer, Unread> {
        let mut all = self.touched.borrow_mut();
        let index = all.iter().position(|touched| touched.poller.query == query).unwrap_or_else(|| {
            let poller = self.account.poller(query);
            all.push(Touched { poller, parts: BTreeMap::new(), is_read: false, is_waiting: false });
            all.len() - 1
        });
        let touched = &mut all[index];
        let result = touched.poller.read(filters, need.since, self.lane);
        for filter in filters {
            touched.parts.entry(filter.clone()).and_modify(|pace| *pace = need.pace.min(*pace)).or_insert(need.pace);
        }
        touched.is_read |= is_read;
        touched.is_waiting |= is_read && matches!(result, Err(Unread::Loading));
        result
    }
}
