//! AvoConfig: its settings, how it is read, and how changes are followed.

mod follow;
mod parse;
mod settings;
mod source;
#[cfg(test)]
mod tests;
mod values;

pub use follow::{ConfigHandle, Follower};
pub use parse::{LIMITS, Parsed, from_document, parse, schema};
pub use settings::{Bucket, Config, LeaderElection, RateLimits};
pub use source::{CONFIG_MAP_KEY, CONFIG_MAP_NAME, LoadError, load, load_file};
pub use values::{AwsService, BindAddress, ServiceEndpoint};
