//! Leader election on a Lease.
//!
//! Clocks on different nodes are never compared. The leader acts until `renewDeadline` after it *sent* its last
//! successful renewal; a follower takes over `leaseDuration` after it *saw* the Lease change last. Every write names the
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
pub struct Leadership(pub(super) watch::Sender<LeaderState>);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum LeaderState {
    #[default]
    Follower,
    Until(Instant),
    /// There is no election.
    Alone,
}

impl Leadership {
    /// Cheap, and right even if the process has just been paused for a minute. Ask before each write.
    pub fn is_held(&self) -> bool {
        match self.state() {
            LeaderState::Follower => false,
            LeaderState::Until(deadline) => Instant::now() < deadline,
            LeaderState::Alone => true,
        }
    }

    fn state(&self) -> LeaderState {
        *self.0.borrow()
    }

    pub(super) fn subscribe(&self) -> watch::Receiver<LeaderState> {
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
            self.set(LeaderState::Alone);
            return std::future::pending().await;
        }
        loop {
            let next_round = self.round().await;
            sleep_until(self.within_deadline(next_round)).await;
        }
    }

    /// One attempt. Returns when to make the next.
    async fn round(&mut self) -> Instant {
        if !self.ctx.leadership.is_held() {
            self.set(LeaderState::Follower);
        }
        let started = Instant::now();
        // Half, so that one hung call leaves time for another before the deadline.
        let give_up = self.within_deadline(started + self.settings.renew_deadline / 2);
        match timeout_at(give_up, self.claim()).await {
            Ok(Ok(Outcome::Won)) => self.set(LeaderState::Until(started + self.settings.renew_deadline)),
            Ok(Ok(Outcome::Held(expiry))) => {
                self.set(LeaderState::Follower);
                // Often enough to notice a released Lease within one retry period, start-up included.
                return expiry.min(started + self.settings.retry_period / 2);
            }
            Ok(Err(error)) => self.failed(&error),
            Err(_) => tracing::warn!("the API server did not answer about the Lease in time"),
        }
        started
            + if self.ctx.leadership.state() == LeaderState::Alone { ALONE_POLL } else { self.settings.retry_period }
    }

    fn within_deadline(&self, time: Instant) -> Instant {
        match self.ctx.leadership.state() {
            LeaderState::Until(deadline) => time.min(deadline),
            LeaderState::Follower | LeaderState::Alone => time,
        }
    }

    fn failed(&self, error: &kube::Error) {
        match status_code(error) {
            // Not after a Lease has been seen: a restarting API server refuses everyone for a moment.
            Some(403 | 404) if self.seen.is_none() && self.settings.leader_elect.is_none() => {
                if self.ctx.leadership.state() != LeaderState::Alone {
                    tracing::warn!(%error, "cannot use Leases, so running alone without leader election; keep to one replica");
                }
                self.set(LeaderState::Alone);
            }
            Some(409) if self.ctx.leadership.state() == LeaderState::Alone => self.set(LeaderState::Follower),
            Some(409) => tracing::debug!("another replica wrote the Lease first"),
            code => {
                tracing::warn!(%error, "cannot take or renew the Lease");
                if code == Some(403) && self.seen.is_none() {
                    self.ctx.health.set_blocker("election", Some(error.to_string()));
                }
            }
        }
    }

    fn set(&self, state: LeaderState) {
        let leads = state != LeaderState::Follower;
        self.ctx.health.set_blocker("election", None);
        self.ctx.metrics.set_leader(leads);
        match (self.ctx.leadership.0.send_replace(state) != LeaderState::Follower, leads) {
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

    /// Lets a follower take over at once. The controllers must have stopped.
    pub async fn resign(&mut self) -> kube::Result<()> {
        self.set(LeaderState::Follower);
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

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;
    use crate::simulation::ApiServer;

    /// Runs two replicas beside `story`, which is given whether each leads. They never both do.
    async fn with_replicas(servers: [&ApiServer; 2], story: impl AsyncFnOnce(&dyn Fn() -> [bool; 2])) {
        let replicas = servers.map(|server| Context::for_test(server.client(), Default::default(), false));
        let leads = || replicas.each_ref().map(|ctx| ctx.leadership.is_held());
        let campaign = async |index: usize| {
            sleep(Duration::from_millis(300) * index as u32).await;
            Candidate::new(&replicas[index], LeaderElection::default()).campaign().await;
        };
        let never_both = async {
            while leads() != [true; 2] {
                sleep(Duration::from_millis(50)).await;
            }
        };
        tokio::select! {
            _ = futures::future::join(campaign(0), campaign(1)) => unreachable!(),
            () = never_both => panic!("both replicas lead"),
            () = story(&leads) => {}
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_leader_that_is_cut_off_stops_before_the_follower_starts() {
        let server = ApiServer::default();
        let of_leader = server.another_connection();
        with_replicas([&of_leader, &server], async |leads| {
            sleep(Duration::from_secs(121)).await;
            assert_eq!(leads(), [true, false]);
            of_leader.refuse_with(Some(500));
            for (seconds, expected) in [(8, [true, false]), (2, [false, false]), (7, [false, true])] {
                sleep(Duration::from_secs(seconds)).await;
                assert_eq!(leads(), expected);
            }
            of_leader.refuse_with(None);
            sleep(Duration::from_secs(60)).await;
            assert_eq!(leads(), [false, true]);
        })
        .await;
    }

    #[tokio::test(start_paused = true)]
    async fn a_replica_runs_alone_only_if_it_has_never_seen_a_lease() {
        let server = ApiServer::default();
        let ctx = Context::for_test(server.client(), Default::default(), false);
        let mut candidate = Candidate::new(&ctx, LeaderElection::default());
        for (refusal, leads) in [(Some(403), true), (None, true), (Some(403), false)] {
            server.refuse_with(refusal);
            let _ = tokio::time::timeout(Duration::from_secs(30), candidate.campaign()).await;
            assert_eq!(ctx.leadership.is_held(), leads);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_released_lease_is_taken_at_once() {
        let server = ApiServer::default();
        let [first, second] = [(); 2].map(|()| Context::for_test(server.client(), Default::default(), false));
        let [mut leader, mut follower] = [&first, &second].map(|ctx| Candidate::new(ctx, LeaderElection::default()));
        leader.round().await;
        follower.round().await;
        assert!(first.leadership.is_held() && !second.leadership.is_held());
        leader.resign().await.unwrap();
        follower.round().await;
        assert!(!first.leadership.is_held() && second.leadership.is_held());
    }
}
