//! Standing by while a name leads to a peer: whether that peer lets this cluster in.

use super::peers::EXPECTATION;
use super::{ADMISSION_FIXES, AdmittedSources};
use crate::api::conditions;
use crate::api::endpoint_status::NameHolder;
use crate::model::{Endpoint, EndpointId, Pace, State};
use crate::plan::action::Timer;
use crate::plan::conditions::condition;
use crate::plan::problem::{Good, Problem, Verdict, listed, reason};
use crate::plan::step::Context;
use crate::plan::target::Target;

pub(in crate::plan) fn holder_of(endpoint: &Endpoint) -> NameHolder {
    NameHolder {
        vpc_endpoint_id: endpoint.id.clone(),
        cluster_id: endpoint.tags.cluster().unwrap_or_default().to_owned(),
    }
}

/// The verdict on a name that leads to a peer. `answers` says whether that peer is known to be working.
pub(in crate::plan) fn stand_by(
    cx: &Context<'_>,
    target: &Target<'_>,
    name: &str,
    holder: &Endpoint,
    answers: bool,
) -> Verdict<Good> {
    cx.watch_vpc(&holder.vpc_id);
    let current = target.serving()?;
    let held = format!("{name} is held by {}", holder.describe());
    let stored = cx.input.stored;
    let did_answer =
        stored.name_holder == Some(holder_of(holder)) && conditions::is_true(&stored.conditions, condition::READY);
    if !(answers || (holder.state == State::Pending && did_answer)) {
        return Err(Problem::waiting(reason::PEER_UNREACHABLE, format!("{held}, which is not serving yet")));
    }
    let shut_out = AdmittedSources::read(cx, target, [holder])?.shut_out(holder, current);
    if shut_out.is_empty() {
        return Ok(Good(
            reason::STANDBY,
            format!("{held}, which admits this cluster; this endpoint takes over when it goes"),
        ));
    }
    let started = cx.timer(Timer::ShutOutBy(EndpointId::new(&holder.id)));
    let pace = if cx.is_recent(started, EXPECTATION) { Pace::Fast } else { Pace::Watchful };
    cx.rules(holder.group_ids.iter().chain(&current.group_ids), pace.since(started))?;
    let fix = match (holder.cooperates(), holder.policy == current.policy) {
        _ if !holder.tags.is_managed() && holder.cooperates() => {
            "it was retained and no operator manages it, so adopt it with adoptVpcEndpointId, or delete it".to_owned()
        }
        (false, _) => {
            "it runs an operator that admits no one, so set securityGroup.useVpcCidr on its object".to_owned()
        }
        (true, false) => "the endpoint policies differ, so give both the same policyDocument".to_owned(),
        (true, true) => format!("if this lasts, check its admitPeers and ports, and {ADMISSION_FIXES}"),
    };
    Err(Problem::waiting(reason::PEER_UNREACHABLE, format!("{held}, which does not allow {}", listed(shut_out)))
        .with_fix(fix))
}
