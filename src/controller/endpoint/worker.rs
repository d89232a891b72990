//! One object's passes: resolve, then plan and apply until only waiting is left, then report.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use kube::ResourceExt;
use tokio::sync::{Notify, OwnedSemaphorePermit};
use tokio::time::Instant;

use super::{Driver, NAME};
use crate::api::conditions::{self, READY};
use crate::api::{VpcEndpoint, VpcEndpointStatus};
use crate::aws::{Lane, Reader, Surroundings};
use crate::clock;
use crate::cluster::Resolved;
use crate::controller::crew::{Next, Worker};
use crate::controller::status::StoreError;
use crate::model::{Class, Failure, Sighting};
use crate::operator::mirror::Key;
use crate::plan::{self, Action, Input, Kind, Memory, Plan, Problem, READ_LAG};

/// After this long a pass reports what it has, rather than wait for more reads or start more writes.
const PATIENCE: Duration = Duration::from_secs(8);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);

pub(super) struct EndpointWorker {
    driver: Rc<Driver>,
    key: Key,
    waker: Arc<Notify>,
    reader: Reader,
    memory: Memory,
    seen: Option<Version>,
    /// For failures outside the plan, which has its own.
    backoff: Duration,
}

/// What makes a plan out of date when it changes.
#[derive(PartialEq)]
struct Version {
    uid: Option<String>,
    generation: Option<i64>,
    annotations: Vec<String>,
    is_deleted: bool,
}

impl Version {
    fn of(object: &VpcEndpoint) -> Self {
        Self {
            uid: object.uid(),
            generation: object.metadata.generation,
            annotations: object.annotations().values().cloned().collect(),
            is_deleted: object.metadata.deletion_timestamp.is_some(),
        }
    }
}

impl Worker for EndpointWorker {
    async fn pass(&mut self) -> Next {
        let driver = self.driver.clone();
        let object = driver.world.objects.get(&self.key);
        let Some(mut object) = object.filter(|object| object.is_served()) else {
            driver.world.objects.set_heading(&self.key, None);
            driver.ctx.metrics.forget_endpoint(&self.key.0, &self.key.1);
            return Next::End;
        };
        let started = Instant::now();
        let result = self.reconcile(&mut object).await;
        driver.export(&object);
        if self.seen != Some(Version::of(&object)) {
            // The reply to our write brought an edit, whose own event will look like an echo.
            self.waker.notify_one();
        }
        let (outcome, wake_at) = match result {
            Ok((None, wake_at)) => ("success", wake_at),
            Ok((Some(Kind::Waiting), wake_at)) => ("waiting", wake_at),
            Ok((Some(Kind::Retrying), wake_at)) => ("retry", wake_at),
            Ok((Some(Kind::Stalled), wake_at)) => ("stalled", wake_at),
            Err(error) => {
                if !error.is_race() {
                    tracing::warn!(namespace = self.key.0, name = self.key.1, %error, "cannot update a VpcEndpoint");
                }
                ("retry", Some(self.back_off()))
            }
        };
        driver.ctx.metrics.reconciled(NAME, outcome, started.elapsed());
        Next::Rest(wake_at)
    }
}

impl EndpointWorker {
    pub fn new(driver: Rc<Driver>, key: Key, waker: Arc<Notify>) -> Self {
        Self {
            driver,
            key,
            reader: Reader::new(waker.clone()),
            waker,
            memory: Memory::default(),
            seen: None,
            backoff: Duration::ZERO,
        }
    }

    /// Returns the kind of what blocks the object, and when to look again.
    async fn reconcile(
        &mut self,
        object: &mut Arc<VpcEndpoint>,
    ) -> Result<(Option<Kind>, Option<Timestamp>), StoreError> {
        let driver = self.driver.clone();
        let lane = lane(object);
        self.notice(object, lane);
        let resolved = match Box::pin(driver.world.resolve(object, lane == Lane::Drift)).await {
            Ok(resolved) => resolved,
            Err(problem) => return Box::pin(self.report_unresolved(object, problem)).await,
        };
        driver.census.note(&resolved);
        let _turn = if lane == Lane::Background { self.take_turn(&resolved).await } else { None };
        Box::pin(self.work_on(object, &resolved, lane)).await
    }

    /// Waits behind the account's other takeovers, unless someone edits or deletes the object.
    async fn take_turn(&self, resolved: &Resolved) -> Option<OwnedSemaphorePermit> {
        let mut turn = std::pin::pin!(clock::in_queue(resolved.account.background_turn()));
        let mut was_woken = false;
        let turn = loop {
            tokio::select! {
                biased;
                turn = &mut turn => break turn,
                () = self.waker.notified() => was_woken = true,
            }
            if !self.is_current() {
                break None;
            }
        };
        if was_woken {
            self.waker.notify_one();
        }
        turn
    }

    fn is_current(&self) -> bool {
        self.driver.world.objects.get(&self.key).is_some_and(|latest| self.seen == Some(Version::of(&latest)))
    }

    async fn work_on(
        &mut self,
        object: &mut Arc<VpcEndpoint>,
        resolved: &Resolved,
        lane: Lane,
    ) -> Result<(Option<Kind>, Option<Timestamp>), StoreError> {
        let driver = self.driver.clone();
        if resolved.has_foreign_status {
            driver
                .store_status(object, &VpcEndpointStatus { observed_generation: -1, ..VpcEndpointStatus::default() })
                .await?;
        }

        let plan = self.carry_out(object, resolved, lane).await?;
        if plan.removed {
            driver.set_finalizer(object, false).await?;
            driver.announce_cleanup_complete(object);
            return Ok((None, Some(clock::now())));
        }
        if plan.status.names_resources() && object.metadata.deletion_timestamp.is_none() {
            driver.set_finalizer(object, true).await?;
        }
        driver.store_status(object, &plan.status).await?;
        self.backoff = Duration::ZERO;
        driver.announce_warnings(object, &plan.warnings);

        let unfinished = (!plan.actions.is_empty()).then(clock::now);
        let uses_secret = !resolved.subject.credentials.secret.name.is_empty();
        let secret_poll = driver.world.environment.config().sync_period.min(if plan.blocker.is_some() {
            PATIENCE
        } else {
            Duration::MAX
        });
        let secret_due = uses_secret.then(|| clock::plus(clock::now(), secret_poll));
        Ok((
            plan.blocker.map(|problem| problem.kind),
            [plan.wake_at, unfinished, secret_due].into_iter().flatten().min(),
        ))
    }

    fn notice(&mut self, object: &VpcEndpoint, lane: Lane) {
        let version = Version::of(object);
        if self.seen.as_ref() == Some(&version) {
            return;
        }
        let is_new = self.seen.as_ref().is_none_or(|seen| seen.uid != version.uid);
        if is_new {
            self.memory = Memory::default();
            // An earlier process wrote nothing to AWS without first adding the finalizer.
            self.memory.doubt_until = self.driver.started.checked_add(READ_LAG).ok().filter(|_| object.has_finalizer());
        }
        if !is_new || lane != Lane::Drift {
            self.memory.note_edit(clock::now());
        }
        if version.is_deleted && (is_new || self.seen.as_ref().is_some_and(|seen| !seen.is_deleted)) {
            self.driver.announce_cleanup_started(object);
        }
        (self.seen, self.backoff) = (Some(version), Duration::ZERO);
    }

    async fn report_unresolved(
        &mut self,
        object: &mut Arc<VpcEndpoint>,
        problem: Problem,
    ) -> Result<(Option<Kind>, Option<Timestamp>), StoreError> {
        self.reader.rest();
        self.driver.world.objects.set_heading(&self.key, None);
        self.driver.announce_unresolved(object, &problem);
        let stored = object.status.clone().unwrap_or_default();
        let plan = plan::unplanned(&stored, object.metadata.generation.unwrap_or_default(), problem, clock::now());
        self.driver.store_status(object, &plan.status).await?;
        Ok((plan.blocker.map(|problem| problem.kind), Some(self.back_off())))
    }

    /// Returns the last plan: one with nothing to do now, unless patience ran out or the object changed.
    async fn carry_out(
        &mut self,
        object: &mut Arc<VpcEndpoint>,
        resolved: &Resolved,
        lane: Lane,
    ) -> Result<Plan, StoreError> {
        let deadline = Instant::now() + PATIENCE;
        let (mut carried, mut applied, mut has_waited) = (None, Vec::new(), false);
        let plan = loop {
            let plan = self.plan(object, resolved, lane, carried.as_ref());
            if !self.is_current() || Instant::now() >= deadline {
                break plan;
            } else if !plan.actions.is_empty() {
                self.prepare(object, &plan).await?;
                Box::pin(self.apply(object, resolved, lane, &plan.actions, &mut applied)).await;
            } else if plan.loading && (lane != Lane::Drift || !applied.is_empty()) {
                has_waited |= tokio::time::timeout_at(deadline, self.waker.notified()).await.is_ok();
            } else {
                break plan;
            }
            carried = Some(plan.status);
        };
        if has_waited {
            // What woke it may have been a change that only a new pass takes in.
            self.waker.notify_one();
        }
        Ok(plan)
    }

    fn plan(
        &mut self,
        object: &VpcEndpoint,
        resolved: &Resolved,
        lane: Lane,
        carried: Option<&VpcEndpointStatus>,
    ) -> Plan {
        let world = &self.driver.world;
        let (blank, config, cluster) =
            (VpcEndpointStatus::default(), world.environment.config(), world.around(&self.key));
        let plan = self.reader.look(&resolved.account, lane, |cloud| {
            let stored = object.status.as_ref().unwrap_or(&blank);
            let Resolved { subject, goal, .. } = resolved;
            plan::plan(
                &Input { subject, goal, config: &config, stored, carried, cloud, cluster: &cluster, now: clock::now() },
                &mut self.memory,
            )
        });
        world.objects.set_heading(&self.key, plan.heading_for());
        plan
    }

    /// Stores what cleanup would need if the process died right after the plan's first write.
    async fn prepare(&self, object: &mut Arc<VpcEndpoint>, plan: &Plan) -> Result<(), StoreError> {
        self.driver.set_finalizer(object, true).await?;
        match plan.checkpoint(&object.status.clone().unwrap_or_default()) {
            Some(checkpoint) => self.driver.store_status(object, &checkpoint).await,
            None => Ok(()),
        }
    }

    /// Stops at the first failure, since what follows was planned on its success.
    async fn apply(
        &mut self,
        object: &VpcEndpoint,
        resolved: &Resolved,
        lane: Lane,
        actions: &[Action],
        applied: &mut Vec<Action>,
    ) {
        for action in actions {
            let result = if applied.contains(action) {
                // A replayed token can "create" something that is long gone.
                let class = if action.creates() { Class::TokenUsed } else { Class::Stale };
                Err(Failure::new(class, "a write", format!("the request to {action} succeeded and had no effect")))
            } else {
                self.perform(resolved, lane, action).await
            };
            self.driver.announce_action(object, action, result.as_ref().map(|(id, _)| id.as_deref()));
            match result {
                Ok((_, sighting)) => self.memory.note_write(action, sighting, clock::now()),
                Err(failure) => {
                    action
                        .put_in_doubt_by(failure.class)
                        .into_iter()
                        .for_each(|query| resolved.account.distrust(query));
                    return self.memory.note_failure(action, failure, clock::now(), fastrand::f64());
                }
            }
            applied.push(action.clone());
        }
    }

    /// Returns the id of what it created, and a way to learn whether AWS's reads come to show the write.
    async fn perform(
        &self,
        resolved: &Resolved,
        lane: Lane,
        action: &Action,
    ) -> Result<(Option<String>, Option<Sighting>), Failure> {
        let world = &self.driver.world;
        if !world.environment.may_write() {
            return Err(Failure::new(Class::Queued, "a write", "this replica does not lead"));
        }
        if !action.is_in_aws() {
            return world.services.apply(&self.key.0, action).await.map(|()| (None, None));
        }
        let vpc_owner = world.vpc_owner(&self.key.0, action).await?;
        let receipt = resolved.account.apply(action, lane, vpc_owner.as_ref()).await?;
        let id = receipt.id().map(String::from);
        Ok((id, action.effect(receipt, clock::now()).map(|effect| resolved.account.record_and_follow(&effect))))
    }

    fn back_off(&mut self) -> Timestamp {
        self.backoff = (self.backoff * 2).clamp(Duration::from_millis(500), LONGEST_BACKOFF);
        clock::plus(clock::now(), self.backoff.mul_f64(1.0 + fastrand::f64() / 4.0))
    }
}

/// New work goes first, then takeovers, then checks of what was in order.
fn lane(object: &VpcEndpoint) -> Lane {
    let Some(status) = object.status.as_ref().filter(|_| object.metadata.deletion_timestamp.is_none()) else {
        return Lane::Urgent;
    };
    if conditions::is_true(&status.conditions, READY) && Some(status.observed_generation) == object.metadata.generation
    {
        Lane::Drift
    } else if plan::left_by_go_operator(status) || status.managed.inherited.is_some() {
        Lane::Background
    } else {
        Lane::Urgent
    }
}
