//! Deleting the endpoints and groups that an object no longer needs, once nothing leads to them.

use super::converge::Site;
use super::pass::Pass;
use super::wording::listed;
use super::{Action, inventory, tagging};
use crate::api::DnsPath;
use crate::api::ledger::{Aspect, FormerEndpoint};
use crate::api::valid::Dns;
use crate::model::{Endpoint, Group, Pace, Query, State, tags};

/// external-dns's default TTL, and the time that it may take to notice a change.
const EXTERNAL_DNS_TTL: u32 = 300;
const EXTERNAL_DNS_INTERVAL: i64 = 60;

/// `is_published` says that the object's name leads to its primary endpoint, or to a peer that admits it.
pub(super) fn run(pass: &mut Pass<'_>, site: &Site<'_>, group: Option<&Group>, is_published: bool) {
    let spared = inherited_duplicates(pass, site, group);
    let surplus =
        site.inventory.own_endpoints.iter().filter(|own| !site.lineup.includes(&own.id) && !own.state.is_going());
    for endpoint in surplus.filter(|own| !spared.contains(&own.id)) {
        if inventory::co_owner(pass, &endpoint.id).is_none() && is_unused(pass, site, endpoint, is_published) {
            pass.attempt_aside(Action::DeleteEndpoint(endpoint.id.clone()));
        }
    }
    if is_published {
        let remains = |id: &str| site.inventory.own_endpoints.iter().any(|own| own.id == id && !own.state.is_going());
        pass.ledger().former_endpoints.retain(|former| remains(&former.id));
    }

    let Some(group) = group else { return };
    for other in site.inventory.own_groups.iter().filter(|own| own.id != group.id && !spared.contains(&own.id)) {
        let mut users = site.inventory.own_endpoints.iter().filter(|own| own.state != State::Deleted);
        if !users.any(|own| own.group_ids.contains(&other.id)) && inventory::co_owner(pass, &other.id).is_none() {
            pass.attempt_aside(Action::DeleteGroup(other.id.clone()));
        }
    }
}

/// The ids of spare endpoints and groups that the Go operator left, while those are held back.
fn inherited_duplicates(pass: &mut Pass<'_>, site: &Site<'_>, group: Option<&Group>) -> Vec<String> {
    let is_former = |id: &str| pass.status.managed.former_endpoints.iter().any(|former| former.id == id);
    let endpoints = site.inventory.own_endpoints.iter().filter(|own| !own.cooperates() && !own.state.is_going());
    let endpoints = endpoints
        .map(|own| &own.id)
        .filter(|id| !site.lineup.includes(id) && !is_former(id) && **id != pass.status.vpc_endpoint_id);
    let groups = site.inventory.own_groups.iter().filter(|own| own.tags.get(tags::OBJECT).is_none());
    let groups = groups.map(|own| &own.id).filter(|id| group.is_some_and(|group| group.id != **id));
    let ids: Vec<String> = endpoints.chain(groups).cloned().collect();
    let difference = (!ids.is_empty()).then(|| format!("there is also {}", listed(&ids)));
    if pass.holds_back(Aspect::Duplicates, difference) { ids } else { Vec::new() }
}

fn is_unused(pass: &mut Pass<'_>, site: &Site<'_>, endpoint: &Endpoint, is_published: bool) -> bool {
    if !endpoint.state.is_live() {
        // It stays for people to see until it is replaced, unless it keeps a private name from a standby.
        let is_replaced =
            site.lineup.primary.as_ref().is_some_and(|_| !site.lineup.is_outdated) || site.lineup.successor.is_some();
        let mut others = site.inventory.endpoints.for_service(&endpoint.vpc_id, &endpoint.service);
        return is_replaced || (endpoint.private_dns && others.any(|other| other.state.is_live()));
    }
    let formers = &mut pass.ledger().former_endpoints;
    let index = match formers.iter().position(|former| former.id == endpoint.id) {
        _ if endpoint.subnet_ids.is_empty() || endpoint.state == State::PendingAcceptance => return true,
        Some(index) => index,
        None if endpoint.serves() => {
            formers.push(FormerEndpoint { id: endpoint.id.clone(), ..FormerEndpoint::default() });
            formers.len() - 1
        }
        None => return true,
    };
    let mut drain = formers[index].drain.clone();
    if let (DnsPath::ExternalDns, Ok(Dns::ExternalDns { outputs, .. })) = (site.path, &site.wanted.spec.dns) {
        let ttl = outputs.iter().map(|output| output.ttl.unwrap_or(EXTERNAL_DNS_TTL)).max().unwrap_or_default();
        drain.seconds = i64::from(ttl) + EXTERNAL_DNS_INTERVAL;
    }
    let has_drained = is_published && pass.has_drained(&mut drain);
    pass.ledger().former_endpoints[index].drain = drain;
    if let Some(announcement) = tagging::announce_leaving(endpoint).filter(|_| !has_drained) {
        pass.attempt_aside(announcement);
    }
    if endpoint.state == State::Pending {
        pass.watch(Query::Endpoints, Pace::Fast);
    }
    has_drained
}
