//! Objects that an earlier operator connected. What was right by its rules stays so until the spec is next edited.

use super::inventory::{self, Inventory};
use super::pass::Pass;
use super::report::condition;
use crate::api::conditions;
use crate::api::ledger::Upgrade;

const FORMAT: i32 = 2;

/// Must see the ledger as it was stored.
pub(super) fn note(pass: &mut Pass<'_>, inventory: &Inventory) {
    let (generation, status) = (pass.subject.generation, &mut pass.status);
    let is_go_status = inventory::left_by_go_operator(status);
    // A restored object counts generations afresh, which is no edit.
    let is_restored = status.managed.object_uid != pass.subject.uid;
    let is_unedited = is_restored || status.observed_generation == generation;
    if status.managed.format < FORMAT && inventory.live().next().is_some() {
        let verdict = if is_go_status { condition::ENDPOINT } else { condition::READY };
        let was_ready = is_unedited && conditions::is_true(&status.conditions, verdict);
        status.managed.upgrade = Some(Upgrade { generation, was_ready });
    }
    status.managed.format = status.managed.format.max(FORMAT);
    let upgrade = status.managed.upgrade.filter(|upgrade| is_restored || upgrade.generation == generation);
    status.managed.upgrade = upgrade.map(|upgrade| Upgrade { generation, ..upgrade });
}
