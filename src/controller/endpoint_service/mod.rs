//! The VpcEndpointService kind's reconciler.

mod describe;
mod resolve;

use kube::ResourceExt;

use super::Dependencies;
use super::reconciler::{Applied, Observation, PlanInput, Reconciler};
use crate::api::conditions;
use crate::api::endpoint_service::{VpcEndpointService, VpcEndpointServiceStatus};
use crate::aws::{Account, Lane};
use crate::clock;
use crate::cluster::{Affected, LoadBalancerServices, ObjectStore};
use crate::config::Config;
use crate::model::{Class, Failure, Key, Query};
use crate::operator::metrics::ServiceSeries;
use crate::operator::{Metrics, crd_guard};
use crate::plan::kinds::endpoint_service::{self, ServiceAction, ServicePlan, Wanted};
use crate::plan::{ObjectMemory, Operation, Problem, condition, reason};

pub(crate) struct ServiceReconciler {
    dependencies: Dependencies,
    objects: ObjectStore<VpcEndpointService>,
    kube_services: LoadBalancerServices,
}

impl Reconciler for ServiceReconciler {
    type Object = VpcEndpointService;
    type Resolved = (Wanted, Account);
    type Action = ServiceAction;

    const NAME: &'static str = "endpointservice";
    const CRDS: &'static [crd_guard::Kind] = &[crd_guard::Kind::Named("VpcEndpointService")];

    fn is_enabled(config: &Config) -> bool {
        config.enable_vpc_endpoint_service_controller
    }

    fn new(dependencies: Dependencies) -> Self {
        let (Dependencies { kube, metrics, .. }, namespace) = (&dependencies, dependencies.namespace.as_deref());
        let (objects, kube_services) =
            (ObjectStore::new(kube, namespace, metrics), LoadBalancerServices::new(kube, namespace, metrics));
        Self { objects, kube_services, dependencies }
    }

    fn objects(&self) -> &ObjectStore<VpcEndpointService> {
        &self.objects
    }

    async fn watch(&self, notify: &dyn Fn(Affected)) {
        tokio::join!(self.objects.follow(notify, |_, _| {}), self.kube_services.follow(notify));
    }

    fn is_loaded(&self) -> bool {
        self.objects.is_loaded()
            && self.kube_services.is_loaded()
            && self.dependencies.environment.infrastructure.is_loaded()
    }

    async fn resolve(&self, object: &VpcEndpointService, _: Lane) -> Result<Self::Resolved, Problem> {
        resolve::resolve(self, object).await
    }

    fn plan(&self, input: PlanInput<'_, Self>, memory: &mut ObjectMemory<ServiceAction>) -> ServicePlan {
        let (config, previous) = (self.dependencies.environment.config(), input.carried.unwrap_or(input.stored));
        // The conditions of a plan that was not stored were never reported.
        let (conditions, observed_generation) = (input.stored.conditions.clone(), input.stored.observed_generation);
        let previous = VpcEndpointServiceStatus { conditions, observed_generation, ..previous.clone() };
        endpoint_service::plan(&input.resolved.0, &config, &previous, input.cloud, memory, input.now)
    }

    fn unresolved(&self, _: &Key, stored: &VpcEndpointServiceStatus, generation: i64, problem: Problem) -> ServicePlan {
        endpoint_service::unplanned(stored, generation, problem, clock::now())
    }

    async fn apply(
        &self,
        _: &VpcEndpointService,
        (_, account): &Self::Resolved,
        action: &ServiceAction,
        _: Lane,
    ) -> Result<Applied, Failure> {
        let (made, confirmation) = account.apply_to_service(action).await?;
        Ok(Applied { made, confirmation })
    }

    fn account((_, account): &Self::Resolved) -> Option<&Account> {
        Some(account)
    }

    fn checkpoint(plan: &ServicePlan, stored: &VpcEndpointServiceStatus) -> Option<VpcEndpointServiceStatus> {
        let (managed, is_needed) = (&plan.status.managed, plan.actions.iter().any(Operation::needs_checkpoint));
        (is_needed && *managed != stored.managed)
            .then(|| VpcEndpointServiceStatus { managed: managed.clone(), ..stored.of_object(&managed.object_uid) })
    }

    fn needs_finalizer(status: &VpcEndpointServiceStatus) -> bool {
        status.names_resources()
    }

    fn reads_to_repeat(action: &ServiceAction, class: Class) -> Vec<Query> {
        let is_in_doubt = matches!(class, Class::Stale | Class::Gone | Class::Unavailable | Class::TokenUsed);
        if is_in_doubt { action.premises() } else { Vec::new() }
    }

    fn observe(&self, observation: Observation<'_, VpcEndpointService>) {
        let metrics = &self.dependencies.metrics;
        match observation {
            Observation::Reconciled(object) => {
                let series = series(&object.status.clone().unwrap_or_default());
                metrics.set_service(&object.namespace().unwrap_or_default(), &object.name_any(), series);
            }
            Observation::Gone((namespace, name)) => metrics.forget_service(namespace, name),
            _ => {}
        }
    }

    fn clear_metrics(metrics: &Metrics) {
        metrics.clear_services();
    }
}

fn series(status: &VpcEndpointServiceStatus) -> ServiceSeries {
    let state =
        |name| conditions::find(&status.conditions, name).map(|it| (it.status == "True", it.reason.as_str().into()));
    let counts = status.connections.iter().flat_map(|it| {
        [
            ("pendingAcceptance", it.pending_acceptance),
            ("pending", it.pending),
            ("available", it.available),
            ("rejected", it.rejected),
        ]
    });
    ServiceSeries {
        ready: state(condition::READY).unwrap_or((false, reason::PROGRESSING.into())),
        verified: state(condition::DOMAIN_VERIFIED),
        connections: counts.collect(),
    }
}
