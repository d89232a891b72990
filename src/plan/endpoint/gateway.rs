//! A gateway's routes. A table holds one route to a service, so where another endpoint gives it, the object stands by.

use std::sync::Arc;

use super::attributes::{self, NeededChange, without};
use super::creation::{self, CreationStatus};
use super::readiness;
use crate::api::ledger::DriftKind;
use crate::model::{Endpoint, EndpointChange, Policy, State};
use crate::plan::action::Action;
use crate::plan::conditions::condition;
use crate::plan::problem::{Good, Problem, Verdict, listed, reason};
use crate::plan::step::{Context, Draft, Outcome};
use crate::plan::target::Target;

/// The wanted tables, by who gives them the route.
struct Routes<'a> {
    /// Other owners' endpoints, each with the tables that it has of them.
    held: Vec<(&'a Arc<Endpoint>, Vec<String>)>,
    /// The rest.
    own: Vec<String>,
}

/// The verdict is the endpoint to name as the holder of the route.
pub(in crate::plan) fn converge_routes(
    cx: &Context<'_>,
    target: &Target<'_>,
    chosen: Verdict<Vec<String>>,
    status: CreationStatus,
) -> Outcome<CreationStatus, Option<Arc<Endpoint>>> {
    cx.draft(status, |step| {
        let endpoints = target.endpoints;
        let own = endpoints.up_to_date().or(endpoints.replacement.as_ref());
        step.status.gateway_requested &= own.is_none();
        step.status.replacement.take_if(|_| own.is_some_and(|own| own.serves()));
        let routes = tables(step, target, own, chosen).map(|tables| Routes::find(target, tables));
        let verdict = routes.as_ref().map_err(Clone::clone).and_then(|routes| {
            match own {
                Some(own) => modify(step, target, own, routes)?,
                None if routes.own.is_empty() => retire_outdated(step, target),
                None => return Err(creation::request_gateway(step, target, routes.own.clone())?),
            }
            judge(step, target, own, routes)
        });
        step.findings.ready = verdict.as_ref().ok().map(|Good(word, message)| match *word {
            reason::STANDBY => Good(reason::STANDBY, message.clone()),
            _ => Good(reason::CONNECTED, format!("{message}; Ready does not test the connection")),
        });
        step.findings.require(condition::ENDPOINT, verdict);
        match routes {
            Ok(routes) => routes.held.first().map(|(holder, _)| *holder).or(own).cloned(),
            Err(_) => cx
                .previous
                .name_holder
                .as_ref()
                .and_then(|it| target.inventory.endpoints.get(&it.vpc_endpoint_id))
                .cloned(),
        }
    })
}

/// The chosen tables, unless those of an adopted endpoint are to stay as they are.
fn tables(
    step: &mut Draft<'_, CreationStatus>,
    target: &Target<'_>,
    own: Option<&Arc<Endpoint>>,
    chosen: Verdict<Vec<String>>,
) -> Verdict<Vec<String>> {
    let Some(attached) = own.map(|own| &own.route_table_ids).filter(|attached| !attached.is_empty()) else {
        return chosen;
    };
    let difference = match &chosen {
        Err(problem) if problem.unverified => return chosen,
        // Tags that went missing take nothing from a working endpoint.
        Err(problem) if target.wanted.spec.route_table_ids.is_empty() => {
            step.findings.degrade(problem.clone());
            return Ok(attached.clone());
        }
        Err(problem) => Some(problem.message.clone()),
        Ok(chosen) => (Routes::find(target, chosen.clone()).own != *attached)
            .then(|| format!("the endpoint is in {}, not {}", listed(attached), listed(chosen))),
    };
    if step.findings.defers(target.policy, DriftKind::Subnets, difference) { Ok(attached.clone()) } else { chosen }
}

impl<'a> Routes<'a> {
    fn find(target: &Target<'a>, mut own: Vec<String>) -> Self {
        let others = target.inventory.endpoints.gateways_to(&target.vpc_id, &target.endpoints.service);
        let others = others
            .filter(|it| (it.state.is_live() || it.state == State::Deleting) && !target.endpoints.includes(&it.id));
        let with_tables =
            others.map(|other| (other, Vec::from_iter(own.extract_if(.., |id| other.route_table_ids.contains(id)))));
        Self { held: with_tables.filter(|(_, tables)| !tables.is_empty()).collect(), own }
    }
}

/// Fails while a table lacks its route.
fn modify(step: &mut Draft<'_, CreationStatus>, target: &Target<'_>, own: &Endpoint, routes: &Routes<'_>) -> Verdict {
    let change = EndpointChange {
        add_route_tables: without(&routes.own, &own.route_table_ids),
        remove_route_tables: without(&own.route_table_ids, &routes.own),
        options: attributes::changed_options(&mut step.status.options, target, own),
        ..EndpointChange::default()
    };
    let lacks_routes = !change.add_route_tables.is_empty();
    let modified = readiness::modify(step, own, NeededChange { change, obstacle: None });
    if own.state != State::Available {
        let waiting = readiness::not_serving(step, own);
        return if lacks_routes || !(own.serves() || routes.own.is_empty()) { Err(waiting) } else { Ok(()) };
    }
    match modified {
        Err(problem) if lacks_routes => return Err(problem.verified()),
        other => readiness::report_modification(step, other),
    }
    Ok(())
}

/// With the route to the new service given by others, no replacement will come for the endpoint to the old one.
fn retire_outdated(step: &mut Draft<'_, CreationStatus>, target: &Target<'_>) {
    if let Some(outdated) = &target.endpoints.current {
        step.attempt_optional(Action::DeleteEndpoint(outdated.id.clone()));
    }
}

fn judge(
    step: &mut Draft<'_, CreationStatus>,
    target: &Target<'_>,
    own: Option<&Arc<Endpoint>>,
    routes: &Routes<'_>,
) -> Verdict<Good> {
    let service = &target.endpoints.service;
    let gives = |endpoint: &Endpoint, tables| {
        format!("{} gives {} the route to {service}", endpoint.describe(), listed(tables))
    };
    let mut sentences = Vec::from_iter(own.filter(|_| !routes.own.is_empty()).map(|own| gives(own, &routes.own)));
    for (holder, tables) in &routes.held {
        if holder.state == State::Deleting {
            step.watch_endpoint(holder);
            return Err(Problem::progressing(format!(
                "Waiting for {} to give up the route of {}",
                holder.id,
                listed(tables)
            )));
        }
        if target.wanted.spec.policy.as_ref().is_some_and(|policy| Policy::of(Some(policy)) != holder.policy) {
            let message =
                format!("spec.policyDocument does not apply to {}, since {} has another", listed(tables), holder.id);
            let problem = Problem::stalled(reason::POLICY_NOT_APPLIED, message);
            step.findings.degrade(problem.with_fix("give both the same policy, or adopt that endpoint"));
        }
        sentences.push(gives(holder, tables) + ", and this object takes the route when it is free");
    }
    let word = if routes.held.is_empty() { State::Available.as_str() } else { reason::STANDBY };
    Ok(Good(word, sentences.join(". ")))
}
