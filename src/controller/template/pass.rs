//! One pass over one template: its finalizer, its children, its status.

use futures::{StreamExt, stream};
use jiff::Timestamp;
use kube::api::{DeleteParams, ListParams, Patch, PatchParams, PostParams, Preconditions};
use kube::{Api, Resource, ResourceExt};
use serde_json::json;

use super::child::{Blueprint, Child};
use super::plan::{Action, ControlPlanes, Namesakes, Plan, plan};
use super::report::{State, Verdict};
use crate::api::conditions::shortened;
use crate::api::template::FINALIZER;
use crate::api::{VpcEndpoint, VpcEndpointTemplate};
use crate::cluster::PAGE_SIZE;
use crate::cluster::clipped::{self, Clipped};
use crate::operator::client::status_code;
use crate::operator::{Context, Heartbeat};

/// Enough that a namespace with a slow webhook does not hold up the rest.
const CONCURRENT_WRITES: usize = 8;

#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error("this replica is no longer the leader")]
    NotLeader,
    #[error("{}", describe(.0))]
    Kube(#[from] kube::Error),
}

fn describe(error: &kube::Error) -> String {
    match error {
        kube::Error::Api(status) => shortened(&status.message, 500),
        other => other.to_string(),
    }
}

impl WriteError {
    /// Whether our view was merely out of date.
    pub fn is_race(&self) -> bool {
        match self {
            Self::NotLeader => true,
            Self::Kube(error) => matches!(status_code(error), Some(404 | 409)),
        }
    }
}

pub struct Pass<'a> {
    pub ctx: &'a Context,
    pub heartbeat: &'a Heartbeat,
    pub template: &'a VpcEndpointTemplate,
}

impl Pass<'_> {
    /// Whether nothing is left to retry.
    pub async fn run(&self, control_planes: &ControlPlanes, namesakes: &Namesakes<'_>) -> Result<bool, WriteError> {
        let has_finalizer = self.template.finalizers().iter().any(|finalizer| finalizer == FINALIZER);
        match (self.template.metadata.deletion_timestamp.is_some(), has_finalizer) {
            (true, false) => Ok(true),
            (true, true) => self.finalize(control_planes).await,
            // The edit brings the next pass.
            (false, false) => self.set_finalizer(true).await.map(|()| true),
            (false, true) => {
                let plan = plan(&self.blueprint(), control_planes, namesakes);
                let errors = self.apply(&plan).await;
                self.report(&plan, control_planes, &errors).await?;
                Ok(errors.is_empty())
            }
        }
    }

    async fn finalize(&self, control_planes: &ControlPlanes) -> Result<bool, WriteError> {
        // Listed afresh, since the watch may not show a child that was just created.
        let api = clipped::api::<VpcEndpoint>(&self.ctx.kube, self.ctx.served_namespace().as_deref());
        let mut named =
            ListParams::default().fields(&format!("metadata.name={}", self.template.name_any())).limit(PAGE_SIZE);
        let mut children = Vec::new();
        loop {
            let page = api.list(&named).await?;
            self.heartbeat.beat();
            named.continue_token = page.metadata.continue_.clone().filter(|token| !token.is_empty());
            let listed = page.into_iter().filter_map(Clipped::readable);
            children.extend(listed.map(|child| (child.namespace().unwrap_or_default(), Child::of(&child))));
            if named.continue_token.is_none() {
                break;
            }
        }
        let namesakes = children.iter().map(|(namespace, child)| (namespace.as_str(), child)).collect();
        let plan = plan(&self.blueprint(), control_planes, &namesakes);
        let errors = self.apply(&plan).await;
        if errors.is_empty() {
            self.set_finalizer(false).await?;
        } else {
            self.report(&plan, control_planes, &errors).await?;
        }
        Ok(errors.is_empty())
    }

    /// The namespaces that failed, in order.
    async fn apply<'p>(&self, plan: &'p Plan) -> Vec<(&'p str, WriteError)> {
        let blueprint = self.blueprint();
        let attempts = stream::iter(&plan.actions).map(async |(namespace, action)| {
            let result = self.act(&blueprint, namespace, action).await;
            self.heartbeat.beat();
            result.err().map(|error| (namespace.as_str(), error))
        });
        let mut errors: Vec<_> =
            attempts.buffer_unordered(CONCURRENT_WRITES).filter_map(std::future::ready).collect().await;
        errors.sort_by_key(|(namespace, _)| *namespace);
        errors
    }

    async fn act(&self, blueprint: &Blueprint<'_>, namespace: &str, action: &Action) -> Result<(), WriteError> {
        let api = Api::<VpcEndpoint>::namespaced(self.ctx.kube.clone(), namespace);
        let name = self.template.name_any();
        let done = match action {
            Action::Create => {
                self.check_leadership()?;
                api.create(&PostParams::default(), &blueprint.new_child()).await?;
                "Created"
            }
            Action::Update(uid) => {
                let live = api.get(&name).await?;
                let child = Child::of(&live);
                if child.uid != *uid || !blueprint.owns(&child, true) || blueprint.is_met_by(&child) {
                    return Ok(());
                }
                let patch = serde_json::from_value(blueprint.patch_for(&live)).map_err(kube::Error::SerdeError)?;
                self.check_leadership()?;
                api.patch(&name, &PatchParams::default(), &Patch::Json::<()>(patch)).await?;
                "Updated"
            }
            Action::Delete(uid) => {
                let only_that_one = Preconditions { uid: uid.clone(), resource_version: None };
                self.check_leadership()?;
                api.delete(&name, &DeleteParams::default().preconditions(only_that_one)).await?;
                "Deleted"
            }
        };
        let message = format!("{done} VpcEndpoint {namespace}/{name}");
        tracing::info!(namespace = self.template.namespace(), name, "{message}");
        self.ctx.events.normal(self.template.object_ref(&()), done, &message);
        Ok(())
    }

    async fn report(
        &self,
        plan: &Plan,
        control_planes: &ControlPlanes,
        errors: &[(&str, WriteError)],
    ) -> Result<(), WriteError> {
        let failures = errors.iter().filter(|(_, error)| !error.is_race());
        let failures: Vec<_> = failures.map(|(namespace, error)| format!("in {namespace}: {error}")).collect();
        let verdict = Verdict::new(plan, control_planes.availability, &failures);
        let status = verdict.status(self.template, plan, Timestamp::now());
        if self.template.status.as_ref() == Some(&status) {
            return Ok(());
        }
        if matches!(verdict.state, State::Failing | State::Stalled) {
            let (namespace, name) = (self.template.namespace(), self.template.name_any());
            tracing::warn!(namespace, name, reason = verdict.reason, "{}", verdict.message);
            self.ctx.events.warning(self.template.object_ref(&()), verdict.reason, &verdict.message);
        }
        let patch = json!({ "metadata": { "resourceVersion": self.template.resource_version() }, "status": status });
        self.check_leadership()?;
        self.templates().patch_status(&self.template.name_any(), &PatchParams::default(), &Patch::Merge(patch)).await?;
        Ok(())
    }

    async fn set_finalizer(&self, present: bool) -> Result<(), WriteError> {
        let others = self.template.finalizers().iter().map(String::as_str).filter(|finalizer| *finalizer != FINALIZER);
        let finalizers: Vec<_> = others.chain(present.then_some(FINALIZER)).collect();
        let patch =
            json!({ "metadata": { "resourceVersion": self.template.resource_version(), "finalizers": finalizers } });
        self.check_leadership()?;
        self.templates().patch(&self.template.name_any(), &PatchParams::default(), &Patch::Merge(patch)).await?;
        Ok(())
    }

    fn blueprint(&self) -> Blueprint<'_> {
        Blueprint::new(self.template, &self.ctx.namespace)
    }

    fn templates(&self) -> Api<VpcEndpointTemplate> {
        Api::namespaced(self.ctx.kube.clone(), &self.template.namespace().unwrap_or_default())
    }

    fn check_leadership(&self) -> Result<(), WriteError> {
        if self.ctx.leadership.is_held() { Ok(()) } else { Err(WriteError::NotLeader) }
    }
}
