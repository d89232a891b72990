//! Removing all that an object made and nothing else, going by status and tags alone.

use std::sync::Arc;

use super::inventory::{self, Inventory};
use super::pass::Pass;
use super::problem::{Problem, Step, reason};
use super::succession::Departure;
use super::{Action, Removal, inheritance, ownership, private_dns, retention, route53, services, tagging};
use crate::api::values::DnsName;
use crate::model::tags;
use crate::model::{Endpoint, Pace, Query, State};

pub(super) fn run(pass: &mut Pass<'_>, removal: &Removal) -> Step {
    let services = services::remove_except(pass, &[]);
    let inventory = Inventory::take(pass)?;
    ownership::identify(pass);
    if !ownership::may_remove(pass, &inventory)? {
        return services;
    }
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
        retention::run(pass, &inventory, &endpoints, &group_ids)?;
        return rule_out_unlisted(pass).and(services);
    }

    if has_or_had_peers(pass, &inventory) {
        let since = agree_with_peers(pass, &endpoints)?;
        pass.records_since = Some(since);
    }
    route53::release_names(pass, &inventory, None, Departure::keeping_records_if(removal.keep_records))?;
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
    pass.status.managed.zones.iter().any(|used| used.watch_until.is_some())
        || names.any(|name| {
            inventory
                .endpoints
                .advertising(&pass.status.vpc_id, &DnsName::from_aws(name))
                .any(|other| !inventory.owns(&other.id))
        })
}

/// Says that we are leaving, and waits to hear whether peers are too, so that no name is handed to a leaver. Returns
/// the time from which reads of the records can be trusted.
fn agree_with_peers(pass: &mut Pass<'_>, endpoints: &[&Arc<Endpoint>]) -> Step<jiff::Timestamp> {
    for announcement in
        endpoints.iter().filter(|own| own.state.is_live()).filter_map(|own| tagging::announce_leaving(own))
    {
        pass.attempt_if_allowed(announcement)?;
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
            // Frees the name for the standby sooner than the deletion would. No standby must wait for us to claim it again.
            let announced = tagging::announce_leaving(endpoint).map_or(Ok(()), |it| pass.attempt_if_allowed(it));
            announced.err().unwrap_or_else(|| pass.attempt(release))
        } else {
            pass.attempt(Action::DeleteEndpoint(endpoint.id.clone()))
        };
        outcome = outcome.and(Err(problem));
    }
    outcome
}
