//! The DNS path: decided when the first endpoint is created, and moved only by the migration annotation.

use super::input::Wanted;
use super::inventory::Inventory;
use super::step::{Context, DriftPolicy, Outcome, status_part};
use crate::api::DnsPath;
use crate::api::endpoint_status::Author;
use crate::api::valid::Dns;
use crate::model::{Pace, tags};

status_part!(PathStatus { dns_path: Option<DnsPath> } managed { path_decided: bool, migrating: bool });

pub(super) fn decide(
    cx: &Context<'_>,
    wanted: &Wanted,
    inventory: &Inventory,
    policy: &DriftPolicy,
    status: PathStatus,
) -> Outcome<PathStatus, DnsPath> {
    cx.draft(status, |step| {
        let decision = earlier_decision(step, wanted, inventory);
        step.status.path_decided = decision.is_some();
        let path = match &wanted.spec.dns {
            _ if decision.unwrap_or_else(|| both_switches_on(step, wanted)) => DnsPath::PrivateDns,
            _ if policy.kept_record.is_some() => DnsPath::Route53,
            Ok(Dns::None) => DnsPath::None,
            Ok(Dns::ExternalDns { .. }) => DnsPath::ExternalDns,
            Ok(Dns::Route53(_)) | Err(_) => DnsPath::Route53,
        };
        step.status.dns_path = Some(path);
        path
    })
}

pub(super) fn both_switches_on(cx: &Context<'_>, wanted: &Wanted) -> bool {
    cx.input.config.enable_private_dns && wanted.spec.enable_private_dns
}

/// For an object that is not on the private DNS path: whether it is moving there.
pub(super) fn is_migrating(
    cx: &Context<'_>,
    wanted: &Wanted,
    inventory: &Inventory,
    status: PathStatus,
) -> Outcome<PathStatus, bool> {
    cx.draft(status, |step| {
        let is_on = inventory.live().any(|own| own.private_dns);
        if (wanted.migrate_dns && both_switches_on(step, wanted)) || (step.status.migrating && is_on) {
            step.status.migrating = true;
            return true;
        }
        // Cancelled in time, unless private DNS was turned on just before a crash.
        if step.status.migrating
            && step.after_read_lag().and_then(|since| inventory.refresh(step, Pace::Watchful.since(since))).is_ok()
        {
            step.status.migrating = false;
        }
        false
    })
}

/// Whether the object is on the private DNS path, if it has ever had an endpoint.
fn earlier_decision(cx: &Context<'_>, wanted: &Wanted, inventory: &Inventory) -> Option<bool> {
    let status = cx.previous;
    if status.managed.path_decided {
        return Some(status.dns_path == Some(DnsPath::PrivateDns));
    }
    let by_evidence = || status.resource_record_set.is_empty() && both_switches_on(cx, wanted);
    let Some(endpoint) =
        inventory.live().chain(inventory.own_endpoints.iter().filter(|own| !own.state.is_going())).next()
    else {
        // With status lost and the endpoint too, the group's tag is all that is left.
        let on_group = inventory.own_groups.iter().find_map(|group| group.tags.get(tags::PRIVATE_DNS));
        let on_group = on_group.filter(|_| status.dns_path.is_none()).map(|tag| tag == "true");
        return on_group.or_else(|| (!status.vpc_endpoint_id.is_empty()).then(by_evidence));
    };
    let is_on = wanted.spec.enable_private_dns && endpoint.private_dns;
    Some(match endpoint.tags.get(tags::PRIVATE_DNS) {
        // After a rollback, the Go operator may have turned it on.
        Some(tag) => tag == "true" || (is_on && status.author() == Author::GoOperator),
        None => is_on || by_evidence(),
    })
}
