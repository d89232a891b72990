//! Choosing the endpoint's subnets: one in each zone that the service offers.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Wanted;
use super::pass::Pass;
use super::problem::{Problem, Step, reason};
use super::wording::listed;
use crate::api::valid::{Subnets, TagFilter, VpcPool};
use crate::model::{EndpointService, Pace, Query, Subnet, Table, Tags, tags};

const INTERNAL_ROLE: &str = "kubernetes.io/role/internal-elb";

/// The subnets for an endpoint to `service` in this VPC, sorted and never none.
pub(super) fn choose(
    pass: &mut Pass<'_>,
    wanted: &Wanted,
    service: &str,
    vpc_id: &str,
    attached: &[String],
) -> Step<Vec<String>> {
    let listing = pass.subnets()?;
    let given;
    let found: Vec<&Subnet> = match &wanted.spec.subnets {
        Subnets::Unspecified => return Err(unspecified()),
        Subnets::Given(ids) => {
            given = self::given(pass, ids)?;
            given.iter().map(AsRef::as_ref).filter(|subnet| subnet.vpc_id == vpc_id).collect()
        }
        Subnets::Discover { .. } => discover(pass, wanted, &listing, vpc_id),
    };
    if found.is_empty() {
        return Err(none_discovered(pass, wanted));
    }
    let mut by_zone: BTreeMap<&str, &Subnet> = BTreeMap::new();
    for subnet in found {
        let best = by_zone.entry(&subnet.zone).or_insert(subnet);
        if attached.contains(&subnet.id) {
            *best = subnet;
        }
    }
    // A zone that the endpoint is in already needs no asking.
    let served: BTreeSet<&str> = attached.iter().filter_map(|id| Some(listing.get(id)?.zone.as_str())).collect();
    if by_zone.keys().any(|zone| !served.contains(zone)) {
        let description = pass.service(service, wanted.spec.service_region.as_ref(), pass.since_edit(Pace::Rare))?;
        let lacking =
            by_zone.extract_if(.., |zone, subnet| !served.contains(zone) && !is_offered(wanted, &description, subnet));
        let lacking = listed(lacking.map(|(zone, subnet)| format!("{} ({zone})", subnet.id)));
        let is_given = matches!(wanted.spec.subnets, Subnets::Given(_));
        if by_zone.is_empty() || (is_given && !lacking.is_empty()) {
            let query = Query::Service { name: service.to_owned(), region: wanted.spec.service_region.clone() };
            pass.watch(query, pass.blocked_pace());
            let field = if is_given { "spec.vpc.subnetIds" } else { "spec.vpc" };
            let message = format!(
                "{field}: the service is not in the zone of {lacking}; use subnets in {}",
                listed(&description.zones)
            );
            return Err(Problem::stalled(reason::NO_SUBNETS, message));
        }
    }
    let chosen: BTreeSet<String> = by_zone.into_values().map(|subnet| subnet.id.clone()).collect();
    Ok(chosen.into_iter().collect())
}

/// A service in another region can be reached from any zone of this one.
pub(super) fn is_offered(wanted: &Wanted, service: &EndpointService, subnet: &Subnet) -> bool {
    let is_elsewhere = wanted.spec.service_region.as_ref().is_some_and(|region| !subnet.zone.starts_with(region));
    is_elsewhere || service.zones.contains(&subnet.zone)
}

/// The subnets of `subnetIds`, which exist, are in one VPC, and are in different zones.
pub(super) fn given(pass: &mut Pass<'_>, ids: &[String]) -> Step<Vec<Arc<Subnet>>> {
    let listing = pass.subnets()?;
    let invalid = |why: String| Problem::stalled(reason::NO_SUBNETS, format!("spec.vpc.subnetIds: {why}"));
    let mut subnets: Vec<Arc<Subnet>> = Vec::new();
    for id in ids {
        let Some(subnet) = listing.get(id) else {
            pass.watch(Query::Subnets, pass.blocked_pace());
            return Err(invalid(format!(
                "{id} does not exist in account {} in {}; correct the id",
                pass.subject.account_id, pass.subject.region
            )));
        };
        if let Some(other) = subnets.iter().find(|other| other.vpc_id != subnet.vpc_id) {
            return Err(invalid(format!("{} and {id} are in different VPCs; name subnets of one", other.id)));
        }
        if let Some(other) = subnets.iter().find(|other| other.zone == subnet.zone) {
            return Err(invalid(format!("{} and {id} are both in {}; name one subnet a zone", other.id, subnet.zone)));
        }
        subnets.push(subnet.clone());
    }
    Ok(subnets)
}

pub(super) fn discover<'a>(
    pass: &Pass<'_>,
    wanted: &Wanted,
    listing: &'a Table<Subnet>,
    vpc_id: &str,
) -> Vec<&'a Subnet> {
    if matches!(wanted.spec.subnets, Subnets::Discover { vpcs: VpcPool::Cluster, .. }) {
        prefer_internal(wanted, listing.of_cluster(&pass.subject.cluster_id).filter(|subnet| subnet.vpc_id == vpc_id))
    } else {
        prefer_internal(wanted, listing.in_vpc(vpc_id))
    }
}

/// Those that match `subnetTags`; of these, only the ones marked internal if any is.
pub(super) fn prefer_internal<'a>(wanted: &Wanted, subnets: impl Iterator<Item = &'a Subnet>) -> Vec<&'a Subnet> {
    let Subnets::Discover { subnet_tags, .. } = &wanted.spec.subnets else { return Vec::new() };
    let (internal, others): (Vec<_>, Vec<_>) = subnets
        .filter(|subnet| matches(&subnet.tags, subnet_tags))
        .partition(|subnet| subnet.tags.get(INTERNAL_ROLE).is_some());
    if internal.is_empty() { others } else { internal }
}

/// Compared here rather than by AWS, whose filters would read `*` and `?` as wildcards.
pub(super) fn matches(tags: &Tags, filters: &[TagFilter]) -> bool {
    filters
        .iter()
        .all(|filter| tags.get(&filter.key).is_some_and(|value| filter.value.is_empty() || value == filter.value))
}

pub(super) fn unspecified() -> Problem {
    Problem::stalled(reason::INVALID_SPEC, "spec.vpc: names no subnets; set subnetIds, or autoDiscoverSubnets: true")
}

pub(super) fn none_discovered(pass: &Pass<'_>, wanted: &Wanted) -> Problem {
    pass.watch(Query::Subnets, pass.blocked_pace());
    let place = match &wanted.spec.subnets {
        Subnets::Discover { vpcs: VpcPool::Cluster, .. } => {
            format!("has the tag {}", tags::cluster_key(&pass.subject.cluster_id))
        }
        _ => "is in the selected VPC".to_owned(),
    };
    let message = format!("spec.vpc: no subnet {place} and matches subnetTags; tag the subnets, or set subnetIds");
    Problem::stalled(reason::NO_SUBNETS, message)
}
