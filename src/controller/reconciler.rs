//! What a kind supplies to the driver.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;

use super::Dependencies;
use crate::api::managed::Managed;
use crate::aws::{Account, Lane, Reader};
use crate::cluster::{Affected, ObjectStore};
use crate::config::Config;
use crate::model::{Class, Cloud, Confirmation, Failure, Key, Need, Query, Snapshot, Unread};
use crate::operator::metrics::CleanupFailure;
use crate::operator::{Metrics, crd_guard};
use crate::plan::{ObjectMemory, Operation, Plan, Problem, reason};

pub(crate) type StatusOf<R> = <<R as Reconciler>::Object as Managed>::Status;
pub(crate) type PlanOf<R> = Plan<<R as Reconciler>::Action, StatusOf<R>>;

pub(crate) struct PlanInput<'a, R: Reconciler> {
    pub key: &'a Key,
    pub object: &'a R::Object,
    pub resolved: &'a R::Resolved,
    /// The status as last stored.
    pub stored: &'a StatusOf<R>,
    /// The status of the plan before this one, if that has not been stored.
    pub carried: Option<&'a StatusOf<R>>,
    pub cloud: &'a dyn Cloud,
    pub now: Timestamp,
}

/// A write that succeeded.
#[derive(Default)]
pub(crate) struct Applied {
    /// The id of what it created.
    pub made: Option<String>,
    /// Tells when AWS's reads show it.
    pub confirmation: Option<Confirmation>,
}

pub(crate) trait Reconciler: Sized + 'static {
    type Object: Managed;
    /// What the object wants, with its references followed.
    type Resolved;
    type Action: Operation;

    /// In logs, metrics and health probes.
    const NAME: &'static str;
    /// The kinds that it writes.
    const CRDS: &'static [crd_guard::Kind];
    /// With 1, actions are applied in order until one fails. With more, they must not depend on each other.
    const WRITES_AT_ONCE: usize = 1;
    /// Lets a burst of changes share one pass.
    const DEBOUNCE: Duration = Duration::ZERO;

    fn is_enabled(config: &Config) -> bool;

    fn new(dependencies: Dependencies) -> Self;

    fn objects(&self) -> &ObjectStore<Self::Object>;

    /// Keeps its watch caches up to date. Never returns.
    async fn watch(&self, notify: &dyn Fn(Affected));

    /// Whether those caches have been listed, or are known to be unavailable.
    fn is_loaded(&self) -> bool;

    async fn resolve(&self, object: &Self::Object, lane: Lane) -> Result<Self::Resolved, Problem>;

    /// Hands the input to the kind's pure plan.
    fn plan(&self, input: PlanInput<'_, Self>, memory: &mut ObjectMemory<Self::Action>) -> PlanOf<Self>;

    /// The plan of an object that could not be resolved.
    fn unresolved(&self, key: &Key, stored: &StatusOf<Self>, generation: i64, problem: Problem) -> PlanOf<Self>;

    async fn apply(
        &self,
        object: &Self::Object,
        resolved: &Self::Resolved,
        action: &Self::Action,
        lane: Lane,
    ) -> Result<Applied, Failure>;

    /// The account whose shared reads its plan looks at.
    fn account(_: &Self::Resolved) -> Option<&Account> {
        None
    }

    fn lane(_: &Self::Object) -> Lane {
        Lane::Urgent
    }

    /// A status to store before anything is planned, if the stored one must not be used.
    fn reset_status(_: &Self::Resolved) -> Option<StatusOf<Self>> {
        None
    }

    /// The status to store before a plan's actions, if cleanup after a crash would need it.
    fn checkpoint(_: &PlanOf<Self>, _stored: &StatusOf<Self>) -> Option<StatusOf<Self>> {
        None
    }

    /// Whether an object with this status gets its finalizer even if nothing is about to be written.
    fn needs_finalizer(_: &StatusOf<Self>) -> bool {
        true
    }

    /// The reads to repeat before planning again, after an action failed in this way.
    fn reads_to_repeat(_: &Self::Action, _: Class) -> Vec<Query> {
        Vec::new()
    }

    /// Whether a false Ready condition with a new reason gets a Warning Event.
    fn warns_of(ready: &Condition, was_ready: bool) -> bool {
        was_ready && ready.reason != reason::PROGRESSING
    }

    /// Updates its own metrics.
    fn observe(&self, _: Observation<'_, Self::Object>) {}

    /// Removes the series that would be stale once it has stopped.
    fn clear_metrics(_: &Metrics) {}

    /// Work that belongs to no one object.
    async fn background(&self) {}
}

pub(crate) enum Observation<'a, K: Managed> {
    Reconciled(&'a K),
    Gone(&'a Key),
    /// The object still has its earlier status.
    ConditionBecameTrue {
        object: &'a K,
        status: &'a K::Status,
        condition: &'a str,
        earlier: Option<&'a Condition>,
    },
    CleanupFailed(CleanupFailure),
}

/// For a kind that has no account.
pub(super) struct NoCloud;

impl Cloud for NoCloud {
    fn read(&self, _: Query, _: Need) -> Result<Snapshot, Unread> {
        Err(Unread::Loading)
    }
}

/// Plans on the account's shared reads, and has `reader` follow those that the plan looked at.
pub(super) fn look<T>(
    reader: &mut Reader,
    account: Option<&Account>,
    lane: Lane,
    plan: impl FnOnce(&dyn Cloud) -> T,
) -> T {
    match account {
        Some(account) => reader.look(account, lane, |view| plan(view)),
        None => plan(&NoCloud),
    }
}
