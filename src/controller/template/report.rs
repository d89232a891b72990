//! A template's status, from its plan and what came of it.

use jiff::Timestamp;

use super::plan::Plan;
use crate::api::conditions::{self, READY, STALLED};
use crate::api::field_error::summarize;
use crate::api::{VpcEndpointTemplate, VpcEndpointTemplateStatus};
use crate::operator::mirror::Availability;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Ready,
    Progressing,
    Failing,
    Stalled,
}

pub struct Verdict {
    pub state: State,
    pub reason: &'static str,
    pub message: String,
}

impl Verdict {
    /// `failures` are this pass's refused writes.
    pub fn new(plan: &Plan, control_planes: Availability, failures: &[String]) -> Self {
        let Plan { wanted, current, .. } = *plan;
        let progress = format!("{current} of {wanted} control planes have an up-to-date VpcEndpoint");
        let (state, reason, message) = if !failures.is_empty() {
            (State::Failing, "WriteFailed", summarize(failures))
        } else if !plan.problems.is_empty() {
            (State::Stalled, "InvalidSpec", summarize(&plan.problems))
        } else if control_planes == Availability::Forbidden {
            let cure = "the operator may not list HostedControlPlanes; grant it list and watch on them";
            (State::Stalled, "Forbidden", cure.to_owned())
        } else if control_planes == Availability::Failing {
            let cause = "the API server fails to list HostedControlPlane objects; check that kind's conversion webhook";
            (State::Failing, crate::plan::reason::KIND_UNAVAILABLE, cause.to_owned())
        } else if !plan.conflicts.is_empty() {
            let cure = "a VpcEndpoint of this name is not this template's; delete it, or rename the template";
            (State::Stalled, "Conflict", format!("{cure}. Namespaces: {}", plan.conflicts.join(", ")))
        } else if current < wanted {
            (State::Progressing, "Progressing", progress)
        } else if control_planes == Availability::KindAbsent {
            (State::Ready, "NoControlPlanes", "this cluster does not serve the HostedControlPlane kind".to_owned())
        } else {
            (State::Ready, "Reconciled", progress)
        };
        Self { state, reason, message }
    }

    pub fn status(&self, template: &VpcEndpointTemplate, plan: &Plan, now: Timestamp) -> VpcEndpointTemplateStatus {
        let generation = template.metadata.generation.unwrap_or_default();
        let mut list = template.status.as_ref().map(|status| status.conditions.clone()).unwrap_or_default();
        let condition = |type_, holds| conditions::new(type_, holds, self.reason, &self.message, generation, now);
        conditions::set(&mut list, condition(READY, self.state == State::Ready));
        match self.state {
            State::Stalled => conditions::set(&mut list, condition(STALLED, true)),
            _ => conditions::remove(&mut list, STALLED),
        }
        VpcEndpointTemplateStatus {
            observed_generation: generation,
            wanted_endpoints: plan.wanted,
            current_endpoints: plan.current,
            ready_endpoints: plan.ready,
            conditions: list,
        }
    }
}
