//! What all of the operator's kinds have in common.

use std::fmt::Debug;

use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::{Resource, ResourceExt};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) trait Managed:
    Resource<Scope = NamespaceResourceScope, DynamicType = ()>
    + Clone
    + Debug
    + PartialEq
    + Serialize
    + DeserializeOwned
    + Send
    + 'static
{
    type Status: Clone + Default + PartialEq + Serialize;

    /// `None` for a kind that leaves nothing to clean up.
    const FINALIZER: Option<&'static str> = None;
    /// The annotations that its plan reads.
    const ANNOTATIONS: &'static [&'static str] = &[];

    fn stored_status(&self) -> Option<&Self::Status>;

    fn conditions(status: &Self::Status) -> &[Condition];

    /// The ids by which other objects' plans find it.
    fn used_resources(&self) -> Vec<String> {
        Vec::new()
    }

    fn generation(&self) -> i64 {
        self.meta().generation.unwrap_or_default()
    }

    fn is_deleted(&self) -> bool {
        self.meta().deletion_timestamp.is_some()
    }

    fn has_own_finalizer(&self) -> bool {
        self.finalizers().iter().any(|finalizer| Some(finalizer.as_str()) == Self::FINALIZER)
    }

    /// False once it is deleted and cleaned up, and only others' finalizers keep it.
    fn needs_reconciling(&self) -> bool {
        !self.is_deleted() || self.has_own_finalizer() || Self::FINALIZER.is_none()
    }
}

/// The items of [`Managed`] that only say where the status and its conditions are.
macro_rules! status_accessors {
    ($status:ty) => {
        type Status = $status;

        fn stored_status(&self) -> Option<&$status> {
            self.status.as_ref()
        }

        fn conditions(status: &$status) -> &[k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition] {
            &status.conditions
        }
    };
}
pub(super) use status_accessors;
