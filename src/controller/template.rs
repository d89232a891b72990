//! The VpcEndpointTemplate kind's reconciler.

use std::sync::Arc;
use std::time::Duration;

use kube::api::{DeleteParams, DynamicObject, ListParams, Patch, PatchParams, PostParams, Preconditions};
use kube::{Api, ResourceExt};

use super::Dependencies;
use super::dry_run::{Describe, Fact, PlannedChange, Verb};
use super::reconciler::{Applied, PlanInput, PlanOf, Reconciler, StatusOf};
use crate::api::managed::Managed;
use crate::api::{VpcEndpoint, VpcEndpointTemplate};
use crate::aws::Lane;
use crate::clock;
use crate::cluster::clipped::{self, Clipped};
use crate::cluster::{Affected, ObjectStore, dynamic_api, write_failure};
pub use crate::compat::template_controller::*;
use crate::config::Config;
use crate::model::{Availability, Failure, Key};
use crate::operator::crd_guard;
use crate::plan::kinds::template::{self, Blueprint, Child, ChildAction, ChildChange, ControlPlanes};
use crate::plan::{Kind, ObjectMemory, Problem, policy, reason};
use crate::watch::{Cache, PAGE_SIZE};

pub const NAME: &str = "template";

pub(crate) struct TemplateReconciler {
    dependencies: Dependencies,
    objects: ObjectStore<VpcEndpointTemplate>,
    /// Every VpcEndpoint, found by its name.
    endpoints: Cache<Option<Arc<Child>>>,
    /// Whether each is terminating.
    control_planes: Cache<bool>,
}

impl Reconciler for TemplateReconciler {
    type Object = VpcEndpointTemplate;
    /// The VpcEndpoints that have its name.
    type Resolved = Vec<Arc<Child>>;
    type Action = ChildAction;

    const NAME: &'static str = NAME;
    const CRDS: &'static [crd_guard::Kind] = &[crd_guard::Kind::Template, crd_guard::Kind::Endpoint];
    /// Enough that a namespace with a slow webhook does not hold up the rest.
    const WRITES_AT_ONCE: usize = 8;
    const DEBOUNCE: Duration = Duration::from_millis(200);

    fn is_enabled(config: &Config) -> bool {
        config.enable_vpc_endpoint_template_controller
    }

    fn new(dependencies: Dependencies) -> Self {
        let Dependencies { kube, namespace, metrics, .. } = &dependencies;
        let name = |child: &Option<Arc<Child>>| child.iter().map(|child| child.key.1.clone()).collect();
        Self {
            objects: ObjectStore::new(kube, namespace.as_deref(), metrics),
            endpoints: Cache::indexed_by(name).observed_by(metrics.watch_observer()),
            control_planes: Cache::default().observed_by(metrics.watch_observer()),
            dependencies,
        }
    }

    fn objects(&self) -> &ObjectStore<VpcEndpointTemplate> {
        &self.objects
    }

    async fn watch(&self, notify: &dyn Fn(Affected)) {
        let (kube, namespace) = (&self.dependencies.kube, self.dependencies.namespace.as_deref());
        let endpoints = self.endpoints.follow(clipped::api(kube, namespace), child, |change| {
            let Some(((_, name), _)) = change else { return notify(Affected::Everything) };
            let namesakes = self.objects.all().into_iter().filter(|(key, _)| key.1 == *name);
            namesakes.for_each(|(key, _)| notify(Affected::Object(key)));
        });
        let api = dynamic_api(
            kube,
            namespace,
            ["hypershift.openshift.io", "v1beta1", "HostedControlPlane", "hostedcontrolplanes"],
        );
        let is_terminating = |plane: DynamicObject| plane.metadata.deletion_timestamp.is_some();
        let control_planes = self.control_planes.follow(api, is_terminating, |_| notify(Affected::Everything));
        tokio::join!(self.objects.follow(notify, |_, _| {}), endpoints, control_planes);
    }

    fn is_loaded(&self) -> bool {
        self.objects.is_loaded()
            && self.endpoints.availability() == Availability::Listed
            && self.control_planes.availability() != Availability::Unknown
    }

    async fn resolve(&self, template: &VpcEndpointTemplate, _: Lane) -> Result<Self::Resolved, Problem> {
        let unlisted = |why: String| {
            Problem::new(Kind::Retrying, reason::KIND_UNAVAILABLE, format!("VpcEndpoints cannot be listed: {why}"))
        };
        match self.endpoints.availability() {
            // The watch may not show a child that was just created.
            _ if template.is_deleted() => {
                self.list_afresh(&template.name_any()).await.map_err(|error| unlisted(error.to_string()))
            }
            Availability::Listed => Ok(self.endpoints.labelled(&template.name_any()).into_iter().flatten().collect()),
            _ => Err(unlisted("the kind is not served, or the operator may not list it".to_owned())),
        }
    }

    fn plan(&self, input: PlanInput<'_, Self>, memory: &mut ObjectMemory<ChildAction>) -> PlanOf<Self> {
        let control_planes = ControlPlanes::new(self.control_planes.availability(), self.control_planes.all());
        let namesakes = input.resolved.iter().map(|child| (child.key.0.as_str(), &**child)).collect();
        let blueprint = Blueprint::new(input.object, &self.dependencies.operator_namespace);
        let refusal = self.dependencies.refusal(input.object, policy::of_template);
        template::plan(&blueprint, &control_planes, &namesakes, refusal, memory, input.now)
    }

    fn unresolved(&self, _: &Key, stored: &StatusOf<Self>, generation: i64, problem: Problem) -> PlanOf<Self> {
        template::report(stored.clone(), generation, Err(problem), clock::now())
    }

    async fn apply(
        &self,
        template: &VpcEndpointTemplate,
        _: &Self::Resolved,
        action: &ChildAction,
        _: Lane,
    ) -> Result<Applied, Failure> {
        let written = self.write(&Blueprint::new(template, &self.dependencies.operator_namespace), action).await;
        written.map(|()| Applied::default()).map_err(|error| write_failure("writing a VpcEndpoint", &error))
    }
}

fn child(endpoint: Clipped<VpcEndpoint>) -> Option<Arc<Child>> {
    endpoint.readable().map(|endpoint| Arc::new(Child::of(&endpoint)))
}

impl TemplateReconciler {
    async fn list_afresh(&self, name: &str) -> kube::Result<Vec<Arc<Child>>> {
        let api = clipped::api(&self.dependencies.kube, self.dependencies.namespace.as_deref());
        let (mut named, mut children) =
            (ListParams::default().fields(&format!("metadata.name={name}")).limit(PAGE_SIZE), Vec::new());
        loop {
            let page = api.list(&named).await?;
            named.continue_token = page.metadata.continue_.clone().filter(|token| !token.is_empty());
            children.extend(page.into_iter().filter_map(child));
            if named.continue_token.is_none() {
                return Ok(children);
            }
        }
    }

    async fn write(
        &self,
        blueprint: &Blueprint<'_>,
        ChildAction { namespace, name, change }: &ChildAction,
    ) -> kube::Result<()> {
        let api = Api::<VpcEndpoint>::namespaced(self.dependencies.kube.clone(), namespace);
        match change {
            ChildChange::Create => api.create(&PostParams::default(), &blueprint.new_child()).await.map(drop),
            ChildChange::Update(uid) => {
                let live = api.get(name).await?;
                let child = Child::of(&live);
                let is_needed = child.uid == *uid && blueprint.owns(&child, true) && !blueprint.is_met_by(&child);
                if is_needed && (self.dependencies.environment.may_write)() {
                    let patch = serde_json::from_value(blueprint.patch_for(&live)).map_err(kube::Error::SerdeError)?;
                    api.patch(name, &PatchParams::default(), &Patch::Json::<()>(patch)).await?;
                }
                Ok(())
            }
            ChildChange::Delete(uid) => {
                let only_that_one =
                    DeleteParams::default().preconditions(Preconditions { uid: uid.clone(), resource_version: None });
                api.delete(name, &only_that_one).await.map(drop)
            }
        }
    }
}

impl Describe for TemplateReconciler {
    const RIGHTS: &'static [(&'static str, &'static str)] = &[
        ("vpcendpointtemplates.avo.openshift.io", "patch"),
        ("vpcendpoints.avo.openshift.io", "get list watch create patch delete"),
        ("hostedcontrolplanes.hypershift.openshift.io", "list watch"),
    ];

    fn change(ChildAction { namespace, name, change }: &ChildAction) -> PlannedChange {
        let verb = match change {
            ChildChange::Create => Verb::Create,
            ChildChange::Update(_) => Verb::Update,
            ChildChange::Delete(_) => Verb::Delete,
        };
        PlannedChange {
            verb,
            resource: "VpcEndpoint",
            id: format!("{namespace}/{name}"),
            summary: String::new(),
            call: None,
        }
    }

    fn facts(_: &VpcEndpointTemplate, status: &StatusOf<Self>) -> Vec<Fact> {
        let children = format!("{} up to date, of which {} Ready", status.current_endpoints, status.ready_endpoints);
        vec![
            Fact::new("control planes", true, status.wanted_endpoints.to_string()),
            Fact::new("VpcEndpoints", true, children),
        ]
    }
}
