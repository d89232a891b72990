//! Bringing an existing endpoint's subnets, groups and options in line, in one modification.

use std::sync::Arc;

use super::converge::Site;
use super::pass::Pass;
use super::problem::{Problem, Step, reason};
use super::wording::listed;
use super::{Action, Wanted, subnets};
use crate::api::ledger::Aspect;
use crate::api::valid::{DnsRecordIpType, IpAddressType, Subnets};
use crate::model::{Class, Endpoint, EndpointChange, EndpointOptions, Group, Policy, State, Subnet, Table, tags};

const POLICY: &str = "policyDocument";
const ADDRESSES: &str = "ipAddressType";
const RECORDS: &str = "dnsRecordIpType";
const INBOUND_ONLY: &str = "privateDnsOnlyForInboundResolverEndpoint";

/// What the primary endpoint lacks, and why that list may be incomplete.
pub(super) struct Pending {
    pub change: EndpointChange,
    pub obstacle: Option<Problem>,
}

pub(super) fn wanted_change(pass: &mut Pass<'_>, site: &Site<'_>, group: &Step<Arc<Group>>) -> Pending {
    let mut change = EndpointChange::default();
    let Some(primary) = site.lineup.primary.as_ref().filter(|_| !site.lineup.is_outdated) else {
        return Pending { change, obstacle: None };
    };
    change.options = changed_options(pass, site.wanted, primary);
    let subnets = change_subnets(pass, site, primary, &mut change);
    // The group is attached only once it has its rules, or the swap would shut everyone out.
    let groups = match group {
        Ok(group) => change_groups(pass, site, primary, group, &mut change),
        Err(problem) if primary.subnet_ids.is_empty() => Err(problem.clone()),
        Err(_) => Ok(()),
    };
    let obstacle = subnets.and(groups).err();
    if obstacle.is_some() && primary.subnet_ids.is_empty() {
        change = EndpointChange::default();
    }
    Pending { change, obstacle }
}

pub(super) fn modify(pass: &mut Pass<'_>, site: &Site<'_>, Pending { mut change, obstacle }: Pending) -> Step {
    let primary = site.lineup.primary.as_ref().filter(|primary| primary.state == State::Available);
    let Some(primary) = primary.filter(|_| change != EndpointChange::default()) else {
        return obstacle.map_or(Ok(()), Err);
    };
    let whole = Action::ModifyEndpoint(primary.id.clone(), Box::new(change.clone()));
    if pass.failed_with(&whole) == Some(Class::ZoneOccupied) && !change.remove_subnets.is_empty() {
        // AWS would not swap a zone's subnet in one call: make room first, but never detach the last.
        change.remove_subnets.truncate(primary.subnet_ids.len().saturating_sub(1));
        if !change.remove_subnets.is_empty() {
            change.add_subnets.clear();
        }
    }
    let problem = pass.attempt(Action::ModifyEndpoint(primary.id.clone(), Box::new(change)));
    Err(obstacle.unwrap_or(problem))
}

fn change_subnets(pass: &mut Pass<'_>, site: &Site<'_>, primary: &Endpoint, change: &mut EndpointChange) -> Step {
    let attached = &primary.subnet_ids;
    let chosen = match subnets::choose(pass, site.wanted, &primary.service, &site.vpc_id, attached) {
        Err(problem) if attached.is_empty() || problem.unverified => return Err(problem),
        Err(problem) if pass.holds_back(Aspect::Subnets, Some(problem.message.clone())) => return Ok(()),
        // Tags that went missing, or a service that did, take nothing from a working endpoint.
        Err(problem) if matches!(site.wanted.spec.subnets, Subnets::Discover { .. }) => {
            pass.findings.degrade(problem);
            return Ok(());
        }
        other => other?,
    };
    let difference = (chosen != *attached && !attached.is_empty())
        .then(|| format!("the endpoint is in {}, not {}", listed(attached), listed(&chosen)));
    if !pass.holds_back(Aspect::Subnets, difference) {
        change.add_subnets = without(&chosen, attached);
        change.remove_subnets = without(attached, &chosen);
        if change.remove_subnets == *attached {
            keep_one_serving(&*pass.subnets()?, change);
        }
    }
    Ok(())
}

/// New interfaces take a while to serve, so a move out of every subnet takes two steps where it can.
fn keep_one_serving(subnets: &Table<Subnet>, change: &mut EndpointChange) {
    let zone = |id: &String| subnets.get(id).map(|subnet| &subnet.zone);
    let is_displaced = |old: &String| change.add_subnets.iter().any(|new| zone(new) == zone(old));
    let Some(kept) = change.remove_subnets.iter().min_by_key(|old| is_displaced(old)).cloned() else { return };
    if change.add_subnets.iter().any(|new| zone(new) != zone(&kept)) {
        change.add_subnets.retain(|new| zone(new) != zone(&kept));
        change.remove_subnets.retain(|old| *old != kept);
    }
}

fn change_groups(
    pass: &mut Pass<'_>,
    site: &Site<'_>,
    primary: &Endpoint,
    group: &Group,
    change: &mut EndpointChange,
) -> Step {
    let wanted = wanted_groups(pass, site, group)?;
    let mut surplus = without(&primary.group_ids, &wanted);
    if primary.tags.is_true(tags::ADOPTED) {
        // Its earlier owner's clients may still come in through the groups that it had.
        let is_ours = |id: &String| site.inventory.own_groups.iter().any(|own| own.id == *id);
        surplus.retain(|id| is_ours(id) || pass.status.managed.additional_group_ids.contains(id));
    }
    let is_half_built = primary.subnet_ids.is_empty() || !primary.group_ids.contains(&group.id);
    let difference =
        (!surplus.is_empty() && !is_half_built).then(|| format!("the endpoint also has {}", listed(&surplus)));
    if !pass.holds_back(Aspect::Groups, difference) {
        change.remove_groups = surplus;
    }
    change.add_groups = without(&wanted, &primary.group_ids);
    pass.ledger().additional_group_ids.retain(|id| wanted.contains(id) || primary.group_ids.contains(id));
    Ok(())
}

/// Our group and the spec's additional ones.
pub(super) fn wanted_groups(pass: &mut Pass<'_>, site: &Site<'_>, group: &Group) -> Step<Vec<String>> {
    let additional = without(&site.wanted.spec.firewall.additional_group_ids, std::slice::from_ref(&group.id));
    for id in &additional {
        if site.inventory.groups.get(id).is_none_or(|found| found.vpc_id != site.vpc_id) {
            pass.groups(pass.since_edit(pass.blocked_pace()))?;
            let message = format!(
                "spec.securityGroup.additionalIds: {id} is not a security group of {}; correct the id",
                site.vpc_id
            );
            return Err(Problem::stalled(reason::INVALID_SPEC, message));
        }
        let recorded = &mut pass.ledger().additional_group_ids;
        if !recorded.contains(id) {
            recorded.push(id.clone());
        }
    }
    Ok([vec![group.id.clone()], additional].concat())
}

/// The options that the spec sets, which are entered in the ledger so that dropping one restores its default.
pub(super) fn stated_options(pass: &mut Pass<'_>, wanted: &Wanted) -> EndpointOptions {
    let spec = &wanted.spec;
    let options = EndpointOptions {
        private_dns: None,
        policy: spec.policy.clone().map(Some),
        ip_address_type: spec.ip_address_type.map(IpAddressType::as_str),
        dns_record_ip_type: spec.dns_options.dns_record_ip_type.map(DnsRecordIpType::as_str),
        inbound_resolver_only: spec.dns_options.private_dns_only_for_inbound_resolver_endpoint,
    };
    let recorded = &mut pass.ledger().options;
    recorded.extend(names_of(&options).map(String::from));
    recorded.sort();
    recorded.dedup();
    options
}

fn changed_options(pass: &mut Pass<'_>, wanted: &Wanted, endpoint: &Endpoint) -> EndpointOptions {
    let stated = stated_options(pass, wanted);
    let was_set = |name: &str| pass.status.managed.options.iter().any(|recorded| recorded == name);
    let addresses = stated.ip_address_type.or(was_set(ADDRESSES).then_some("ipv4"));
    let new_addresses = addresses.filter(|family| !same_family(family, &endpoint.ip_address_type));
    // Records of a family that the endpoint loses must go in the same call.
    let records =
        stated.dns_record_ip_type.or(new_addresses).or(was_set(RECORDS).then_some(addresses.unwrap_or("ipv4")));
    // AWS turns it on by default, and then pods bypass the endpoint. An earlier owner may have meant that.
    let is_inherited = endpoint.tags.is_true(tags::ADOPTED) || pass.is_unsettled(Aspect::Peers);
    let must_be_off = was_set(INBOUND_ONLY) || (endpoint.private_dns && !is_inherited);
    let inbound_only = stated.inbound_resolver_only.or(must_be_off.then_some(false));
    let policy = stated.policy.clone().or(was_set(POLICY).then_some(None));
    let changed = EndpointOptions {
        private_dns: None,
        policy: policy.filter(|document| Policy::of(document.as_ref()) != endpoint.policy),
        ip_address_type: new_addresses,
        dns_record_ip_type: records.filter(|family| !same_family(family, &endpoint.dns_record_ip_type)),
        inbound_resolver_only: inbound_only.filter(|wanted| *wanted != endpoint.inbound_resolver_only),
    };
    let in_play: Vec<&str> = names_of(&stated).chain(names_of(&changed)).collect();
    pass.ledger().options.retain(|recorded| in_play.contains(&recorded.as_str()));
    changed
}

/// AWS leaves the family out where it is IPv4.
fn same_family(wanted: &str, listed: &str) -> bool {
    wanted.eq_ignore_ascii_case(if listed.is_empty() { "ipv4" } else { listed })
}

fn names_of(options: &EndpointOptions) -> impl Iterator<Item = &'static str> + use<> {
    [
        options.policy.as_ref().map(|_| POLICY),
        options.ip_address_type.map(|_| ADDRESSES),
        options.dns_record_ip_type.map(|_| RECORDS),
        options.inbound_resolver_only.map(|_| INBOUND_ONLY),
    ]
    .into_iter()
    .flatten()
}

fn without(ids: &[String], excluded: &[String]) -> Vec<String> {
    ids.iter().filter(|id| !excluded.contains(id)).cloned().collect()
}
