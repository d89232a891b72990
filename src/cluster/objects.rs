//! Every VpcEndpoint, and what each one's plan needs to know of the others.

use std::collections::BTreeMap;
use std::sync::Arc;

use kube::Client;
use parking_lot::Mutex;

use super::{Affected, ClusterState, ObjectStore};
use crate::api::VpcEndpoint;
use crate::model::{Key, KubeService};
use crate::operator::Metrics;
use crate::plan::{Cluster, Problem};
use crate::watch::cache::key_of;

pub struct Objects {
    pub(crate) store: ObjectStore<VpcEndpoint>,
    /// The VPC of each object that has chosen one and has no endpoint yet.
    pending_vpcs: Mutex<BTreeMap<Key, String>>,
}

impl Objects {
    pub(super) fn new(kube: &Client, namespace: Option<&str>, metrics: &Metrics) -> Self {
        Self { store: ObjectStore::new(kube, namespace, metrics), pending_vpcs: Mutex::default() }
    }

    pub(super) async fn follow(&self, notify: &dyn Fn(Affected)) {
        // An endpoint that two objects shared is now the other's alone.
        let wake_sharers = |key: &Key, left: &VpcEndpoint| {
            let sharers = left.status.iter().flat_map(|status| self.users_of(&status.security_group_id, key));
            sharers.for_each(|sharer| notify(Affected::Object(key_of(&*sharer))));
        };
        self.store.follow(notify, wake_sharers).await;
    }

    pub(crate) fn set_pending_vpc(&self, key: &Key, vpc_id: Option<&str>) {
        match vpc_id {
            Some(vpc_id) => self.pending_vpcs.lock().insert(key.clone(), vpc_id.to_owned()),
            None => self.pending_vpcs.lock().remove(key),
        };
    }

    fn users_of(&self, resource_id: &str, except: &Key) -> Vec<Arc<VpcEndpoint>> {
        let is_excepted = |user: &VpcEndpoint| {
            user.metadata.name.as_ref() == Some(&except.1) && user.metadata.namespace.as_ref() == Some(&except.0)
        };
        self.store.cache.labelled(resource_id).into_iter().flatten().filter(|user| !is_excepted(user)).collect()
    }
}

/// The cluster as one object sees it.
pub struct Neighbourhood<'a> {
    pub(super) cluster: &'a ClusterState,
    pub(super) key: &'a Key,
}

impl Cluster for Neighbourhood<'_> {
    fn users_of(&self, resource_id: &str) -> Vec<Arc<VpcEndpoint>> {
        self.cluster.objects.users_of(resource_id, self.key)
    }

    fn heading_for(&self, vpc_id: &str) -> usize {
        self.cluster
            .objects
            .pending_vpcs
            .lock()
            .iter()
            .filter(|(key, chosen)| *key != self.key && *chosen == vpc_id)
            .count()
    }

    fn service(&self, name: &str) -> Option<Arc<KubeService>> {
        self.cluster.services.get(&self.key.0, name)
    }

    fn owned_services(&self) -> Vec<Arc<KubeService>> {
        self.cluster.services.owned_by(self.key)
    }

    fn check_services(&self) -> Result<(), Problem> {
        self.cluster.services.check_listed()
    }
}
