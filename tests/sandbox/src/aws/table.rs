//! Resources of one kind: as they are, and as lagging reads see them.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::ops::{Bound, Index};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{
    Endpoint, EndpointState, Group, Instance, LoadBalancer, Place, RouteTable, Rule, Service, Subnet, Tags, Vpc, Zone,
};

pub(super) trait Row: Clone {
    /// What error messages call it.
    const NOUN: &str;
    const NOT_FOUND: &str;

    fn id(&self) -> &str;
    /// The key of the second index.
    fn parent(&self) -> &str;
    fn place(&self) -> &Place;
    fn tags(&self) -> &Tags;
    /// False for what is only still listed.
    fn exists(&self) -> bool {
        true
    }
}

macro_rules! row {
    ($kind:ty, $noun:literal, $not_found:literal, under $parent:ident, $($more:item)*) => {
        impl Row for $kind {
            const NOUN: &str = $noun;
            const NOT_FOUND: &str = $not_found;

            fn id(&self) -> &str {
                &self.id
            }

            fn parent(&self) -> &str {
                &self.$parent
            }

            fn place(&self) -> &Place {
                &self.place
            }

            $($more)*
        }
    };
    ($kind:ty, $noun:literal, $not_found:literal, tagged, under $parent:ident, $($more:item)*) => {
        row!($kind, $noun, $not_found, under $parent, fn tags(&self) -> &Tags { &self.tags } $($more)*);
    };
}

row!(Vpc, "vpc ID", "InvalidVpcID.NotFound", tagged, under id,);
row!(Subnet, "subnet ID", "InvalidSubnetID.NotFound", tagged, under vpc_id,);
row!(RouteTable, "routeTable ID", "InvalidRouteTableID.NotFound", tagged, under vpc_id,);
row!(Group, "security group", "InvalidGroup.NotFound", tagged, under vpc_id,);
row!(Rule, "security group rule ID", "InvalidSecurityGroupRuleId.NotFound", tagged, under group_id,);
row!(Instance, "instance ID", "InvalidInstanceID.NotFound", tagged, under cluster_id,);
row!(Zone, "hosted zone", "NoSuchHostedZone", tagged, under name,);
row!(Endpoint, "Vpc Endpoint Id", "InvalidVpcEndpointId.NotFound", tagged, under vpc_id,
    fn exists(&self) -> bool { self.state != EndpointState::Deleted }
);
row!(Service, "Vpc Endpoint Service Id", "InvalidVpcEndpointServiceId.NotFound", tagged, under name,);
row!(LoadBalancer, "load balancer", "LoadBalancerNotFound", tagged, under name,);

pub(super) const NO_TAGS: &Tags = &Tags::new();

pub(super) struct View<T> {
    rows: BTreeMap<String, Arc<T>>,
    by_parent: HashMap<String, BTreeMap<String, Arc<T>>>,
}

impl<T: Row> View<T> {
    fn new() -> Self {
        Self { rows: BTreeMap::new(), by_parent: HashMap::new() }
    }

    pub fn get(&self, id: &str) -> Option<&T> {
        self.rows.get(id).map(|row| &**row)
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.starting_at("")
    }

    /// In order of id, from this one on.
    pub fn starting_at<'a>(&'a self, id: &str) -> impl Iterator<Item = &'a T> + use<'a, T> {
        self.rows.range::<str, _>((Bound::Included(id), Bound::Unbounded)).map(|(_, row)| &**row)
    }

    pub fn under<'a>(&'a self, parent: &str) -> impl Iterator<Item = &'a T> + use<'a, T> {
        self.by_parent.get(parent).into_iter().flat_map(BTreeMap::values).map(|row| &**row)
    }

    fn set(&mut self, id: &str, row: Option<Arc<T>>) {
        if let Some(old) = self.rows.remove(id) {
            self.by_parent.entry(old.parent().into()).or_default().remove(id);
        }
        if let Some(row) = row {
            self.by_parent.entry(row.parent().into()).or_default().insert(id.into(), row.clone());
            self.rows.insert(id.into(), row);
        }
    }
}

impl<T: Row> Index<&str> for View<T> {
    type Output = T;

    fn index(&self, id: &str) -> &T {
        self.get(id).unwrap_or_else(|| panic!("no such {}: {id}", T::NOUN))
    }
}

pub(super) struct Table<T> {
    pub live: View<T>,
    pub seen: View<T>,
    changed: BTreeSet<String>,
    /// Versions on their way from `live` to `seen`, with when each arrives.
    in_transit: VecDeque<(Instant, String, Option<Arc<T>>)>,
}

impl<T: Row> Default for Table<T> {
    fn default() -> Self {
        Self { live: View::new(), seen: View::new(), changed: BTreeSet::new(), in_transit: VecDeque::new() }
    }
}

impl<T: Row> Table<T> {
    pub fn put(&mut self, row: T) -> T {
        self.changed.insert(row.id().into());
        self.live.set(row.id(), Some(Arc::new(row.clone())));
        row
    }

    pub fn edit(&mut self, id: &str, edit: impl FnOnce(&mut T)) {
        let mut row = self.live[id].clone();
        edit(&mut row);
        self.put(row);
    }

    pub fn remove(&mut self, id: &str) {
        self.changed.insert(self.live[id].id().into());
        self.live.set(id, None);
    }

    pub fn remove_under(&mut self, parent: &str) {
        let ids: Vec<String> = self.live.under(parent).map(|row| row.id().into()).collect();
        ids.iter().for_each(|id| self.remove(id));
    }
}

pub(super) trait Lagging {
    /// Sends the changes so far on their way to readers.
    fn publish(&mut self, lag: Duration);
    fn catch_up(&mut self, now: Instant);
}

impl<T: Row> Lagging for Table<T> {
    fn publish(&mut self, lag: Duration) {
        for id in std::mem::take(&mut self.changed) {
            let row = self.live.rows.get(&id).cloned();
            if lag.is_zero() {
                self.in_transit.retain(|(_, older, _)| *older != id);
                self.seen.set(&id, row);
            } else {
                self.in_transit.push_back((Instant::now() + lag, id, row));
            }
        }
    }

    fn catch_up(&mut self, now: Instant) {
        while let Some((_, id, row)) = self.in_transit.pop_front_if(|(due, ..)| *due <= now) {
            self.seen.set(&id, row);
        }
    }
}
