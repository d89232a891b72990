//! Leader election on a Lease.
//!
//! Clocks on different nodes are never compared. The leader acts until `renewDeadline` after it *sent* its last
//! successful renewal; a standby takes over `leaseDuration` after it *saw* the Lease change last. Every write names the
//! version that was read, so the API server settles races.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::Api;
use kube::api::{ObjectMeta, PostParams};
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until, timeout_at};

use super::Context;
use super::client::status_code;
use crate::config::LeaderElection;

/// How often an operator that runs alone looks whether it may use Leases by now.
const ALONE_POLL: Duration = Duration::from_secs(10);

/// Whether this replica may write.
#[derive(Debug, Default)]
pub struct Leadership(watch::Sender<Tenure>);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Tenure {
    #[default]
    Standby,
    Until(Instant),
    /// There is no election.
    Alone,
}

impl Leadership {
    /// Cheap, and right even if the process has just been paused for a minute. Ask before each write.
    pub fn is_held(&self) -> bool {
        match self.tenure() {
            Tenure::Standby => false,
            Tenure::Until(deadline) => Instant::now() < deadline,
            Tenure::Alone => true,
        }
    }

    fn tenure(&self) -> Tenure {
        *self.0.borrow()
    }

    pub(super) fn subscribe(&self) -> watch::Receiver<Tenure> {
        self.0.subscribe()
    }
}

pub(super) struct Candidate<'a> {
    ctx: &'a Context,
    leases: Api<Lease>,
    settings: LeaderElection,
    identity: String,
    /// The Lease as last read or written, and when its spec was first seen like that.
    seen: Option<(Lease, Instant)>,
}

enum Outcome {
    Won,
    /// Someone else holds it until then, unless they renew.
    Held(Instant),
}

impl<'a> Candidate<'a> {
    pub fn new(ctx: &'a Context, settings: LeaderElection) -> Self {
        let namespace = settings.resource_namespace.as_deref().unwrap_or(&ctx.namespace);
        let host = std::env::var("POD_NAME").or_else(|_| std::env::var("HOSTNAME"));
        let identity = format!("{}_{:016x}", host.as_deref().unwrap_or(crate::api::OPERATOR_NAME), fastrand::u64(..));
        Self { ctx, leases: Api::namespaced(ctx.kube.clone(), namespace), settings, identity, seen: None }
    }

    /// Wins, renews, and after a loss campaigns again. Never returns.
    pub async fn campaign(&mut self) {
        if self.settings.leader_elect == Some(false) {
            self.set(Tenure::Alone);
            return std::future::pending().await;
        }
        loop {
            let next_round = self.round().await;
            sleep_until(self.within_tenure(next_round)).await;
        }
    }

    /// One attempt. Returns when to make the next.
    async fn round(&mut self) -> Instant {
        if !self.ctx.leadership.is_held() {
            self.set(Tenure::Standby);
        }
        let started = Instant::now();
        // Half, so that one hung call leaves time for another before the tenure ends.
        let give_up = self.within_tenure(started + self.settings.renew_deadline / 2);
        match timeout_at(give_up, self.claim()).await {
            Ok(Ok(Outcome::Won)) => self.set(Tenure::Until(started + self.settings.renew_deadline)),
            Ok(Ok(Outcome::Held(expiry))) => {
                self.set(Tenure::Standby);
                // Often enough to notice a released Lease within one retry period, start-up included.
                return expiry.min(started + self.settings.retry_period / 2);
            }
            Ok(Err(error)) => self.failed(&error),
            Err(_) => tracing::warn!("the API server did not answer about the Lease in time"),
        }
        started + if self.ctx.leadership.tenure() == Tenure::Alone { ALONE_POLL } else { self.settings.retry_period }
    }

    fn within_tenure(&self, time: Instant) -> Instant {
        match self.ctx.leadership.tenure() {
            Tenure::Until(deadline) => time.min(deadline),
            Tenure::Standby | Tenure::Alone => time,
        }
    }

    fn failed(&self, error: &kube::Error) {
        match status_code(error) {
            // Not after a Lease has been seen: a restarting API server refuses everyone for a moment.
            Some(403 | 404) if self.seen.is_none() && self.settings.leader_elect.is_none() => {
                if self.ctx.leadership.tenure() != Tenure::Alone {
                    tracing::warn!(%error, "cannot use Leases, so running alone without leader election; keep to one replica");
                }
                self.set(Tenure::Alone);
            }
            Some(409) if self.ctx.leadership.tenure() == Tenure::Alone => self.set(Tenure::Standby),
            Some(409) => tracing::debug!("another replica wrote the Lease first"),
            code => {
                tracing::warn!(%error, "cannot take or renew the Lease");
                if code == Some(403) && self.seen.is_none() {
                    self.ctx.health.set_blocker("election", Some(error.to_string()));
                }
            }
        }
    }

    fn set(&self, tenure: Tenure) {
        let leads = tenure != Tenure::Standby;
        self.ctx.health.set_blocker("election", None);
        self.ctx.metrics.set_leader(leads);
        match (self.ctx.leadership.0.send_replace(tenure) != Tenure::Standby, leads) {
            (false, true) => tracing::info!(identity = self.identity, "became the leader"),
            (true, false) => tracing::info!(identity = self.identity, "no longer the leader"),
            _ => {}
        }
    }

    async fn claim(&mut self) -> kube::Result<Outcome> {
        let name = self.settings.resource_name.clone();
        // The leader's own last write is almost always the current version, which saves reading it.
        if let Some((lease, _)) = self.seen.as_ref().filter(|(lease, _)| self.holds(lease)) {
            match self.rewrite(lease.clone()).await {
                Err(error) if matches!(status_code(&error), Some(404 | 409)) => {}
                renewed => return renewed.map(|lease| self.won(&lease)),
            }
        }
        let current = self.leases.get_opt(&name).await?;
        if let Some(lease) = &current {
            self.observe(lease);
        }
        // This holds for a deleted Lease too, whose holder may not have noticed yet.
        if let Some(expiry) = self.others_expiry().filter(|expiry| Instant::now() < *expiry) {
            return Ok(Outcome::Held(expiry));
        }
        let written = match current {
            Some(lease) => self.rewrite(lease).await?,
            None => {
                let metadata = ObjectMeta { name: Some(name), ..ObjectMeta::default() };
                let lease = Lease { metadata, spec: Some(self.claimed(LeaseSpec::default())) };
                self.leases.create(&PostParams::default(), &lease).await?
            }
        };
        Ok(self.won(&written))
    }

    async fn rewrite(&self, mut lease: Lease) -> kube::Result<Lease> {
        lease.spec = Some(self.claimed(lease.spec.unwrap_or_default()));
        // Left out, they stay as they are.
        lease.metadata.managed_fields = None;
        self.leases.replace(&self.settings.resource_name, &PostParams::default(), &lease).await
    }

    fn won(&mut self, written: &Lease) -> Outcome {
        self.observe(written);
        Outcome::Won
    }

    fn holds(&self, lease: &Lease) -> bool {
        lease.spec.as_ref().is_some_and(|spec| spec.holder_identity.as_ref() == Some(&self.identity))
    }

    fn observe(&mut self, lease: &Lease) {
        let unchanged_since = self.seen.take().filter(|(seen, _)| seen.spec == lease.spec).map(|(_, since)| since);
        self.seen = Some((lease.clone(), unchanged_since.unwrap_or_else(Instant::now)));
    }

    fn others_expiry(&self) -> Option<Instant> {
        let (lease, since) = self.seen.as_ref()?;
        let spec = lease.spec.as_ref()?;
        spec.holder_identity.as_ref().filter(|holder| !holder.is_empty() && **holder != self.identity)?;
        let promised = spec.lease_duration_seconds.and_then(|seconds| u64::try_from(seconds).ok());
        Some(*since + promised.map_or(self.settings.lease_duration, Duration::from_secs))
    }

    fn claimed(&self, mut spec: LeaseSpec) -> LeaseSpec {
        let now = Some(MicroTime(Timestamp::now()));
        if spec.holder_identity.as_ref() != Some(&self.identity) {
            spec.holder_identity = Some(self.identity.clone());
            spec.acquire_time = now.clone();
            spec.lease_transitions = Some(spec.lease_transitions.map_or(0, |count| count.saturating_add(1)));
        }
        spec.renew_time = now;
        spec.lease_duration_seconds = Some(self.settings.lease_duration.as_secs_f64().ceil() as i32);
        spec
    }

    /// Lets a standby take over at once. The controllers must have stopped.
    pub async fn resign(&mut self) -> kube::Result<()> {
        self.set(Tenure::Standby);
        if self.seen.is_none() {
            return Ok(());
        }
        // Read afresh: a renewal may have been cut short after it reached the API server.
        let mut lease = self.leases.get(&self.settings.resource_name).await?;
        if self.holds(&lease)
            && let Some(spec) = &mut lease.spec
        {
            spec.holder_identity = None;
            self.leases.replace(&self.settings.resource_name, &PostParams::default(), &lease).await?;
        }
        Ok(())
    }
}
