//! Publishing a VpcEndpoint's name by its DNS path, and withdrawing what other paths left.

use super::Steps;
use crate::api::DnsPath;
use crate::api::ledger::DriftKind;
use crate::api::valid::Dns;
use crate::model::ServiceShape;
use crate::plan::conditions::condition;
use crate::plan::input::Wanted;
use crate::plan::inventory::OwnResources;
use crate::plan::problem::{Good, Problem, Verdict};
use crate::plan::route53::{self, Publication, Published, Release};
use crate::plan::sharing::Departure;
use crate::plan::step::{Context, DriftPolicy};
use crate::plan::target::{Selection, Target};
use crate::plan::{kube_service, private_dns, tag_sets};

pub(super) struct Name {
    /// It leads to the current endpoint, or to a peer that admits this cluster.
    pub works: bool,
    /// The target's path, or private DNS if a migration has just got there.
    pub path: DnsPath,
    pub zone_has_dropped_tags: bool,
}

/// `publication` is `None` off the Route53 path. Fails if a new endpoint would have no room for its tags.
pub(super) fn check_tag_count(
    plan: &mut Steps<'_>,
    wanted: &Wanted,
    endpoints: &Selection,
    policy: &DriftPolicy,
    mut publication: Option<Verdict<Publication>>,
) -> Verdict<Option<Verdict<Publication>>> {
    let names = match (&publication, &wanted.spec.dns, &wanted.domain) {
        (Some(Ok(publication)), ..) => publication.shared_names.clone(),
        // The zone has not been read yet, and nothing is to be made for a spec that cannot work.
        (Some(_), Ok(Dns::Route53(spec)), Some(Ok(domain))) => {
            spec.hostnames.iter().filter_map(|it| it.under(domain).ok()).collect()
        }
        _ => Vec::new(),
    };
    if let Err(error) = tag_sets::check_tag_count(&wanted.tags, &names) {
        let problem = Problem::invalid_spec(&[error]);
        match &mut publication {
            _ if endpoints.current.is_none() => return Err(problem),
            _ if policy.keeps_earlier_rules => plan.findings.degrade(problem),
            Some(publication) => *publication = Err(problem),
            None => plan.findings.block(problem),
        }
    }
    plan.findings.in_sync.extend(DriftKind::ROUTE53.into_iter().filter(|_| publication.is_none()));
    Ok(publication)
}

/// `claim` is the verdict on private DNS, for an object that is on that path or moving there.
pub(super) fn publish(
    cx: &Context<'_>,
    plan: &mut Steps<'_>,
    target: &Target<'_>,
    publication: Option<Verdict<Publication>>,
    claim: Option<Verdict<Good>>,
) -> Name {
    if let Some(claim) = claim.clone().filter(|claim| target.path == DnsPath::PrivateDns || claim.is_ok()) {
        let works = claim.is_ok();
        plan.status.dns_path = Some(DnsPath::PrivateDns);
        plan.add(private_dns::report(cx, target, claim));
        let is_in_use = point_cluster_service(cx, plan, target, works);
        // Without the annotation, a record that the Go operator made before its flag was flipped stays until deletion.
        if is_in_use && (target.wanted.migrate_dns || plan.status.managed.migrating) && withdraw_all(cx, plan, target) {
            plan.status.managed.migrating = false;
        }
        return Name { works, path: DnsPath::PrivateDns, zone_has_dropped_tags: false };
    }
    let mut name = Name { works: false, path: target.path, zone_has_dropped_tags: false };
    let mut has_name = true;
    match publication {
        Some(Ok(publication)) => {
            let published = by_route53(cx, plan, target, &publication);
            (name.works, name.zone_has_dropped_tags) = (published.works, published.zone_has_dropped_tags);
            has_name = publication.names().next().is_some();
        }
        Some(Err(problem)) => {
            plan.findings.carry_over(&[condition::ZONE_TAGS, condition::SERVICE]);
            plan.findings.require(condition::RECORD, Err(problem));
            point_cluster_service(cx, plan, target, false);
        }
        None if target.path == DnsPath::ExternalDns => {
            name.works = plan.add(kube_service::publish_through_external_dns(cx, target, plan.part())).is_ok();
            if point_cluster_service(cx, plan, target, name.works) {
                release_records(cx, plan, target, None);
            }
        }
        None => {
            let regional_name = target.endpoints.current.iter().filter_map(|current| current.regional_name());
            (plan.status.dns_names, plan.status.name_holder) = (regional_name.map(String::from).collect(), None);
            (name.works, has_name) = (target.serving().is_ok(), false);
            if point_cluster_service(cx, plan, target, name.works) || target.wanted.spec.cluster_service.is_none() {
                withdraw_all(cx, plan, target);
            }
        }
    }
    plan.add(private_dns::report_off_path(cx, target, claim, has_name));
    name
}

fn by_route53(cx: &Context<'_>, plan: &mut Steps<'_>, target: &Target<'_>, publication: &Publication) -> Published {
    let published = plan.add(route53::publish(cx, target, publication, plan.part()));
    let service = plan.add(match (&publication.spec.service_name, publication.service_target()) {
        (Some(name), Some(record)) => {
            // A Service made sooner would lead to nothing, or to someone else's record.
            let wanted = |()| vec![(name.clone(), ServiceShape::ExternalName(record.to_string()))];
            kube_service::converge(cx, target.policy, published.service_target.clone().map(wanted))
        }
        _ => kube_service::retire_except(cx, target.policy, &[]),
    });
    // An old name stays until the new one works, and the Services lead there.
    if point_cluster_service(cx, plan, target, published.works) && service.is_ok() && !publication.has_names_to_come {
        release_records(cx, plan, target, Some(publication));
    }
    published
}

/// Says whether applications now go by the names in status, so that earlier ones can be withdrawn.
fn point_cluster_service(cx: &Context<'_>, plan: &mut Steps<'_>, target: &Target<'_>, name_works: bool) -> bool {
    let outcome = kube_service::point_cluster_service(cx, target, &plan.status.dns_names, name_works, plan.part());
    plan.add(outcome).is_ok() && name_works
}

/// Says whether no record is left, and no Service but the cluster Service.
fn withdraw_all(cx: &Context<'_>, plan: &mut Steps<'_>, target: &Target<'_>) -> bool {
    let services = plan.add(kube_service::remove_all(cx));
    plan.findings.degrade_on(services.clone());
    release_records(cx, plan, target, None) && services.is_ok()
}

/// Cleans up every name, zone and association that `kept` does not ask for. Says whether that is done.
fn release_records(cx: &Context<'_>, plan: &mut Steps<'_>, target: &Target<'_>, kept: Option<&Publication>) -> bool {
    let own = OwnResources::new(target.inventory, &plan.status);
    let departure = Departure::keeping_records_if(kept.is_some_and(Publication::is_upsert_only));
    let names = plan.add(route53::release_names(cx, &own, Release { kept, departure, since: None }, plan.part()));
    let released = names.and_then(|()| plan.add(route53::release_zones(cx, &own, kept, plan.part())));
    plan.findings.degrade_on(released.clone());
    released.is_ok()
}
