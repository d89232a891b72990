//! Replacing the Go operator in place: its fields, its other two controllers, its metrics and what it leaves behind.

pub mod acceptance;
mod credentials;
mod fields;
mod harm;
mod held;
pub mod leftovers;
mod loose_ends;
mod metrics;
pub mod referents;
mod schema;
mod takeover;
mod template;

/// An account that is neither the cluster's nor the service's.
const OTHER_ACCOUNT: &str = "222222222222";
