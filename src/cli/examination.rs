//! Runs the controller's plan on a fleet's objects, fetching the reads that it asks for.

use std::sync::Arc;

use anyhow::bail;
use futures::future::join_all;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;

use super::fleet::{self, Fleet};
use crate::api::managed::Managed;
use crate::api::{VpcEndpoint, VpcEndpointStatus, conditions};
use crate::aws::Account;
use crate::clock;
use crate::controller::endpoint::resolve::Resolved;
use crate::model::{Answer, Failure, Key, Query};
use crate::plan::preview::{DryRunCluster, Horizon, Preview, Prospect};
use crate::plan::{self, Cause, Goal, Problem, Wanted, condition, reason};

/// Reasons that say that a call failed.
const FAILED_CALLS: [&str; 4] =
    [reason::ACCESS_DENIED, reason::CREDENTIALS_UNAVAILABLE, reason::THROTTLED, reason::UNAVAILABLE];
/// Reasons that may come from AWS's answer to a write, which no read shows.
const REFUSED_WRITES: [&str; 8] = [
    reason::WRITE_FAILED,
    reason::UNSUCCESSFUL,
    reason::QUOTA_EXCEEDED,
    reason::REQUEST_REFUSED,
    reason::DEPENDENCY_VIOLATION,
    reason::VPC_DNS_DISABLED,
    reason::DOMAIN_NOT_VERIFIED,
    reason::CONFLICT,
];

pub struct Examined {
    pub key: Key,
    pub object: Arc<VpcEndpoint>,
    pub account: Option<Account>,
    /// `None` if the object is deleted, or could not be resolved.
    pub wanted: Option<Box<Wanted>>,
    pub prospect: Prospect,
    /// Why this command, as opposed to the operator, could not judge the object.
    pub error: Option<String>,
}

impl Examined {
    pub fn is_deleted(&self) -> bool {
        self.object.metadata.deletion_timestamp.is_some()
    }

    /// What the operator itself last said of a failed write for this spec.
    pub fn reported_refusal(&self) -> Option<&Condition> {
        let status =
            self.object.status.as_ref().filter(|status| status.observed_generation == self.object.generation())?;
        reported_refusal(&status.conditions)
    }
}

pub fn reported_refusal(stored: &[Condition]) -> Option<&Condition> {
    let ready = conditions::find(stored, condition::READY).filter(|ready| ready.status == "False");
    let mut complaints = ready.into_iter().chain(conditions::find(stored, condition::DEGRADED));
    complaints.find(|it| FAILED_CALLS.iter().chain(&REFUSED_WRITES).any(|reason| it.reason == *reason))
}

/// Fails if one cause keeps every object from being judged.
pub async fn examine(fleet: &Fleet, keys: Vec<Key>, horizon: Horizon) -> anyhow::Result<Vec<Examined>> {
    examine_with(fleet, keys, horizon, fleet::read).await
}

/// As [`examine`], with `read` standing for AWS.
pub async fn examine_with(
    fleet: &Fleet,
    mut keys: Vec<Key>,
    horizon: Horizon,
    read: impl AsyncFn(&Account, Query) -> Result<Answer, Failure>,
) -> anyhow::Result<Vec<Examined>> {
    keys.retain(|key| fleet.objects[key].is_served());
    let resolved = fleet.resolve(&keys).await;
    let mut prospects = look_ahead(fleet, &keys, &resolved, horizon, read).await.into_iter();
    let mut all = Vec::new();
    for (key, resolved) in keys.into_iter().zip(resolved) {
        let object = fleet.objects[&key].clone();
        all.extend(match resolved {
            Ok(Resolved { account, goal, .. }) => prospects.next().map(|prospect| {
                let error = prospect.failed_read.as_ref().map(fleet::describe_failure);
                let wanted = if let Goal::Converge(wanted) = goal { Some(wanted) } else { None };
                Examined { key, object, account: Some(account), wanted, prospect, error }
            }),
            Err(problem) => Some(unresolved(key, object, problem)),
        });
    }
    match all.first().and_then(|first| first.error.as_ref()) {
        Some(error) if all.iter().all(|it| it.error.as_ref() == Some(error)) => bail!("{error}"),
        _ => Ok(all),
    }
}

async fn look_ahead(
    fleet: &Fleet,
    keys: &[Key],
    resolved: &[Result<Resolved, Problem>],
    horizon: Horizon,
    read: impl AsyncFn(&Account, Query) -> Result<Answer, Failure>,
) -> Vec<Prospect> {
    let mut preview =
        Preview::new(&fleet.config, DryRunCluster::new(&fleet.objects, fleet.endpoints.services.all()), horizon);
    let mut accounts = Vec::new();
    for (key, resolved) in keys.iter().zip(resolved) {
        let Ok(Resolved { subject, goal, account, has_foreign_status }) = resolved else { continue };
        let stored = fleet.objects[key].status.clone().filter(|_| !has_foreign_status).unwrap_or_default();
        accounts.push(account);
        preview.add(subject.clone(), goal.clone(), stored, clock::now());
    }
    loop {
        let wanted = preview.advance_by_object();
        if wanted.is_empty() {
            return preview.finish();
        }
        let answers = join_all(wanted.iter().map(|(index, query)| read(accounts[*index], query.clone()))).await;
        wanted.into_iter().zip(answers).for_each(|((index, query), answer)| preview.supply_to(index, query, answer));
    }
}

fn unresolved(key: Key, object: Arc<VpcEndpoint>, problem: Problem) -> Examined {
    let stored = object.status.clone().unwrap_or_default();
    let error = local_cause(&object, &stored, &problem);
    let generation = object.metadata.generation.unwrap_or_default();
    let last = plan::unplanned(&stored, generation, Problem { unverified: false, ..problem }, clock::now());
    let prospect = Prospect { steps: Vec::new(), last, failed_read: None, skipped_read: None, groups: Arc::default() };
    Examined { key, object, account: None, wanted: None, prospect, error }
}

/// Tells what is wrong with the caller's access from what is wrong with the object.
pub fn local_cause(object: &VpcEndpoint, stored: &VpcEndpointStatus, problem: &Problem) -> Option<String> {
    let operator_agrees =
        conditions::find(&stored.conditions, condition::READY).is_some_and(|it| it.reason == problem.reason);
    let is_unedited = stored.observed_generation == object.generation();
    if problem.cause == Some(Cause::OtherAccount) && is_unedited && !operator_agrees {
        let account = &stored.managed.account_id;
        return Some(format!(
            "the resources are in AWS account {account} and your credentials are for another; set AWS_PROFILE"
        ));
    }
    failed_call(problem)
}

/// Says that a call with the caller's own access failed, if that is the problem.
pub fn failed_call(problem: &Problem) -> Option<String> {
    let cause = problem.summary();
    if FAILED_CALLS.contains(&&*problem.reason) && problem.cause != Some(Cause::InvalidSecret) {
        Some(format!(
            "{cause}; this command uses your own access to AWS and to Secrets, so check AWS_PROFILE and your login"
        ))
    } else {
        None
    }
}
