//! The driver of every kind: the work queue, finalizer, checkpoint, applying actions, backoff, status and Events.

mod events;
mod queue;
mod store;
mod uninstall;
mod worker;

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use jiff::Timestamp;
use tokio::sync::Semaphore;

use self::queue::WorkQueue;
use self::worker::ObjectWorker;
use super::Dependencies;
use super::reconciler::Reconciler;
use super::shared::Shared;
use crate::aws::{Aws, Surroundings};
use crate::clock;
use crate::cluster::Affected;
use crate::model::Key;
use crate::operator::client::REQUESTS_AT_ONCE;
use crate::operator::{Context, Controller, Metrics};

/// What every object's task shares.
struct Driver<R> {
    ctx: Arc<Context>,
    reconciler: R,
    /// Until then, an earlier process may have been writing.
    started: Timestamp,
    /// One failed read can change every object's status, and a request that waits holds far more memory than a plan.
    status_turns: Semaphore,
}

pub const fn controller<R: Reconciler>() -> Controller {
    Controller {
        name: R::NAME,
        kinds: R::CRDS,
        enabled: R::is_enabled,
        run: |ctx| Box::pin(run::<R>(ctx, Aws::new)),
        clear_metrics: R::clear_metrics,
    }
}

/// `connect` gives the way to AWS, unless another controller has done so already.
pub async fn run<R: Reconciler>(ctx: Arc<Context>, connect: impl AsyncFnOnce(Arc<dyn Surroundings>, Metrics) -> Aws) {
    let shared = ctx.shared(Shared::new(&ctx, connect)).await;
    let reconciler = R::new(Dependencies { namespace: ctx.served_namespace(), ..shared.dependencies.clone() });
    let status_turns = Semaphore::new(REQUESTS_AT_ONCE);
    let driver = Rc::new(Driver { ctx: ctx.clone(), reconciler, started: clock::now(), status_turns });
    let queue = WorkQueue::default();
    let wake = |key: &Key| queue.wake(key, |waker| ObjectWorker::new(driver.clone(), key.clone(), waker));
    let has_started = Cell::new(false);
    let notify = |affected| match affected {
        _ if !has_started.get() && !driver.reconciler.is_loaded() => {}
        Affected::Object(key) if has_started.get() => wake(&key),
        Affected::Namespace(namespace) if has_started.get() => queue.wake_existing(Some(&namespace)),
        _ => {
            has_started.set(true);
            queue.wake_existing(None);
            driver.reconciler.objects().all().iter().for_each(|(key, _)| wake(key));
        }
    };
    let follow_environment = async {
        let (mut config, mut infrastructure) = (ctx.config.clone(), shared.infrastructure_changes.clone());
        loop {
            tokio::select! {
                biased;
                _ = config.changed() => {}
                Ok(()) = infrastructure.changed() => {}
            }
            notify(Affected::Everything);
        }
    };
    let heartbeat = queue.keep_beating(ctx.health.heartbeat(R::NAME));
    tokio::join!(driver.reconciler.watch(&notify), follow_environment, driver.reconciler.background(), heartbeat);
}
