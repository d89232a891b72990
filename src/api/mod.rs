//! The kinds, their validation and their status. Nothing here does I/O.

#![allow(clippy::duplicated_attributes, reason = "printer columns share their types")]

pub mod acceptance;
pub mod admission;
#[cfg(test)]
pub(crate) mod arbitrary;
pub mod conditions;
pub mod crds;
pub mod custom_dns;
pub mod endpoint;
pub(crate) mod endpoint_service;
pub mod endpoint_status;
mod endpoint_v1alpha1;
pub mod field_error;
pub mod ledger;
pub(crate) mod limits;
pub(crate) mod managed;
pub mod probe;
pub mod template;
mod unset;
pub mod valid;
pub mod values;

pub use acceptance::{VpcEndpointAcceptance, VpcEndpointAcceptanceSpec, VpcEndpointAcceptanceStatus};
pub use endpoint::{VpcEndpoint, VpcEndpointSpec};
pub use endpoint_status::{DnsPath, VpcEndpointStatus};
pub use field_error::FieldError;
pub use template::{VpcEndpointTemplate, VpcEndpointTemplateSpec, VpcEndpointTemplateStatus};

/// The API group of every kind.
pub const GROUP: &str = "avo.openshift.io";
/// The operator's name as field manager and as the source of Events.
pub const OPERATOR_NAME: &str = "aws-vpce-operator";
