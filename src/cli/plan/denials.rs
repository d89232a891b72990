//! The denials that a dry run can foresee.

use std::collections::HashMap;

use futures::future::join_all;

use super::Note;
use crate::aws::Account;
use crate::cli::examination::Examined;
use crate::cli::permissions::dry_run;
use crate::controller::dry_run::DryRun;
use crate::model::{Class, Failure, Identity};
use crate::plan::preview::Step;
use crate::plan::{Action, reason};

/// Writes that are alike in this are taken to be allowed alike, so that a large plan takes few calls.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Permission {
    caller: (Identity, String),
    action: &'static str,
    /// AWS checks a further action for each of these.
    turns_private_dns_on: bool,
    service_region: Option<String>,
}

pub struct Denials(HashMap<Permission, Failure>);

impl Denials {
    pub async fn foresee(examined: &[Examined], others: &[DryRun]) -> Self {
        let mut first = HashMap::new();
        for (permission, write) in examined.iter().flat_map(writes).chain(others.iter().flat_map(other_writes)) {
            first.entry(permission).or_insert(write);
        }
        let tried = join_all(first.into_iter().map(async |(permission, (account, action))| {
            let result = match action {
                Some(action) => dry_run(account, action).await,
                None => account.dry_run_as_provider(permission.action).await,
            };
            Some((permission, result.err().filter(|failure| failure.class == Class::Denied)?))
        }));
        Self(tried.await.into_iter().flatten().collect())
    }

    pub fn of(&self, examined: &Examined) -> Vec<Note> {
        self.notes(writes(examined))
    }

    pub fn of_other(&self, run: &DryRun) -> Vec<Note> {
        self.notes(other_writes(run))
    }

    fn notes<'a>(&self, writes: impl Iterator<Item = (Permission, Write<'a>)>) -> Vec<Note> {
        let mut denied: Vec<&Failure> = writes.filter_map(|(permission, _)| self.0.get(&permission)).collect();
        denied.sort_by_key(|failure| failure.missing_action());
        denied.dedup_by_key(|failure| failure.missing_action());
        let note = |failure: &Failure| {
            let (denial, fix) = failure.explain_denial();
            let message = format!(
                "A dry run was denied, so the plan would stop there: {denial}; {fix}. If the operator has another \
                 identity, run this in its pod"
            );
            Note { reason: reason::ACCESS_DENIED.to_owned(), message }
        };
        denied.into_iter().map(note).collect()
    }
}

/// With no action, it is a write of a service's owner.
type Write<'a> = (&'a Account, Option<&'a Action>);

fn writes(examined: &Examined) -> impl Iterator<Item = (Permission, Write<'_>)> {
    examined.prospect.steps.iter().filter_map(|step| {
        let (Step::Write { action, .. }, Some(account)) = (step, &examined.account) else { return None };
        let (private_dns, service_region) = match action {
            Action::CreateEndpoint(new) => (new.options.private_dns, new.service_region.clone()),
            Action::ModifyEndpoint(_, change) => (change.options.private_dns, None),
            _ => (None, None),
        };
        let (caller, turns_private_dns_on) = (account.caller(), private_dns == Some(true));
        Some((
            Permission { caller, action: action.iam_action()?, turns_private_dns_on, service_region },
            (account, Some(action)),
        ))
    })
}

fn other_writes(run: &DryRun) -> impl Iterator<Item = (Permission, Write<'_>)> {
    run.changes.iter().filter_map(|change| {
        let (account, action) = (run.account.as_ref()?, change.call?);
        Some((
            Permission { caller: account.caller(), action, turns_private_dns_on: false, service_region: None },
            (account, None),
        ))
    })
}
