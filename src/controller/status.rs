//! Replacing an object's status.

use std::fmt::Debug;

use k8s_openapi::NamespaceResourceScope;
use kube::api::{Patch, PatchParams};
use kube::{Resource, ResourceExt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::cluster::clipped;
use crate::operator::Context;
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

pub fn check_leadership(ctx: &Context) -> Result<(), StoreError> {
    ctx.leadership.is_held().then_some(()).ok_or(StoreError::NotLeading)
}

/// Only this operator writes status, so an edit of the spec meanwhile is no conflict. A new object of the same name is.
pub async fn replace<K>(ctx: &Context, object: &K, status: &impl Serialize) -> Result<K, StoreError>
where
    K: Resource<Scope = NamespaceResourceScope, DynamicType = ()> + Clone + DeserializeOwned + Debug,
{
    check_leadership(ctx)?;
    let operations = json!([
        {"op": "test", "path": "/metadata/uid", "value": object.uid()},
        {"op": "add", "path": "/status", "value": status},
    ]);
    let patch = Patch::<()>::Json(serde_json::from_value(operations).map_err(kube::Error::SerdeError)?);
    let api = clipped::api::<K>(&ctx.kube, object.namespace().as_deref());
    Ok(api.patch_status(&object.name_any(), &PatchParams::default(), &patch).await?.into_object()?)
}
