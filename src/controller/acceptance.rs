//! The VpcEndpointAcceptance kind's reconciler.

use kube::api::DynamicObject;

use super::Dependencies;
use super::dry_run::{Describe, Fact, PlannedChange, Verb};
use super::reconciler::{Applied, Observation, PlanInput, PlanOf, Reconciler, StatusOf};
use crate::api::VpcEndpointAcceptance;
use crate::api::acceptance::Accept;
use crate::api::managed::Managed;
use crate::aws::{Account, Lane, Side};
use crate::clock;
use crate::cluster::{Affected, ObjectStore, check_listed, dynamic_api};
pub use crate::compat::acceptance_controller::*;
use crate::config::Config;
use crate::model::{Availability, Failure, Identity, Key};
use crate::operator::{Metrics, crd_guard};
use crate::plan::kinds::acceptance::{self, AcceptConnection, Allowed};
use crate::plan::{ObjectMemory, Problem, policy, reason};
use crate::watch::Cache;

pub const NAME: &str = "acceptance";

pub(crate) struct AcceptanceReconciler {
    dependencies: Dependencies,
    objects: ObjectStore<VpcEndpointAcceptance>,
    /// The AWS account id of each Account object.
    accounts: Cache<Option<String>>,
}

impl Reconciler for AcceptanceReconciler {
    type Object = VpcEndpointAcceptance;
    type Resolved = (acceptance::Wanted, Account);
    type Action = AcceptConnection;

    const NAME: &'static str = NAME;
    const CRDS: &'static [crd_guard::Kind] = &[crd_guard::Kind::Acceptance];
    /// They are merged into few calls.
    const WRITES_AT_ONCE: usize = 1000;

    fn is_enabled(config: &Config) -> bool {
        config.enable_vpc_endpoint_acceptance_controller
    }

    fn new(dependencies: Dependencies) -> Self {
        let Dependencies { kube, namespace, metrics, .. } = &dependencies;
        let accounts = Cache::default().observed_by(metrics.watch_observer());
        Self { objects: ObjectStore::new(kube, namespace.as_deref(), metrics), accounts, dependencies }
    }

    fn objects(&self) -> &ObjectStore<VpcEndpointAcceptance> {
        &self.objects
    }

    async fn watch(&self, notify: &dyn Fn(Affected)) {
        let api =
            dynamic_api(&self.dependencies.kube, None, ["aws.managed.openshift.io", "v1alpha1", "Account", "accounts"]);
        let id = |account: DynamicObject| Some(account.data["spec"]["awsAccountID"].as_str()?.trim().to_owned());
        tokio::join!(
            self.objects.follow(notify, |_, _| {}),
            self.accounts.follow(api, id, |_| notify(Affected::Everything))
        );
    }

    fn is_loaded(&self) -> bool {
        self.objects.is_loaded()
            && self.dependencies.environment.infrastructure.is_loaded()
            && self.accounts.availability() != Availability::Unknown
    }

    async fn resolve(&self, object: &VpcEndpointAcceptance, _: Lane) -> Result<Self::Resolved, Problem> {
        let spec = object.spec.validate().map_err(|errors| Problem::invalid_spec(&errors))?;
        let (Dependencies { environment, operator_namespace, .. }, role_arn) =
            (&self.dependencies, spec.assume_role_arn.as_deref());
        self.dependencies.refusal(object, |it| policy::of_acceptance(it, role_arn)).map_or(Ok(()), Err)?;
        // The Go operator assumed any role here, so an unset list allows all.
        if object.metadata.namespace.as_ref() != Some(operator_namespace)
            && !environment.config().allowed_role_arns.is_empty()
        {
            role_arn.map_or(Ok(()), |arn| environment.check_role(arn, "spec.assumeRoleArn"))?;
        }
        environment.infrastructure.check_listed()?;
        let identity = spec.assume_role_arn.iter().fold(Identity::Default, |identity, arn| identity.assuming(arn));
        let account = self.dependencies.aws.connect_for(Side::Provider, &identity, &spec.region).await;
        let wanted = acceptance::Wanted {
            allowed: self.allowed(&spec.accept),
            service_id: spec.service_id,
            generation: object.generation(),
        };
        Ok((wanted, account.map_err(|failure| Problem::from(&failure))?))
    }

    fn plan(&self, input: PlanInput<'_, Self>, memory: &mut ObjectMemory<AcceptConnection>) -> PlanOf<Self> {
        let (plan, queue) = acceptance::plan(&input.resolved.0, input.stored, input.cloud, memory, input.now);
        queue.inspect(|queue| self.dependencies.metrics.set_acceptance_queue(&input.key.0, &input.key.1, *queue));
        plan
    }

    fn unresolved(&self, _: &Key, stored: &StatusOf<Self>, generation: i64, problem: Problem) -> PlanOf<Self> {
        let degraded =
            Some(problem.clone()).filter(|it| it.reason == reason::NOT_ALLOWED && stored.accepted_connections > 0);
        acceptance::report(stored.clone(), generation, Some(problem), degraded.as_ref(), clock::now())
    }

    async fn apply(
        &self,
        _: &Self::Object,
        (_, account): &Self::Resolved,
        action: &AcceptConnection,
        _: Lane,
    ) -> Result<Applied, Failure> {
        let confirmation = account.accept_one(&action.service_id, &action.endpoint_id).await?;
        Ok(Applied { made: None, confirmation: Some(confirmation) })
    }

    fn account((_, account): &Self::Resolved) -> Option<&Account> {
        Some(account)
    }

    fn observe(&self, observation: Observation<'_, VpcEndpointAcceptance>) {
        if let Observation::Gone((namespace, name)) = observation {
            self.dependencies.metrics.forget_acceptance(namespace, name);
        }
    }

    fn clear_metrics(metrics: &Metrics) {
        metrics.clear_acceptances();
    }
}

impl AcceptanceReconciler {
    fn allowed(&self, accept: &Accept) -> Result<Allowed, Problem> {
        let (mut ids, namespace) = match accept {
            Accept::Always => return Ok(Allowed::Everyone),
            Accept::Accounts(ids, None) => return Ok(Allowed::Accounts(ids.clone())),
            Accept::Accounts(ids, Some(namespace)) => (ids.clone(), namespace),
            Accept::AccountsIn(namespace) => (Vec::new(), namespace),
        };
        check_listed(&self.accounts, "Account")?;
        if self.accounts.availability() == Availability::Listed {
            ids.extend(self.accounts.in_namespace(namespace).into_iter().flatten());
            return Ok(Allowed::Accounts(ids));
        }
        let message = "spec.acceptanceCriteria.awsAccountOperatorAccount: the Account kind is not installed, or may not be listed";
        Err(Problem::stalled(reason::REFERENCE_NOT_FOUND, message)
            .with_fix("install aws-account-operator, or use accountIds in its place"))
    }
}

impl Describe for AcceptanceReconciler {
    const IAM_ACTIONS: &'static [&'static str] =
        &["ec2:AcceptVpcEndpointConnections", "ec2:DescribeVpcEndpointConnections"];

    fn change(action: &AcceptConnection) -> PlannedChange {
        let (id, summary) = (action.endpoint_id.to_string(), format!("accept, to {}", action.service_id));
        PlannedChange {
            verb: Verb::Update,
            resource: "connection of",
            id,
            summary,
            call: Some("ec2:AcceptVpcEndpointConnections"),
        }
    }

    fn facts(object: &VpcEndpointAcceptance, status: &StatusOf<Self>) -> Vec<Fact> {
        let connections =
            format!("{} waiting, {} accepted so far", status.pending_connections, status.accepted_connections);
        vec![
            Fact::new("endpoint service", true, format!("{} in {}", object.spec.id, object.spec.region)),
            Fact::new("connections", true, connections),
        ]
    }
}
