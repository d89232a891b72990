//! Resources that came from elsewhere: from the Go operator, an earlier release, another cluster or an adoption.
//!
//! All that the other steps learn of this is a [`DriftPolicy`].

mod adoption;
mod inheritance;
mod ownership;
#[cfg(test)]
mod tests;

pub(super) use self::adoption::{adopt, take_up};
pub(super) use self::inheritance::stop_deferring;
pub(super) use self::ownership::{check_owner, may_remove, rule_out};
use super::drift::DriftPolicy;
use super::input::Wanted;
use super::inventory::{self, Inventory};
use super::step::{Context, status_part};
use crate::api::endpoint_status::Author;
use crate::api::ledger::{DriftKind, FORMAT, Inheritance, Upgrade};
use crate::api::values::DnsName;
use crate::plan::engine::{Findings, Outcome};
use crate::plan::problem::{HOW_TO_MOVE, reason};

status_part!(TakeoverStatus {} managed {
    format: i32, upgrade: Option<Upgrade>, inherited: Option<Box<Inheritance>>, published_api_names: Vec<String>,
    migrated_with: Option<bool>,
});

/// Brings the ledger to today's format, and says which drift is deferred.
pub(super) fn drift_policy(
    cx: &Context<'_>,
    wanted: &Wanted,
    inventory: &Inventory,
    status: TakeoverStatus,
) -> Outcome<TakeoverStatus, DriftPolicy> {
    cx.draft(status, |step| {
        let TakeoverStatus { format, upgrade, inherited, published_api_names, migrated_with } = &mut step.status;
        let upgrade = upgrade.take();
        if *format < FORMAT && inventory.live().next().is_some() {
            if cx.previous.author() == Author::ThisOperator {
                inheritance::migrate(cx, wanted, upgrade, inherited);
            }
            // A standby was promised its names, and an annotation that is left over asks for nothing new.
            published_api_names.extend(cx.previous.name_holder.iter().flat_map(|_| cx.previous.dns_names.clone()));
            *migrated_with = wanted.migrate_dns.then_some(wanted.spec.enable_private_dns);
        }
        *format = FORMAT.max(*format);
        inheritance::follow(cx, wanted, inventory, inherited);

        let inherited = inherited.clone().unwrap_or_default();
        let keeps_record = inherited.unsettled.contains(&DriftKind::Hostname) && !inherited.record_name.is_empty();
        DriftPolicy {
            is_shared: explain_oddities(cx, &mut step.findings),
            kept_record: keeps_record.then(|| DnsName::from_aws(&inherited.record_name)),
            deferred: inherited.unsettled,
            adopted_tag_keys: cx.previous.managed.adopted_tag_keys.clone(),
        }
    })
}

/// Reports what the Go operator did that this one would not. Says whether another object has the same resources.
fn explain_oddities(cx: &Context<'_>, findings: &mut Findings) -> bool {
    let ids = [&*cx.previous.vpc_endpoint_id, &*cx.previous.security_group_id];
    let shared = ids.into_iter().find_map(|id| Some((id, inventory::co_owner(cx, id)?)));
    if let Some((id, namespace)) = &shared {
        let message = format!(
            "{id} is shared with the object of this name in namespace {namespace}, so nothing is taken from it. To \
             give it its own, {HOW_TO_MOVE}"
        );
        findings.inherited.push((reason::SHARED_ENDPOINT, message));
    }
    if cx.subject.credentials.role_ignored {
        let message = format!(
            "spec.assumeRoleArn is ignored, since the endpoint was made without it in account {}. To move it, {HOW_TO_MOVE}",
            cx.subject.account_id
        );
        findings.inherited.push((reason::ROLE_IGNORED, message));
    }
    shared.is_some()
}
