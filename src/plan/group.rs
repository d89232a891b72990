//! Finding or creating the object's security group.

use std::sync::Arc;

use super::converge::Site;
use super::pass::Pass;
use super::problem::Step;
use super::{Action, tagging};
use crate::model::{Class, Group, Pace};

/// Noticed while the group is being created, and so is known to have no rules.
pub(super) const IS_NEW: &str = "the group is new";

pub(super) fn ensure(pass: &mut Pass<'_>, site: &Site<'_>) -> Step<Arc<Group>> {
    let is_attached = |group: &Group| site.lineup.primary.iter().any(|primary| primary.group_ids.contains(&group.id));
    let in_vpc = site.inventory.own_groups.iter().filter(|group| group.vpc_id == site.vpc_id);
    if let Some(group) = in_vpc.max_by_key(|group| (is_attached(group), group.id == pass.status.security_group_id)) {
        pass.status.security_group_id.clone_from(&group.id);
        pass.ledger().group_requested = false;
        return Ok(group.clone());
    }
    let named = &pass.status.security_group_id;
    if !named.is_empty() && site.inventory.groups.get(named).is_none() {
        let since = pass.beyond_doubt()?;
        pass.groups(Pace::Routine.since(since))?;
    }

    // The name is the only protection against creating two, so it changes only for a group that is seen to be another's.
    let plain = pass.subject.plain_name("sg");
    let is_taken = site.inventory.groups.named(&plain).any(|group| !site.inventory.own_groups.contains(group));
    let name = if is_taken { pass.subject.hashed_name("sg") } else { plain };
    pass.noticed(IS_NEW);
    let tags = tagging::for_new_group(pass, site, &name);
    let action = Action::CreateGroup { name, vpc_id: site.vpc_id.clone(), tags };
    // After a plain refusal nothing exists, and the spec may still move to another account.
    let may_succeed =
        matches!(pass.failed_with(&action), None | Some(Class::Unavailable | Class::Stale | Class::Queued));
    pass.ledger().group_requested = may_succeed && !site.wanted.spec.suspend;
    Err(pass.attempt(action))
}
