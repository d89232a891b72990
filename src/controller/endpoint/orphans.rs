//! Counts the resources that carry our tags and have no object, from the listings that objects share anyway.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::Driver;
use crate::aws::{Account, Identity, Surroundings};
use crate::cluster::Resolved;
use crate::plan::orphans::{Claims, ENDPOINT, GROUP, Orphan};

/// Counting walks every object, so it is not done more often than this however many there are.
const OBJECTS_PER_SECOND: u32 = 500;

/// Where objects have been, since an orphan's object is no longer there to say.
#[derive(Default)]
pub(super) struct Census {
    accounts: RefCell<BTreeMap<(String, String), Account>>,
    cluster_ids: RefCell<BTreeSet<String>>,
    found: RefCell<BTreeMap<(String, String), Vec<Orphan>>>,
}

impl Census {
    pub fn note(&self, Resolved { subject, account, .. }: &Resolved) {
        self.note_place(&subject.cluster_id, account);
    }

    fn note_place(&self, cluster_id: &str, account: &Account) {
        self.accounts.borrow_mut().insert((account.id().to_owned(), account.region().to_owned()), account.clone());
        self.cluster_ids.borrow_mut().insert(cluster_id.to_owned());
    }
}

/// Never returns.
pub(super) async fn report(driver: &Driver) {
    let mut pause = Duration::ZERO;
    loop {
        tokio::time::sleep(pause.max(driver.world.environment.config().sync_period)).await;
        if driver.world.is_loaded() {
            pause = Duration::from_secs(Box::pin(count(driver)).await as u64) / OBJECTS_PER_SECOND;
        }
    }
}

/// Returns how many objects there are.
async fn count(driver: &Driver) -> usize {
    let Driver { world, census, ctx, .. } = driver;
    if let (Some(cluster_id), Some(region)) = (world.own_cluster_id(), world.own_region().await)
        && let Ok(account) = world.aws.connect(&Identity::Default, &region).await
    {
        census.note_place(&cluster_id, &account);
    }
    let objects = world.objects.all();
    let in_use: BTreeSet<(String, String)> = objects
        .iter()
        .filter_map(|(_, object)| object.status.as_ref())
        .map(|it| (it.managed.account_id.clone(), it.region.clone()))
        .collect();

    let accounts = census.accounts.borrow().clone();
    let max_age = world.environment.config().sync_period.saturating_mul(2);
    let listings =
        futures::future::join_all(accounts.values().map(|account| account.endpoints_and_groups(max_age))).await;
    // After the listings, so that an object that arrived meanwhile is not missed.
    let objects = world.objects.all();
    let claims = Claims::new(
        objects.iter().map(|(_, object)| &**object),
        census.cluster_ids.borrow().clone(),
        ctx.served_namespace(),
    );
    let mut found = census.found.borrow_mut();
    for (place, listing) in accounts.into_keys().zip(listings) {
        // A failed read leaves the last count standing.
        if let Ok((endpoints, groups)) = listing {
            found.insert(place.clone(), claims.orphans(&endpoints, &groups));
        }
        if found.get(&place).is_none_or(Vec::is_empty) && !in_use.contains(&place) {
            census.accounts.borrow_mut().remove(&place);
        }
    }
    for resource_type in [ENDPOINT, GROUP] {
        ctx.metrics.set_orphans(
            resource_type,
            found.values().flatten().filter(|orphan| orphan.resource_type == resource_type).count(),
        );
    }
    objects.len()
}
