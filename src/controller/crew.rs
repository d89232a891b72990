//! One task for each object, so that no object can hold up another.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use jiff::Timestamp;
use tokio::sync::Notify;
use tokio::task::JoinSet;

use crate::clock;
use crate::cluster::{Environment, Infrastructure};
use crate::operator::mirror::Key;
use crate::operator::{Context, Heartbeat};

/// Changes wake objects. This is only in case one did not.
const LONGEST_REST: Duration = Duration::from_secs(1800);
const AFTER_PANIC: Duration = Duration::from_secs(60);

pub enum Next {
    /// When woken, or at this time at the latest.
    Rest(Option<Timestamp>),
    /// The object is gone.
    End,
}

pub trait Worker: 'static {
    async fn pass(&mut self) -> Next;
}

/// Dropping it ends every task.
#[derive(Default)]
pub struct Crew {
    wakers: Rc<RefCell<BTreeMap<Key, Arc<Notify>>>>,
    tasks: RefCell<JoinSet<()>>,
}

impl Crew {
    /// Wakes an object's task, or starts one. The worker is given the handle that wakes it.
    pub fn wake<W: Worker>(&self, key: &Key, new: impl FnOnce(Arc<Notify>) -> W) {
        if let Some(waker) = self.wakers.borrow().get(key) {
            return waker.notify_one();
        }
        let waker = Arc::new(Notify::new());
        self.wakers.borrow_mut().insert(key.clone(), waker.clone());
        // Boxed, or the task would hold room for a copy at each step that it is moved through.
        let (worker, wakers, key) = (Box::new(new(waker.clone())), self.wakers.clone(), key.clone());
        let mut tasks = self.tasks.borrow_mut();
        while tasks.try_join_next().is_some() {}
        tasks.spawn_local(async move {
            work(worker, &waker, &key).await;
            wakers.borrow_mut().remove(&key);
        });
    }

    /// Wakes the tasks that exist: those of one namespace, or all.
    pub fn wake_existing(&self, namespace: Option<&str>) {
        let wakers = self.wakers.borrow();
        let from_there = wakers.range((namespace.unwrap_or_default().to_owned(), String::new())..);
        from_there
            .take_while(|((candidate, _), _)| namespace.is_none_or(|wanted| wanted == candidate))
            .for_each(|(_, waker)| waker.notify_one());
    }
}

async fn work(mut worker: Box<impl Worker>, waker: &Notify, key: &Key) {
    loop {
        // Boxed, so that a resting task holds no memory for its pass.
        let next = AssertUnwindSafe(Box::pin(worker.pass())).catch_unwind().await.unwrap_or_else(|_| {
            tracing::error!(namespace = key.0, name = key.1, "a pass panicked; trying again in a minute");
            Next::Rest(Some(clock::plus(clock::now(), AFTER_PANIC)))
        });
        let Next::Rest(time) = next else { return };
        let latest = clock::plus(clock::now(), LONGEST_REST);
        tokio::select! {
            () = waker.notified() => {}
            () = clock::sleep_until(time.map_or(latest, |time| time.min(latest))) => {}
        }
    }
}

/// Never returns.
pub async fn keep_beating(heartbeat: Heartbeat) {
    loop {
        heartbeat.beat();
        tokio::time::sleep(Duration::from_secs(30)).await;
    }
}

pub fn environment(ctx: &Arc<Context>) -> Environment {
    let (config, leader) = (ctx.config.clone(), ctx.clone());
    Environment {
        infrastructure: Infrastructure::new(&ctx.kube),
        config: Box::new(move || config.current().unwrap_or_default()),
        may_write: Box::new(move || leader.leadership.is_held()),
    }
}
