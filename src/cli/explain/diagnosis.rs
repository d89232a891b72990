//! Which link is to blame for what blocks an object, and what to do about it.

use serde::Serialize;

use super::chain::kind;
use crate::api::conditions;
use crate::cli::examination::Examined;
use crate::plan::{Kind, condition, reason};

/// Each condition's link, those that others depend on first.
const LINKS: [(&str, &str); 5] = [
    (condition::GROUP, kind::GROUP),
    (condition::ENDPOINT, kind::ENDPOINT),
    (condition::PRIVATE_DNS, kind::PRIVATE_DNS),
    (condition::RECORD, kind::RECORD),
    (condition::SERVICE, kind::SERVICE),
];

#[derive(Serialize)]
pub struct Diagnosis {
    pub link: &'static str,
    pub reason: String,
    pub problem: String,
    pub cure: String,
}

impl Diagnosis {
    pub fn of(examined: &Examined) -> Option<Self> {
        let plan = &examined.prospect.last;
        let blocker = plan.blocker.as_ref()?;
        // A plan that is about to write cannot know that AWS has been refusing that write.
        let refusal = examined.reported_refusal().filter(|_| !plan.actions.is_empty() && blocker.kind == Kind::Waiting);
        let (reason, message) =
            refusal.map_or((&*blocker.reason, &blocker.message), |it| (it.reason.as_str(), &it.message));
        let (problem, cure) =
            message.split_once("; ").unwrap_or((message, usual_cure(reason, !plan.actions.is_empty())));
        Some(Self {
            link: link(examined, reason, &blocker.message),
            reason: reason.to_owned(),
            problem: problem.to_owned(),
            cure: cure.to_owned(),
        })
    }
}

fn link(examined: &Examined, reason: &str, message: &str) -> &'static str {
    let reported = &examined.prospect.last.status.conditions;
    let is_behind = |condition| {
        conditions::find(reported, condition)
            .is_some_and(|it| it.status == "False" && message.starts_with(it.message.trim_end_matches("...")))
    };
    match reason {
        _ if examined.is_deleted() => kind::DELETION,
        _ if examined.account.is_none() => kind::SPEC,
        reason::INVALID_SPEC | reason::CHANGE_REFUSED | reason::ADOPTION_REFUSED | reason::SUSPENDED => kind::SPEC,
        reason::REFERENCE_NOT_FOUND | reason::DOMAIN_NOT_ALLOWED => kind::SPEC,
        reason::NO_SUBNETS => kind::SUBNETS,
        reason::SERVICE_NOT_FOUND => kind::PROVIDER,
        reason::ZONE_NOT_FOUND | reason::ZONE_NOT_ASSOCIATED => kind::ZONE,
        reason::PEER_UNREACHABLE => kind::HOLDER,
        _ => LINKS.into_iter().find(|(condition, _)| is_behind(condition)).map_or(kind::ENDPOINT, |(_, link)| link),
    }
}

/// For messages that name none.
fn usual_cure(reason: &str, has_work: bool) -> &'static str {
    match reason {
        "pendingAcceptance" | reason::AWAITING_ACCEPTANCE => "ask the service's owner to accept the connection",
        reason::DOMAIN_NOT_VERIFIED => "ask the service's owner to verify the domain",
        _ if has_work => "the operator does this by itself; if it does not, check that it runs, and read its log",
        _ => "wait; the operator carries on by itself",
    }
}
