//! Choosing the VPC, once.

use std::collections::BTreeSet;

use super::inventory::Inventory;
use super::pass::Pass;
use super::problem::{Problem, Step, reason};
use super::subnet_discovery::{self, Discovery};
use super::wording::listed;
use super::{Action, Wanted, subnets};
use crate::api::ledger::Aspect;
use crate::api::valid::{Subnets, VpcPool};
use crate::model::{Class, Query};

/// The object's VPC. While it has an endpoint, a spec that asks for another is refused.
pub(super) fn choose(pass: &mut Pass<'_>, wanted: &Wanted, inventory: &Inventory) -> Step<String> {
    let named = inventory.live().find(|own| own.id == pass.status.vpc_endpoint_id);
    let vpc_id = match named.or_else(|| inventory.live().next()) {
        Some(endpoint) => {
            if let Err(problem) = check_unchanged(pass, wanted, inventory, &endpoint.vpc_id) {
                pass.findings.block(problem);
            }
            endpoint.vpc_id.clone()
        }
        None => {
            let vpc_id = pick(pass, wanted, inventory)?;
            pass.ledger().vpc_selector = selector(wanted);
            pass.settle(&[Aspect::Vpc]);
            vpc_id
        }
    };
    pass.status.vpc_id.clone_from(&vpc_id);
    Ok(vpc_id)
}

fn check_unchanged(pass: &mut Pass<'_>, wanted: &Wanted, inventory: &Inventory, vpc_id: &str) -> Step {
    let selector = selector(wanted);
    let recorded = &pass.status.managed.vpc_selector;
    // A VPC that merely left a pool keeps the endpoints that it has.
    let was_chosen_so =
        !selector.is_empty() && (*recorded == selector || recorded.is_empty() && pass.is_unsettled(Aspect::Vpc));
    let elsewhere = match candidates(pass, wanted, inventory) {
        _ if was_chosen_so => None,
        Ok(candidates) => Some(candidates).filter(|candidates| !candidates.contains(vpc_id)),
        Err(problem) if problem.unverified => return Err(problem),
        // The step that attaches subnets reports what is wrong with them.
        Err(_) => None,
    };
    let difference =
        elsewhere.map(|others| format!("spec.vpc selects {}, but the endpoint is in {vpc_id}", listed(others)));
    match difference {
        Some(difference) if !pass.holds_back(Aspect::Vpc, Some(difference.clone())) => {
            let message =
                format!("{difference} and cannot move; undo the edit, or delete this object and create it again");
            Err(Problem::stalled(reason::CHANGE_REFUSED, message))
        }
        Some(_) => Ok(()),
        None => {
            pass.settle(&[Aspect::Vpc]);
            pass.ledger().vpc_selector = selector;
            Ok(())
        }
    }
}

/// The spec's pool in words. Empty if the subnets decide.
fn selector(wanted: &Wanted) -> String {
    match &wanted.spec.subnets {
        Subnets::Discover { vpcs: VpcPool::Ids(ids), .. } => listed(ids),
        Subnets::Discover { vpcs: VpcPool::Tagged(filters), .. } => {
            listed(filters.iter().map(|filter| format!("{}={}", filter.key, filter.value)))
        }
        _ => String::new(),
    }
}

fn pick(pass: &mut Pass<'_>, wanted: &Wanted, inventory: &Inventory) -> Step<String> {
    let mut candidates = candidates(pass, wanted, inventory)?;
    let chosen = pass.status.vpc_id.clone();
    if candidates.len() > 1 {
        let service = pass.service(&wanted.service, wanted.spec.service_region.as_ref())?;
        let listing = pass.subnets()?;
        let discovery = Discovery::new(wanted, &pass.subject.cluster_id, &listing, None);
        let is_usable = |vpc_id: &String| {
            let mut found = discovery.in_vpc(vpc_id).into_iter();
            !is_full(pass, vpc_id) && found.any(|(_, subnet)| subnets::is_offered(wanted, &service, subnet))
        };
        let usable: BTreeSet<String> = candidates.iter().filter(|vpc_id| is_usable(vpc_id)).cloned().collect();
        if !usable.is_empty() {
            candidates = usable;
        }
    }
    let has_own_group = |vpc_id: &String| inventory.own_groups.iter().any(|group| group.vpc_id == *vpc_id);
    let load = |vpc_id: &String| {
        let existing = inventory.endpoints.in_vpc(vpc_id).filter(|endpoint| !endpoint.state.is_going()).count();
        existing + pass.input.cluster.heading_for(vpc_id)
    };
    let best = match candidates.take(&chosen) {
        None if candidates.len() > 1 => {
            candidates.into_iter().min_by_key(|vpc_id| (!has_own_group(vpc_id), load(vpc_id)))
        }
        chosen => chosen.or(candidates.pop_first()),
    };
    best.ok_or_else(|| Problem::stalled(reason::NO_SUBNETS, "spec.vpc selects no VPC"))
}

fn is_full(pass: &Pass<'_>, vpc_id: &str) -> bool {
    let setbacks = [true, false].map(|private_dns| pass.setback(&Action::creation_key(vpc_id, private_dns)));
    setbacks.into_iter().flatten().any(|setback| setback.failure.class == Class::VpcFull)
}

/// The VPCs that the spec allows: at least one.
pub(super) fn candidates(pass: &mut Pass<'_>, wanted: &Wanted, inventory: &Inventory) -> Step<BTreeSet<String>> {
    let pool = match &wanted.spec.subnets {
        Subnets::Unspecified => return Err(subnets::unspecified()),
        Subnets::Given(ids) => {
            return Ok(subnets::given(pass, ids)?.iter().map(|subnet| subnet.vpc_id.clone()).collect());
        }
        Subnets::Discover { vpcs, .. } => vpcs,
    };
    let found: BTreeSet<String> = match pool {
        VpcPool::Ids(ids) => ids.iter().cloned().collect(),
        VpcPool::Tagged(filters) => pass
            .vpcs()?
            .iter()
            .filter(|vpc| subnet_discovery::matches(&vpc.tags, filters))
            .map(|vpc| vpc.id.clone())
            .collect(),
        VpcPool::Cluster => subnet_discovery::cluster_vpcs(pass, wanted, &inventory.groups)?,
    };
    match (pool, found.len()) {
        (VpcPool::Tagged(_), 0) => {
            pass.watch(Query::Vpcs, pass.blocked_pace());
            let message = format!("spec.vpc.tags: no VPC has {}; correct the tags, or tag a VPC", selector(wanted));
            Err(Problem::stalled(reason::NO_SUBNETS, message))
        }
        (_, 0) => Err(subnets::none_discovered(pass, wanted)),
        (VpcPool::Cluster, 2..) if !found.contains(&pass.status.vpc_id) => {
            let message =
                format!("spec.vpc: the cluster's subnets are in {}; choose among them with vpc.ids", listed(found));
            Err(Problem::stalled(reason::NO_SUBNETS, message))
        }
        _ => Ok(found),
    }
}
