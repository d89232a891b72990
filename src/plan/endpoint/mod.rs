//! The plan of a VpcEndpoint: its steps in order, and what each hands to the next.

mod admission;
mod audience;
mod dns_names;
mod dns_path;
mod drift;
#[cfg(test)]
mod fixture;
mod gateway;
mod input;
mod inventory;
mod kube_service;
mod missing_service;
mod network;
pub mod orphans;
mod private_dns;
pub mod probe;
mod profiles;
mod publication;
mod reads;
mod removal;
mod route53;
mod security_group;
mod service_name;
mod sharing;
mod step;
mod tag_sets;
mod tagging;
mod takeover;
mod target;
#[cfg(test)]
mod tests;
mod timer;
mod vpc_endpoint;

use std::borrow::Cow;

use self::admission::Restriction;
pub use self::admission::Standings;
use self::dns_path::Paths;
use self::drift::DriftPolicy;
pub use self::input::{Applicant, Cluster, Goal, Removal, Wanted};
use self::inventory::{Inventory, OwnResources};
use self::publication::migration;
use self::route53::Publication;
use self::step::{Context, Draft};
pub use self::tag_sets::check_tag_count;
use self::target::{Selection, SharedNames, Target, Withheld};
use self::vpc_endpoint::Prerequisites;
use super::conditions::condition;
use super::engine::{Planned, Subject};
use super::problem::{Problem, Verdict};
use super::{Good, Plan, reason};
use crate::api::endpoint::APPLY_INHERITED_ANNOTATION;
use crate::api::valid::Subnets;
use crate::api::{DnsPath, VpcEndpoint, VpcEndpointStatus};
use crate::model::{By, EndpointChange, Pace, Query, SubnetId, VpcId, is_short_name};

/// The plan so far. Only this module and the stages beside it hold one.
type Steps<'a> = Draft<'a, VpcEndpointStatus>;

impl Planned for VpcEndpoint {
    type Goal = Goal;
    type Cluster = dyn Cluster;

    const CONDITIONS: &'static [&'static str] = &[condition::GROUP, condition::ENDPOINT];

    fn steps(cx: &Context<'_>, plan: &mut Steps<'_>) -> Verdict {
        let verdict = match cx.input.goal {
            Goal::Converge(wanted) => admit(cx, plan, wanted).and_then(|admitted| {
                let before = admitted.restriction.as_ref().map(|it| (it, plan.status.clone()));
                let verdict = converge(cx, plan, &admitted);
                before.inspect(|(restriction, before)| restriction.keep_names(before, plan, &verdict));
                verdict
            }),
            Goal::Remove(removal) => removal::remove(cx, plan, removal),
        };
        takeover::stop_deferring(&mut plan.status.managed.inherited, &plan.findings.in_sync);
        sum_up(plan);
        verdict
    }

    fn is_in_use(status: &VpcEndpointStatus) -> bool {
        status.names_resources()
    }

    fn recorded_owner(status: &VpcEndpointStatus) -> Option<(&String, &String)> {
        Some((&status.managed.object_uid, &status.managed.owner))
    }

    fn checkpoint(plan: &Plan<Self>, stored: &VpcEndpointStatus) -> Option<VpcEndpointStatus> {
        let planned = &plan.status;
        let is_stored =
            (&planned.managed, &planned.vpc_id, planned.dns_path) == (&stored.managed, &stored.vpc_id, stored.dns_path);
        if is_stored {
            return None;
        }
        // What was reported of private DNS says nothing of the path that follows it.
        let has_left_private_dns = stored.dns_path == Some(DnsPath::PrivateDns) && planned.dns_path != stored.dns_path;
        if (stored.conditions.is_empty() || has_left_private_dns) && plan.blocker.is_some() {
            return Some(planned.clone());
        }
        // The conditions wait for the end of the pass, so that work that takes a moment does not make them flicker.
        Some(VpcEndpointStatus {
            managed: planned.managed.clone(),
            vpc_id: planned.vpc_id.clone(),
            region: planned.region.clone(),
            infra_id: planned.infra_id.clone(),
            dns_path: planned.dns_path,
            ..stored.clone()
        })
    }

    fn promises_same(one: &VpcEndpointStatus, other: &VpcEndpointStatus) -> bool {
        one.dns_path == other.dns_path
    }

    fn seal(status: &mut VpcEndpointStatus) {
        if status.is_as_go_operator_left_it(status.observed_generation) {
            status.managed.kept_generation = status.observed_generation;
        }
    }
}

fn sum_up(Draft { findings, status, .. }: &mut Steps<'_>) {
    let name = status.dns_names.first().unwrap_or(&status.vpc_endpoint_id);
    let message = match findings.excludes_pods {
        true => format!("{name} is configured for its clients, which are not this cluster's pods"),
        false => format!("AWS is configured for pods to connect to {name}; Ready does not test the connection"),
    };
    findings.ready.get_or_insert(Good(reason::CONNECTED, message));
    if findings.inherited.iter().any(|(why, _)| *why == reason::DIFFERENCES_HELD) {
        let advice = format!(
            "If no client depends on any of these, apply them all with the annotation {APPLY_INHERITED_ANNOTATION}=true"
        );
        findings.inherited.push((reason::DIFFERENCES_HELD, advice));
    }
}

struct Admitted<'a> {
    wanted: Cow<'a, Wanted>,
    inventory: Inventory,
    drift: DriftPolicy,
    restriction: Option<Restriction>,
}

/// What exists, is it ours to change, and may the object ask for what it does?
fn admit<'a>(cx: &Context<'_>, plan: &mut Steps<'_>, wanted: &'a Wanted) -> Verdict<Admitted<'a>> {
    read_ahead(cx, wanted);
    let inventory = Inventory::take(cx)?;
    // Other credentials may be for an account that the nodes are not in.
    if cx.subject.credentials == Default::default() {
        plan.findings.degrade_on(cx.check_instances_listed(&wanted.nodes));
    }
    plan.add(takeover::check_owner(cx, wanted, &inventory, plan.part()))?;
    plan.add(route53::recover(cx, &inventory, Some(&Removal::default()), plan.part()))?;
    vpc_endpoint::check_type(wanted, &inventory)?;
    let mut wanted = plan.add(service_name::resolve(cx, wanted, &inventory))?;
    let mut drift = plan.add(takeover::drift_policy(cx, &wanted, &inventory, plan.part()));
    record_location(&mut plan.status, cx.subject);

    let restriction = plan.add(admission::judge(cx, &wanted, &inventory, &drift, plan.part()))?;
    if let Some(restriction) = restriction.clone() {
        cx.restrict(restriction.problem.clone(), move |action| restriction.allows(action));
        // An annotation is no edit of the spec, so a migration would pass for a repair.
        wanted.to_mut().migrate_dns = false;
    } else if wanted.apply_inherited {
        plan.status.managed.inherited = None;
        drift = DriftPolicy { deferred: Vec::new(), kept_record: None, ..drift };
    }
    Ok(Admitted { wanted, inventory, drift, restriction })
}

fn converge(cx: &Context<'_>, plan: &mut Steps<'_>, admitted: &Admitted<'_>) -> Verdict {
    let (wanted, inventory, policy) = (&*admitted.wanted, &admitted.inventory, &admitted.drift);
    plan.add(takeover::adopt(cx, wanted, inventory, plan.part()))?;
    plan.add(takeover::take_up(cx, wanted, inventory))?;

    // Which endpoint, on which DNS path, and where? What cannot work is refused before anything is created.
    let endpoints = &plan.add(vpc_endpoint::select(cx, wanted, inventory, policy, plan.part()))?;
    if wanted.spec.is_gateway() {
        return gateway::converge(cx, plan, wanted, inventory, endpoints, policy);
    }
    let Paths { main: path, custom: mut custom_path, is_moving_back } =
        plan.add(dns_path::decide(cx, wanted, inventory, policy, plan.part()));
    let (vpc_id, subnet_ids) = place(cx, plan, wanted, inventory, endpoints, policy, path)?;
    let is_migrating =
        path != DnsPath::PrivateDns && plan.add(dns_path::is_migrating(cx, wanted, inventory, plan.part()));
    let zones =
        plan.add(network::describe_zones(cx, wanted, &vpc_id, endpoints.current.as_deref(), &subnet_ids, plan.part()));
    let mut publication = (custom_path == DnsPath::Route53)
        .then(|| plan.add(route53::prepare(cx, wanted, endpoints, &vpc_id, zones, policy)));
    if path == DnsPath::PrivateDns
        && !is_moving_back
        && let Some(whole) = publication
    {
        let needed = |it| migration::still_needed(cx, plan, wanted, endpoints, it).transpose();
        let kept = whole.and_then(|whole| whole.into_iter().filter_map(needed).collect::<Verdict<Vec<_>>>());
        publication = Some(kept).filter(|kept| !kept.as_ref().is_ok_and(Vec::is_empty));
        custom_path = if publication.is_some() { custom_path } else { DnsPath::None };
    }
    let publication = publication::check_tag_count(plan, wanted, endpoints, publication)?;
    let shared = publication
        .as_ref()
        .map_or(Ok(SharedNames::default()), |it| it.as_deref().map(Publication::shared).map_err(Clone::clone));
    let (own, is_path_decided) = (OwnResources::new(inventory, &plan.status), plan.status.managed.path_decided);
    let target = &Target {
        wanted,
        inventory,
        policy,
        endpoints,
        own,
        vpc_id,
        path,
        custom_path,
        is_path_decided,
        is_migrating,
        is_moving_back,
        shared,
        withheld: Ok(Withheld::default()),
    };

    // The security group gets its rules before an endpoint gets the group, or anyone gets a name.
    let audience = plan.add(audience::find(cx, target, plan.part()));
    let group = plan.add(security_group::ensure(cx, target, plan.part()));
    let firewall = plan.add(security_group::converge_rules(cx, target, &group, &audience, plan.part()));
    let target = &target.withholding(match &firewall {
        Err(_) if audience.is_ok_and(|audience| !audience.is_of_api) => Ok(Withheld::default()),
        firewall => firewall.clone().map(|firewall| firewall.withheld),
    });
    let group = group.as_ref().ok().map(|own| &*own.group);
    let group_with_rules = firewall.clone().map(|firewall| firewall.group);

    // The endpoint is created or modified. Turning private DNS on is a modification too, so the two share a call.
    let prerequisites = || Prerequisites {
        group: group_with_rules.clone(),
        subnet_ids: subnet_ids.clone(),
        private_dns: private_dns::is_possible_at_creation(cx, target, &firewall),
    };
    plan.add(vpc_endpoint::create(cx, target, prerequisites, plan.part()));
    let mut needed = plan.add(vpc_endpoint::needed_change(cx, target, &group_with_rules, subnet_ids, plan.part()));
    let change = needed.obstacle.clone().filter(Problem::is_loading).map_or(Ok(&needed.change), Err);
    let claim =
        target.wants_private_dns().then(|| plan.add(private_dns::claim(cx, target, &firewall, change, plan.part())));
    if claim.as_ref().is_some_and(|claim| claim.takes_change) {
        needed.change = EndpointChange::default();
    }
    plan.add(vpc_endpoint::modify_and_judge(cx, target, group, needed));

    // The name is published. Only then may what it led to before be deleted.
    let name = publication::publish(cx, plan, target, publication, claim.map(|claim| claim.verdict));
    let is_shadowed =
        name.path != DnsPath::PrivateDns && sharing::answers_privately(cx, target, &plan.status.dns_names);
    plan.status.traffic_path = is_shadowed.then_some(DnsPath::PrivateDns);
    if plan.add(profiles::converge(cx, target, &firewall, plan.part())) {
        plan.add(vpc_endpoint::retire_unused(cx, target, group, name.works, plan.part()));
    }

    // The tags tell other clusters the result.
    let facts = tagging::Facts {
        group,
        path: name.path,
        refuses_peers: firewall.ok().and_then(|firewall| firewall.refuses_peers),
        has_deferred_drift: plan.findings.has_deferred_drift(policy),
        zone_has_dropped_tags: name.zone_has_dropped_tags || cx.is_loading(),
        actions: &plan.actions,
    };
    let tagged = tagging::converge(cx, target, &facts, plan.part());
    plan.add(tagged);
    Ok(())
}

/// Starts the later steps' reads, so that they overlap with the inventory's.
fn read_ahead(cx: &Context<'_>, wanted: &Wanted) {
    if matches!(wanted.spec.subnets, Subnets::Discover { .. }) && !cx.previous.vpc_id.is_empty() {
        cx.watch_part(Query::Subnets, By::Vpc.of(&cx.previous.vpc_id), cx.since_edit(Pace::Rare));
    }
    if is_short_name(&wanted.service) && !cx.previous.names_resources() {
        cx.watch(Query::ServiceNames(wanted.spec.service_region.clone()), Pace::Rare);
    }
    if !wanted.nodes.instance_ids.is_empty() {
        cx.watch(Query::Instances(wanted.nodes.instance_ids.clone()), Pace::Rare);
    }
    if dns_path::both_switches_on(cx, wanted)
        && !cx.previous.vpc_id.is_empty()
        && cx.previous.vpc_endpoint_id.is_empty()
    {
        cx.watch(Query::Profiles(cx.previous.vpc_id.clone()), cx.since_edit(Pace::Rare));
    }
    let group_id = &cx.previous.security_group_id;
    if cx.groups(&[], Pace::Routine).is_ok_and(|listed| listed.get(group_id).is_some()) {
        cx.watch_part(Query::Rules, By::Group.of(group_id), Pace::Rare);
    }
    route53::read_ahead(cx);
}

/// From now on the status has a ledger, and says where cleanup must look.
fn record_location(status: &mut VpcEndpointStatus, subject: &Subject) {
    status.infra_id.clone_from(&subject.cluster_id);
    status.region.clone_from(&subject.region);
    status.managed.object_uid.clone_from(&subject.uid);
    status.managed.account_id.clone_from(&subject.account_id);
    status.managed.credentials =
        Some(Box::new(subject.credentials.clone())).filter(|used| **used != Default::default());
}

/// The VPC and the subnets. Until something exists there, a lack of subnets stops the plan.
fn place(
    cx: &Context<'_>,
    plan: &mut Steps<'_>,
    wanted: &Wanted,
    inventory: &Inventory,
    endpoints: &Selection,
    policy: &DriftPolicy,
    path: DnsPath,
) -> Verdict<(VpcId, Verdict<Vec<SubnetId>>)> {
    let is_new = endpoints.current.is_none();
    let vpc_id = match &wanted.spec.dns {
        Err(errors) if is_new && path != DnsPath::PrivateDns => Err(Problem::invalid_spec(errors)),
        _ => plan.add(network::choose_vpc(cx, wanted, inventory, endpoints, policy, plan.part())),
    };
    let placed = vpc_id.and_then(|vpc_id| {
        let subnet_ids = plan.add(network::choose_subnets(cx, wanted, endpoints, &vpc_id, policy, plan.part()));
        inventory.extend_to(cx, [&vpc_id])?;
        match subnet_ids {
            Err(problem) if is_new && inventory.own_groups.iter().all(|group| group.vpc_id != vpc_id) => Err(problem),
            subnet_ids => Ok((vpc_id, subnet_ids)),
        }
    });
    if let (Err(problem), true) = (&placed, is_new) {
        plan.findings.inform(condition::ENDPOINT, Err(problem.clone()));
    }
    placed
}
