//! Writes to the VpcEndpoint itself: its finalizer and its status.

use std::sync::Arc;

use kube::ResourceExt;
use kube::api::{Patch, PatchParams};
use serde_json::json;

use super::Driver;
use crate::api::endpoint::FINALIZER;
use crate::api::{VpcEndpoint, VpcEndpointStatus};
use crate::cluster::clipped;
use crate::controller::status::{self, StoreError};

impl Driver {
    pub(super) async fn set_finalizer(&self, object: &mut Arc<VpcEndpoint>, is_wanted: bool) -> Result<(), StoreError> {
        if object.has_finalizer() == is_wanted {
            return Ok(());
        }
        status::check_leadership(&self.ctx)?;
        let others = object.finalizers().iter().map(String::as_str).filter(|finalizer| *finalizer != FINALIZER);
        let finalizers: Vec<&str> = others.chain(is_wanted.then_some(FINALIZER)).collect();
        // The version keeps others' finalizers from being overwritten.
        let patch = json!({"metadata": {"resourceVersion": object.resource_version(), "finalizers": finalizers}});
        let api = clipped::api::<VpcEndpoint>(&self.ctx.kube, object.namespace().as_deref());
        let written = Box::pin(api.patch(&object.name_any(), &PatchParams::default(), &Patch::Merge(patch)))
            .await?
            .into_object()?;
        *object = self.world.objects.note_written(written);
        Ok(())
    }

    pub(super) async fn store_status(
        &self,
        object: &mut Arc<VpcEndpoint>,
        status: &VpcEndpointStatus,
    ) -> Result<(), StoreError> {
        if object.status.as_ref() != Some(status) {
            let written = Box::pin(status::replace(&self.ctx, &**object, status)).await?;
            self.announce_status(object, status);
            *object = self.world.objects.note_written(written);
        }
        Ok(())
    }
}
