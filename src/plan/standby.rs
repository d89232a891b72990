//! Standing by while a name leads to a peer: whether that peer lets this cluster in.

use super::converge::Site;
use super::pass::Pass;
use super::peers::{CURES, EXPECTATION};
use super::problem::{Problem, Step, reason};
use super::reach::Reach;
use super::report::{Good, condition};
use super::wording::listed;
use crate::api::conditions;
use crate::api::endpoint_status::NameHolder;
use crate::model::{Endpoint, Pace, Query, State};

pub(super) fn holder_of(endpoint: &Endpoint) -> NameHolder {
    NameHolder {
        vpc_endpoint_id: endpoint.id.clone(),
        cluster_id: endpoint.tags.cluster().unwrap_or_default().to_owned(),
    }
}

/// The verdict on a name that leads to a peer. `answers` says whether that peer is known to be working.
pub(super) fn stand_by(
    pass: &mut Pass<'_>,
    site: &Site<'_>,
    name: &str,
    holder: &Endpoint,
    answers: bool,
) -> Step<Good> {
    pass.watch(Query::Endpoints, Pace::Fast);
    let primary = site.serving()?;
    let held = format!("{name} is held by {}", holder.describe());
    let stored = pass.input.stored;
    let did_answer =
        stored.name_holder == Some(holder_of(holder)) && conditions::is_true(&stored.conditions, condition::READY);
    if !(answers || (holder.state == State::Pending && did_answer)) {
        return Err(Problem::waiting(reason::PEER_UNREACHABLE, format!("{held}, which is not serving yet")));
    }
    let shut_out = Reach::read(pass, site)?.shut_out(holder, primary);
    if shut_out.is_empty() {
        return Ok(Good(
            reason::STANDBY,
            format!("{held}, which admits this cluster; this endpoint takes over when it goes"),
        ));
    }
    let noticed = pass.noticed(format!("shut out by {}", holder.id));
    pass.rules(if pass.is_recent(noticed, EXPECTATION) { Pace::Fast } else { Pace::Watchful }.since(noticed))?;
    let cure = match (holder.cooperates(), holder.policy == primary.policy) {
        _ if !holder.tags.is_managed() && holder.cooperates() => {
            "it was retained and no operator manages it, so adopt it with adoptVpcEndpointId, or delete it".to_owned()
        }
        (false, _) => {
            "it runs an operator that admits no one, so set securityGroup.useVpcCidr on its object".to_owned()
        }
        (true, false) => "the endpoint policies differ, so give both the same policyDocument".to_owned(),
        (true, true) => format!("if this lasts, check its admitPeers and ports, and {CURES}"),
    };
    Err(Problem::waiting(
        reason::PEER_UNREACHABLE,
        format!("{held}, which does not allow {}; {cure}", listed(shut_out)),
    ))
}
