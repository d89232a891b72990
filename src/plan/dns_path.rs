//! The DNS path: decided when the first endpoint is created, and moved only by the migration annotation.

use super::Wanted;
use super::inventory::Inventory;
use super::pass::Pass;
use crate::api::DnsPath;
use crate::api::ledger::Aspect;
use crate::api::valid::Dns;
use crate::model::{Pace, tags};

pub(super) fn decide(pass: &mut Pass<'_>, wanted: &Wanted, inventory: &Inventory, is_go_status: bool) -> DnsPath {
    let decision = earlier_decision(pass, wanted, inventory, is_go_status);
    pass.ledger().path_decided = decision.is_some();
    let has_inherited_record = pass.is_unsettled(Aspect::Hostname)
        && pass.status.managed.inherited.as_ref().is_some_and(|inherited| !inherited.record_name.is_empty());
    let path = match &wanted.spec.dns {
        _ if decision.unwrap_or_else(|| both_switches_on(pass, wanted)) => DnsPath::PrivateDns,
        _ if has_inherited_record => DnsPath::Route53,
        Ok(Dns::None) => DnsPath::None,
        Ok(Dns::ExternalDns { .. }) => DnsPath::ExternalDns,
        Ok(Dns::Route53(_)) | Err(_) => DnsPath::Route53,
    };
    pass.status.dns_path = Some(path);
    path
}

pub(super) fn both_switches_on(pass: &Pass<'_>, wanted: &Wanted) -> bool {
    pass.input.config.enable_private_dns && wanted.spec.enable_private_dns
}

/// For an object that is not on the private DNS path: whether it is moving there.
pub(super) fn is_migrating(pass: &mut Pass<'_>, wanted: &Wanted, inventory: &Inventory) -> bool {
    let is_on = inventory.live().any(|own| own.private_dns);
    if (wanted.migrate_dns && both_switches_on(pass, wanted)) || (pass.status.managed.migrating && is_on) {
        pass.ledger().migrating = true;
        return true;
    }
    // Called off in time, unless private DNS was turned on just before a crash.
    if pass.status.managed.migrating
        && pass.beyond_doubt().and_then(|since| pass.endpoints(Pace::Watchful.since(since))).is_ok()
    {
        pass.ledger().migrating = false;
    }
    false
}

/// Whether the object is on the private DNS path, if it has ever had an endpoint.
fn earlier_decision(pass: &Pass<'_>, wanted: &Wanted, inventory: &Inventory, is_go_status: bool) -> Option<bool> {
    let status = &pass.status;
    if status.managed.path_decided {
        return Some(status.dns_path == Some(DnsPath::PrivateDns));
    }
    let by_evidence = || status.resource_record_set.is_empty() && both_switches_on(pass, wanted);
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
        Some(tag) => tag == "true" || (is_on && is_go_status),
        None => is_on || by_evidence(),
    })
}
