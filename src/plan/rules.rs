//! The group's rules: the spec's, and those that admit peers.

use std::collections::BTreeSet;
use std::sync::Arc;

use ipnet::IpNet;
use jiff::Timestamp;

use super::converge::Site;
use super::pass::Pass;
use super::problem::{Problem, Step};
use super::wording::listed;
use super::{Action, Purpose, group, node_access, node_groups, peers, rule_ledger, tagging};
use crate::api::ledger::Aspect;
use crate::api::valid::IpAddressType;
use crate::model::tags::{self, TagMap};
use crate::model::{Class, Direction, Group, Pace, Permission, Query, Rule, Rules, Source};

const DIRECTIONS: [Direction; 2] = [Direction::Ingress, Direction::Egress];

/// The spec's rules are in place.
#[derive(Clone)]
pub(super) struct Firewall {
    /// Fails if the rules let in no one that the endpoint is for.
    pub access: Step,
    /// Fails while peers are still being admitted.
    pub admission: Step,
    /// Whether some peer will not be admitted. `None` while that is not known.
    pub refuses_peers: Option<bool>,
}

#[derive(Default)]
struct OwnRules {
    permissions: BTreeSet<Permission>,
    /// Those that the Go operator would not have made: it used only the VPC's primary block.
    on_secondary_blocks: BTreeSet<Permission>,
}

pub(super) fn converge(pass: &mut Pass<'_>, site: &Site<'_>, group: &Group) -> Step<Firewall> {
    let mut listing = pass.rules(Pace::Routine)?;
    if listing.of_group(&group.id).next().is_none() && !pass.memory.noticed.contains_key(group::IS_NEW) {
        let noticed = pass.noticed("the group has no rules");
        listing = pass.rules(Pace::Routine.since(noticed))?;
    }
    let recognised: Vec<Arc<Rule>> =
        listing.of_group(&group.id).map(|rule| rule_ledger::with_our_tags(pass, rule)).collect();
    let present: Vec<&Arc<Rule>> = recognised.iter().collect();
    rule_ledger::record(pass, &present);
    let own = own_rules(pass, site)?;
    let admissions = peers::admissions(pass, site, &own.permissions, &present);

    let mut missing: Vec<&Permission> =
        own.permissions.iter().filter(|wanted| present.iter().all(|rule| rule.permission != **wanted)).collect();
    let is_for_peers =
        |rule: &Rule| admissions.as_ref().map_or(rule.is_for_peer(), |admissions| admissions.keeps(rule));
    let ours = present.iter().copied().filter(|rule| rule.tags.by_operator());
    let (kept, mut stale): (Vec<_>, Vec<_>) =
        ours.partition(|rule| own.permissions.contains(&rule.permission) || is_for_peers(rule));
    let unwanted =
        stale.iter().filter(|rule| !rule.is_for_peer()).map(|rule| format!("the extra rule {}", rule.permission));
    let unmade =
        missing.iter().filter(|rule| own.on_secondary_blocks.contains(rule)).map(|rule| format!("no rule {rule}"));
    let difference = Some(listed(unwanted.chain(unmade))).filter(|text| !text.is_empty());
    if pass.holds_back(Aspect::Rules, difference.map(|text| format!("the group has {text}"))) {
        stale.retain(|rule| rule.is_for_peer());
        missing.retain(|rule| !own.on_secondary_blocks.contains(rule));
    }

    let (mut added, found_full_at) = authorize(pass, site, group, Purpose::Own, &missing);
    if let Some(time) = found_full_at {
        let for_peers: Vec<_> =
            kept.iter().copied().filter(|rule| !own.permissions.contains(&rule.permission)).collect();
        if make_room(pass, time, &present, &missing, for_peers, &mut stale) {
            added = Err(Problem::progressing(format!("Making room in {} for the spec's rules", group.id)));
        }
    }
    // New rules go in before old ones come out, unless there is no room for both.
    if added.is_ok() || found_full_at.is_some() {
        revoke(pass, group, &stale);
    }
    added?;
    relabel(pass, &kept, &own.permissions);
    restore_tags(pass, &listing, &kept);
    let refuses_peers = admissions.as_ref().ok().map(|admissions| admissions.has_refused);
    let admission = admissions.and_then(|admissions| {
        authorize(pass, site, group, Purpose::Peers, &admissions.missing.iter().collect::<Vec<_>>()).0
    });
    pass.findings.degrade_on(admission.clone());

    let attached = site.lineup.primary.iter().flat_map(|primary| &primary.group_ids);
    let in_force: BTreeSet<&String> =
        attached.chain(&site.wanted.spec.firewall.additional_group_ids).chain([&group.id]).collect();
    let ingress: Vec<&Permission> = listing.ingress(in_force).map(|rule| &rule.permission).collect();
    Ok(Firewall { access: node_access::check(pass, site, &group.id, &ingress), admission, refuses_peers })
}

/// The spec's rules come before those for peers. Once for each refusal, this adds to `stale` as many of those as must
/// go, blocks first. Says whether that has freed any room.
fn make_room<'a>(
    pass: &mut Pass<'_>,
    refused_at: Timestamp,
    present: &[&Arc<Rule>],
    missing: &[&Permission],
    mut for_peers: Vec<&'a Arc<Rule>>,
    stale: &mut Vec<&'a Arc<Rule>>,
) -> bool {
    let timer = format!("made room after {refused_at}");
    if !pass.memory.noticed.contains_key(&timer) {
        let ingress =
            |rules: &[&Arc<Rule>]| rules.iter().filter(|rule| rule.permission.direction == Direction::Ingress).count();
        let needed = ingress(present) + missing.iter().filter(|rule| rule.direction == Direction::Ingress).count();
        // Where the usual quota does not explain the refusal, the group is as full as it can be.
        let is_usual = (ingress(present)..needed).contains(&peers::RULES_PER_DIRECTION);
        let quota = if is_usual { peers::RULES_PER_DIRECTION } else { ingress(present) };
        let excess = (needed - quota).saturating_sub(ingress(stale));
        // Peers are not cut off for rules that would not fit even then.
        if excess == 0 || excess > for_peers.len() {
            return false;
        }
        for_peers.sort_by_key(|rule| !matches!(rule.permission.source, Source::Cidr(_)));
        stale.extend(for_peers.into_iter().take(excess));
    }
    pass.noticed(timer);
    true
}

/// Other clusters tell our rules for peers by their tags.
fn restore_tags(pass: &mut Pass<'_>, listing: &Rules, kept: &[&Arc<Rule>]) {
    for is_for_peer in [true, false] {
        let stripped =
            kept.iter().filter(|rule| listing.get(&rule.id).is_some_and(|listed| !listed.tags.by_operator()));
        let ids: Vec<String> =
            stripped.filter(|rule| rule.is_for_peer() == is_for_peer).map(|rule| rule.id.clone()).collect();
        if !ids.is_empty() {
            let tags = tagging::basic(pass, "")
                .into_iter()
                .chain(is_for_peer.then(|| tagging::tag(tags::PEER, true)))
                .collect();
            pass.attempt_aside(Action::Tag { ids, tags });
        }
    }
}

fn own_rules(pass: &mut Pass<'_>, site: &Site<'_>) -> Step<OwnRules> {
    let firewall = &site.wanted.spec.firewall;
    let mut own = OwnRules::default();
    let mut defaults = None;
    for (direction, rules) in DIRECTIONS.into_iter().zip([&firewall.ingress, &firewall.egress]) {
        for rule in rules {
            let permission = |source| Permission { direction, ports: rule.ports, source };
            if let Some(block) = rule.cidr {
                own.permissions.insert(permission(Source::Cidr(block)));
                continue;
            }
            let sources = match &defaults {
                Some(sources) => sources,
                None => defaults.insert(default_sources(pass, site)?),
            };
            own.permissions.extend(sources.iter().cloned().map(permission));
            own.on_secondary_blocks
                .extend(sources.iter().skip(1).filter(|_| firewall.use_vpc_cidr).cloned().map(permission));
        }
    }
    Ok(own)
}

/// The sources of a rule that names none.
fn default_sources(pass: &mut Pass<'_>, site: &Site<'_>) -> Step<Vec<Source>> {
    let spec = &site.wanted.spec;
    if spec.firewall.use_vpc_cidr {
        let has_ipv6 = spec.ip_address_type.is_some_and(|family| family != IpAddressType::Ipv4);
        let blocks = pass.vpc(&site.vpc_id)?.blocks.clone();
        return Ok(blocks
            .into_iter()
            .filter(|block| has_ipv6 || matches!(block, IpNet::V4(_)))
            .map(Source::Cidr)
            .collect());
    }
    let group_ids = node_groups::choose(pass, site.wanted, &site.inventory.groups, &site.vpc_id)?;
    Ok(group_ids.into_iter().map(Source::Group).collect())
}

/// Also says when AWS found the group full, if it did.
fn authorize(
    pass: &mut Pass<'_>,
    site: &Site<'_>,
    group: &Group,
    purpose: Purpose,
    missing: &[&Permission],
) -> (Step, Option<Timestamp>) {
    let (mut outcome, mut found_full_at) = (Ok(()), None);
    for direction in DIRECTIONS {
        let permissions: Vec<Permission> =
            missing.iter().filter(|rule| rule.direction == direction).map(|&rule| rule.clone()).collect();
        if !permissions.is_empty() {
            let tags = tagging::for_new_rules(pass, site, purpose);
            let action = Action::Authorize { group_id: group.id.clone(), direction, purpose, permissions, tags };
            let refusal = pass.setback(&action.key()).filter(|setback| setback.failure.class == Class::Quota);
            found_full_at = found_full_at.or(refusal.map(|setback| setback.at));
            outcome = outcome.and(Err(pass.attempt(action)));
        }
    }
    (outcome, found_full_at)
}

fn revoke(pass: &mut Pass<'_>, group: &Group, stale: &[&Arc<Rule>]) {
    for direction in DIRECTIONS {
        let rules: Vec<Arc<Rule>> =
            stale.iter().filter(|rule| rule.permission.direction == direction).map(|&rule| rule.clone()).collect();
        if rules.iter().any(|rule| rule.is_placeholder()) {
            pass.watch(Query::Rules, Pace::Fast);
        } else if !rules.is_empty() {
            pass.attempt_aside(Action::Revoke { group_id: group.id.clone(), direction, rules });
        }
    }
}

/// A rule can pass between the spec and a peer. Other clusters copy only those that are the spec's.
fn relabel(pass: &mut Pass<'_>, kept: &[&Arc<Rule>], own: &BTreeSet<Permission>) {
    for is_for_peer in [true, false] {
        let mislabelled = kept
            .iter()
            .filter(|rule| rule.is_for_peer() != is_for_peer && own.contains(&rule.permission) != is_for_peer);
        let ids: Vec<String> = mislabelled.map(|rule| rule.id.clone()).collect();
        if !ids.is_empty() && !pass.is_unsettled(Aspect::Rules) {
            pass.attempt_aside(Action::Tag {
                ids,
                tags: TagMap::from([(tags::PEER.to_owned(), is_for_peer.to_string())]),
            });
        }
    }
}
