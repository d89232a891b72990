//! Removing all that an object made and nothing else, going by status and tags alone.

use std::sync::Arc;

use super::inventory::{self, Inventory};
use super::pass::Pass;
use super::problem::{Problem, Step, reason};
use super::{Action, Removal, inheritance, private_dns, route53, services, tagging};
use crate::api::values::DnsName;
use crate::model::tags::{self, TagMap};
use crate::model::{Endpoint, Pace, Query, State};

pub(super) fn run(pass: &mut Pass<'_>, removal: &Removal) -> Step {
    let services = services::remove_except(pass, &[]);
    let inventory = Inventory::take(pass)?;
    recover_ledger(pass, &inventory, removal)?;
    let is_ours_alone = |pass: &Pass<'_>, id: &str| inventory::co_owner(pass, id).is_none();
    let endpoints: Vec<&Arc<Endpoint>> = inventory
        .own_endpoints
        .iter()
        .filter(|own| own.state != State::Deleted && is_ours_alone(pass, &own.id))
        .collect();
    let group_ids: Vec<&String> =
        inventory.own_groups.iter().map(|own| &own.id).filter(|id| is_ours_alone(pass, id)).collect();
    if removal.retain {
        return retain(pass, &endpoints, &group_ids).and(services);
    }

    if has_or_had_peers(pass, &inventory) {
        let since = agree_with_peers(pass, &endpoints)?;
        pass.records_since = Some(since);
    }
    route53::release_names(pass, &inventory, None, removal.keep_records)?;
    delete_endpoints(pass, &inventory, &endpoints)?;
    let problems: Vec<Problem> = group_ids.iter().map(|id| pass.attempt(Action::DeleteGroup((*id).clone()))).collect();
    let zones = route53::release_zones(pass, &inventory, None);
    if let Some(problem) = problems.into_iter().next() {
        return Err(problem);
    }
    zones.and(services)?;
    rule_out_unlisted(pass)
}

/// Something may have been created just before a crash.
fn rule_out_unlisted(pass: &mut Pass<'_>) -> Step {
    let since = pass.beyond_doubt()?;
    let (endpoints, groups) = (pass.endpoints(Pace::Watchful.since(since)), pass.groups(Pace::Routine.since(since)));
    endpoints.and(groups).map(drop)
}

fn recover_ledger(pass: &mut Pass<'_>, inventory: &Inventory, removal: &Removal) -> Step {
    let named =
        inventory.own_endpoints.iter().max_by_key(|own| (own.id == pass.status.vpc_endpoint_id, own.state.is_live()));
    if let Some(endpoint) = named {
        pass.status.vpc_endpoint_service_name.clone_from(&endpoint.service);
        pass.status.status = endpoint.state.as_str().to_owned();
    }
    inventory.vpc_id().inspect(|vpc_id| pass.status.vpc_id.clone_from(vpc_id));
    let mut resources =
        inventory.present_endpoints().map(|own| &own.tags).chain(inventory.own_groups.iter().map(|own| &own.tags));
    let is_private = resources.any(|tags| tags.is_true(tags::PRIVATE_DNS));
    let was_lost = pass.status.managed.account_id.is_empty() && pass.status.hosted_zone_id.is_empty();
    if was_lost && !is_private && !pass.status.vpc_id.is_empty() && !inventory::left_by_go_operator(&pass.status) {
        route53::recover_zones(pass, inventory, removal.domain.as_ref())?;
        if let Some(id) = &removal.zone_id {
            route53::enter_zone(pass, id);
        }
    }
    inheritance::enter_what_status_names(pass);
    inheritance::enter_whereabouts(pass);
    Ok(())
}

fn has_or_had_peers(pass: &Pass<'_>, inventory: &Inventory) -> bool {
    let recorded = pass.status.managed.records.iter().map(|used| used.name.as_str());
    let mut names = recorded.chain(inventory.own_endpoints.iter().flat_map(|own| own.tags.advertised_names()));
    names.any(|name| {
        inventory
            .endpoints
            .advertising(&pass.status.vpc_id, &DnsName::from_aws(name))
            .any(|other| !inventory.owns(&other.id))
    })
}

/// Says that we are leaving, and waits to hear whether peers are too, so that no name is handed to a leaver. Returns
/// the time from which reads of the records can be trusted.
fn agree_with_peers(pass: &mut Pass<'_>, endpoints: &[&Arc<Endpoint>]) -> Step<jiff::Timestamp> {
    for endpoint in endpoints.iter().filter(|own| own.state.is_live() && !own.is_leaving()) {
        pass.attempt_if_allowed(tagging::announce_leaving(endpoint))?;
    }
    let since = pass.let_settle("announced leaving")?;
    pass.endpoints(Pace::Watchful.since(since))?;
    // A peer that had not heard may have handed us a name since, so the records are read once more at the end.
    Ok(if endpoints.is_empty() { since.max(pass.noticed("the endpoints are gone")) } else { since })
}

fn delete_endpoints(pass: &mut Pass<'_>, inventory: &Inventory, endpoints: &[&Arc<Endpoint>]) -> Step {
    let mut outcome = Ok(());
    for endpoint in endpoints {
        pass.watch(Query::Endpoints, Pace::Fast);
        let mut others = inventory.endpoints.for_service(&endpoint.vpc_id, &endpoint.service);
        let has_standby = others.any(|other| other.serves() && other.tags.by_operator() && !inventory.owns(&other.id));
        let release = private_dns::switch_off(endpoint);
        let problem = if endpoint.state == State::Deleting {
            Problem::waiting(reason::DELETING, format!("AWS is deleting {}", endpoint.id))
        } else if endpoint.private_dns
            && endpoint.state == State::Available
            && has_standby
            && pass.failed_with(&release).is_none()
        {
            // Frees the name for the standby sooner than the deletion would.
            pass.attempt(release)
        } else {
            pass.attempt(Action::DeleteEndpoint(endpoint.id.clone()))
        };
        outcome = outcome.and(Err(problem));
    }
    outcome
}

/// Leaves everything in AWS, safe from the cluster's uninstaller and free to be adopted.
fn retain(pass: &mut Pass<'_>, endpoints: &[&Arc<Endpoint>], group_ids: &[&String]) -> Step {
    route53::retain_zones(pass)?;
    let cluster_key = tags::cluster_key(&pass.subject.cluster_id);
    let tags = TagMap::from([tagging::tag(&cluster_key, tags::SHARED), tagging::tag(tags::ADOPTABLE, true)]);
    let staying = endpoints.iter().filter(|own| !own.state.is_going()).map(|own| &own.id);
    // The endpoint last: its tag is what lets an adoption begin.
    let mut ids = group_ids.iter().copied().chain(staying);
    match ids.next() {
        Some(id) => Err(pass.attempt(Action::Tag { ids: vec![id.clone()], tags })),
        None => rule_out_unlisted(pass),
    }
}
