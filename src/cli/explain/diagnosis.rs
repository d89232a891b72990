//! Which link is to blame for what blocks an object, and what to do about it.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use serde::Serialize;

use super::chain::kind;
use crate::cli::examination::Examined;
use crate::plan::{Cause, Kind, Problem, condition, reason};

/// Each condition's link.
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
        Some(Self::new(blocker, !plan.actions.is_empty(), examined.reported_refusal(), |reason| {
            link(examined, reason, blocker.cause)
        }))
    }

    /// `refusal` is what the operator last said of a failed write.
    pub fn new(
        blocker: &Problem,
        has_work: bool,
        refusal: Option<&Condition>,
        link: impl FnOnce(&str) -> &'static str,
    ) -> Self {
        // A plan that is about to write cannot know that AWS has been refusing that write.
        let (reason, problem, fix) = match refusal.filter(|_| has_work && blocker.kind == Kind::Waiting) {
            Some(refusal) => (&*refusal.reason, &*refusal.message, fix_for_refusal(&refusal.reason)),
            None => (
                &*blocker.reason,
                blocker.summary(),
                blocker.fix.as_deref().unwrap_or(usual_fix(&blocker.reason, has_work)),
            ),
        };
        Self { link: link(reason), reason: reason.to_owned(), problem: problem.to_owned(), cure: fix.to_owned() }
    }
}

fn link(examined: &Examined, reason: &str, cause: Option<Cause>) -> &'static str {
    let is_behind = |condition| cause == Some(Cause::Condition(condition));
    match reason {
        _ if examined.is_deleted() => kind::DELETION,
        _ if examined.account.is_none() => kind::SPEC,
        reason::INVALID_SPEC | reason::CHANGE_REFUSED | reason::ADOPTION_REFUSED | reason::SUSPENDED => kind::SPEC,
        reason::REFERENCE_NOT_FOUND | reason::DOMAIN_NOT_ALLOWED => kind::SPEC,
        reason::NO_SUBNETS => kind::SUBNETS,
        reason::NO_ROUTE_TABLES => kind::ROUTE_TABLE,
        reason::SERVICE_NOT_FOUND => kind::PROVIDER,
        reason::ZONE_NOT_FOUND | reason::ZONE_NOT_ASSOCIATED => kind::ZONE,
        reason::PEER_UNREACHABLE => kind::HOLDER,
        _ => LINKS.into_iter().find(|(condition, _)| is_behind(condition)).map_or(kind::ENDPOINT, |(_, link)| link),
    }
}

/// A stored condition has only text, which says more.
fn fix_for_refusal(reason: &str) -> &'static str {
    match reason {
        reason::ACCESS_DENIED => "grant that action to the operator's identity, or remove the policy that denies it",
        reason::QUOTA_EXCEEDED => "raise the quota, or free some of it",
        reason::THROTTLED | reason::UNAVAILABLE => "wait; the operator is trying again",
        reason::VPC_DNS_DISABLED => "turn on enableDnsSupport and enableDnsHostnames for the VPC",
        reason::DOMAIN_NOT_VERIFIED => usual_fix(reason, true),
        reason::CONFLICT => "remove what already has the name",
        _ => "do what the operator's message above says; it tries again by itself",
    }
}

/// For problems that name none.
fn usual_fix(reason: &str, has_work: bool) -> &'static str {
    match reason {
        "pendingAcceptance" | reason::AWAITING_ACCEPTANCE => "ask the service's owner to accept the connection",
        reason::DOMAIN_NOT_VERIFIED => "ask the service's owner to verify the domain",
        _ if has_work => "the operator does this by itself; if it does not, check that it runs, and read its log",
        _ => "wait; the operator carries on by itself",
    }
}
