//! Every VpcEndpoint, and what each one's plan needs to know of the others.

use std::collections::BTreeMap;
use std::sync::Arc;

use kube::{Api, Client, ResourceExt};
use parking_lot::Mutex;

use super::clipped::{self, Clipped};
use super::replica::Replica;
use super::{Affected, World};
use crate::api::VpcEndpoint;
use crate::api::endpoint::MIGRATE_DNS_ANNOTATION;
use crate::model::KubeService;
use crate::operator::Metrics;
use crate::operator::mirror::{Availability, Key};
use crate::plan::{Cluster, Problem};

/// `None` is an object that could not be read. It must not stall the watch.
type Stored = Option<Arc<VpcEndpoint>>;

pub struct Objects {
    api: Api<Clipped<VpcEndpoint>>,
    replica: Replica<Stored>,
    /// What the API server answered to our last write of an object, until the watch has caught up with it.
    written: Mutex<BTreeMap<Key, Arc<VpcEndpoint>>>,
    /// The VPC of each object that has chosen one and has no endpoint yet.
    heading: Mutex<BTreeMap<Key, String>>,
}

impl Objects {
    pub(super) fn new(kube: &Client, namespace: Option<&str>, metrics: &Metrics) -> Self {
        Self {
            api: clipped::api(kube, namespace),
            replica: Replica::indexed_by(resource_ids).reporting_to(metrics),
            written: Mutex::default(),
            heading: Mutex::default(),
        }
    }

    pub(super) async fn follow(&self, notify: &dyn Fn(Affected)) {
        let follow = self.replica.follow(self.api.clone(), keep, |change| {
            let Some((key, earlier)) = change else {
                self.written.lock().retain(|key, written| self.is_ahead(key, written));
                return notify(Affected::Everything);
            };
            let current = self.replica.get(&key.0, &key.1).flatten();
            let written = self.written.lock().remove(key);
            match written {
                Some(written) if self.is_ahead(key, &written) => {
                    return drop(self.written.lock().insert(key.clone(), written));
                }
                // Only the echo of our own status.
                Some(written) if current.as_ref() == Some(&written) => {}
                _ => notify(Affected::Object(key.clone())),
            }
            // An endpoint that two objects shared is now the other's alone.
            let left =
                earlier.flatten().filter(|_| current.is_none_or(|object| object.metadata.deletion_timestamp.is_some()));
            let sharers = left
                .iter()
                .filter_map(|object| object.status.as_ref())
                .flat_map(|status| self.users_of(&status.security_group_id, key));
            sharers.for_each(|sharer| notify(Affected::Object(key_of(&sharer))));
        });
        follow.await;
    }

    pub(super) fn is_loaded(&self) -> bool {
        self.replica.availability() == Availability::Listed
    }

    pub fn get(&self, key: &Key) -> Option<Arc<VpcEndpoint>> {
        self.written.lock().get(key).cloned().or_else(|| self.replica.get(&key.0, &key.1).flatten())
    }

    pub fn all(&self) -> Vec<(Key, Arc<VpcEndpoint>)> {
        self.replica.all().into_iter().filter_map(|(key, object)| Some((key, object?))).collect()
    }

    /// Takes in the API server's answer to a write, so that the next pass does not start from an older status.
    pub fn note_written(&self, object: VpcEndpoint) -> Arc<VpcEndpoint> {
        let (key, object) = (key_of(&object), slim(object));
        if self.is_ahead(&key, &object) {
            self.written.lock().insert(key, object.clone());
        }
        object
    }

    /// Resource versions are opaque in principle. Where they are not numbers, the watch is believed.
    fn is_ahead(&self, key: &Key, written: &VpcEndpoint) -> bool {
        let version = |object: &VpcEndpoint| object.metadata.resource_version.as_ref()?.parse::<u128>().ok();
        let watched = self.replica.get(&key.0, &key.1).flatten();
        watched
            .is_some_and(|watched| watched.metadata.uid == written.metadata.uid && version(&watched) < version(written))
    }

    pub fn set_heading(&self, key: &Key, vpc_id: Option<&str>) {
        match vpc_id {
            Some(vpc_id) => self.heading.lock().insert(key.clone(), vpc_id.to_owned()),
            None => self.heading.lock().remove(key),
        };
    }

    fn users_of(&self, resource_id: &str, except: &Key) -> Vec<Arc<VpcEndpoint>> {
        let is_excepted = |user: &VpcEndpoint| {
            user.metadata.name.as_ref() == Some(&except.1) && user.metadata.namespace.as_ref() == Some(&except.0)
        };
        self.replica.labelled(resource_id).into_iter().flatten().filter(|user| !is_excepted(user)).collect()
    }
}

fn key_of(object: &VpcEndpoint) -> Key {
    (object.namespace().unwrap_or_default(), object.name_any())
}

fn keep(object: Clipped<VpcEndpoint>) -> Stored {
    object.readable().map(slim)
}

/// Thousands stay in memory, and most of an object's size is metadata that no plan reads.
fn slim(mut object: VpcEndpoint) -> Arc<VpcEndpoint> {
    let metadata = &mut object.metadata;
    (metadata.managed_fields, metadata.labels, metadata.owner_references) = (None, None, None);
    let annotation = metadata.annotations.take().and_then(|mut all| all.remove_entry(MIGRATE_DNS_ANNOTATION));
    metadata.annotations = annotation.map(|entry| [entry].into());
    // A clone has no spare capacity, and does not pin the freed memory of the page that it came in.
    Arc::new(object.clone())
}

fn resource_ids(object: &Stored) -> Vec<String> {
    let staying = object.as_ref().filter(|object| object.metadata.deletion_timestamp.is_none());
    staying.and_then(|object| object.status.as_ref()).map(|status| status.resource_ids()).unwrap_or_default()
}

/// The cluster as one object sees it.
pub struct Neighbourhood<'a> {
    pub(super) world: &'a World,
    pub(super) key: &'a Key,
}

impl Cluster for Neighbourhood<'_> {
    fn users_of(&self, resource_id: &str) -> Vec<Arc<VpcEndpoint>> {
        self.world.objects.users_of(resource_id, self.key)
    }

    fn heading_for(&self, vpc_id: &str) -> usize {
        self.world.objects.heading.lock().iter().filter(|(key, chosen)| *key != self.key && *chosen == vpc_id).count()
    }

    fn service(&self, name: &str) -> Option<Arc<KubeService>> {
        self.world.services.get(&self.key.0, name)
    }

    fn owned_services(&self) -> Vec<Arc<KubeService>> {
        self.world.services.owned_by(self.key)
    }

    fn check_services(&self) -> Result<(), Problem> {
        self.world.services.check_listed()
    }
}
