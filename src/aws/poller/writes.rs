//! Our own writes, laid over a shared read until AWS shows them.

use jiff::Timestamp;

use crate::model::{Answer, By, Confirmation, Effect, Filter, Filters, Query};

#[derive(Default)]
pub(super) struct Writes(Vec<Write>);

struct Write {
    effect: Effect,
    /// Until then it may be missing from AWS's answer.
    until: Timestamp,
    confirmation: Confirmation,
    /// A read with any of these would show it.
    shown_by: Vec<Filter>,
}

impl Writes {
    /// Lays a write over `answer`, and keeps it for the next ones.
    pub fn add(
        &mut self,
        query: &Query,
        answer: Option<&mut Answer>,
        effect: &Effect,
        until: Timestamp,
        confirmation: Confirmation,
    ) {
        let filters_in = |answer: &Answer| answer.filters_of(effect.row_id()?);
        // By the row as it was: a lagging read by a tag that this write adds says nothing about it.
        let of_row = answer.and_then(|answer| {
            let before = filters_in(answer);
            effect.apply(query, answer);
            before.or_else(|| filters_in(answer))
        });
        let group = if let Effect::RulesAdded(rules) = effect { rules.first() } else { None };
        let others = [
            effect.row_id().map(|id| By::Id.of(id)),
            group.map(|rule| By::Group.of(&rule.group_id)),
            Some(Filter::all()),
        ];
        let changes = if let Effect::RecordsChanged(_, changes) = effect { &changes[..] } else { &[] };
        let names = changes.iter().map(|change| By::Name.of(change.record().name.as_str()));
        let shown_by = of_row.into_iter().flatten().chain(others.into_iter().flatten()).chain(names).collect();
        self.0.push(Write { effect: effect.clone(), until, confirmation, shown_by });
    }

    /// Lays them over the answer to a read that began at `started`, and forgets those that it shows.
    pub fn lay_over(&mut self, query: &Query, answer: &mut Answer, asked: &Filters, started: Timestamp) {
        // A write whose time is up is laid over a copy, only to learn whether AWS shows it.
        let mut copy = None;
        // In order, so that a write that a later one undid is itself undone.
        self.0.retain(|write| {
            let is_listed = || write.effect.row_id().is_some_and(|id| answer.filters_of(id).is_some());
            if !write.shown_by.iter().any(|filter| asked.contains(filter)) && !is_listed() {
                return true;
            }
            let is_current = started < write.until;
            let target = if is_current { &mut *answer } else { copy.get_or_insert_with(|| answer.clone()) };
            let is_lacking = write.effect.apply(query, target);
            if !is_lacking {
                write.confirmation.confirm();
            }
            is_current && is_lacking
        });
    }

    /// Forgets the old ones that no read will show.
    pub fn expire(&mut self, now: Timestamp, is_read: impl Fn(&Filter) -> bool) {
        self.0.retain(|write| now < write.until || write.shown_by.iter().any(&is_read));
        self.0.shrink_to(2 * self.0.len());
    }
}
