//! The VpcEndpoint kind's reconciler.

mod metrics;
mod orphans;
pub(crate) mod resolve;

use std::ops::Deref;
use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;

use self::orphans::OrphanCount;
use self::resolve::Resolved;
use super::Dependencies;
use super::reconciler::{Applied, Observation, PlanInput, Reconciler};
use crate::api::endpoint_status::Author;
use crate::api::managed::Managed;
use crate::api::{VpcEndpoint, VpcEndpointStatus, conditions};
use crate::aws::{Account, Aws, Lane};
use crate::clock;
use crate::cluster::{Affected, ClusterState, ObjectStore};
pub use crate::compat::endpoint_controller::*;
use crate::config::Config;
use crate::model::{Class, Failure, Key, Query};
use crate::operator::{Metrics, crd_guard};
use crate::plan;
use crate::plan::probe::{self, Reachability};
use crate::plan::{Action, Input, Memory, Plan, Problem, condition, reason};
use crate::probe::Probes;

pub const NAME: &str = "endpoint";
/// How often the Secret of an object that is not Ready is read again.
const BLOCKED_SECRET_POLL: Duration = Duration::from_secs(8);

#[doc(hidden)]
pub struct EndpointReconciler {
    pub aws: Aws,
    cluster: ClusterState,
    namespace: Option<String>,
    metrics: Metrics,
    orphans: OrphanCount,
    probes: Probes,
    started: Timestamp,
}

impl Deref for EndpointReconciler {
    type Target = ClusterState;

    fn deref(&self) -> &ClusterState {
        &self.cluster
    }
}

impl EndpointReconciler {
    fn note_standing(&self, key: &Key, object: &VpcEndpoint, plan: &Plan) {
        let is_counted = self.policies(object).iter().any(|policy| policy.rules.max_endpoints.is_some());
        self.objects.set_standing(key, is_counted.then_some(plan));
    }
}

impl Reconciler for EndpointReconciler {
    type Object = VpcEndpoint;
    type Resolved = Resolved;
    type Action = Action;

    const NAME: &'static str = NAME;
    const CRDS: &'static [crd_guard::Kind] = &[crd_guard::Kind::Endpoint];

    fn is_enabled(config: &Config) -> bool {
        config.enable_vpc_endpoint_controller
    }

    fn new(Dependencies { kube, operator_namespace, namespace, metrics, environment, aws }: Dependencies) -> Self {
        let probes = Probes::new(environment.clone(), metrics.clone());
        let cluster = ClusterState::new(&kube, &operator_namespace, namespace.as_deref(), environment, &metrics);
        Self { aws, cluster, namespace, metrics, orphans: OrphanCount::default(), probes, started: clock::now() }
    }

    fn objects(&self) -> &ObjectStore<VpcEndpoint> {
        &self.objects.store
    }

    async fn watch(&self, notify: &dyn Fn(Affected)) {
        tokio::join!(self.cluster.watch(notify), self.probes.watch(|key| notify(Affected::Object(key))));
    }

    fn is_loaded(&self) -> bool {
        self.cluster.is_loaded()
    }

    async fn resolve(&self, object: &VpcEndpoint, lane: Lane) -> Result<Resolved, Problem> {
        let resolved = self.resolve(object, lane == Lane::Drift).await?;
        self.orphans.note(&resolved.subject.cluster_id, &resolved.account);
        Ok(resolved)
    }

    fn plan(
        &self,
        PlanInput { key, object, resolved, stored, carried, cloud, now }: PlanInput<'_, Self>,
        memory: &mut Memory,
    ) -> Plan {
        let (Resolved { subject, goal, account, .. }, config, cluster) =
            (resolved, &self.environment.config(), &self.around(key));
        let input = Input { subject, goal, config, stored, carried, cloud, cluster, now };
        let mut plan = plan::plan(&input, memory);
        let reachability = self.probes.follow(key, probe::wanted(&input, &plan.status), account);
        probe::report(&mut plan.status, reachability, now);
        self.objects.set_pending_vpc(key, plan.pending_vpc());
        self.note_standing(key, object, &plan);
        // Secrets are polled, so no watch tells of a change.
        if !subject.credentials.secret.name.is_empty() {
            let poll = config.sync_period.min(if plan.blocker.is_some() { BLOCKED_SECRET_POLL } else { Duration::MAX });
            plan.wake_at = plan.wake_at.into_iter().chain([clock::plus(now, poll)]).min();
        }
        plan
    }

    fn unresolved(&self, key: &Key, stored: &VpcEndpointStatus, generation: i64, problem: Problem) -> Plan {
        self.objects.set_pending_vpc(key, None);
        let mut plan = plan::unplanned(stored, generation, problem, clock::now());
        let object = self.objects.store.get(key).inspect(|object| self.note_standing(key, object, &plan));
        let reachability = match object {
            // A probe that is running needs neither the spec nor AWS.
            Some(object) if object.spec.probe.is_some() && !object.is_deleted() => {
                self.probes.result(key).unwrap_or(Reachability::Pending)
            }
            _ => {
                self.probes.stop(key);
                Reachability::NotProbed
            }
        };
        probe::report(&mut plan.status, reachability, clock::now());
        plan
    }

    async fn apply(
        &self,
        _: &VpcEndpoint,
        Resolved { subject, account, .. }: &Resolved,
        action: &Action,
        lane: Lane,
    ) -> Result<Applied, Failure> {
        if !action.is_in_aws() {
            return self.services.apply(&subject.namespace, action).await.map(|()| Applied::default());
        }
        let vpc_owner = self.vpc_owner(&subject.namespace, action).await?;
        let receipt = account.apply(action, lane, vpc_owner.as_ref()).await?;
        let made = receipt.id().map(String::from);
        Ok(Applied {
            made,
            confirmation: action.effect(receipt, clock::now()).map(|effect| account.record_and_follow(&effect)),
        })
    }

    fn account(resolved: &Resolved) -> Option<&Account> {
        Some(&resolved.account)
    }

    /// New work goes first, then takeovers, then checks of what was in order.
    fn lane(object: &VpcEndpoint) -> Lane {
        match object.status.as_ref().filter(|_| !object.is_deleted()) {
            Some(status)
                if conditions::is_true(&status.conditions, condition::READY)
                    && status.observed_generation == object.generation() =>
            {
                Lane::Drift
            }
            Some(status) if status.author() == Author::GoOperator || status.managed.inherited.is_some() => {
                Lane::Background
            }
            _ => Lane::Urgent,
        }
    }

    fn reset_status(resolved: &Resolved) -> Option<VpcEndpointStatus> {
        resolved
            .has_foreign_status
            .then(|| VpcEndpointStatus { observed_generation: -1, ..VpcEndpointStatus::default() })
    }

    fn checkpoint(plan: &Plan, stored: &VpcEndpointStatus) -> Option<VpcEndpointStatus> {
        plan.checkpoint(stored)
    }

    fn needs_finalizer(status: &VpcEndpointStatus) -> bool {
        status.names_resources()
    }

    fn reads_to_repeat(action: &Action, class: Class) -> Vec<Query> {
        action.put_in_doubt_by(class)
    }

    fn warns_of(ready: &Condition, was_ready: bool) -> bool {
        was_ready || ready.reason == reason::PEER_UNREACHABLE
    }

    fn observe(&self, observation: Observation<'_, VpcEndpoint>) {
        match observation {
            Observation::Reconciled(object) => self.export_series(object),
            Observation::Gone(key) => {
                self.objects.set_standing(key, None);
                self.objects.set_pending_vpc(key, None);
                self.probes.stop(key);
                self.metrics.forget_endpoint(&key.0, &key.1);
            }
            Observation::ConditionBecameTrue { object, status, condition, earlier } => {
                self.time_provisioning(object, condition, earlier, status.dns_path)
            }
            Observation::CleanupFailed(cause) => self.metrics.cleanup_failed(cause),
        }
    }

    fn clear_metrics(metrics: &Metrics) {
        metrics.clear_endpoints();
    }

    async fn background(&self) {
        orphans::report(self).await;
    }
}
