//! Creating the endpoint, and judging whether it works.

use std::sync::Arc;

use jiff::SignedDuration;

use super::converge::Site;
use super::pass::Pass;
use super::problem::{Kind, Problem, Step, reason};
use super::report::{Good, condition};
use super::{Action, NewEndpoint, attributes, naming, private_dns, subnets, tagging};
use crate::api::ledger::Replacement;
use crate::model::{Endpoint, EndpointOptions, Group, Pace, Query, State};

const FIRST_REPLACEMENT_SECONDS: i64 = 30;
const LONGEST_REPLACEMENT_SECONDS: i64 = 6 * 3600;
/// A provider that accepts automatically does so at once. Later, the shared listing's usual pace will do.
const QUICK_ACCEPTANCE: SignedDuration = SignedDuration::from_secs(15);

/// Creates the first endpoint, a replacement for a lost one, or a successor for one that no longer fits the spec.
pub(super) fn create_if_needed(pass: &mut Pass<'_>, site: &Site<'_>, group: &Step<Arc<Group>>, access: &Step) {
    let lineup = &site.lineup;
    if lineup.primary.is_none() {
        let problem = create(pass, site, group, access).unwrap_or_else(|problem| problem);
        pass.findings.require(condition::ENDPOINT, Err(problem));
    } else if lineup.is_outdated {
        let problem = match &lineup.successor {
            Some(successor) => not_serving(pass, successor),
            None => create(pass, site, group, access).unwrap_or_else(|problem| problem),
        };
        let message = format!("The old endpoint serves until one to {} does. {}", lineup.service, problem.message);
        let reason = if problem.kind == Kind::Waiting { reason::REPLACING.into() } else { problem.reason };
        pass.findings.block(Problem { kind: problem.kind, reason, message, unverified: false });
    } else if site.serving().is_ok() {
        pass.ledger().replacement = None;
    }
}

/// Either way there is no endpoint yet: `Ok` is the state of the attempt, `Err` what prevents one.
fn create(pass: &mut Pass<'_>, site: &Site<'_>, group: &Step<Arc<Group>>, access: &Step) -> Step<Problem> {
    wait_after_refusal(pass, site)?;
    // Whatever prevents it, the endpoint is known not to exist.
    let verified = |problem| Problem { unverified: false, ..problem };
    let group = group.clone().map_err(verified)?;
    let (wanted, service) = (site.wanted, &site.lineup.service);
    let subnet_ids = subnets::choose(pass, wanted, service, &site.vpc_id, &[]).map_err(verified)?;
    let private_dns = private_dns::is_possible_at_creation(pass, site, access).map_err(verified)?;
    if let Some(Err(problem)) =
        site.publication.as_ref().filter(|it| it.as_ref().is_err_and(|it| it.unverified && it.kind == Kind::Waiting))
    {
        // The names that it advertises are about to be known, which saves a call to tag it later.
        return Err(verified(problem.clone()));
    }
    let group_ids = attributes::wanted_groups(pass, site, &group)?;

    let limit = pass.renew_spent_token(&Action::creation_key(&site.vpc_id, private_dns));
    let stated = EndpointOptions { private_dns: Some(false), ..attributes::stated_options(pass, wanted) };
    let new = NewEndpoint {
        vpc_id: site.vpc_id.clone(),
        service: service.clone(),
        service_region: wanted.spec.service_region.clone(),
        subnet_ids,
        group_ids,
        options: if private_dns { private_dns::switched_on(wanted, service, stated) } else { stated },
        tags: tagging::for_new_endpoint(pass, site, &group),
        token: token(pass, site, &group),
    };
    Ok(verified(pass.attempt_within(Action::CreateEndpoint(Box::new(new)), limit)))
}

/// The same for every try at one endpoint, whatever the other parameters: if they changed across a crash, AWS then
/// refuses rather than make a second.
fn token(pass: &Pass<'_>, site: &Site<'_>, group: &Group) -> String {
    let ledger = &pass.status.managed;
    let refused = ledger.replacement.as_ref().map_or("", |replacement| &replacement.vpc_endpoint_id);
    let service_region = site.wanted.spec.service_region.as_deref().unwrap_or_default();
    let salt = ledger.token_salt.to_string();
    naming::digest(&[&group.id, &site.lineup.service, service_region, &pass.status.vpc_endpoint_id, refused, &salt], 48)
}

/// Each endpoint asks the provider for a decision, so one that ended badly is replaced ever more slowly.
fn wait_after_refusal(pass: &mut Pass<'_>, site: &Site<'_>) -> Step {
    let generation = pass.subject.generation;
    let ended = site.inventory.own_endpoints.iter().filter(|own| !own.state.is_live() && !own.state.is_going());
    let latest = ended
        .filter(|own| own.service == site.lineup.service)
        .max_by_key(|own| (own.id == pass.status.vpc_endpoint_id, own.created));
    let earlier = pass.status.managed.replacement.as_deref();
    if let Some(latest) = latest.filter(|latest| earlier.is_none_or(|earlier| earlier.vpc_endpoint_id != latest.id)) {
        let attempts = earlier
            .filter(|earlier| earlier.generation == generation)
            .map_or(0, |earlier| earlier.attempts.clamp(0, 16));

        pass.status.managed.replacement = Some(Box::new(Replacement {
            vpc_endpoint_id: latest.id.clone(),
            state: latest.state.as_str().to_owned(),
            attempts: attempts + 1,
            generation,
            not_before: None,
        }));
    }
    let Some(mut replacement) = pass.status.managed.replacement.clone().filter(|it| it.generation == generation) else {
        return Ok(());
    };
    let earlier_attempts = replacement.attempts.clamp(1, 17) - 1;
    let seconds = (FIRST_REPLACEMENT_SECONDS << (2 * earlier_attempts)).min(LONGEST_REPLACEMENT_SECONDS);
    let has_waited = pass.has_waited(&mut replacement.not_before, seconds);
    let state = State::from_aws(&replacement.state).as_str();
    let message = format!(
        "{} is {state}; ask the service's owner why. Another is requested at {}, or when the spec is edited",
        replacement.vpc_endpoint_id,
        replacement.not_before.as_ref().map_or(pass.now, |time| time.0)
    );
    pass.ledger().replacement = Some(replacement);
    if has_waited { Ok(()) } else { Err(Problem::new(Kind::Retrying, state, message)) }
}

/// `modified` is the state of a change that the endpoint still needs.
pub(super) fn judge(pass: &mut Pass<'_>, site: &Site<'_>, group: &Step<Arc<Group>>, modified: Step) {
    let Some(primary) = &site.lineup.primary else { return };
    let lacks_group = group.as_ref().is_ok_and(|group| !primary.group_ids.contains(&group.id));
    let verdict = if primary.state == State::Available && (lacks_group || primary.subnet_ids.is_empty()) {
        let problem =
            modified.err().unwrap_or_else(|| Problem::progressing("Attaching the subnets and the security group"));
        Err(Problem { unverified: false, ..problem })
    } else if !primary.serves() || lacks_group {
        Err(not_serving(pass, primary))
    } else {
        if primary.state != State::Available {
            pass.watch(Query::Endpoints, Pace::Fast);
        }
        match modified {
            Err(problem) if problem.kind == Kind::Stalled && problem.reason != reason::ACCESS_DENIED => {
                pass.findings.block(problem)
            }
            other => pass.findings.degrade_on(other),
        }
        Ok(Good(State::Available.as_str(), format!("{} is available", primary.id)))
    };
    pass.findings.require(condition::ENDPOINT, verdict);
}

fn not_serving(pass: &Pass<'_>, endpoint: &Endpoint) -> Problem {
    let (id, state) = (&endpoint.id, endpoint.state);
    if state != State::PendingAcceptance || pass.is_recent(endpoint.created, QUICK_ACCEPTANCE) {
        pass.watch(Query::Endpoints, Pace::Fast);
    }
    match state {
        State::PendingAcceptance => {
            Problem::waiting(state.as_str(), format!("{id} waits for the owner of {} to accept it", endpoint.service))
        }
        _ => Problem::waiting(State::Pending.as_str(), format!("AWS is setting up {id}")),
    }
}
