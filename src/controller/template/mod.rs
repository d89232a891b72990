//! Keeps one VpcEndpoint in each HostedControlPlane's namespace for every VpcEndpointTemplate.

mod child;
mod pass;
mod plan;
mod report;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use kube::api::{ApiResource, DynamicObject, GroupVersionKind};
use kube::runtime::watcher;
use kube::{Api, ResourceExt};
use tokio::time::{Instant, sleep_until};

use self::child::Child;
use self::pass::Pass;
use self::plan::ControlPlanes;
use crate::api::{VpcEndpoint, VpcEndpointTemplate};
use crate::cluster::PAGE_SIZE;
use crate::cluster::clipped::{self, Clipped};
use crate::operator::mirror::{Availability, Change, Key, Mirror};
use crate::operator::{Context, Heartbeat};

pub const NAME: &str = "template";

/// Lets a burst of changes share one pass.
const DEBOUNCE: Duration = Duration::from_millis(200);
const MAX_BACKOFF: Duration = Duration::from_secs(30);

struct Driver {
    ctx: Arc<Context>,
    heartbeat: Heartbeat,
    templates: Mirror<Clipped<VpcEndpointTemplate>, Option<VpcEndpointTemplate>>,
    endpoints: Mirror<Clipped<VpcEndpoint>, Option<Child>>,
    /// Whether each is terminating.
    control_planes: Mirror<DynamicObject, bool>,
    due: BTreeMap<Key, Instant>,
    backoffs: BTreeMap<Key, Duration>,
}

pub async fn run(ctx: Arc<Context>) {
    let mut driver = Driver::new(ctx);
    loop {
        driver.heartbeat.beat();
        driver.step().await;
    }
}

impl Driver {
    fn new(ctx: Arc<Context>) -> Self {
        let kind =
            ApiResource::from_gvk(&GroupVersionKind::gvk("hypershift.openshift.io", "v1beta1", "HostedControlPlane"));
        let control_planes = match ctx.served_namespace() {
            Some(namespace) => Api::namespaced_with(ctx.kube.clone(), &namespace, &kind),
            None => Api::all_with(ctx.kube.clone(), &kind),
        };
        let (all, namespace) = (watcher::Config::default().page_size(PAGE_SIZE), ctx.served_namespace());
        let (namespace, metrics) = (namespace.as_deref(), || Some(ctx.metrics.clone()));
        Self {
            heartbeat: ctx.health.heartbeat(NAME),
            templates: Mirror::new(clipped::api(&ctx.kube, namespace), all.clone(), Clipped::readable)
                .reporting_to(metrics()),
            endpoints: Mirror::new(clipped::api(&ctx.kube, namespace), all.clone(), |it| {
                it.readable().as_ref().map(Child::of)
            })
            .reporting_to(metrics()),
            control_planes: Mirror::new(control_planes, all, |plane: DynamicObject| {
                plane.metadata.deletion_timestamp.is_some()
            })
            .reporting_to(metrics()),
            due: BTreeMap::new(),
            backoffs: BTreeMap::new(),
            ctx,
        }
    }

    async fn step(&mut self) {
        let next = self.due.values().min().copied().unwrap_or_else(|| Instant::now() + MAX_BACKOFF);
        let change = tokio::select! {
            change = self.templates.changed() => change,
            change = self.endpoints.changed() => change,
            _ = self.control_planes.changed() => Change::Everything,
            () = sleep_until(next) => return self.reconcile_due().await,
        };
        // A child has its template's name.
        let concerns = |(_, name): &&Key| !matches!(&change, Change::Object((_, changed)) if changed != name);
        let soon = Instant::now() + DEBOUNCE;
        for key in self.templates.objects().keys().filter(concerns) {
            self.due.entry(key.clone()).and_modify(|due| *due = soon.min(*due)).or_insert(soon);
        }
    }

    async fn reconcile_due(&mut self) {
        let now = Instant::now();
        let keys: Vec<Key> = self.due.extract_if(.., |_, due| *due <= now).map(|(key, _)| key).collect();
        // Each listing wakes every template when it arrives.
        if self.endpoints.availability() != Availability::Listed
            || self.control_planes.availability() == Availability::Unknown
        {
            return;
        }
        let control_planes = ControlPlanes::new(self.control_planes.availability(), self.control_planes.objects());
        for key in keys {
            let backoff = self.backoffs.remove(&key).map_or(Duration::from_secs(1), |last| MAX_BACKOFF.min(last * 2));
            if let Some(Some(template)) = self.templates.objects().get(&key)
                && !self.reconcile(template, &control_planes).await
            {
                self.due.insert(key.clone(), Instant::now() + backoff);
                self.backoffs.insert(key, backoff);
            }
        }
    }

    /// Whether nothing is left to retry.
    async fn reconcile(&self, template: &VpcEndpointTemplate, control_planes: &ControlPlanes) -> bool {
        let started = Instant::now();
        let name = template.name_any();
        let namesakes = self.endpoints.objects().iter().filter(|((_, endpoint), _)| *endpoint == name);
        let namesakes =
            namesakes.filter_map(|((namespace, _), child)| Some((namespace.as_str(), child.as_ref()?))).collect();
        let pass = Pass { ctx: &self.ctx, heartbeat: &self.heartbeat, template };
        let settled = pass.run(control_planes, &namesakes).await.unwrap_or_else(|error| {
            if !error.is_race() {
                tracing::warn!(namespace = template.namespace(), name, %error, "cannot update a VpcEndpointTemplate");
            }
            false
        });
        self.ctx.metrics.reconciled(NAME, if settled { "success" } else { "retry" }, started.elapsed());
        settled
    }
}
