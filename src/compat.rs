//! The released names of items that have since been renamed or moved. Nothing else in the crate uses them.
//!
//! Each module here is re-exported whole where its names used to be.
#![allow(deprecated)]

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::Arc;

use jiff::Timestamp;
use kube::{Api, Client, Resource};

use crate::api::VpcEndpoint;
use crate::cluster::{Affected, Environment, Objects};
use crate::controller::endpoint::EndpointReconciler;
use crate::controller::{Dependencies, Reconciler};
use crate::model::{Answer, Filters, Key, Row, Table};
use crate::operator::{Events, Metrics};
use crate::plan::{Action, Operation, Plan};

macro_rules! aliases {
    ($($module:ident { $($old:ident $(<$parameter:ident>)? = $new:ty;)* })*) => {$(
        pub mod $module {$(
            #[doc(hidden)]
            #[deprecated(note = "this item has been renamed or moved")]
            pub type $old $(<$parameter>)? = $new;
        )*}
    )*};
}

aliases! {
    cluster {
        World = crate::controller::endpoint::EndpointReconciler;
        Resolved = crate::controller::endpoint::resolve::Resolved;
        Replica<T> = crate::watch::Cache<T>;
    }
    preview { Roster = crate::plan::preview::DryRunCluster; }
    config { Follower = crate::operator::config_follower::Follower; }
}

/// A re-export, since a type alias cannot be used to import an enum's variants.
pub mod ledger {
    #[doc(hidden)]
    #[deprecated]
    pub use crate::api::ledger::DriftKind as Aspect;
}

macro_rules! run_functions {
    ($($module:ident = $index:literal),*) => {$(
        pub mod $module {
            #[doc(hidden)]
            #[deprecated(note = "use `controller::ALL`")]
            pub async fn run(ctx: std::sync::Arc<crate::operator::Context>) {
                (crate::controller::ALL[$index].run)(ctx).await;
            }
        }
    )*};
}

run_functions!(endpoint_controller = 0, acceptance_controller = 1, template_controller = 2);

pub mod operator {
    #[doc(hidden)]
    #[deprecated]
    pub mod mirror {
        pub use super::super::{Change, Mirror};
        pub use crate::model::object::{Availability, Key};
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    Object(Key),
    Everything,
}

pub struct Mirror<K, T>(crate::watch::Watch<K>, crate::watch::cache::Contents<T>, fn(K) -> T);

impl<K: Resource + Clone + serde::de::DeserializeOwned + Debug + Send + 'static, T: PartialEq> Mirror<K, T> {
    pub fn new(api: Api<K>, config: kube::runtime::watcher::Config, keep: fn(K) -> T) -> Self {
        Self(crate::watch::Watch::new(api, config, None), crate::watch::cache::Contents::new(|_| Vec::new()), keep)
    }

    pub fn objects(&self) -> &BTreeMap<Key, T> {
        &self.1.objects
    }

    pub fn availability(&self) -> crate::model::Availability {
        self.1.availability
    }

    pub async fn changed(&mut self) -> Change {
        loop {
            if let Some(changed) = self.1.apply(self.0.next().await, self.2) {
                return changed.map_or(Change::Everything, |(key, _)| Change::Object(key));
            }
        }
    }
}

#[doc(hidden)]
impl EndpointReconciler {
    #[deprecated]
    pub async fn new(
        kube: &Client,
        operator_namespace: &str,
        namespace: Option<&str>,
        environment: Environment,
        metrics: Metrics,
    ) -> Self {
        let (kube, environment) = (kube.clone(), Arc::new(environment));
        let aws = crate::aws::Aws::new(environment.clone(), metrics.clone()).await;
        let (operator_namespace, namespace) = (operator_namespace.to_owned(), namespace.map(String::from));
        Reconciler::new(Dependencies { kube, operator_namespace, namespace, metrics, environment, aws })
    }

    #[deprecated]
    pub async fn follow(&self, events: Option<&Events>, notify: &dyn Fn(Affected)) {
        tokio::join!(
            self.environment.infrastructure.follow(events, || notify(Affected::Everything)),
            self.watch(notify)
        );
    }
}

#[doc(hidden)]
impl Objects {
    #[deprecated]
    pub fn get(&self, key: &Key) -> Option<Arc<VpcEndpoint>> {
        self.store.get(key)
    }

    #[deprecated]
    pub fn all(&self) -> Vec<(Key, Arc<VpcEndpoint>)> {
        self.store.all()
    }

    #[deprecated]
    pub fn note_written(&self, object: VpcEndpoint) -> Arc<VpcEndpoint> {
        self.store.note_written(object)
    }

    #[deprecated]
    pub fn set_heading(&self, key: &Key, vpc_id: Option<&str>) {
        self.set_pending_vpc(key, vpc_id);
    }
}

#[doc(hidden)]
impl Plan {
    #[deprecated]
    pub fn heading_for(&self) -> Option<&str> {
        self.pending_vpc()
    }
}

#[doc(hidden)]
impl Action {
    #[deprecated]
    pub fn key(&self) -> String {
        format!("{:?}", self.retry_key())
    }
}

impl<T: Row> Table<T> {
    #[doc(hidden)]
    #[deprecated(note = "listings are now merged in parts")]
    pub fn follow(&mut self, earlier: &Self, now: Timestamp) {
        let listed = std::mem::replace(self, earlier.clone());
        self.merge(&listed, &Filters::all(), &Filters::all(), now);
    }
}

impl Answer {
    #[doc(hidden)]
    #[deprecated(note = "listings are now merged in parts")]
    pub fn follow(&mut self, earlier: &Self, now: Timestamp) -> bool {
        let mut merged = earlier.clone();
        merged.merge(self, &Filters::all(), &Filters::all(), now).inspect(|_| *self = merged).unwrap_or(false)
    }
}
