//! The process around the controllers: leader election, health, metrics, Events and shutdown.

pub mod client;
pub mod crd_guard;
mod election;
mod events;
mod health;
pub mod logging;
pub mod metrics;
pub mod mirror;
mod process;
mod servers;
mod supervisor;

use k8s_openapi::NamespaceResourceScope;
use kube::{Api, Client, Resource};

pub use election::Leadership;
pub use events::Events;
pub use health::{Health, Heartbeat};
pub use metrics::Metrics;
pub use process::{Options, run};
pub use supervisor::Controller;

use crate::config::ConfigHandle;

/// What every controller is given.
pub struct Context {
    pub kube: Client,
    /// The operator's own namespace.
    pub namespace: String,
    pub config: ConfigHandle,
    pub metrics: Metrics,
    pub events: Events,
    pub leadership: Leadership,
    pub health: Health,
}

impl Context {
    /// The namespace that `cacheNamespace` confines the controllers to. They are restarted when it changes.
    pub fn served_namespace(&self) -> Option<String> {
        self.config.current().and_then(|config| config.cache_namespace.clone())
    }

    /// The objects of a kind in every namespace that is served.
    pub fn served<K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>>(&self) -> Api<K> {
        match self.served_namespace() {
            Some(namespace) => Api::namespaced(self.kube.clone(), &namespace),
            None => Api::all(self.kube.clone()),
        }
    }
}
