//! The VpcEndpoint controller: a thin driver around the plan.

mod announce;
mod orphans;
mod store;
mod worker;

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use jiff::Timestamp;

use self::orphans::Census;
use self::worker::EndpointWorker;
use super::crew::{self, Crew};
use crate::clock;
use crate::cluster::{Affected, World};
use crate::operator::Context;
use crate::operator::mirror::Key;

pub const NAME: &str = "endpoint";

/// What every object's task shares.
struct Driver {
    ctx: Arc<Context>,
    world: World,
    census: Census,
    /// Until then, an earlier process may have been writing.
    started: Timestamp,
}

pub async fn run(ctx: Arc<Context>) {
    let namespace = ctx.served_namespace();
    let world =
        World::new(&ctx.kube, &ctx.namespace, namespace.as_deref(), crew::environment(&ctx), ctx.metrics.clone()).await;
    let driver = Rc::new(Driver { ctx: ctx.clone(), world, census: Census::default(), started: clock::now() });
    let crew = Crew::default();

    let wake = |key: &Key| crew.wake(key, |waker| EndpointWorker::new(driver.clone(), key.clone(), waker));
    let has_started = Cell::new(false);
    let notify = |affected| match affected {
        _ if !has_started.get() && !driver.world.is_loaded() => {}
        Affected::Object(key) if has_started.get() => wake(&key),
        Affected::Namespace(namespace) if has_started.get() => crew.wake_existing(Some(&namespace)),
        _ => {
            has_started.set(true);
            crew.wake_existing(None);
            driver.world.objects.all().iter().for_each(|(key, _)| wake(key));
        }
    };
    let follow_config = async {
        let mut config = ctx.config.clone();
        loop {
            config.changed().await;
            notify(Affected::Everything);
        }
    };
    tokio::join!(
        driver.world.follow(Some(&ctx.events), &notify),
        follow_config,
        orphans::report(&driver),
        crew.keep_beating(ctx.health.heartbeat(NAME)),
    );
}
