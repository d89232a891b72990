//! Which of an object's endpoints is the one, and which is to succeed it.

use std::sync::Arc;

use super::Wanted;
use super::inventory::Inventory;
use super::pass::Pass;
use super::problem::{Step, reason};
use super::report::condition;
use crate::api::conditions;
use crate::api::ledger::{Aspect, FormerEndpoint};
use crate::model::{Endpoint, Pace, State};

pub(super) struct Lineup {
    /// The live endpoint that status names and DNS leads to.
    pub primary: Option<Arc<Endpoint>>,
    /// The service that the object should be connected to.
    pub service: String,
    /// The primary no longer fits the spec, and serves until its successor does.
    pub is_outdated: bool,
    pub successor: Option<Arc<Endpoint>>,
}

impl Lineup {
    pub fn choose(pass: &mut Pass<'_>, wanted: &Wanted, inventory: &Inventory) -> Step<Self> {
        let live: Vec<Arc<Endpoint>> = inventory.live().map(|own| with_history(pass, own)).collect();
        let named = live.iter().find(|own| own.id == pass.status.vpc_endpoint_id);
        if named.is_none()
            && !pass.status.vpc_endpoint_id.is_empty()
            && inventory.endpoints.get(&pass.status.vpc_endpoint_id).is_none()
        {
            let since = pass.beyond_doubt()?;
            pass.endpoints(Pace::Watchful.since(since))?;
        }
        let current =
            named.or_else(|| live.iter().min_by_key(|own| (!own.serves(), own.service != wanted.service, own.created)));
        let service = service_to_keep(pass, wanted, current).unwrap_or_else(|| wanted.service.clone());

        let region = pass.subject.region.as_str();
        let connects = |own: &&Arc<Endpoint>| {
            let service_region = own.service_region.as_deref().unwrap_or(region);
            own.service == service && service_region == wanted.spec.service_region.as_deref().unwrap_or(region)
        };
        let adopted = live.iter().filter(connects).find(|own| Some(&own.id) == wanted.spec.adopt_endpoint_id.as_ref());
        let fitting = adopted
            .or(current.filter(connects))
            .or_else(|| live.iter().filter(connects).min_by_key(|own| (!own.serves(), own.created)));
        let primary = match current {
            Some(current) if current.serves() && !fitting.is_some_and(|fitting| fitting.serves()) => Some(current),
            _ => fitting,
        };
        let is_outdated = primary.is_some() && primary != fitting;
        let lineup = Self {
            primary: primary.cloned(),
            service,
            is_outdated,
            successor: fitting.filter(|_| is_outdated).cloned(),
        };
        lineup.enter(pass, inventory);
        Ok(lineup)
    }

    fn enter(&self, pass: &mut Pass<'_>, inventory: &Inventory) {
        let status = &mut pass.status;
        let Some(primary) = &self.primary else {
            if !status.vpc_endpoint_id.is_empty() {
                let own = inventory.own_endpoints.iter().find(|own| own.id == status.vpc_endpoint_id);
                status.status = own.map_or(State::Deleted, |own| own.state).as_str().to_owned();
            }
            status.vpc_endpoint_service_name.clone_from(&self.service);
            status.subnet_ids.clear();
            status.network_interface_ids.clear();
            return;
        };
        let earlier = std::mem::replace(&mut status.vpc_endpoint_id, primary.id.clone());
        let formers = &mut status.managed.former_endpoints;
        if !earlier.is_empty() && formers.iter().all(|former| former.id != earlier) {
            formers.push(FormerEndpoint { id: earlier, ..FormerEndpoint::default() });
        }
        formers.retain(|former| !self.includes(&former.id));
        status.status = primary.state.as_str().to_owned();
        status.vpc_endpoint_service_name.clone_from(&primary.service);
        status.subnet_ids.clone_from(&primary.subnet_ids);
        status.network_interface_ids.clone_from(&primary.interface_ids);
    }

    pub fn includes(&self, endpoint_id: &str) -> bool {
        self.primary.iter().chain(&self.successor).any(|own| own.id == endpoint_id)
    }
}

/// The Go operator never followed an edited service name.
fn service_to_keep(pass: &mut Pass<'_>, wanted: &Wanted, current: Option<&Arc<Endpoint>>) -> Option<String> {
    if pass.status.managed.inherited.as_ref().is_some_and(|inherited| inherited.service_name != wanted.service) {
        pass.settle(&[Aspect::Service]);
    }
    let other = current.map(|current| &current.service).filter(|service| **service != wanted.service);
    let difference = other.map(|service| format!("the endpoint connects to {service}, not {}", wanted.service));
    pass.holds_back(Aspect::Service, difference).then(|| other.cloned()).flatten()
}

/// After a restart, only status knows that a `pending` endpoint is being modified rather than created.
fn with_history(pass: &Pass<'_>, own: &Arc<Endpoint>) -> Arc<Endpoint> {
    let stored = pass.input.stored;
    if own.state != State::Pending || own.id != stored.vpc_endpoint_id {
        return own.clone();
    }
    let had_private_dns =
        conditions::find(&stored.conditions, condition::PRIVATE_DNS).is_some_and(|it| it.reason == reason::ENABLED);
    Arc::new(Endpoint {
        has_served: own.has_served || conditions::is_true(&stored.conditions, condition::ENDPOINT),
        has_published: own.has_published || had_private_dns,
        ..Endpoint::clone(own)
    })
}
