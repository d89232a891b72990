//! An object's window on the shared reads. It is woken by exactly the reads that its last plan looked at.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use tokio::sync::Notify;

use super::Account;
use super::limiter::Lane;
use super::poller::{Poller, Subscriber};
use crate::model::{Cloud, Need, Pace, Query, Snapshot, Unread};

/// Holds subscriptions from one plan to the next.
pub struct Reader {
    id: u64,
    waker: Arc<Notify>,
    pollers: Vec<Arc<Poller>>,
    /// The reads need one of the account's identities to stay in use.
    account: Option<Account>,
}

pub struct View<'a> {
    account: &'a Account,
    lane: Lane,
    /// Each with its pace, and whether it had to be waited for.
    touched: RefCell<Vec<(Arc<Poller>, Pace, bool)>>,
}

impl Reader {
    pub fn new(waker: Arc<Notify>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), waker, pollers: Vec::new(), account: None }
    }

    /// Runs `look`, and then follows what it read in place of whatever was followed before.
    pub fn look<T>(&mut self, account: &Account, lane: Lane, look: impl FnOnce(&View<'_>) -> T) -> T {
        let view = View { account, lane, touched: RefCell::default() };
        let result = look(&view);
        let touched = view.touched.into_inner();
        self.pollers.retain(|poller| touched.iter().all(|(kept, ..)| !Arc::ptr_eq(kept, poller)));
        self.rest();
        for (poller, pace, is_waiting) in touched {
            poller.subscribe(self.id, Some(Subscriber { pace, is_waiting, waker: self.waker.clone() }));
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
    pub async fn fetch(account: &Account, query: Query, need: Need) -> Result<Snapshot, crate::model::Failure> {
        let waker = Arc::new(Notify::new());
        let mut reader = Self::new(waker.clone());
        loop {
            match reader.look(account, Lane::Urgent, |view| view.read(query.clone(), need)) {
                Ok(snapshot) => return Ok(snapshot),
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
    fn read(&self, query: Query, need: Need) -> Result<Snapshot, Unread> {
        let mut touched = self.touched.borrow_mut();
        let index = touched.iter().position(|(poller, ..)| poller.query == query).unwrap_or_else(|| {
            touched.push((self.account.poller(query), need.pace, false));
            touched.len() - 1
        });
        let (poller, pace, is_waiting) = &mut touched[index];
        let result = poller.read(need.since, self.lane);
        *pace = need.pace.min(*pace);
        *is_waiting |= matches!(result, Err(Unread::Loading));
        result
    }
}
