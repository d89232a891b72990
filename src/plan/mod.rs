//! The plan: from what is wanted and what is observed, the next actions and the status to report.
//!
//! It is pure: no SDK, client, clock or async. A plan holds only what can be done now. The driver applies it and plans
//! again, until nothing is left to do but wait.

mod action;
mod adoption;
mod attributes;
mod converge;
mod dns_path;
mod endpoint;
mod external_dns;
mod group;
mod inheritance;
mod input;
mod inventory;
mod lineup;
mod memory;
pub mod naming;
mod node_access;
mod node_groups;
pub mod orphans;
mod ownership;
mod pass;
mod peers;
mod placement;
pub mod preview;
mod private_dns;
mod problem;
mod reach;
mod reads;
mod report;
mod retention;
mod retirement;
mod route53;
mod rule_ledger;
mod rules;
mod services;
mod standby;
mod subnet_discovery;
mod subnets;
mod succession;
mod tagging;
mod teardown;
#[cfg(test)]
mod tests;
mod upgrade;
mod wording;
mod writes;

use jiff::Timestamp;

pub use action::{Action, NewEndpoint, Purpose, Receipt};
pub use input::{Cluster, Goal, Input, Removal, Subject, Wanted};
pub use inventory::left_by_go_operator;
pub use memory::{Memory, READ_LAG};
pub use problem::{Kind, Problem, reason};
pub use report::{condition, unplanned};
pub use route53::marker_owner;
pub(crate) use tagging::check_tag_count;

use crate::api::VpcEndpointStatus;
use crate::model::State;
use pass::Pass;

#[derive(Clone, Debug)]
pub struct Plan {
    /// To be applied in order.
    pub actions: Vec<Action>,
    pub status: VpcEndpointStatus,
    /// What keeps the object from being Ready, or from being deleted.
    pub blocker: Option<Problem>,
    /// What works, but may not be what was meant. These go into Events, not conditions.
    pub warnings: Vec<Problem>,
    /// Some read has yet to arrive.
    pub loading: bool,
    /// When to plan again even if nothing changes.
    pub wake_at: Option<Timestamp>,
    /// Cleanup is complete, and the finalizer may go.
    pub removed: bool,
}

impl Plan {
    /// The VPC that the object has chosen, while it has no endpoint there to be counted.
    pub fn heading_for(&self) -> Option<&str> {
        let status = &self.status;
        let has_endpoint = !status.status.is_empty() && !State::from_aws(&status.status).is_going();
        Some(status.vpc_id.as_str()).filter(|vpc_id| !vpc_id.is_empty() && !has_endpoint)
    }

    /// The status to store before this plan's actions, if cleanup after a crash would need more than `stored` has.
    pub fn checkpoint(&self, stored: &VpcEndpointStatus) -> Option<VpcEndpointStatus> {
        let planned = &self.status;
        let is_stored =
            (&planned.managed, &planned.vpc_id, planned.dns_path) == (&stored.managed, &stored.vpc_id, stored.dns_path);
        if is_stored || !self.actions.iter().any(Action::needs_ledger) {
            return None;
        }
        if stored.conditions.is_empty() && self.blocker.is_some() {
            return Some(planned.clone());
        }
        // The conditions wait for the end of the pass, so that work that takes a moment does not make them flicker.
        Some(VpcEndpointStatus {
            managed: planned.managed.clone(),
            vpc_id: planned.vpc_id.clone(),
            region: planned.region.clone(),
            infra_id: planned.infra_id.clone(),
            dns_path: planned.dns_path,
            ..stored.clone()
        })
    }
}

/// Plans one object. Of `memory`, only the times at which things were first noticed are updated.
pub fn plan(input: &Input<'_>, memory: &mut Memory) -> Plan {
    let mut pass = Pass::new(input, memory);
    match input.goal {
        Goal::Converge(wanted) => {
            let outcome = converge::run(&mut pass, wanted);
            report::converged(pass, outcome)
        }
        Goal::Remove(removal) => {
            let outcome = teardown::run(&mut pass, removal);
            report::removing(pass, outcome)
        }
    }
}
