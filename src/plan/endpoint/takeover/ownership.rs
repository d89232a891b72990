//! Resources that are tagged for an object of this name in another Kubernetes cluster, since the two share an id.
//!
//! From the tags alone, a second cluster looks the same as a restored one. So the resources change hands only when EC2
//! shows that the other cluster has no node left, or when a person says so.

use super::inheritance;
use crate::api::endpoint::TAKE_OVER_ANNOTATION;
use crate::api::ledger::{Contest, DriftKind, Inheritance};
use crate::model::{GroupId, Nodes, Pace, Source, Tags, VpcInstance, read, tags};
use crate::plan::endpoint::input::Wanted;
use crate::plan::endpoint::inventory::Inventory;
use crate::plan::endpoint::step::{Context, Draft, status_part};
use crate::plan::endpoint::tag_sets::{OwnerTag, set_owner_tag};
use crate::plan::endpoint::timer::Timer;
use crate::plan::engine::Outcome;
use crate::plan::problem::{Problem, Verdict, reason};

status_part!(OwnershipStatus {} managed {
    owner: String, contest: Option<Box<Contest>>, inherited: Option<Box<Inheritance>>
});

/// The resource whose tag speaks for them all, and its owner, if that is another.
struct Rival<'a> {
    resource_id: &'a str,
    owner: &'a str,
}

/// Succeeds if the resources are this object's to change.
pub fn check_owner(
    cx: &Context<'_>,
    wanted: &Wanted,
    inventory: &Inventory,
    status: OwnershipStatus,
) -> Outcome<OwnershipStatus, Verdict> {
    cx.draft(OwnershipStatus { owner: cx.owner_id.clone(), ..status }, |step| {
        let Some(rival) = Rival::find(cx, inventory) else {
            // A takeover marks the resource that speaks last, and its listing can be a period older than the others'.
            if resources(inventory).any(|(id, tags)| Rival::on(cx, id, tags).is_some()) {
                rule_out(cx, inventory, Timer::OtherOwner)?;
            }
            step.status.contest.take_if(|_| inventory.vpc_id().is_some());
            return Ok(());
        };
        if let Some(doubt) = rival.why_it_may_remain(cx, &wanted.nodes, inventory)? {
            let message = format!(
                "{} belongs to another cluster with the clusterId {}, and {doubt}",
                rival.resource_id, cx.subject.cluster_id
            );
            return Err(Problem::stalled(reason::CONFLICT, message).with_fix(format_args!(
                "give this cluster its own clusterId. If it replaces that cluster, add the annotation \
                 {TAKE_OVER_ANNOTATION}={}",
                rival.owner
            )));
        }
        // Clients that EC2 does not list, such as Fargate pods, may still come in by the other's rules.
        step.status.inherited.get_or_insert_with(|| inheritance::begin(cx, wanted, DriftKind::RULES.to_vec()));
        Err(rival.displace(step, inventory))
    })
}

/// For a sign that another cluster has just taken over. Waits for a listing that would show it to [`check_owner`].
pub fn rule_out(cx: &Context<'_>, inventory: &Inventory, sign: Timer) -> Verdict {
    inventory.refresh(cx, Pace::Routine.since(cx.let_settle(sign)?))
}

/// Whether deleting the object deletes the resources. One that was restored with its status takes them over first.
pub fn may_remove(
    cx: &Context<'_>,
    nodes: &Nodes,
    inventory: &Inventory,
    status: OwnershipStatus,
) -> Outcome<OwnershipStatus, Verdict<bool>> {
    cx.draft(OwnershipStatus { owner: cx.owner_id.clone(), ..status }, |step| {
        let Some(rival) = Rival::find(cx, inventory) else { return Ok(true) };
        if !are_in_status(cx, inventory) || rival.why_it_may_remain(cx, nodes, inventory)?.is_some() {
            return Ok(false);
        }
        Err(rival.displace(step, inventory))
    })
}

fn are_in_status(cx: &Context<'_>, inventory: &Inventory) -> bool {
    resources(inventory).any(|(id, _)| cx.previous.names(id))
}

fn resources(inventory: &Inventory) -> impl Iterator<Item = (&String, &Tags)> {
    inventory
        .live()
        .map(|own| (&*own.id, &own.tags))
        .chain(inventory.own_groups.iter().map(|own| (&*own.id, &own.tags)))
}

impl<'a> Rival<'a> {
    /// The oldest endpoint speaks, or the group if only that has the tag.
    fn find(cx: &Context<'_>, inventory: &'a Inventory) -> Option<Self> {
        let endpoint = inventory.live().min_by_key(|own| own.created).map(|own| (&*own.id, &own.tags));
        let group = inventory.own_groups.first().map(|own| (&*own.id, &own.tags));
        let (id, tags) = endpoint.into_iter().chain(group).find(|(_, tags)| OwnerTag::on(tags).owner.is_some())?;
        Self::on(cx, id, tags)
    }

    fn on(cx: &Context<'_>, resource_id: &'a str, tags: &'a Tags) -> Option<Self> {
        let owner = OwnerTag::on(tags).owner?;
        (tags.get(tags::OBJECT) == Some(&cx.object_key) && owner != cx.owner_id).then_some(Self { resource_id, owner })
    }

    /// `None` if its cluster is known to have left.
    fn why_it_may_remain(&self, cx: &Context<'_>, nodes: &Nodes, inventory: &Inventory) -> Verdict<Option<String>> {
        if cx.subject.take_over_from.as_deref() == Some(self.owner) {
            return Ok(None);
        }
        // Two that took from each other would never stop.
        if cx.previous.managed.object_uid == cx.subject.uid && are_in_status(cx, inventory) {
            return Ok(Some("that cluster has taken it over from this one".to_owned()));
        }
        let (vpc_id, need) =
            (inventory.vpc_id().cloned().unwrap_or_default(), Pace::Routine.since(cx.timer(Timer::OtherOwner)));
        let Some(instances) = cx.read_if_allowed(read::VpcInstances(vpc_id.clone()), need)? else {
            return Ok(Some(
                "without ec2:DescribeInstances the operator cannot tell whether its nodes are gone".to_owned(),
            ));
        };
        let (own, others): (Vec<_>, Vec<_>) = instances.iter().partition(|it| nodes.instance_ids.contains(&it.id));
        if own.is_empty() {
            let doubt =
                format!("no Node of this cluster is an instance in {vpc_id}, so that cluster's cannot be told apart");
            return Ok(Some(doubt));
        }

        let group_ids: Vec<&GroupId> = inventory.own_groups.iter().map(|own| &own.id).collect();
        let listing = cx.rules(group_ids.iter().copied(), need)?;
        let sources: Vec<&Source> =
            listing.ingress(group_ids).filter(|rule| !rule.is_for_peer()).map(|rule| &rule.permission.source).collect();
        // Where the rules do not name the nodes, any node counts, unless its cluster has endpoints under another id.
        let is_by_group = !sources.is_empty() && sources.iter().all(|source| matches!(source, Source::Group(_)));
        let has_own_id = |id: &String| {
            *id != cx.subject.cluster_id && inventory.endpoints.of_cluster(id).any(|it| it.tags.is_managed_by(id))
        };
        let may_be_its_node = |instance: &&VpcInstance| {
            sources.iter().any(|source| matches!(source, Source::Group(id) if instance.group_ids.contains(id)))
                || (!is_by_group && instance.cluster.as_ref().is_some_and(|id| !has_own_id(id)))
        };
        Ok(others.into_iter().find(may_be_its_node).map(|node| format!("{} may be one of its nodes", node.id)))
    }

    /// The resource that speaks goes last, so that the takeover is finished after a crash.
    fn displace(&self, step: &mut Draft<'_, OwnershipStatus>, inventory: &Inventory) -> Problem {
        let mut others = resources(inventory).filter(|(id, _)| *id != self.resource_id);
        let next = others.find(|(_, tags)| OwnerTag::on(tags).owner == Some(self.owner));
        let action = set_owner_tag(next.map_or(self.resource_id, |(id, _)| id), &step.owner_id);
        step.attempt(action).unverified()
    }
}
