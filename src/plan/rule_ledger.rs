//! Knowing our rules by id too, since other tools strip tags.

use std::sync::Arc;

use super::pass::Pass;
use super::tagging;
use crate::model::{Rule, tags};

/// The rule with the tags that we gave it, if we added it.
pub(super) fn with_our_tags(pass: &Pass<'_>, rule: &Arc<Rule>) -> Arc<Rule> {
    let ledger = &pass.status.managed;
    let is_for_peer = ledger.peer_rule_ids.contains(&rule.id);
    if rule.tags.by_operator() || !(is_for_peer || ledger.rule_ids.contains(&rule.id)) {
        return rule.clone();
    }
    let ours = tagging::basic(pass, "").into_iter().chain([tagging::tag(tags::PEER, is_for_peer)]).collect();
    Arc::new(Rule { tags: rule.tags.edited(&ours, &[]), ..Rule::clone(rule) })
}

pub(super) fn record(pass: &mut Pass<'_>, present: &[&Arc<Rule>]) {
    let ours = || present.iter().filter(|rule| rule.tags.by_operator() && !rule.is_placeholder());
    let ids = |is_for_peer| {
        let mut ids: Vec<String> =
            ours().filter(|rule| rule.is_for_peer() == is_for_peer).map(|rule| rule.id.clone()).collect();
        ids.sort();
        ids
    };
    let ledger = pass.ledger();
    (ledger.rule_ids, ledger.peer_rule_ids) = (ids(false), ids(true));
}
