//! The part of each object that matters, with an index.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::sync::Arc;

use kube::runtime::watcher::{self, Event};
use kube::{Api, Resource};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;

use super::{Observer, PAGE_SIZE, Update, Watch};
use crate::model::{Availability, Key, key as digest, key_of};

/// A failure never empties it: unless it is [`Availability::Listed`], it holds what was last seen, and an object's
/// absence proves nothing.
pub struct Cache<T> {
    contents: Mutex<Contents<T>>,
    observer: Option<Observer>,
}

pub struct Contents<T> {
    pub availability: Availability,
    pub objects: BTreeMap<Arc<Key>, T>,
    /// What an object can be found by.
    labels: fn(&T) -> Vec<String>,
    /// By each label's digest.
    index: BTreeSet<(u64, Arc<Key>)>,
    /// The listing so far. `None` is as in `objects`, so that a fleet is not in memory twice.
    listing: BTreeMap<Key, Option<T>>,
}

/// An object's key and what it was before, or `None` if anything may have changed.
pub type Changed<T> = Option<(Key, Option<T>)>;

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self::indexed_by(|_| Vec::new())
    }
}

impl<T> Cache<T> {
    pub fn indexed_by(labels: fn(&T) -> Vec<String>) -> Self {
        Self { contents: Mutex::new(Contents::new(labels)), observer: None }
    }

    pub fn observed_by(self, observer: Observer) -> Self {
        Self { observer: Some(observer), ..self }
    }

    pub fn availability(&self) -> Availability {
        self.contents.lock().availability
    }

    /// Replaces or removes an object, and returns the one before.
    pub fn put(&self, key: &Key, object: Option<T>) -> Option<T> {
        self.contents.lock().put(key, object)
    }
}

impl<T: Clone + PartialEq> Cache<T> {
    pub fn get(&self, namespace: &str, name: &str) -> Option<T> {
        self.contents.lock().objects.get(&(namespace.to_owned(), name.to_owned())).cloned()
    }

    pub fn all(&self) -> Vec<(Key, T)> {
        self.contents.lock().objects.iter().map(|(key, object)| (Key::clone(key), object.clone())).collect()
    }

    pub fn in_namespace(&self, namespace: &str) -> Vec<T> {
        let contents = self.contents.lock();
        let from_there = contents.objects.range::<Key, _>((namespace.to_owned(), String::new())..);
        from_there.take_while(|(key, _)| key.0 == namespace).map(|(_, object)| object.clone()).collect()
    }

    pub fn labelled(&self, label: &str) -> Vec<T> {
        let (contents, label) = (self.contents.lock(), digest(label));
        let entries = contents.index.range((label, Arc::default())..).take_while(|(it, _)| *it == label);
        entries.filter_map(|(_, key)| contents.objects.get(key).cloned()).collect()
    }

    /// Never returns. `changed` is given the key and the object before, or `None` after a listing that differs.
    pub async fn follow<K>(&self, api: Api<K>, keep: fn(K) -> T, changed: impl Fn(Option<(&Key, Option<T>)>))
    where
        K: Resource + Clone + DeserializeOwned + Debug + Send + 'static,
    {
        let mut watch = Watch::new(api, watcher::Config::default().page_size(PAGE_SIZE), self.observer.clone());
        loop {
            let update = watch.next().await;
            let change = self.contents.lock().apply(update, keep);
            match change {
                Some(Some((key, earlier))) => changed(Some((&key, earlier))),
                Some(None) => changed(None),
                None => {}
            }
        }
    }
}

impl<T> Contents<T> {
    pub fn new(labels: fn(&T) -> Vec<String>) -> Self {
        let (objects, index, listing) = Default::default();
        Self { availability: Availability::Unknown, objects, labels, index, listing }
    }

    fn put(&mut self, key: &Key, object: Option<T>) -> Option<T> {
        let (earlier, key) = (self.objects.remove(key), Arc::new(key.clone()));
        for label in earlier.iter().flat_map(self.labels) {
            self.index.remove(&(digest(label), key.clone()));
        }
        if let Some(object) = object {
            self.index.extend((self.labels)(&object).into_iter().map(|label| (digest(label), key.clone())));
            self.objects.insert(key, object);
        }
        earlier
    }
}

impl<T: PartialEq> Contents<T> {
    pub fn apply<K: Resource>(&mut self, update: Update<K>, keep: fn(K) -> T) -> Option<Changed<T>> {
        let keyed = |object: K| (key_of(&object), keep(object));
        match update {
            Update::Unavailable(availability) => {
                self.availability = availability;
                return Some(None);
            }
            Update::Event(Event::Init) => self.listing.clear(),
            Update::Event(Event::InitApply(object)) => {
                let (key, kept) = keyed(object);
                let changed = Some(kept).filter(|kept| self.objects.get(&key) != Some(kept));
                self.listing.insert(key, changed);
            }
            Update::Event(Event::InitDone) => return self.finish_listing().then_some(None),
            Update::Event(Event::Apply(object)) => {
                let (key, kept) = keyed(object);
                if self.objects.get(&key) != Some(&kept) {
                    return Some(Some((key.clone(), self.put(&key, Some(kept)))));
                }
            }
            // Even if whoever deleted it has taken it out already: others may be waiting for that.
            Update::Event(Event::Delete(object)) => {
                return Some(Some((key_of(&object), self.put(&key_of(&object), None))));
            }
        }
        None
    }

    /// Says whether anything differs. A quiet watch expires now and then, and its fresh listing must not wake a fleet.
    fn finish_listing(&mut self) -> bool {
        let listing = std::mem::take(&mut self.listing);
        let gone: Vec<Key> =
            self.objects.keys().map(Arc::as_ref).filter(|key| !listing.contains_key(*key)).cloned().collect();
        let changed = listing.into_iter().filter(|(_, changed)| changed.is_some());
        let changes =
            gone.into_iter().map(|key| (key, None)).chain(changed).map(|(key, object)| self.put(&key, object)).count();
        std::mem::replace(&mut self.availability, Availability::Listed) != Availability::Listed || changes > 0
    }
}

#[test]
fn a_fresh_listing_is_news_only_if_it_differs() {
    use k8s_openapi::api::core::v1::ConfigMap;
    let cache = Cache::<i64>::indexed_by(|value| vec![value.to_string()]);
    let apply = |update| cache.contents.lock().apply(update, |it: ConfigMap| it.metadata.generation.unwrap()).is_some();
    let list = |values: &[i64]| {
        let metadata =
            |value| kube::api::ObjectMeta { name: Some("a".into()), generation: Some(value), ..Default::default() };
        let objects =
            values.iter().map(|value| Event::InitApply(ConfigMap { metadata: metadata(*value), ..Default::default() }));
        [Event::Init].into_iter().chain(objects).chain([Event::InitDone]).any(|event| apply(Update::Event(event)))
    };
    assert_eq!([list(&[]), list(&[1]), list(&[1]), list(&[2])], [true, true, false, true]);
    assert!(apply(Update::Unavailable(Availability::Forbidden)));
    assert_eq!((cache.labelled("1"), cache.labelled("2")), (vec![], vec![2]));
    assert_eq!([list(&[2]), list(&[])], [true, true]);
    assert_eq!(cache.all(), []);
}
