//! `deletionPolicy: Retain`: leaving everything in AWS, safe from the cluster's uninstaller and free to be adopted.

use std::collections::BTreeSet;
use std::sync::Arc;

use ipnet::IpNet;

use super::inventory::Inventory;
use super::pass::Pass;
use super::problem::Step;
use super::reach::Reach;
use super::succession::Departure;
use super::{Action, Purpose, route53, rule_ledger, tagging};
use crate::model::tags::{self, TagMap};
use crate::model::{Direction, Endpoint, Pace, Permission, Rule, Source};

pub(super) fn run(
    pass: &mut Pass<'_>,
    inventory: &Inventory,
    endpoints: &[&Arc<Endpoint>],
    group_ids: &[&String],
) -> Step {
    let holder = endpoints.iter().find(|own| own.serves());
    for group_id in group_ids {
        release_peers(pass, inventory, holder.map(|it| &***it), group_id)?;
    }
    route53::retain_zones(pass)?;

    let groups = inventory.own_groups.iter().filter(|own| group_ids.contains(&&own.id)).map(|own| (&own.id, &own.tags));
    let staying = endpoints.iter().filter(|own| !own.state.is_going()).map(|own| (&own.id, &own.tags));
    // The endpoint last: its tag is what lets an adoption begin.
    let Some((id, present)) = groups.chain(staying).next() else { return Ok(()) };
    let mut tags = TagMap::from([tagging::tag(&tags::cluster_key(&pass.subject.cluster_id), tags::SHARED)]);
    tags.extend(present.can_take(tags::ADOPTABLE).then(|| tagging::tag(tags::ADOPTABLE, true)));
    Err(pass.attempt(Action::Tag { ids: vec![id.clone()], tags }))
}

/// A rule that names a peer's group blocks that cluster's uninstall, and from now on no one would revoke it.
fn release_peers(pass: &mut Pass<'_>, inventory: &Inventory, holder: Option<&Endpoint>, group_id: &str) -> Step {
    let listing = pass.rules(pass.since_edit(Pace::Routine))?;
    let is_blocking = |rule: &Arc<Rule>| rule.is_for_peer() && matches!(rule.permission.source, Source::Group(_));
    let rules: Vec<Arc<Rule>> =
        listing.of_group(group_id).map(|rule| rule_ledger::with_our_tags(pass, rule)).filter(is_blocking).collect();
    let Some(sample) = rules.first() else { return Ok(()) };
    if let Some(holder) = holder {
        if route53::leads_peers_here(pass, inventory)? && holder.tags.can_take(tags::ADMISSION) {
            let tags = holder.tags.lacking(&TagMap::from([tagging::tag(tags::ADMISSION, tags::HANDING_OVER)]));
            if !tags.is_empty() {
                pass.attempt_if_allowed(Action::Tag { ids: vec![holder.id.clone()], tags })?;
            }
        }
        route53::release_names(pass, inventory, None, Departure::Retain)?;
        let is_needed = holder.private_dns || route53::leads_peers_here(pass, inventory)?;
        if is_needed && !(pass.may_revoke(sample)? && admit_by_address(pass, inventory, holder, group_id, &rules)?) {
            return Ok(());
        }
    }
    pass.attempt_if_allowed(Action::Revoke { group_id: group_id.to_owned(), direction: Direction::Ingress, rules })
}

/// For a name that cannot move without a gap. Says whether the peers now get in without `rules`.
fn admit_by_address(
    pass: &mut Pass<'_>,
    inventory: &Inventory,
    holder: &Endpoint,
    group_id: &str,
    rules: &[Arc<Rule>],
) -> Step<bool> {
    let reach = Reach::of(pass, inventory, &holder.vpc_id, Pace::Routine.into())?;
    let peers = inventory.endpoints.for_service(&holder.vpc_id, &holder.service);
    let mut permissions = BTreeSet::new();
    for peer in peers.filter(|peer| peer.state.is_live() && !inventory.owns(&peer.id)) {
        let clients = reach.clients_of(peer);
        let blocks = IpNet::aggregate(&reach.blocks_of_cluster(peer, holder));
        for rule in rules.iter().filter(|rule| clients.iter().any(|client| client.source == rule.permission.source)) {
            permissions.extend(
                blocks.iter().map(|block| Permission { source: Source::Cidr(*block), ..rule.permission.clone() }),
            );
        }
    }
    permissions.retain(|permission| !reach.grants(holder, permission));
    if permissions.is_empty() {
        return Ok(true);
    }
    let action = Action::Authorize {
        group_id: group_id.to_owned(),
        direction: Direction::Ingress,
        purpose: Purpose::Peers,
        permissions: permissions.into_iter().collect(),
        tags: tagging::basic(pass, "").into_iter().chain([tagging::tag(tags::PEER, true)]).collect(),
    };
    pass.attempt_if_allowed(action).map(|()| false)
}
