//! A handle on one Kubernetes object.

use std::time::Duration;

use anyhow::{Context, ensure};
use futures::StreamExt;
use k8s_openapi::api::core::v1::Event;
use kube::Api;
use kube::api::{DynamicObject, ListParams, Patch, PatchParams};
use serde_json::{Value, json};

use crate::status::Status;
use crate::wait::{OrFail, eventually_ok};

#[derive(Clone)]
pub struct Object {
    api: Api<DynamicObject>,
    name: String,
}

impl Object {
    pub(super) fn new(api: Api<DynamicObject>, name: String) -> Self {
        Self { api, name }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub async fn try_get(&self) -> Option<Value> {
        self.api.get_opt(&self.name).await.or_fail().map(|object| json!(object))
    }

    pub async fn get(&self) -> Value {
        self.try_get().await.with_context(|| format!("{} does not exist", self.name)).or_fail()
    }

    pub async fn exists(&self) -> bool {
        self.try_get().await.is_some()
    }

    pub async fn status(&self) -> Status {
        Status::of(&self.get().await).or_fail()
    }

    /// A JSON merge patch. The error is the API server's.
    pub async fn try_patch(&self, patch: Value) -> anyhow::Result<()> {
        self.api.patch(&self.name, &PatchParams::default().validation_strict(), &Patch::Merge(patch)).await?;
        Ok(())
    }

    pub async fn patch(&self, patch: Value) {
        self.try_patch(patch).await.or_fail();
    }

    pub async fn patch_spec(&self, spec: Value) {
        self.patch(json!({"spec": spec})).await;
    }

    /// Merges into the status; `null` wipes it.
    pub async fn patch_status(&self, status: Value) {
        self.api.patch_status(&self.name, &<_>::default(), &Patch::Merge(json!({"status": status}))).await.or_fail();
    }

    pub async fn annotate(&self, key: &str, value: &str) {
        self.patch(json!({"metadata": {"annotations": {key: value}}})).await;
    }

    /// Asks for deletion, without waiting for finalizers.
    pub async fn start_deleting(&self) {
        self.api.delete(&self.name, &<_>::default()).await.or_fail();
    }

    /// Deletes, and waits until the object is gone.
    pub async fn delete(&self) {
        self.start_deleting().await;
        self.gone().await;
    }

    pub async fn gone(&self) {
        self.watch_until(&format!("{} to go", self.name), |object| {
            ensure!(object.is_none(), "it is still there:\n{}", serde_yaml::to_string(&json!(object)["status"])?);
            Ok(())
        })
        .await;
    }

    /// Reads the object again whenever it changes, until `check` passes. Polling would cost the API server far more.
    async fn watch_until<T>(&self, what: &str, check: impl Fn(Option<DynamicObject>) -> anyhow::Result<T>) -> T {
        let (mut changes, mut is_first) =
            (Box::pin(kube::runtime::watcher::watch_object(self.api.clone(), &self.name)), true);
        eventually_ok(what, async || {
            if !std::mem::take(&mut is_first) {
                let _ = tokio::time::timeout(Duration::from_secs(3), changes.next()).await;
            }
            check(self.api.get_opt(&self.name).await?)
        })
        .await
    }

    /// Waits for a status that describes the present spec and passes `check`, and asserts its invariants.
    pub async fn wait_until(&self, what: &str, check: impl Fn(&Status) -> bool) -> Status {
        let status = self
            .watch_until(&format!("{}: {what}", self.name), |object| {
                let object = json!(object.context("it does not exist")?);
                let status = Status::of(&object)?;
                let current = object["metadata"]["generation"] == status.observed_generation;
                ensure!(current && check(&status), "its status is\n{}", serde_yaml::to_string(&object["status"])?);
                Ok(status)
            })
            .await;
        status.assert_invariants();
        status
    }

    pub async fn ready(&self) -> Status {
        self.wait_until("Ready", Status::is_ready).await
    }

    /// Waits until a condition has this status and reason.
    pub async fn condition(&self, kind: &str, holds: bool, reason: &str) -> Status {
        self.wait_until(&format!("{kind}={holds} ({reason})"), |status| status.has(kind, holds, reason)).await
    }

    pub async fn stalled(&self) -> Status {
        self.wait_until("Stalled", |status| status.is_true("Stalled")).await
    }

    /// The Events about this object, also after it has gone.
    pub async fn events(&self) -> Vec<Event> {
        let client = self.api.clone().into_client();
        let events = Api::<Event>::namespaced(client, self.api.namespace().unwrap_or("default"));
        let about_this = ListParams::default().fields(&format!("involvedObject.name={}", self.name));
        events.list(&about_this).await.or_fail().items
    }

    /// Waits for an Event with this reason.
    pub async fn event(&self, reason: &str) -> Event {
        eventually_ok(&format!("a {reason} Event on {}", self.name), async || {
            let events = self.events().await;
            let found = events.iter().find(|event| event.reason.as_deref() == Some(reason)).cloned();
            found.with_context(|| format!("it has {:?}", events.iter().flat_map(|e| &e.reason).collect::<Vec<_>>()))
        })
        .await
    }
}
