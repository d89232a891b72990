//! An endpoint's states over time, and its network interfaces.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::Arc;
use std::time::{Duration, Instant};

use ipnet::IpNet;

use super::EndpointState::{self, Available, Deleted, Deleting, Pending};
use super::world::World;
use super::{Endpoint, Interface, Place, ec2_id};

#[derive(Default)]
pub(super) struct Lifecycle {
    /// When each endpoint in transition takes its next step.
    due: HashMap<String, Instant>,
    agenda: BTreeSet<(Instant, String)>,
    /// By subnet.
    addresses_used: HashMap<String, u32>,
    /// The first request with each client token, and the endpoint that it made.
    pub tokens: HashMap<(Place, String), Creation>,
}

pub(super) struct Creation {
    pub params: Arc<BTreeMap<String, String>>,
    pub endpoint: Endpoint,
}

impl Endpoint {
    /// Enters a state, with what that does to its traffic and to what it holds.
    pub(super) fn enter(&mut self, state: EndpointState) {
        self.state = state;
        if state != Pending {
            self.interfaces.iter_mut().for_each(|interface| interface.in_service = state == Available);
        }
        if state == Deleted {
            self.private_dns_name = None;
            self.subnet_ids.clear();
            self.group_ids.clear();
            self.route_table_ids.clear();
            self.interfaces.clear();
        }
    }
}

impl World {
    /// Stores a new or edited endpoint, with an interface in each of its subnets.
    pub fn put_endpoint(&mut self, mut endpoint: Endpoint) -> Endpoint {
        let vpc = &self.vpcs.live[&endpoint.vpc_id];
        endpoint.place = vpc.place.clone();
        if endpoint.group_ids.is_empty() && !endpoint.is_gateway {
            endpoint.group_ids.push(vpc.default_group_id.clone());
        }
        let old = std::mem::take(&mut endpoint.interfaces);
        for subnet_id in &endpoint.subnet_ids {
            let kept = old.iter().find(|interface| interface.subnet_id == *subnet_id);
            endpoint.interfaces.push(self.interface_in(subnet_id, &endpoint.ip_address_type, kept));
        }
        endpoint.enter(endpoint.state);
        if self.endpoints.live.get(&endpoint.id).is_none() {
            self.schedule(&endpoint.id, self.duration_of(endpoint.state));
        }
        self.endpoints.put(endpoint)
    }

    fn interface_in(&mut self, subnet_id: &str, address_type: &str, kept: Option<&Interface>) -> Interface {
        let subnet = &self.subnets.live[subnet_id];
        let mut interface = kept.cloned().unwrap_or_else(|| Interface {
            id: ec2_id("eni"),
            subnet_id: subnet_id.into(),
            availability_zone: subnet.availability_zone(),
            addresses: Vec::new(),
            in_service: false,
        });
        let used = self.lifecycle.addresses_used.entry(subnet_id.into()).or_default();
        let blocks = [(false, "ipv6"), (true, "ipv4")].into_iter().filter(|(_, without)| address_type != *without);
        let address = |block: IpNet| {
            let kept = interface.addresses.iter().copied().find(|address| block.contains(address));
            kept.unwrap_or_else(|| nth_address(block, *used))
        };
        interface.addresses = blocks.filter_map(|(ipv6, _)| subnet.cidr(ipv6)).map(address).collect();
        *used += 1;
        interface
    }

    pub fn move_endpoint(&mut self, id: &str, state: EndpointState) {
        self.endpoints.edit(id, |endpoint| endpoint.enter(state));
        self.schedule(id, self.duration_of(state));
    }

    fn duration_of(&self, state: EndpointState) -> Option<Duration> {
        match state {
            Pending => Some(self.settings.pending),
            Deleting => Some(self.settings.deleting),
            Deleted => Some(self.settings.deleted_listed),
            _ => None,
        }
    }

    /// Replaces the time of the endpoint's next step. A wait too long for the clock never ends.
    pub fn schedule(&mut self, id: &str, wait: Option<Duration>) {
        let Lifecycle { due, agenda, .. } = &mut self.lifecycle;
        if let Some(at) = due.remove(id) {
            agenda.remove(&(at, id.into()));
        }
        if let Some(at) = wait.and_then(|wait| Instant::now().checked_add(wait)) {
            due.insert(id.into(), at);
            agenda.insert((at, id.into()));
        }
    }

    /// Keeps a pending endpoint so for at least this long.
    pub fn keep_pending(&mut self, id: &str, wait: Duration) {
        let left = self.lifecycle.due.get(id).map(|at| at.saturating_duration_since(Instant::now()));
        self.schedule(id, left.max(Some(wait)));
    }

    /// Takes the earliest step that is due, if there is one.
    pub fn take_next_step(&mut self, now: Instant) -> bool {
        let Some((_, id)) = self.lifecycle.agenda.first().filter(|(at, _)| *at <= now).cloned() else { return false };
        self.schedule(&id, None);
        match self.endpoints.live[&id].state {
            Pending => self.move_endpoint(&id, Available),
            Deleting => self.move_endpoint(&id, Deleted),
            Deleted => self.endpoints.remove(&id),
            _ => {}
        }
        true
    }
}

/// AWS reserves a subnet's first four addresses and its last. A full subnet starts over.
fn nth_address(block: IpNet, n: u32) -> IpAddr {
    match block {
        IpNet::V4(block) => {
            let usable = block.hostmask().to_bits().saturating_sub(4).max(1);
            Ipv4Addr::from_bits(block.network().to_bits() + 4 + n % usable).into()
        }
        IpNet::V6(block) => Ipv6Addr::from_bits(block.network().to_bits() + 4 + u128::from(n)).into(),
    }
}
