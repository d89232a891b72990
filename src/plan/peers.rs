//! Admitting the other clusters that resolve our name.
//!
//! A Route53 standby admits the other standbys too, so that the record can be handed to it without shutting them out.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::SignedDuration;

use super::converge::Site;
use super::pass::Pass;
use super::private_dns::{self, Shadow};
use super::problem::{Problem, Step, reason};
use super::reach::Reach;
use super::route53;
use crate::api::DnsPath;
use crate::api::ledger::Aspect;
use crate::api::valid::Dns;
use crate::api::values::DnsName;
use crate::model::{Direction, Endpoint, Pace, Permission, Policy, Query, Rule, Source, State, tags};

pub(super) const RULES_PER_DIRECTION: usize = 60;
/// For this long, the rules of a cluster that should be about to write some are read at the fast pace.
pub(super) const EXPECTATION: SignedDuration = SignedDuration::from_mins(2);
pub(super) const CURES: &str =
    "grant ec2:RevokeSecurityGroupIngress to the operator that must add the rule, or set securityGroup.useVpcCidr";

#[derive(Default)]
pub(super) struct Admissions {
    pub missing: BTreeSet<Permission>,
    /// Some peer is not admitted for a cause that other clusters cannot see.
    pub has_refused: bool,
    justified: BTreeSet<Permission>,
    /// Some peer's rules or needs are not known, so any rule for a peer may be for it.
    is_partial: bool,
}

impl Admissions {
    pub fn keeps(&self, rule: &Rule) -> bool {
        self.justified.contains(&rule.permission) || (self.is_partial && rule.is_for_peer())
    }
}

/// Live endpoints of other objects, for a service of ours, whose clusters resolve a name of ours.
fn neighbours<'a>(pass: &mut Pass<'_>, site: &'a Site<'_>) -> Vec<&'a Arc<Endpoint>> {
    let (endpoints, vpc_id) = (&site.inventory.endpoints, &site.vpc_id);
    let services: BTreeSet<&String> =
        site.inventory.live().map(|own| &own.service).chain([&site.lineup.service]).collect();
    let in_use = pass.status.managed.records.iter().map(|used| DnsName::from_aws(&used.name));
    let names: BTreeSet<DnsName> = in_use.chain(site.shared_names().unwrap_or_default().iter().cloned()).collect();
    let mut found: Vec<&Arc<Endpoint>> = names.iter().flat_map(|name| endpoints.advertising(vpc_id, name)).collect();

    if wants_private_name(site) {
        let others = services.iter().flat_map(|service| endpoints.for_service(vpc_id, service));
        // The Go operator does not say which names it uses.
        found.extend(others.filter(|other| {
            !site.inventory.owns(&other.id) && (!other.cooperates() || asks_for_name(pass, site, other) != Some(false))
        }));
    }
    found.retain(|other| matches!(other.state, State::Pending | State::Available) && other.tags.by_operator());
    found.retain(|other| services.contains(&other.service) && !site.inventory.owns(&other.id));
    found.into_iter().map(|other| (&other.id, other)).collect::<BTreeMap<_, _>>().into_values().collect()
}

fn wants_private_name(site: &Site<'_>) -> bool {
    site.path == DnsPath::PrivateDns || site.is_migrating || site.inventory.live().any(|own| own.private_dns)
}

/// Whether a name can lead the peer's cluster here, now or with no warning. A holder never comes to its standby.
fn may_come_here(pass: &mut Pass<'_>, site: &Site<'_>, peer: &Endpoint) -> Step<bool> {
    let mut holders = site.inventory.endpoints.with_private_dns(&site.vpc_id, &peer.service);
    let is_held_by_another = holders.any(|holder| holder.state.is_live() && !site.inventory.owns(&holder.id));
    let is_holder = site.inventory.live().any(|own| own.private_dns);
    // A holder that was inherited gains rules only for peers that say they need its name.
    let is_presumed = !(peer.cooperates() || (is_holder && pass.is_unsettled(Aspect::Peers)));
    let by_private_name = (is_holder || (wants_private_name(site) && !is_held_by_another))
        && (is_presumed || asks_for_name(pass, site, peer) == Some(true));
    Ok(by_private_name || route53::is_guest(pass, site, peer)?)
}

/// Whether the peer's cluster resolves the private name, by private DNS or by a record of that name. `None` while the
/// service's names are not known.
fn asks_for_name(pass: &mut Pass<'_>, site: &Site<'_>, peer: &Endpoint) -> Option<bool> {
    if peer.wants_private_dns() || peer.tags.is_true(tags::USES_PRIVATE_NAME) {
        return Some(true);
    }
    includes_private_name(pass, site, peer, peer.tags.advertised_names().map(DnsName::from_aws).collect())
}

/// Such an endpoint lists no names, since it can be handed none.
pub(super) fn uses_private_name_through_external_dns(
    pass: &mut Pass<'_>,
    site: &Site<'_>,
    own: &Endpoint,
) -> Option<bool> {
    let names = match &site.wanted.spec.dns {
        Ok(Dns::ExternalDns { outputs, .. }) if site.path == DnsPath::ExternalDns => {
            outputs.iter().flat_map(|it| it.hostnames.clone()).collect()
        }
        _ => Vec::new(),
    };
    includes_private_name(pass, site, own, names)
}

fn includes_private_name(
    pass: &mut Pass<'_>,
    site: &Site<'_>,
    endpoint: &Endpoint,
    names: Vec<DnsName>,
) -> Option<bool> {
    if names.is_empty() {
        return Some(false);
    }
    let holder = site.inventory.live().find(|own| own.private_dns && own.service == endpoint.service);
    let private_names = private_dns::names_of(pass, site, holder.map_or(endpoint, |holder| holder));
    let is_answered = |name| private_dns::shadowing(&private_names, name) == Shadow::Answers;
    (!private_names.is_empty()).then(|| names.iter().any(is_answered))
}

/// Whether the peer resolves a name that we are still giving up.
fn may_have_cached_us(pass: &Pass<'_>, site: &Site<'_>, peer: &Endpoint) -> bool {
    let kept = site.shared_names().unwrap_or_default();
    let mut given_up =
        pass.status.managed.records.iter().filter(|used| kept.iter().all(|name| name.as_str() != used.name));
    given_up.any(|used| peer.tags.advertised_names().any(|name| name == used.name))
}

/// Copies the sources of each peer's own rules, on the ports that both allow.
pub(super) fn admissions(
    pass: &mut Pass<'_>,
    site: &Site<'_>,
    own: &BTreeSet<Permission>,
    present: &[&Arc<Rule>],
) -> Step<Admissions> {
    if !site.inventory.live().any(|own| own.private_dns) {
        pass.settle(&[Aspect::Peers]);
    }
    let has_shared_name = wants_private_name(site) || site.shared_names().is_none_or(|names| !names.is_empty());
    let mut admissions =
        Admissions { has_refused: has_shared_name && !site.wanted.spec.firewall.admit_peers, ..Admissions::default() };
    let neighbours = if site.wanted.spec.firewall.admit_peers { neighbours(pass, site) } else { Vec::new() };
    if neighbours.is_empty() {
        return Ok(admissions);
    }
    let reach = Reach::read(pass, site)?;
    let own: Vec<&Permission> = own.iter().filter(|rule| rule.direction == Direction::Ingress).collect();
    let primary = site.lineup.primary.as_ref();
    let policy = primary.map_or_else(|| Policy::of(site.wanted.spec.policy.as_ref()), |primary| primary.policy);
    let can_host = primary.is_some_and(|primary| primary.serves() || primary.state == State::Available);
    for peer in neighbours {
        if peer.state == State::Pending && pass.is_recent(peer.created, EXPECTATION) {
            pass.watch(Query::Endpoints, Pace::Fast);
        }
        let is_guest = can_host && peer.serves() && may_come_here(pass, site, peer)?;
        admissions.is_partial |= !is_guest && wants_private_name(site) && asks_for_name(pass, site, peer).is_none();
        if peer.policy != policy {
            if is_guest {
                not_admitted(pass, peer, "the endpoint policies differ; give both the same policyDocument");
            }
            continue;
        }
        if is_guest && !reach.knows(peer) {
            admissions.is_partial = true;
            let noticed = pass.noticed(format!("no rules of {}", peer.id));
            pass.rules(if pass.is_recent(noticed, EXPECTATION) { Pace::Fast } else { Pace::Routine }.since(noticed))?;
        }
        let clients = reach.clients_of(peer);
        let narrowed = clients.iter().flat_map(|client| {
            own.iter()
                .filter_map(|rule| Some(Permission { ports: rule.ports.intersection(client.ports)?, ..client.clone() }))
        });
        let mut needed: BTreeSet<Permission> = narrowed.filter(|rule| !reach.is_granted(rule, peer, &own)).collect();
        // A peer that looks pending may only seem so because we restarted. A rule for a block holds up no uninstall,
        // and may have been added with no right to revoke it.
        let may_need_them = is_guest || !can_host || !peer.serves() || may_have_cached_us(pass, site, peer);
        let justified = needed.iter().filter(|rule| may_need_them || matches!(rule.source, Source::Cidr(_)));
        admissions.justified.extend(justified.cloned());
        needed.retain(|needed| {
            present.iter().all(|rule| rule.permission != *needed) && !admissions.missing.contains(needed)
        });
        if is_guest && may_add(pass, peer, &needed, present, admissions.missing.len())? {
            admissions.missing.append(&mut needed);
        } else {
            admissions.has_refused |= is_guest;
        }
    }
    Ok(admissions)
}

fn may_add(
    pass: &mut Pass<'_>,
    peer: &Endpoint,
    needed: &BTreeSet<Permission>,
    present: &[&Arc<Rule>],
    planned: usize,
) -> Step<bool> {
    let mut ingress = present.iter().filter(|rule| rule.permission.direction == Direction::Ingress);
    let total = if needed.is_empty() { 0 } else { ingress.clone().count() + planned + needed.len() };
    if total > RULES_PER_DIRECTION {
        not_admitted(pass, peer, "the security group is full; set securityGroup.useVpcCidr");
        return Ok(false);
    }
    // A rule that names a peer's group blocks that cluster's uninstall for as long as it exists. Many rules of any kind
    // may have to make room for our own.
    if total > RULES_PER_DIRECTION / 2 || needed.iter().any(|rule| matches!(rule.source, Source::Group(_))) {
        let Some(sample) = ingress.find(|rule| !rule.is_placeholder()) else {
            pass.watch(Query::Rules, Pace::Fast);
            return Err(Problem::progressing("Adding the group's own rules"));
        };
        if !pass.may_revoke(sample)? {
            not_admitted(pass, peer, &format!("a rule for it could never be revoked; {CURES}"));
            return Ok(false);
        }
    }
    Ok(true)
}

fn not_admitted(pass: &mut Pass<'_>, peer: &Endpoint, why: &str) {
    let message = format!("{} is not admitted: {why}", peer.describe());
    pass.findings.degrade(Problem::stalled(reason::PEER_NOT_ADMITTED, message));
}
