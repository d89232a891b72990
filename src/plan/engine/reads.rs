//! How a step reads AWS. A read that has not arrived, or has failed, is a problem and never an empty answer.

use std::sync::Arc;

use super::Context;
use super::input::Planned;
use crate::model::{By, Filter, Need, Pace, Query, Read, Row, Table, Unread};
use crate::plan::problem::Kind;
use crate::plan::{Problem, Verdict};

impl<K: Planned> Context<'_, K> {
    pub fn read<R: Read>(&self, read: R, need: impl Into<Need>) -> Verdict<R::Answer> {
        self.read_part(read, &[Filter::all()], need)
    }

    /// Has at least what these filters select of an EC2 listing.
    pub fn read_part<R: Read>(&self, read: R, filters: &[Filter], need: impl Into<Need>) -> Verdict<R::Answer> {
        self.input.cloud.read(read, filters, need).map_err(|unread| match unread {
            Unread::Failed(failure) => Problem::from(&failure).unverified(),
            Unread::Loading => {
                self.is_loading.set(true);
                Problem::loading()
            }
        })
    }

    /// The same, with the rows that have these ids. An id is asked for only if the filters do not find it.
    pub fn list<T: Row, R>(
        &self,
        read: R,
        filters: &[Filter],
        ids: &[impl AsRef<str>],
        need: impl Into<Need>,
    ) -> Verdict<R::Answer>
    where
        R: Read<Answer = Arc<Table<T>>> + Clone,
    {
        let need = need.into();
        let table = self.read_part(read.clone(), filters, need)?;
        let is_found = |id: &str| table.get(id).is_some_and(|row| filters.iter().any(|filter| filter.selects(&**row)));
        let others = By::Id.each(ids.iter().map(AsRef::as_ref).filter(|id| !id.is_empty() && !is_found(id)));
        if others.is_empty() { Ok(table) } else { self.read_part(read, &others, need) }
    }

    /// `None` if it is denied, or refused by an API that lacks the call.
    pub fn read_if_allowed<R: Read>(&self, read: R, need: impl Into<Need>) -> Verdict<Option<R::Answer>> {
        match self.read(read, need) {
            Err(problem) if problem.kind == Kind::Stalled => Ok(None),
            answer => answer.map(Some),
        }
    }

    /// Starts a read or quickens its pace, without depending on it.
    pub fn watch(&self, query: impl Into<Query>, need: impl Into<Need>) {
        self.watch_part(query, Filter::all(), need);
    }

    pub fn watch_part(&self, query: impl Into<Query>, filter: Filter, need: impl Into<Need>) {
        self.input.cloud.watch(query.into(), filter, need.into());
    }

    /// A read from after the spec's last edit: what the editor made just before is in it.
    pub fn since_edit(&self, pace: Pace) -> Need {
        pace.since(self.memory().edited_at)
    }
}
