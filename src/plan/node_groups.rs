//! Which security groups stand for the cluster's nodes in a rule.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::Wanted;
use super::pass::Pass;
use super::problem::{Problem, Step, reason};
use crate::model::{Group, Groups, NodeInterface, Pace};

/// Ends of the tag keys that mark a group as one node pool's own.
const POOL_TAGS: [&str; 2] = ["nodegroup-name", "nodepool"];

/// The groups that the config names, or else those that the cluster's installer named. They last as long as it does.
pub(super) fn named<'a>(pass: &Pass<'_>, groups: &'a Groups) -> Vec<&'a Arc<Group>> {
    match &pass.input.config.node_security_group_ids[..] {
        [] => groups.of_nodes(&pass.subject.cluster_id),
        configured => configured.iter().filter_map(|id| groups.get(id)).collect(),
    }
}

/// The ids of groups that between them are on every node. Never none.
pub(super) fn choose(pass: &mut Pass<'_>, wanted: &Wanted, groups: &Groups, vpc_id: &str) -> Step<BTreeSet<String>> {
    let configured = &pass.input.config.node_security_group_ids;
    let (here, elsewhere): (Vec<_>, Vec<_>) = named(pass, groups).into_iter().partition(|group| group.vpc_id == vpc_id);
    let mut chosen: BTreeSet<String> = here.iter().map(|group| group.id.clone()).collect();
    let found = if configured.is_empty() { on_other_nodes(pass, wanted, groups, vpc_id, &chosen)? } else { Vec::new() };
    chosen.extend(found.iter().cloned());
    pass.ledger().node_group_ids = found;
    if chosen.is_empty() {
        chosen.extend(elsewhere.iter().map(|group| group.id.clone()));
    }

    let missing = configured.iter().find(|id| groups.get(id).is_none());
    if missing.is_none() && !chosen.is_empty() {
        return Ok(chosen);
    }
    let noticed = pass.noticed("no node groups");
    pass.groups(pass.blocked_pace().since(noticed))?;
    let cause = match missing {
        Some(id) => format!("{id} of the config's nodeSecurityGroupIds does not exist"),
        None => format!(
            "no security group of cluster {}'s nodes was found (that needs the right to list Nodes, and ec2:DescribeInstances)",
            pass.subject.cluster_id
        ),
    };
    let message = format!(
        "spec.securityGroup: a rule has no source, since {cause}; set the rule's cidrIp, useVpcCidr, or the config's nodeSecurityGroupIds"
    );
    Err(Problem::stalled(reason::NO_RULE_SOURCE, message))
}

/// Groups for the nodes that have none of `named`.
fn on_other_nodes(
    pass: &mut Pass<'_>,
    wanted: &Wanted,
    groups: &Groups,
    vpc_id: &str,
    named: &BTreeSet<String>,
) -> Step<Vec<String>> {
    let earlier = pass.status.managed.node_group_ids.clone();
    let Some(instances) = pass.instances(&wanted.nodes)? else {
        // Losing a permission must not shut the nodes out.
        return Ok(earlier.into_iter().filter(|id| groups.get(id).is_some_and(|it| it.vpc_id == vpc_id)).collect());
    };
    let interfaces: Vec<&NodeInterface> =
        instances.in_vpc(vpc_id).filter(|interface| interface.group_ids.iter().all(|id| !named.contains(id))).collect();
    let mut groups = groups;
    let fresher;
    if let Some(id) = interfaces.iter().flat_map(|it| &it.group_ids).find(|id| groups.get(id).is_none()) {
        // A new pool's group, whose tags tell it from a shared one.
        let noticed = pass.noticed(format!("{id} is not listed"));
        fresher = pass.groups(Pace::Routine.since(noticed))?;
        groups = &fresher;
    }
    let cluster_id = &pass.subject.cluster_id;
    Ok(cover(interfaces, |id| {
        let group = groups.get(id);
        let has_tag = |is_sign: &dyn Fn(&str, &str) -> bool| {
            group.is_some_and(|it| it.tags.iter().any(|(key, value)| is_sign(key, value)))
        };
        Merit {
            is_not_vpc_default: !group.is_some_and(|group| group.is_vpc_default()),
            interfaces: instances.in_vpc(vpc_id).filter(|interface| interface.group_ids.contains(id)).count(),
            is_not_a_pools: !has_tag(&|key, _| POOL_TAGS.iter().any(|end| key.ends_with(end))),
            is_in_use: earlier.contains(id),
            names_cluster: has_tag(&|key, value| value == cluster_id || key.rsplit('/').next() == Some(cluster_id)),
        }
    }))
}

/// Why to name a group, weightiest first. AWS does not delete a group that a rule names, so a pool's own comes last.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Merit {
    is_not_vpc_default: bool,
    interfaces: usize,
    is_not_a_pools: bool,
    is_in_use: bool,
    names_cluster: bool,
}

fn cover(mut interfaces: Vec<&NodeInterface>, merit: impl Fn(&String) -> Merit) -> Vec<String> {
    let mut chosen = Vec::new();
    while let Some(best) =
        interfaces.iter().flat_map(|it| &it.group_ids).max_by_key(|id| (merit(id), Reverse(*id))).cloned()
    {
        interfaces.retain(|interface| !interface.group_ids.contains(&best));
        chosen.push(best);
    }
    chosen.sort();
    chosen
}
