//! The private DNS name: claiming it when that harms no one, and standing by while another endpoint holds it.

use std::sync::Arc;

use jiff::SignedDuration;

use super::attributes::Pending;
use super::converge::Site;
use super::pass::Pass;
use super::problem::{Kind, Problem, Step, reason};
use super::reach::Reach;
use super::report::{Good, condition};
use super::wording::listed;
use super::{Action, dns_path, peers};
use crate::api::DnsPath;
use crate::api::endpoint::MIGRATE_DNS_ANNOTATION;
use crate::api::values::DnsName;
use crate::model::{Class, Endpoint, EndpointChange, EndpointOptions, EndpointService, Pace, Query, Refusal, State};

/// A leaving holder's name comes free at a moment that no listing shows, so for this long it is asked for often.
const HANDOVER_SPAN: SignedDuration = SignedDuration::from_mins(3);
const HANDOVER_RETRY: SignedDuration = SignedDuration::from_secs(4);
const REFUSAL_RETRY: SignedDuration = SignedDuration::from_secs(20);

pub(super) fn is_possible_at_creation(pass: &mut Pass<'_>, site: &Site<'_>) -> Step<bool> {
    if site.path != DnsPath::PrivateDns || refusal_at_creation(pass, site).is_some() {
        return Ok(false);
    }
    let service = description(pass, site, &site.lineup.service)?;
    let mut others = site.inventory.endpoints.for_service(&site.vpc_id, &site.lineup.service);
    let has_company = others.any(|other| other.state.is_live() && (other.private_dns || other.tags.by_operator()));
    Ok(!service.acceptance_required && service_refusal(&service).is_none() && !has_company)
}

/// Takes over `pending`'s change if the claim can carry it, so that both cost one modification.
pub(super) fn claim(pass: &mut Pass<'_>, site: &Site<'_>, admission: &Step, pending: &mut Pending) -> Step<Good> {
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
    let claimed = claim_free_name(pass, site, primary, admission, pending);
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
    Ok(Good(reason::ENABLED, format!("AWS publishes {name}")))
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
    let verdict = peers::stand_by(pass, site, &name, holder, holder.publishes());
    if site.path == DnsPath::PrivateDns || verdict.is_ok() {
        enter_names(pass, &names, holder);
    }
    verdict
}

fn claim_free_name(
    pass: &mut Pass<'_>,
    site: &Site<'_>,
    primary: &Endpoint,
    admission: &Step,
    pending: &mut Pending,
) -> Problem {
    let key = Action::claim_key(&primary.id);
    let refused = pass.setback(&key).and_then(|setback| refusal(setback.failure.class));
    let names = match check_claim(pass, site, primary, admission, refused) {
        Ok(names) => names,
        Err(problem) => return problem,
    };
    let mut others =
        site.inventory.endpoints.for_service(&site.vpc_id, &primary.service).chain(&site.inventory.own_endpoints);
    let has_company = others.any(|other| other.id != primary.id);
    let free_since = pass.noticed("the private name is free");
    let is_handover = has_company && refused == Some(Refusal::NameTaken) && pass.is_recent(free_since, HANDOVER_SPAN);

    let options = EndpointOptions { private_dns: Some(true), ..pending.change.options.clone() };
    let action =
        Action::ModifyEndpoint(primary.id.clone(), Box::new(EndpointChange { options, ..pending.change.clone() }));
    let planned = pass.actions.len();
    let problem = pass.attempt_within(action, if is_handover { HANDOVER_RETRY } else { REFUSAL_RETRY });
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
    if let Some(problem) = admission.as_ref().err().filter(|problem| problem.kind == Kind::Waiting) {
        return Err(Problem::progressing(problem.message.clone()));
    }
    spare_peers(pass, site, primary, names)?;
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

/// Private DNS shadows a neighbour's Route53 record for the whole VPC.
fn spare_peers(pass: &mut Pass<'_>, site: &Site<'_>, primary: &Endpoint, names: &[DnsName]) -> Step {
    let others = site.inventory.endpoints.for_service(&site.vpc_id, &primary.service);
    for peer in others.filter(|other| other.serves() && other.tags.by_operator() && !site.inventory.owns(&other.id)) {
        let advertised: Vec<DnsName> = peer.tags.advertised_names().map(DnsName::from_aws).collect();
        let cut_off = |why: String| {
            Problem::stalled(
                reason::WOULD_CUT_OFF_PEER,
                format!("Private DNS would cut off {}: {why}", peer.describe()),
            )
        };
        if let Some(hidden) = advertised.iter().find(|name| shadowing(names, name) == Shadow::Hides) {
            return Err(cut_off(format!("its name {hidden} would no longer resolve; rename that record")));
        }
        // The Go operator does not say which names it uses.
        if peer.cooperates() && !advertised.iter().any(|name| shadowing(names, name) == Shadow::Answers) {
            continue;
        }
        let reach = Reach::read(pass, site)?;
        if !reach.knows(peer) {
            let noticed = pass.noticed(format!("no rules of {}", peer.id));
            pass.rules(Pace::Routine.since(noticed))?;
        }
        // A half-built endpoint gets its group in the same modification.
        let host = Endpoint { group_ids: vec![pass.status.security_group_id.clone()], ..Endpoint::default() };
        let host = if primary.group_ids.contains(&pass.status.security_group_id) { primary } else { &host };
        let shut_out = reach.shut_out(host, peer);
        if !shut_out.is_empty() {
            return Err(cut_off(format!(
                "this endpoint does not allow {}; check admitPeers and the ports, and {}",
                listed(shut_out),
                peers::CURES
            )));
        }
    }
    Ok(())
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

/// What a hidden zone for the private names does to another name in the VPC.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Shadow {
    Leaves,
    /// The name is inside the hidden zone, which has no record for it.
    Hides,
    Answers,
}

pub(super) fn shadowing(private_names: &[DnsName], name: &DnsName) -> Shadow {
    let by_one = |private: &DnsName| {
        let zone = DnsName::from_aws(private.as_str().trim_start_matches("*."));
        match name.is_within(&zone) {
            true if name == private || (private.is_wildcard() && *name != zone) => Shadow::Answers,
            true => Shadow::Hides,
            false => Shadow::Leaves,
        }
    };
    private_names.iter().map(by_one).max().unwrap_or(Shadow::Leaves)
}

/// The private names of an endpoint that has them on. It lists them itself, a moment after they are turned on.
pub(super) fn names_of(pass: &mut Pass<'_>, site: &Site<'_>, holder: &Endpoint) -> Vec<DnsName> {
    match holder.private_names() {
        listed if listed.is_empty() => {
            description(pass, site, &holder.service).map(|service| service.private_names.clone()).unwrap_or_default()
        }
        listed => listed,
    }
}

fn enter_names(pass: &mut Pass<'_>, names: &[DnsName], holder: &Endpoint) -> String {
    if !names.is_empty() {
        pass.status.dns_names = names.iter().map(ToString::to_string).collect();
    }
    pass.status.name_holder = Some(peers::holder_of(holder));
    first_name(&pass.status.dns_names)
}

fn first_name(names: &[impl ToString]) -> String {
    names.first().map_or_else(|| "the service's private DNS name".to_owned(), ToString::to_string)
}

fn description(pass: &mut Pass<'_>, site: &Site<'_>, service: &str) -> Step<Arc<EndpointService>> {
    pass.service(service, site.wanted.spec.service_region.as_ref(), pass.since_edit(Pace::Rare))
}

fn service_refusal(service: &EndpointService) -> Option<Refusal> {
    if service.private_names.is_empty() {
        Some(Refusal::NoName)
    } else {
        (!service.private_name_verified).then_some(Refusal::Unverified)
    }
}

fn refusal(class: Class) -> Option<Refusal> {
    if let Class::PrivateDns(refusal) = class { Some(refusal) } else { None }
}

fn refusal_at_creation(pass: &Pass<'_>, site: &Site<'_>) -> Option<Refusal> {
    refusal(pass.setback(&Action::creation_key(&site.vpc_id, true))?.failure.class)
}

fn explain(site: &Site<'_>, endpoint: &Endpoint, refusal: Refusal, name: &str) -> Problem {
    let (service, vpc_id) = (&endpoint.service, &site.vpc_id);
    match refusal {
        Refusal::AwaitingAcceptance => Problem::waiting(
            reason::AWAITING_ACCEPTANCE,
            format!("Private DNS comes on once the owner of {service} accepts {}", endpoint.id),
        ),
        Refusal::Unverified => Problem::waiting(
            reason::DOMAIN_NOT_VERIFIED,
            format!("Private DNS comes on once the owner of {service} verifies the domain of {name}"),
        ),
        Refusal::NoName => Problem::stalled(
            reason::NO_PRIVATE_DNS_NAME,
            format!(
                "{service} has no private DNS name; ask its owner for one, or recreate this object with customDns instead"
            ),
        ),
        Refusal::VpcDnsDisabled => Problem::stalled(
            reason::VPC_DNS_DISABLED,
            format!("Private DNS needs enableDnsSupport and enableDnsHostnames; turn both on for {vpc_id}"),
        ),
        Refusal::NameTaken => Problem::stalled(
            reason::CONFLICT,
            format!(
                "A hosted zone or another endpoint already has {name} in {vpc_id}; private DNS comes on once that is removed"
            ),
        ),
    }
}

/// The conditions of an object on the private DNS path.
pub(super) fn report(pass: &mut Pass<'_>, site: &Site<'_>, verdict: Step<Good>) {
    let switched_off = !dns_path::both_switches_on(pass, site.wanted);
    let note = if switched_off { ". enablePrivateDns is now false, which changes no existing endpoint" } else { "" };
    let verdict = verdict.map(|Good(reason, message)| Good(reason, message + note));
    pass.findings.require(condition::PRIVATE_DNS, verdict);
    pass.findings.require(
        condition::RECORD,
        Ok(Good(reason::PRIVATE_DNS_ENABLED, "Route53 is skipped: the name is AWS's private DNS".to_owned())),
    );
}

/// Says why an object that asks for private DNS does not have it. `migration` is the state of one under way.
pub(super) fn report_off_path(pass: &mut Pass<'_>, site: &Site<'_>, migration: Option<Step<Good>>) {
    let migrate = format!("annotate this object with {MIGRATE_DNS_ANNOTATION}=true");
    let verdict = match migration {
        Some(verdict) => verdict,
        None if !site.wanted.spec.enable_private_dns => return,
        None if site.lineup.primary.as_ref().is_some_and(|primary| primary.publishes()) => {
            Ok(Good(reason::ENABLED, "Private DNS was already on, and stays on".to_owned()))
        }
        None if pass.input.config.enable_private_dns => Err(Problem::stalled(
            reason::CREATED_WITHOUT,
            format!("The endpoint was created without private DNS; to move it, {migrate}"),
        )),
        None => Err(Problem::stalled(
            reason::OPERATOR_FLAG_OFF,
            format!("enablePrivateDns is false in avo-config; set it, then {migrate}"),
        )),
    };
    let has_other_name = match &site.publication {
        Some(publication) => !publication.as_ref().is_ok_and(|publication| publication.names().next().is_none()),
        None => site.path == DnsPath::ExternalDns,
    };
    if has_other_name {
        pass.findings.inform(condition::PRIVATE_DNS, verdict);
    } else {
        pass.findings.require(condition::PRIVATE_DNS, verdict);
    }
}
