//! Keeping an endpoint that is not allowed from being widened, without breaking its connections.

use crate::api::VpcEndpointStatus;
use crate::config::AppliedPolicy;
use crate::model::{EndpointOptions, Source, tags};
use crate::plan::action::{Action, Purpose};
use crate::plan::input::Wanted;
use crate::plan::problem::{Problem, Verdict};
use crate::plan::step::Outcome;

pub(in crate::plan) struct Restriction {
    problem: Problem,
    policies: Vec<AppliedPolicy>,
    additional_group_ids: Vec<String>,
    adopt_endpoint_id: Option<String>,
    /// This spec has been Ready, so what it lacks now is drift, and nothing new.
    may_repair: bool,
}

impl Restriction {
    pub(super) fn new(problem: Problem, wanted: &Wanted, may_repair: bool) -> Self {
        Self {
            problem,
            policies: wanted.policies.clone(),
            additional_group_ids: wanted.spec.firewall.additional_group_ids.clone(),
            adopt_endpoint_id: wanted.spec.adopt_endpoint_id.clone(),
            may_repair,
        }
    }

    /// The steps that follow a held action wait for it, as they do for one that is backing off. So what it was to
    /// replace stays.
    pub fn apply(self, outcome: &mut Outcome<VpcEndpointStatus, Verdict>) {
        let held = outcome.actions.extract_if(.., |action| !self.allows(action)).count();
        if held > 0 {
            outcome.findings.blockers.insert(0, self.problem);
        }
    }

    fn allows(&self, action: &Action) -> bool {
        match action {
            Action::CreateGroup { .. }
            | Action::CreateEndpoint(_)
            | Action::CreateZone { .. }
            | Action::Associate(_) => false,
            Action::Authorize { purpose: Purpose::Own, permissions, .. } => {
                let is_allowed = |source: &Source| match source {
                    Source::Cidr(block) => self.policies.iter().all(|policy| policy.allows_block(block)),
                    Source::Group(_) | Source::PrefixList(_) => true,
                };
                self.may_repair && permissions.iter().all(|permission| is_allowed(&permission.source))
            }
            Action::ModifyEndpoint(_, change) => {
                let options = EndpointOptions {
                    private_dns: change.options.private_dns.filter(|on| *on),
                    ..change.options.clone()
                };
                let only_takes_away = change.attached().next().is_none() && options == EndpointOptions::default();
                only_takes_away
                    || (self.may_repair && change.add_groups.iter().all(|id| !self.additional_group_ids.contains(id)))
            }
            // Tags ask other clusters for names. The owner tag only answers a rival.
            Action::Tag { ids, tags } => {
                let is_adoption = self.adopt_endpoint_id.as_ref().is_some_and(|id| ids.contains(id));
                self.may_repair || (tags.keys().eq([tags::OWNER]) && !is_adoption)
            }
            Action::ChangeRecords { purpose: Purpose::Own, .. }
            | Action::TagZone { .. }
            | Action::CreateService(_)
            | Action::UpdateService { .. } => self.may_repair,
            // Other clusters depend on what is done for them.
            Action::Authorize { .. } | Action::ChangeRecords { .. } => true,
            Action::DeleteGroup(_)
            | Action::Revoke { .. }
            | Action::DeleteEndpoint(_)
            | Action::Untag { .. }
            | Action::DeleteZone(_)
            | Action::DropAuthorization(_)
            | Action::Disassociate(_)
            | Action::DeleteService(_) => true,
        }
    }
}
