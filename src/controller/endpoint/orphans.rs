//! Counts the resources that carry our tags and have no object, from the listings that objects share anyway.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use parking_lot::Mutex;

use super::EndpointReconciler;
use crate::aws::Account;
use crate::model::Identity;
use crate::plan::orphans::{Claims, ENDPOINT, GROUP, Orphan};

/// Counting walks every object, so it is not done more often than this however many there are.
const OBJECTS_PER_SECOND: u32 = 500;

/// Where objects have been, since an orphan's object is no longer there to say.
#[derive(Default)]
pub(super) struct OrphanCount {
    accounts: Mutex<BTreeMap<(String, String), Account>>,
    cluster_ids: Mutex<BTreeSet<String>>,
    found: Mutex<BTreeMap<(String, String), Vec<Orphan>>>,
}

impl OrphanCount {
    pub fn note(&self, cluster_id: &str, account: &Account) {
        self.accounts.lock().insert((account.id().to_owned(), account.region().to_owned()), account.clone());
        self.cluster_ids.lock().insert(cluster_id.to_owned());
    }
}

/// Never returns.
pub(super) async fn report(reconciler: &EndpointReconciler) {
    let mut pause = Duration::ZERO;
    loop {
        tokio::time::sleep(pause.max(reconciler.environment.config().sync_period)).await;
        if reconciler.is_loaded() {
            pause = Duration::from_secs(Box::pin(count(reconciler)).await as u64) / OBJECTS_PER_SECOND;
        }
    }
}

/// Returns how many objects there are.
async fn count(reconciler: &EndpointReconciler) -> usize {
    let counted = &reconciler.orphans;
    if let (Some(cluster_id), Some(region)) = (reconciler.own_cluster_id(), reconciler.own_region().await)
        && let Ok(account) = reconciler.aws.connect(&Identity::Default, &region).await
    {
        counted.note(&cluster_id, &account);
    }
    let objects = reconciler.objects.store.all();
    let in_use: BTreeSet<(String, String)> = objects
        .iter()
        .filter_map(|(_, object)| object.status.as_ref())
        .map(|it| (it.managed.account_id.clone(), it.region.clone()))
        .collect();

    let accounts = counted.accounts.lock().clone();
    let (cluster_ids, sync_period) = (counted.cluster_ids.lock().clone(), reconciler.environment.config().sync_period);
    let listings =
        futures::future::join_all(accounts.values().map(|account| account.tagged_for(&cluster_ids, sync_period))).await;
    // After the listings, so that an object that arrived meanwhile is not missed.
    let objects = reconciler.objects.store.all();
    let claims = Claims::new(objects.iter().map(|(_, object)| &**object), cluster_ids, reconciler.namespace.clone());
    let mut found = counted.found.lock();
    for (place, listing) in accounts.into_keys().zip(listings) {
        // A failed read leaves the last count standing.
        if let Ok((endpoints, groups)) = listing {
            found.insert(place.clone(), claims.orphans(&endpoints, &groups));
        }
        if found.get(&place).is_none_or(Vec::is_empty) && !in_use.contains(&place) {
            counted.accounts.lock().remove(&place);
        }
    }
    for resource_type in [ENDPOINT, GROUP] {
        reconciler.metrics.set_orphans(
            resource_type,
            found.values().flatten().filter(|orphan| orphan.resource_type == resource_type).count(),
        );
    }
    objects.len()
}
