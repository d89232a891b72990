//! The group's rules: the spec's, and those that admit peers.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::{OwnGroup, node_access, other_clients, wanted};
use crate::api::ledger::DriftKind;
use crate::api::valid::Dns;
use crate::model::tags::{self, TagMap};
use crate::model::{By, Class, Direction, Group, GroupId, Pace, Permission, Query, Rule, Rules, Source, read};
use crate::plan::action::{Action, Purpose};
use crate::plan::conditions::condition;
use crate::plan::endpoint::audience::Audience;
use crate::plan::endpoint::sharing::{self, RULES_PER_DIRECTION};
use crate::plan::endpoint::step::{Context, Draft, status_part};
use crate::plan::endpoint::target::{Target, Withheld};
use crate::plan::endpoint::timer::Timer;
use crate::plan::endpoint::{tag_sets, takeover};
use crate::plan::engine::Outcome;
use crate::plan::engine::memory::after;
use crate::plan::problem::{Good, Problem, Verdict, listed, reason};

pub(super) const DIRECTIONS: [Direction; 2] = [Direction::Ingress, Direction::Egress];

/// A rule that the spec dropped goes after this long, even if a VPC cannot be made to lose the name.
const LONGEST_LEAVING: SignedDuration = SignedDuration::from_mins(10);

// The ids are kept since other tools strip tags.
status_part!(RuleStatus {} managed { rule_ids: Vec<String>, peer_rule_ids: Vec<String>, described_rule_ids: Vec<String>, node_group_ids: Vec<GroupId> });

/// A group that has the spec's rules.
#[derive(Clone)]
pub struct Firewall {
    pub group: Arc<Group>,
    /// Fails if the rules let in no one that the endpoint is for.
    pub access: Verdict,
    /// The ingress rules that the endpoint has and will keep.
    pub lasting: Vec<Permission>,
    pub withheld: Withheld,
    /// Fails while peers are still being admitted.
    pub admission: Verdict,
    /// Whether some peer will not be admitted. `None` while that is not known.
    pub refuses_peers: Option<bool>,
}

pub fn converge_rules(
    cx: &Context<'_>,
    target: &Target<'_>,
    group: &Verdict<OwnGroup>,
    audience: &Verdict<Audience>,
    status: RuleStatus,
) -> Outcome<RuleStatus, Verdict<Firewall>> {
    cx.draft(status, |step| {
        let firewall = group.clone().and_then(|group| converge(step, target, &group, &audience.clone()?));
        let good = |_| Good(reason::VALIDATED, "The security group has its rules".to_owned());
        step.findings.require(condition::GROUP, firewall.clone().map(good));
        firewall
    })
}

fn converge(
    step: &mut Draft<'_, RuleStatus>,
    target: &Target<'_>,
    OwnGroup { group, is_new }: &OwnGroup,
    audience: &Audience,
) -> Verdict<Firewall> {
    // With the attached groups, whose rules are needed below, so that they share a call.
    let attached = target.endpoints.current.iter().flat_map(|current| &current.group_ids);
    let mut listing = step.rules(attached.clone().chain([&group.id]), Pace::Routine)?;
    if listing.of_group(&group.id).next().is_none() && !is_new {
        let started = step.timer(Timer::GroupWithoutRules);
        listing = step.rules([&group.id], Pace::Routine.since(started))?;
    }
    let recognised: Vec<Arc<Rule>> = listing.of_group(&group.id).map(|rule| with_our_tags(step, rule)).collect();
    let present: Vec<&Arc<Rule>> = recognised.iter().collect();
    let own = wanted::own_rules(step, target, audience, &present)?;
    let admissions = step.include(sharing::admissions(step, target, &own.permissions, &present));

    let mut missing: Vec<&Permission> =
        own.permissions.iter().filter(|wanted| present.iter().all(|rule| rule.permission != **wanted)).collect();
    let is_for_peers =
        |rule: &Rule| admissions.as_ref().map_or(rule.is_for_peer(), |admissions| admissions.keeps(rule));
    let ours = present.iter().copied().filter(|rule| rule.tags.by_operator());
    let (kept, mut stale): (Vec<_>, Vec<_>) =
        ours.partition(|rule| own.permissions.contains(&rule.permission) || is_for_peers(rule));
    wanted::leave_inherited(step, target, &own, &mut stale, &mut missing)?;
    let ledger = &step.previous.managed;
    let is_known = |id| ledger.rule_ids.contains(id) || ledger.peer_rule_ids.contains(id);
    if stale.iter().any(|rule| !rule.is_placeholder() && !is_known(&rule.id)) {
        // A cluster that takes the group over adds its rules at once, and they can be listed before its tags are.
        takeover::rule_out(step, target.inventory, Timer::UnknownRules)?;
    }
    (step.status.rule_ids, step.status.peer_rule_ids) = (ids_of(&present, false), ids_of(&present, true));
    let others =
        present.iter().copied().filter(|it| !it.tags.by_operator() && it.permission.direction == Direction::Ingress);
    let unexpected = others.filter(|rule| !own.permissions.contains(&rule.permission) && !is_for_peers(rule));
    report_unexpected(
        step,
        group,
        other_clients::default_written_out(target, &own.permissions),
        &unexpected.collect::<Vec<_>>(),
    );

    let (mut added, found_full_at) = authorize(step, target, group, Purpose::Own, &missing, &own.descriptions);
    if let Some(time) = found_full_at {
        let for_peers: Vec<_> =
            kept.iter().copied().filter(|rule| !own.permissions.contains(&rule.permission)).collect();
        if make_room(step, time, &present, &missing, for_peers, &mut stale) {
            added = Err(Problem::progressing(format!("Making room in {} for the spec's rules", group.id)));
        }
    }
    // New rules go in before old ones come out, unless there is no room for both.
    let is_due = |rule: &&Arc<Rule>| {
        found_full_at.is_some() || (added.is_ok() && !is_needed_by_leaving_vpc(step, target, &rule.permission))
    };
    let due: Vec<_> = stale.iter().copied().filter(is_due).collect();
    revoke(step, group, &due);
    added?;
    if !step.findings.is_deferred(target.policy, DriftKind::Rules) {
        relabel(step, &kept, &own.permissions);
    }
    restore_tags(step, &listing, &kept);
    describe(step, group, &kept, &own.descriptions);
    let refuses_peers = admissions.as_ref().ok().map(|admissions| admissions.has_refused);
    let admission = admissions.and_then(|admissions| {
        authorize(step, target, group, Purpose::Peers, &admissions.missing.iter().collect::<Vec<_>>(), &BTreeMap::new())
            .0
    });
    step.findings.degrade_on(admission.clone());

    let additional: Vec<&GroupId> = target.wanted.spec.firewall.additional_group_ids.iter().collect();
    let groups = step.groups(&additional, Pace::Routine)?;
    let additional = additional.into_iter().filter(|id| groups.get(id).is_some());
    let in_force: BTreeSet<&GroupId> = attached.chain(additional).chain([&group.id]).collect();
    let listing = step.rules(in_force.iter().copied(), Pace::Routine)?;
    let ingress: Vec<&Permission> = listing.ingress(in_force.iter().copied()).map(|rule| &rule.permission).collect();
    let access = step.include(node_access::check(step, target, &group.id, &ingress));

    let lasting =
        listing.ingress(in_force.into_iter().filter(|id| **id == group.id || stays_attached(step, target, id)));
    let lasting: Vec<&Permission> =
        lasting.filter(|rule| stale.iter().all(|it| it.id != rule.id)).map(|rule| &rule.permission).collect();
    let lasting = with_listed_blocks(step, &lasting)?;
    let withheld =
        step.include(other_clients::check(step, target, audience, &own.permissions, &Vec::from_iter(&lasting)))?;
    Ok(Firewall { group: group.clone(), access, lasting, withheld, admission, refuses_peers })
}

/// One edit can drop a Profile or a spoke together with its rule. Its clients need the rule until they lose the name.
fn is_needed_by_leaving_vpc(cx: &Context<'_>, target: &Target<'_>, rule: &Permission) -> bool {
    let (ledger, spec) = (&cx.previous.managed, &target.wanted.spec);
    let spokes = if let Ok(Dns::Route53(route53)) = &spec.dns { &route53.associations[..] } else { &[] };
    let is_leaving = ledger.profile_ids.iter().any(|id| !spec.profile_ids.contains(id))
        || ledger.associations.iter().any(|used| used.made && spokes.iter().all(|it| it.vpc_id != used.vpc_id));
    let is_within_own_vpc = || match &rule.source {
        Source::Cidr(block) => cx.vpc(&target.vpc_id).is_ok_and(|vpc| vpc.blocks.iter().any(|own| own.contains(block))),
        Source::Group(id) => {
            cx.groups(&[id], Pace::Routine).is_ok_and(|all| all.get(id).is_some_and(|it| it.vpc_id == target.vpc_id))
        }
        _ => false,
    };
    is_leaving
        && rule.direction == Direction::Ingress
        && !is_within_own_vpc()
        && !cx.has_come(after(cx.timer(Timer::VpcsLeaving), LONGEST_LEAVING))
}

/// The rules, with each prefix list that can be read as its blocks.
fn with_listed_blocks(cx: &Context<'_>, rules: &[&Permission]) -> Verdict<Vec<Permission>> {
    let mut all = Vec::new();
    for &rule in rules {
        let blocks = match &rule.source {
            Source::PrefixList(id) => {
                cx.read_if_allowed(read::PrefixList(id.clone()), cx.since_edit(cx.slow_pace()))?.flatten()
            }
            _ => None,
        };
        match blocks {
            Some(blocks) => {
                all.extend(blocks.into_iter().map(|block| Permission { source: Source::Cidr(block), ..rule.clone() }))
            }
            None => all.push(rule.clone()),
        }
    }
    Ok(all)
}

/// A description that someone else gave a rule stays, unless the spec has one.
fn describe(
    step: &mut Draft<'_, RuleStatus>,
    group: &Group,
    kept: &[&Arc<Rule>],
    wanted: &BTreeMap<Permission, String>,
) {
    let earlier = std::mem::take(&mut step.status.described_rule_ids);
    let is_ours = |rule: &&&Arc<Rule>| {
        wanted.contains_key(&rule.permission) || (earlier.contains(&rule.id) && !rule.description.is_empty())
    };
    let ours: Vec<_> = kept.iter().filter(is_ours).filter(|rule| !rule.is_placeholder()).collect();
    step.status.described_rule_ids = ours.iter().map(|rule| rule.id.clone()).collect();
    for direction in DIRECTIONS {
        let texts = ours.iter().map(|rule| (rule, wanted.get(&rule.permission).cloned().unwrap_or_default()));
        let differing =
            texts.filter(|(rule, text)| rule.permission.direction == direction && rule.description != *text);
        let rules: Vec<_> = differing.map(|(rule, text)| (rule.id.clone(), text)).collect();
        if !rules.is_empty() {
            step.attempt_optional(Action::Describe { group_id: group.id.clone(), direction, rules });
        }
    }
}

/// Whether the endpoint has another's group and will keep it, or is to be created with it.
fn stays_attached(cx: &Context<'_>, target: &Target<'_>, id: &GroupId) -> bool {
    let is_wanted = target.wanted.spec.firewall.additional_group_ids.contains(id);
    let Some(current) = &target.endpoints.current else { return is_wanted };
    let is_kept = target.policy.keeps_other_groups(current) && !cx.previous.managed.additional_group_ids.contains(id);
    current.group_ids.contains(id) && (is_wanted || is_kept || target.policy.is_deferred(DriftKind::Groups))
}

/// The rule with the tags that we gave it, if we added it.
pub(super) fn with_our_tags(cx: &Context<'_>, rule: &Arc<Rule>) -> Arc<Rule> {
    let ledger = &cx.previous.managed;
    let is_for_peer = ledger.peer_rule_ids.contains(&rule.id);
    if rule.tags.by_operator() || !(is_for_peer || ledger.rule_ids.contains(&rule.id)) {
        return rule.clone();
    }
    let tags =
        rule.tags.edited(&TagMap::new(), &[tags::PEER.to_owned()]).edited(&tag_sets::for_rule(cx, is_for_peer), &[]);
    Arc::new(Rule { tags, ..Rule::clone(rule) })
}

fn ids_of(rules: &[&Arc<Rule>], is_for_peer: bool) -> Vec<String> {
    let ours = rules
        .iter()
        .filter(|rule| rule.tags.by_operator() && !rule.is_placeholder() && rule.is_for_peer() == is_for_peer);
    ours.map(|rule| rule.id.clone()).collect::<BTreeSet<_>>().into_iter().collect()
}

/// The spec's rules come before those for peers. Once for each refusal, this adds to `stale` as many of those as must
/// go, blocks first. Says whether that has freed any room.
fn make_room<'a>(
    cx: &Context<'_>,
    refused_at: Timestamp,
    present: &[&Arc<Rule>],
    missing: &[&Permission],
    mut for_peers: Vec<&'a Arc<Rule>>,
    stale: &mut Vec<&'a Arc<Rule>>,
) -> bool {
    let timer = Timer::MadeRoomForRules { refused_at };
    if cx.running_since(&timer).is_none() {
        let ingress =
            |rules: &[&Arc<Rule>]| rules.iter().filter(|rule| rule.permission.direction == Direction::Ingress).count();
        let needed = ingress(present) + missing.iter().filter(|rule| rule.direction == Direction::Ingress).count();
        // Where the usual quota does not explain the refusal, the group is as full as it can be.
        let is_usual = (ingress(present)..needed).contains(&RULES_PER_DIRECTION);
        let quota = if is_usual { RULES_PER_DIRECTION } else { ingress(present) };
        let excess = (needed - quota).saturating_sub(ingress(stale));
        // Peers are not cut off for rules that would not fit even then.
        if excess == 0 || excess > for_peers.len() {
            return false;
        }
        for_peers.sort_by_key(|rule| !matches!(rule.permission.source, Source::Cidr(_)));
        stale.extend(for_peers.into_iter().take(excess));
    }
    cx.timer(timer);
    true
}

/// Other clusters tell our rules for peers by their tags.
fn restore_tags(step: &mut Draft<'_, RuleStatus>, listing: &Rules, kept: &[&Arc<Rule>]) {
    for is_for_peer in [true, false] {
        let stripped =
            kept.iter().filter(|rule| listing.get(&rule.id).is_some_and(|listed| !listed.tags.by_operator()));
        let ids: Vec<String> =
            stripped.filter(|rule| rule.is_for_peer() == is_for_peer).map(|rule| rule.id.clone()).collect();
        if !ids.is_empty() {
            step.attempt_optional(Action::Tag { ids, tags: tag_sets::for_rule(step, is_for_peer) });
        }
    }
}

/// Someone else's rule is never revoked: a client may depend on it.
fn report_unexpected(step: &mut Draft<'_, RuleStatus>, group: &Group, default: Vec<String>, rules: &[&Arc<Rule>]) {
    if rules.is_empty() {
        return;
    }
    let rules = listed(rules.iter().map(|rule| format!("{} ({})", rule.permission, rule.id)));
    let message = format!("{} allows {rules}, which the spec does not ask for and the operator did not add", group.id);
    let also = if default.is_empty() { String::new() } else { format!(", together with {}", listed(default)) };
    step.findings.degrade(Problem::stalled(reason::UNEXPECTED_RULE, message).with_fix(format_args!(
        "if no client needs that, revoke it in AWS. If one does, add it to securityGroup.ingressRules{also}"
    )));
}

/// Also says when AWS found the group full, if it did.
fn authorize(
    step: &mut Draft<'_, RuleStatus>,
    target: &Target<'_>,
    group: &Group,
    purpose: Purpose,
    missing: &[&Permission],
    descriptions: &BTreeMap<Permission, String>,
) -> (Verdict, Option<Timestamp>) {
    let (mut outcome, mut found_full_at) = (Ok(()), None);
    for direction in DIRECTIONS {
        let permissions: Vec<Permission> =
            missing.iter().filter(|rule| rule.direction == direction).map(|&rule| rule.clone()).collect();
        if !permissions.is_empty() {
            let tags = target
                .wanted
                .tags
                .clone()
                .into_iter()
                .chain(tag_sets::for_rule(step, purpose == Purpose::Peers))
                .collect();
            let action = Action::Authorize {
                group_id: group.id.clone(),
                direction,
                purpose,
                permissions,
                descriptions: descriptions.clone(),
                tags,
            };
            let refusal = step.retry_state(&action.retry_key()).filter(|retry| retry.failure.class == Class::Quota);
            found_full_at = found_full_at.or(refusal.map(|retry| retry.at));
            outcome = outcome.and(Err(step.attempt(action)));
        }
    }
    (outcome, found_full_at)
}

fn revoke(step: &mut Draft<'_, RuleStatus>, group: &Group, stale: &[&Arc<Rule>]) {
    for direction in DIRECTIONS {
        let rules: Vec<Arc<Rule>> =
            stale.iter().filter(|rule| rule.permission.direction == direction).map(|&rule| rule.clone()).collect();
        if rules.iter().any(|rule| rule.is_placeholder()) {
            step.watch_part(Query::Rules, By::Group.of(&group.id), Pace::Fast);
        } else if !rules.is_empty() {
            step.attempt_optional(Action::Revoke { group_id: group.id.clone(), direction, rules });
        }
    }
}

/// A rule can pass between the spec and a peer. Other clusters copy only those that are the spec's.
fn relabel(step: &mut Draft<'_, RuleStatus>, kept: &[&Arc<Rule>], own: &BTreeSet<Permission>) {
    for is_for_peer in [true, false] {
        let mislabelled = kept
            .iter()
            .filter(|rule| rule.is_for_peer() != is_for_peer && own.contains(&rule.permission) != is_for_peer);
        let ids: Vec<String> = mislabelled.map(|rule| rule.id.clone()).collect();
        if !ids.is_empty() {
            step.attempt_optional(Action::Tag {
                ids,
                tags: TagMap::from([(tags::PEER.to_owned(), is_for_peer.to_string())]),
            });
        }
    }
}
