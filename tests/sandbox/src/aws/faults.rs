//! Faults and gates: what a test arranges to happen to calls that have not come yet.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use tokio::sync::watch;

use super::{Call, Calls};

#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    /// A client error with this code and message.
    Error(String, String),
    /// A 500.
    ServerError,
    /// The service's own throttling error.
    Throttle,
    /// The service's own error for credentials that have expired.
    ExpiredCredentials,
    /// Never applied and never answered.
    Hang,
    /// Applied and answered after this long, even if the caller has given up.
    Delay(Duration),
    /// Applied, and then the connection breaks.
    LoseReply,
    /// Answered with a bare success, and not applied.
    NoEffect,
    /// A listing gives no items and a token to go on with. Use it with `Calls::first`, or the listing never ends.
    EmptyPage,
    /// Delete, Accept or Reject does nothing, and reports every id in `Unsuccessful` with this code.
    Unsuccessful(String),
}

impl Fault {
    pub fn error(code: &str) -> Self {
        Self::Error(code.into(), format!("The request failed with {code}."))
    }
}

/// Where a gate holds a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    BeforeApplying,
    AfterApplying,
}

pub(super) enum Effect {
    Fault(Fault),
    Hold(Moment),
}

pub(super) struct Trap {
    calls: Calls,
    pub effect: Effect,
    matched: AtomicUsize,
    lifted: AtomicBool,
    held: OnceLock<Call>,
    /// Whether held calls go on, once the test has decided.
    verdict: watch::Sender<Option<bool>>,
}

impl Trap {
    pub fn new(calls: Calls, effect: Effect) -> Arc<Self> {
        let verdict = watch::Sender::new(None);
        Arc::new(Self { calls, effect, matched: 0.into(), lifted: false.into(), held: OnceLock::new(), verdict })
    }

    pub fn is_spent(&self) -> bool {
        self.lifted.load(SeqCst) || self.matched.load(SeqCst) >= self.calls.occurrences.end
    }

    /// Counts the call if it matches, and says whether its turn has come.
    pub fn springs_on(&self, call: &Call) -> bool {
        self.calls.matches(call) && self.calls.occurrences.contains(&self.matched.fetch_add(1, SeqCst))
    }

    /// Waits for the test's verdict: true if the call goes on.
    pub async fn hold(&self, call: &Call) -> bool {
        self.held.get_or_init(|| call.clone());
        self.verdict.subscribe().wait_for(Option::is_some).await.is_ok_and(|verdict| *verdict == Some(true))
    }
}

/// An injected fault. It lasts until its calls are used up or it is lifted; dropping this does not lift it.
pub struct Injection(pub(super) Arc<Trap>);

impl Injection {
    /// How many calls it has struck.
    pub fn hits(&self) -> usize {
        self.0.matched.load(SeqCst).saturating_sub(self.0.calls.occurrences.start)
    }

    pub fn lift(&self) {
        self.0.lifted.store(true, SeqCst);
    }
}

/// Holds calls until the test decides their fate. Dropping the gate releases them.
pub struct Gate(pub(super) Arc<Trap>);

impl Gate {
    /// The first call held, once there is one.
    pub fn held(&self) -> Option<Call> {
        self.0.held.get().cloned()
    }

    /// Blocks until a call is held, or the time is up.
    pub fn wait(&self, timeout: Duration) -> Option<Call> {
        let deadline = Instant::now() + timeout;
        while self.0.held.get().is_none() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(2));
        }
        self.held()
    }

    /// Lets the call go on. One held before it was applied is applied, even if its caller is gone.
    pub fn release(self) {}

    /// Breaks the connection, and takes the call no further.
    pub fn drop_call(self) {
        self.0.verdict.send_replace(Some(false));
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        self.0.lifted.store(true, SeqCst);
        self.0.verdict.send_modify(|verdict| *verdict = verdict.or(Some(true)));
    }
}
