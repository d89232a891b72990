//! A watched kind that many tasks read, with an index.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use kube::api::{ApiResource, DynamicObject, GroupVersionKind};
use kube::runtime::watcher;
use kube::{Api, Client, Resource};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;

use crate::operator::Metrics;
use crate::operator::mirror::{Availability, Change, Key, Mirror};
use crate::plan::{Kind, Problem, reason};

/// A page is in memory whole while it is read, and the API server lets one object have 1.5 MB.
pub(crate) const PAGE_SIZE: u32 = 20;

pub struct Replica<T> {
    contents: Mutex<Contents<T>>,
    /// What an object can be found by.
    labels: fn(&T) -> Vec<String>,
    metrics: Option<Metrics>,
}

struct Contents<T> {
    availability: Availability,
    objects: BTreeMap<Key, T>,
    index: BTreeSet<(String, Key)>,
}

/// A kind that the operator has no type for.
pub fn dynamic_api(
    kube: &Client,
    namespace: Option<&str>,
    [group, version, kind, plural]: [&str; 4],
) -> Api<DynamicObject> {
    let kind = ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk(group, version, kind), plural);
    match namespace {
        Some(namespace) => Api::namespaced_with(kube.clone(), namespace, &kind),
        None => Api::all_with(kube.clone(), &kind),
    }
}

impl<T> Default for Replica<T> {
    fn default() -> Self {
        Self::indexed_by(|_| Vec::new())
    }
}

impl<T> Replica<T> {
    pub fn indexed_by(labels: fn(&T) -> Vec<String>) -> Self {
        let contents =
            Contents { availability: Availability::Unknown, objects: BTreeMap::new(), index: BTreeSet::new() };
        Self { contents: Mutex::new(contents), labels, metrics: None }
    }

    pub(crate) fn reporting_to(self, metrics: &Metrics) -> Self {
        Self { metrics: Some(metrics.clone()), ..self }
    }

    /// Fails while the kind exists and nothing is known of its objects.
    pub(crate) fn check_listed(&self, kind: &str) -> Result<(), Problem> {
        if self.availability() != Availability::Failing {
            return Ok(());
        }
        let message = format!(
            "The API server fails to list {kind} objects; see the operator's log for its error, and check that kind's \
             conversion webhook"
        );
        Err(Problem::new(Kind::Retrying, reason::KIND_UNAVAILABLE, message).unverified())
    }

    pub fn availability(&self) -> Availability {
        self.contents.lock().availability
    }

    /// Replaces or removes an object, and returns the one before.
    pub fn put(&self, key: &Key, object: Option<T>) -> Option<T> {
        let mut contents = self.contents.lock();
        let earlier = contents.objects.remove(key);
        for label in earlier.iter().flat_map(self.labels) {
            contents.index.remove(&(label, key.clone()));
        }
        if let Some(object) = object {
            contents.index.extend((self.labels)(&object).into_iter().map(|label| (label, key.clone())));
            contents.objects.insert(key.clone(), object);
        }
        earlier
    }
}

impl<T: Clone + PartialEq> Replica<T> {
    pub fn get(&self, namespace: &str, name: &str) -> Option<T> {
        self.contents.lock().objects.get(&(namespace.to_owned(), name.to_owned())).cloned()
    }

    pub fn all(&self) -> Vec<(Key, T)> {
        self.contents.lock().objects.iter().map(|(key, object)| (key.clone(), object.clone())).collect()
    }

    pub fn in_namespace(&self, namespace: &str) -> Vec<T> {
        let contents = self.contents.lock();
        let from_there = contents.objects.range((namespace.to_owned(), String::new())..);
        from_there.take_while(|((candidate, _), _)| candidate == namespace).map(|(_, object)| object.clone()).collect()
    }

    pub fn labelled(&self, label: &str) -> Vec<T> {
        let contents = self.contents.lock();
        let from_there = contents.index.range((label.to_owned(), Key::default())..);
        from_there
            .take_while(|(candidate, _)| candidate == label)
            .filter_map(|(_, key)| contents.objects.get(key).cloned())
            .collect()
    }

    /// Never returns. `changed` is given the key and the object before, or `None` after a listing that differs.
    pub async fn follow<K>(&self, api: Api<K>, keep: fn(K) -> T, changed: impl Fn(Option<(&Key, Option<T>)>))
    where
        K: Resource + Clone + DeserializeOwned + Debug + Send + 'static,
    {
        let mut mirror =
            Mirror::new(api, watcher::Config::default().page_size(PAGE_SIZE), keep).reporting_to(self.metrics.clone());
        loop {
            match mirror.changed().await {
                Change::Object(key) => changed(Some((&key, self.put(&key, mirror.objects().get(&key).cloned())))),
                Change::Everything => {
                    if self.replace(mirror.availability(), mirror.objects()) {
                        changed(None);
                    }
                }
            }
        }
    }

    /// Says whether anything differs. A quiet watch expires now and then, and its fresh listing must not wake a fleet.
    fn replace(&self, availability: Availability, objects: &BTreeMap<Key, T>) -> bool {
        let empty = Contents { availability, objects: BTreeMap::new(), index: BTreeSet::new() };
        let differs = {
            let earlier = std::mem::replace(&mut *self.contents.lock(), empty);
            earlier.availability != availability || earlier.objects != *objects
        };
        objects.iter().for_each(|(key, object)| drop(self.put(key, Some(object.clone()))));
        differs
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fresh_listing_is_news_only_if_it_differs() {
        let replica = Replica::<u8>::indexed_by(|value| vec![value.to_string()]);
        let listing = |value| BTreeMap::from([(Key::default(), value)]);
        assert!(replica.replace(Availability::Listed, &BTreeMap::new()));
        assert!(replica.replace(Availability::Listed, &listing(1)));
        assert!(!replica.replace(Availability::Listed, &listing(1)));
        assert!(replica.replace(Availability::Listed, &listing(2)));
        assert!(replica.replace(Availability::Forbidden, &listing(2)));
        assert_eq!((replica.labelled("1"), replica.labelled("2")), (vec![], vec![2]));
    }
}
