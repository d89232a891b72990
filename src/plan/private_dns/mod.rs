//! The private DNS name: claiming it when that harms no one, and standing by while another endpoint holds it.

mod conditions;
mod refusals;
mod shadow;

use std::sync::Arc;

use jiff::SignedDuration;

pub(super) use self::conditions::{report, report_off_path};
pub(super) use self::shadow::{Shadow, hidden_zone, shadowing};

use self::refusals::{explain, refusal, refusal_at_creation, service_refusal};
use super::attributes::Pending;
use super::converge::Site;
use super::pass::Pass;
use super::problem::{Kind, Problem, Step, reason};
use super::report::Good;
use super::{Action, Wanted, standby, succession};
use crate::api::DnsPath;
use crate::api::values::DnsName;
use crate::model::{Endpoint, EndpointChange, EndpointOptions, EndpointService, Pace, Query, Refusal, State};

/// A leaving holder's name comes free at a moment that no listing shows, so for this long it is asked for often.
const HANDOVER_SPAN: SignedDuration = SignedDuration::from_mins(3);
const HANDOVER_RETRY: SignedDuration = SignedDuration::from_secs(4);
/// Only while someone is probably mending the cause: modifications are the scarcest calls there are.
const REFUSAL_RETRY: SignedDuration = SignedDuration::from_secs(20);

/// `access` fails if the endpoint's rules let in no one that it is for.
pub(super) fn is_possible_at_creation(pass: &mut Pass<'_>, site: &Site<'_>, access: &Step) -> Step<bool> {
    if site.path != DnsPath::PrivateDns || refusal_at_creation(pass, site).is_some() {
        return Ok(false);
    }
    let service = description(pass, site, &site.lineup.service)?;
    let mut others = site.inventory.endpoints.for_service(&site.vpc_id, &site.lineup.service);
    let has_company = others.any(|other| other.state.is_live() && (other.private_dns || other.tags.by_operator()));
    if let Some(problem) = access.as_ref().err().filter(|problem| problem.unverified) {
        return Err(problem.clone());
    }
    let is_harmless =
        || access.is_ok() && shadow::spare_other_services(site, &site.lineup.service, &service.private_names).is_ok();
    Ok(!service.acceptance_required && service_refusal(&service).is_none() && !has_company && is_harmless())
}

/// The options of a call that turns private DNS on.
pub(super) fn switched_on(wanted: &Wanted, service: &str, options: EndpointOptions) -> EndpointOptions {
    // For S3 it counts as true unless this very call says false. Other services may refuse it.
    let default = service.ends_with(".s3").then_some(false);
    let inbound_resolver_only = wanted.spec.dns_options.private_dns_only_for_inbound_resolver_endpoint.or(default);
    EndpointOptions { private_dns: Some(true), inbound_resolver_only, ..options }
}

/// Takes over `pending`'s change if the claim can carry it, so that both cost one modification.
pub(super) fn claim(
    pass: &mut Pass<'_>,
    site: &Site<'_>,
    access: &Step,
    admission: &Step,
    pending: &mut Pending,
) -> Step<Good> {
    let primary = site.primary()?;
    let is_on_path = site.path == DnsPath::PrivateDns;
    if primary.private_dns {
        return hold(pass, site, primary);
    }
    if primary.state == State::PendingAcceptance {
        return Err(explain(site, primary, Refusal::AwaitingAcceptance, "its name"));
    }
    let mut holders = site.inventory.endpoints.with_private_dns(&site.vpc_id, &primary.service);
    if let Some(holder) = holders.find(|holder| holder.state.is_live() && !site.inventory.owns(&holder.id)) {
        return defer_to(pass, site, holder);
    }
    if is_on_path {
        pass.status.name_holder = None;
    }
    let claimed = claim_free_name(pass, site, primary, access, admission, pending);
    if claimed.reason == reason::PROGRESSING && primary.state == State::Available {
        pending.change = EndpointChange::default();
    }
    Err(claimed)
}

fn hold(pass: &mut Pass<'_>, site: &Site<'_>, primary: &Endpoint) -> Step<Good> {
    if !primary.publishes() {
        return Err(Problem::waiting(State::Pending.as_str(), "AWS is publishing the private DNS name"));
    }
    let names = names_of(pass, site, primary);
    let name = enter_names(pass, &names, primary);
    check_not_bypassed(pass, site, primary, &name)?;
    shadow::warn_of_other_workloads(pass, site, primary, &name);
    Ok(Good(reason::ENABLED, format!("AWS publishes {name}")))
}

/// A name that answers only an inbound Resolver endpoint sends pods to the VPC's gateway endpoint.
fn check_not_bypassed(pass: &mut Pass<'_>, site: &Site<'_>, holder: &Endpoint, name: &str) -> Step {
    let is_meant = site.wanted.spec.dns_options.private_dns_only_for_inbound_resolver_endpoint == Some(true);
    pass.findings.excludes_pods |= holder.inbound_resolver_only;
    if is_meant || !holder.inbound_resolver_only {
        return Ok(());
    }
    let message = format!(
        "Pods that use {name} bypass {}, whose private DNS answers only inbound Resolver endpoints; in its object, set \
         spec.dnsOptions.privateDnsOnlyForInboundResolverEndpoint to false, or set it to true here to accept that",
        holder.describe()
    );
    Err(Problem::stalled(reason::ENDPOINT_BYPASSED, message))
}

fn defer_to(pass: &mut Pass<'_>, site: &Site<'_>, holder: &Endpoint) -> Step<Good> {
    let names = names_of(pass, site, holder);
    let name = first_name(&names);
    if !holder.tags.by_operator() {
        let message = format!(
            "{name} is held by {}, which no operator manages; turn its private DNS off, or adopt it with adoptVpcEndpointId",
            holder.id
        );
        return Err(Problem::stalled(reason::CONFLICT, message));
    }
    let verdict = check_not_bypassed(pass, site, holder, &name)
        .and_then(|()| standby::stand_by(pass, site, &name, holder, holder.publishes()));
    if site.path == DnsPath::PrivateDns || verdict.is_ok() {
        enter_names(pass, &names, holder);
    }
    verdict
}

fn claim_free_name(
    pass: &mut Pass<'_>,
    site: &Site<'_>,
    primary: &Endpoint,
    access: &Step,
    admission: &Step,
    pending: &mut Pending,
) -> Problem {
    let key = Action::claim_key(&primary.id);
    let refused = pass.setback(&key).and_then(|setback| refusal(setback.failure.class));
    let names = match check_claim(pass, site, primary, access, admission, refused) {
        Ok(names) => names,
        Err(problem) => return problem,
    };
    let mut others =
        site.inventory.endpoints.for_service(&site.vpc_id, &primary.service).chain(&site.inventory.own_endpoints);
    let has_company = others.any(|other| other.id != primary.id);
    let free_since = pass.noticed("the private name is free");
    let is_handover = has_company && refused == Some(Refusal::NameTaken) && pass.is_recent(free_since, HANDOVER_SPAN);

    let options = switched_on(site.wanted, &primary.service, pending.change.options.clone());
    let action =
        Action::ModifyEndpoint(primary.id.clone(), Box::new(EndpointChange { options, ..pending.change.clone() }));
    let planned = pass.actions.len();
    let limit = match pass.blocked_pace() {
        _ if is_handover => HANDOVER_RETRY,
        Pace::Watchful => REFUSAL_RETRY,
        _ => SignedDuration::MAX,
    };
    let problem = pass.attempt_within(action, limit);
    if pass.actions.len() > planned {
        pending.change = EndpointChange::default();
    }
    match refused.map(|refusal| explain(site, primary, refusal, &first_name(&names))) {
        Some(problem) if is_handover => Problem { kind: Kind::Waiting, ..problem },
        explained => explained.unwrap_or(problem),
    }
}

/// The names to claim, if nothing stands in the way.
fn check_claim(
    pass: &mut Pass<'_>,
    site: &Site<'_>,
    primary: &Endpoint,
    access: &Step,
    admission: &Step,
    refused: Option<Refusal>,
) -> Step<Vec<DnsName>> {
    let service = description(pass, site, &primary.service)?;
    let names = &service.private_names;
    if site.path == DnsPath::PrivateDns {
        pass.status.dns_names = names.iter().map(ToString::to_string).collect();
    }
    if let Some(refusal) = service_refusal(&service) {
        let query = Query::Service { name: primary.service.clone(), region: site.wanted.spec.service_region.clone() };
        pass.watch(query, pass.blocked_pace());
        return Err(explain(site, primary, refusal, &first_name(names)));
    }
    if primary.state != State::Available {
        let refusal =
            refused.or_else(|| refusal_at_creation(pass, site)).filter(|it| *it != Refusal::AwaitingAcceptance);
        let waiting =
            Problem::waiting(State::Pending.as_str(), "Private DNS is turned on once the endpoint is available");
        return Err(refusal.map_or(waiting, |refusal| Problem {
            kind: Kind::Waiting,
            ..explain(site, primary, refusal, &first_name(names))
        }));
    }
    access.clone()?;
    if let Some(problem) = admission.as_ref().err().filter(|problem| problem.kind == Kind::Waiting) {
        return Err(Problem::progressing(problem.message.clone()));
    }
    if site.path == DnsPath::Route53 {
        shadow::check_no_zone_in_the_way(pass, site, names)?;
    }
    shadow::spare_other_services(site, &primary.service, names)?;
    shadow::spare_peers(pass, site, primary, names)?;
    let rivals =
        site.inventory.endpoints.for_service(&site.vpc_id, &primary.service).filter(|it| it.wants_private_dns());
    succession::let_others_claim(pass, site, primary, rivals)?;
    let formers = site.inventory.live().filter(|own| own.private_dns && own.id != primary.id);
    for former in formers {
        if refused == Some(Refusal::NameTaken)
            || former.service == primary.service
            || former.private_names().iter().any(|it| names.contains(it))
        {
            return Err(release(pass, former));
        }
    }
    Ok(names.clone())
}

/// Frees the name at once, so that its next holder need not wait for a deletion.
pub(super) fn release(pass: &mut Pass<'_>, holder: &Endpoint) -> Problem {
    if holder.state != State::Available {
        pass.watch(Query::Endpoints, Pace::Fast);
        return Problem::progressing(format!("Waiting for {} to release the private DNS name", holder.id));
    }
    pass.attempt(switch_off(holder))
}

pub(super) fn switch_off(holder: &Endpoint) -> Action {
    let options = EndpointOptions { private_dns: Some(false), ..EndpointOptions::default() };
    Action::ModifyEndpoint(holder.id.clone(), Box::new(EndpointChange { options, ..EndpointChange::default() }))
}

/// The private names of an endpoint that has them on, the main one first. It lists them itself, a moment after they
/// are turned on; only the service's description says which is the main one.
pub(super) fn names_of(pass: &mut Pass<'_>, site: &Site<'_>, holder: &Endpoint) -> Vec<DnsName> {
    let mut names = holder.private_names();
    if names.len() == 1 {
        return names;
    }
    let described =
        description(pass, site, &holder.service).map(|service| service.private_names.clone()).unwrap_or_default();
    if names.is_empty() {
        return described;
    }
    let main = described.first().map(DnsName::as_str).or(pass.status.dns_names.first().map(String::as_str));
    names.sort_by_key(|name| (Some(name.as_str()) != main, name.is_wildcard()));
    names
}

fn enter_names(pass: &mut Pass<'_>, names: &[DnsName], holder: &Endpoint) -> String {
    if !names.is_empty() {
        pass.status.dns_names = names.iter().map(ToString::to_string).collect();
    }
    pass.status.name_holder = Some(standby::holder_of(holder));
    first_name(&pass.status.dns_names)
}

fn first_name(names: &[impl ToString]) -> String {
    names.first().map_or_else(|| "the service's private DNS name".to_owned(), ToString::to_string)
}

fn description(pass: &mut Pass<'_>, site: &Site<'_>, service: &str) -> Step<Arc<EndpointService>> {
    pass.service(service, site.wanted.spec.service_region.as_ref())
}
