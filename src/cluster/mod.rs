//! The Kubernetes side: local copies of what objects refer to, and one resolved description of what each wants.

mod access;
pub(crate) mod clipped;
mod infrastructure;
mod nodes;
mod objects;
mod references;
mod replica;
mod resolve;
mod secrets;
mod services;

use std::sync::Arc;

use kube::Client;

pub use infrastructure::{Environment, Infrastructure};
pub use objects::{Neighbourhood, Objects};
pub(crate) use replica::PAGE_SIZE;
pub use replica::{Replica, dynamic_api};
pub use resolve::Resolved;
pub use services::Services;

use self::nodes::NodeWatch;
use self::references::References;
use self::secrets::Secrets;
use crate::aws::Aws;
use crate::operator::mirror::Key;
use crate::operator::{Events, Metrics};

/// Everything that a VpcEndpoint's plan is made from.
pub struct World {
    pub environment: Arc<Environment>,
    pub objects: Objects,
    pub services: Services,
    pub aws: Aws,
    nodes: NodeWatch,
    references: References,
    secrets: Secrets,
    operator_namespace: String,
}

/// Whose plans a change in the cluster may alter.
pub enum Affected {
    Object(Key),
    Namespace(String),
    Everything,
}

impl World {
    /// Empty until [`Self::follow`] is polled. `namespace` confines it, as `cacheNamespace` does.
    pub async fn new(
        kube: &Client,
        operator_namespace: &str,
        namespace: Option<&str>,
        environment: Environment,
        metrics: Metrics,
    ) -> Self {
        let environment = Arc::new(environment);
        Self {
            aws: Aws::new(environment.clone(), metrics.clone()).await,
            environment,
            objects: Objects::new(kube, namespace, &metrics),
            services: Services::new(kube, namespace, &metrics),
            nodes: NodeWatch::new(kube, &metrics),
            references: References::new(kube, namespace, &metrics),
            secrets: Secrets::new(kube.clone()),
            operator_namespace: operator_namespace.to_owned(),
        }
    }

    /// Keeps the copies up to date. Never returns.
    pub async fn follow(&self, events: Option<&Events>, notify: &dyn Fn(Affected)) {
        tokio::join!(
            self.environment.infrastructure.follow(events, || notify(Affected::Everything)),
            self.objects.follow(notify),
            self.services.follow(notify),
            self.nodes.follow(|| notify(Affected::Everything)),
            self.references.follow(notify),
        );
    }

    /// Whether every kind has been listed, or is known to be absent or failing. Until then, absence means nothing.
    pub fn is_loaded(&self) -> bool {
        self.environment.infrastructure.is_loaded()
            && self.objects.is_loaded()
            && self.services.is_loaded()
            && self.nodes.is_loaded()
            && self.references.is_loaded()
    }

    pub fn around<'a>(&'a self, key: &'a Key) -> Neighbourhood<'a> {
        Neighbourhood { world: self, key }
    }
}
