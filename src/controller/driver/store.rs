//! Writes to the object itself: its finalizer and its status.

use std::sync::Arc;

use kube::api::{Patch, PatchParams};
use kube::core::object::HasStatus;
use kube::{Api, Resource, ResourceExt};
use serde_json::json;

use super::Driver;
use crate::api::managed::Managed;
use crate::clock;
use crate::cluster::clipped::{self, Clipped};
use crate::controller::reconciler::{Reconciler, StatusOf};
use crate::operator::client::status_code;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("this replica no longer leads")]
    NotLeading,
    #[error(transparent)]
    Kube(#[from] kube::Error),
}

impl StoreError {
    /// The object changed or went meanwhile, which its watch is about to say.
    pub fn is_race(&self) -> bool {
        matches!(self, Self::Kube(error) if matches!(status_code(error), Some(404 | 409)))
    }
}

impl<R: Reconciler> Driver<R> {
    fn api_for(&self, object: &R::Object) -> Result<Api<Clipped<R::Object>>, StoreError> {
        let api = clipped::api(&self.ctx.kube, object.meta().namespace.as_deref());
        self.ctx.leadership.is_held().then_some(api).ok_or(StoreError::NotLeading)
    }

    pub(super) async fn set_finalizer(&self, object: &mut Arc<R::Object>, is_wanted: bool) -> Result<(), StoreError> {
        let Some(ours) = <R::Object>::FINALIZER.filter(|_| object.has_own_finalizer() != is_wanted) else {
            return Ok(());
        };
        let others = object.finalizers().iter().map(String::as_str).filter(|finalizer| *finalizer != ours);
        let finalizers: Vec<&str> = others.chain(is_wanted.then_some(ours)).collect();
        // The version keeps others' finalizers from being overwritten.
        let patch =
            Patch::Merge(json!({"metadata": {"resourceVersion": object.resource_version(), "finalizers": finalizers}}));
        let written =
            Box::pin(self.api_for(object)?.patch(&object.name_any(), &PatchParams::default(), &patch)).await?;
        *object = self.reconciler.objects().note_written(written.into_object()?);
        Ok(())
    }

    /// Only this operator writes status, so an edit of the spec meanwhile is no conflict. A new object of the same name is.
    pub(super) async fn store_status(
        &self,
        object: &mut Arc<R::Object>,
        status: &StatusOf<R>,
    ) -> Result<(), StoreError> {
        if object.status() == Some(status) {
            return Ok(());
        }
        let _turn = Box::pin(clock::in_queue(self.status_turns.acquire())).await;
        let operations = json!([
            {"op": "test", "path": "/metadata/uid", "value": object.uid()},
            {"op": "add", "path": "/status", "value": status},
        ]);
        let patch = Patch::<()>::Json(serde_json::from_value(operations).map_err(kube::Error::SerdeError)?);
        let written =
            Box::pin(self.api_for(object)?.patch_status(&object.name_any(), &PatchParams::default(), &patch)).await?;
        self.announce_status(object, status);
        *object = self.reconciler.objects().note_written(written.into_object()?);
        Ok(())
    }
}
