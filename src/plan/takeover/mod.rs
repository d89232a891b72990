//! Resources that came from elsewhere: from the Go operator, an earlier release, another cluster or an adoption.
//!
//! All that the other steps learn of this is a [`DriftPolicy`].

mod adoption;
mod ownership;

pub(super) use self::adoption::adopt;
pub(super) use self::ownership::{check_owner, may_remove};
use super::conditions::condition;
use super::input::Wanted;
use super::inventory::{self, Inventory};
use super::problem::reason;
use super::step::{Context, DriftPolicy, Findings, Outcome, status_part};
use crate::api::conditions;
use crate::api::endpoint_status::Author;
use crate::api::ledger::{DriftKind, Inheritance, Upgrade};
use crate::api::values::DnsName;
use crate::model::tags;

/// The version of the stored format.
const FORMAT: i32 = 2;

status_part!(TakeoverStatus {} managed { format: i32, upgrade: Option<Upgrade>, inherited: Option<Box<Inheritance>> });

/// Starts deferring drift for resources that were taken over, and stops once the spec is edited.
pub(super) fn drift_policy(
    cx: &Context<'_>,
    wanted: &Wanted,
    inventory: &Inventory,
    status: TakeoverStatus,
) -> Outcome<TakeoverStatus, DriftPolicy> {
    cx.draft(status, |step| {
        follow_upgrade(cx, inventory, &mut step.status);
        follow_inheritance(cx, wanted, inventory, &mut step.status.inherited);
        let (upgrade, inherited) = (step.status.upgrade, step.status.inherited.clone().unwrap_or_default());
        let keeps_record = inherited.unsettled.contains(&DriftKind::Hostname) && !inherited.record_name.is_empty();
        DriftPolicy {
            is_shared: explain_oddities(cx, &mut step.findings),
            kept_record: keeps_record.then(|| DnsName::from_aws(&inherited.record_name)),
            deferred: inherited.unsettled,
            keeps_earlier_rules: upgrade.is_some(),
            keeps_ready: upgrade.is_some_and(|upgrade| upgrade.was_ready),
            adopted_tag_keys: cx.previous.managed.adopted_tag_keys.clone(),
        }
    })
}

/// Drift that was once seen to be absent is no longer deferred.
pub(super) fn stop_deferring(inherited: &mut Option<Box<Inheritance>>, in_sync: &[DriftKind]) {
    inherited.take_if(|inherited| {
        inherited.unsettled.retain(|kind| !in_sync.contains(kind));
        inherited.unsettled.is_empty()
    });
}

/// A restored object counts generations afresh, which is no edit.
fn is_unedited_since(cx: &Context<'_>, generation: i64) -> bool {
    generation == cx.subject.generation || cx.previous.managed.object_uid != cx.subject.uid
}

fn follow_upgrade(cx: &Context<'_>, inventory: &Inventory, status: &mut TakeoverStatus) {
    let (generation, previous) = (cx.subject.generation, cx.previous);
    if status.format < FORMAT && inventory.live().next().is_some() {
        let ready = if previous.author() == Author::GoOperator { condition::ENDPOINT } else { condition::READY };
        let was_ready =
            is_unedited_since(cx, previous.observed_generation) && conditions::is_true(&previous.conditions, ready);
        status.upgrade = Some(Upgrade { generation, was_ready });
    }
    status.format = status.format.max(FORMAT);
    status.upgrade =
        status.upgrade.filter(|it| is_unedited_since(cx, it.generation)).map(|it| Upgrade { generation, ..it });
}

fn follow_inheritance(
    cx: &Context<'_>,
    wanted: &Wanted,
    inventory: &Inventory,
    inherited: &mut Option<Box<Inheritance>>,
) {
    inherited.take_if(|it| !is_unedited_since(cx, std::mem::replace(&mut it.generation, cx.subject.generation)));
    let is_takeover = match cx.previous.author() {
        Author::ThisOperator => false,
        Author::GoOperator => true,
        Author::Nobody => inventory.live().any(|own| !own.cooperates() || own.tags.is_true(tags::INHERITED)),
    };
    if is_takeover {
        *inherited = inheritance(cx, wanted, DriftKind::ENDPOINT.into_iter().chain(DriftKind::ROUTE53).collect());
    }
    // The Go operator never followed an edited service name, and a referenced one can change with no edit.
    if inherited.as_ref().is_some_and(|inherited| inherited.service_name != wanted.service) {
        stop_deferring(inherited, &[DriftKind::Service]);
    }
}

fn inheritance(cx: &Context<'_>, wanted: &Wanted, deferred: Vec<DriftKind>) -> Option<Box<Inheritance>> {
    Some(Box::new(Inheritance {
        generation: cx.subject.generation,
        service_name: wanted.service.clone(),
        record_name: DnsName::from_aws(&cx.previous.resource_record_set).to_string(),
        unsettled: deferred,
    }))
}

/// Reports what the Go operator did that this one would not. Says whether another object has the same resources.
fn explain_oddities(cx: &Context<'_>, findings: &mut Findings) -> bool {
    let ids = [&cx.previous.vpc_endpoint_id, &cx.previous.security_group_id];
    let shared = ids.into_iter().find_map(|id| Some((id, inventory::co_owner(cx, id)?)));
    if let Some((id, namespace)) = &shared {
        let message = format!(
            "{id} is shared with the object of this name in namespace {namespace}, so nothing is taken from it; delete and \
             recreate either object to give it its own"
        );
        findings.inherited.push((reason::SHARED_ENDPOINT, message));
    }
    if cx.subject.credentials.role_ignored {
        let message = format!(
            "spec.assumeRoleArn is ignored, since the endpoint was made without it in account {}; recreate the object to move it",
            cx.subject.account_id
        );
        findings.inherited.push((reason::ROLE_IGNORED, message));
    }
    shared.is_some()
}
