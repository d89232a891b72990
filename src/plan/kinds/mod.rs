//! One plan for each kind of object.

pub(crate) mod acceptance;
pub(super) mod endpoint;
pub(crate) mod endpoint_service;
pub(crate) mod template;
