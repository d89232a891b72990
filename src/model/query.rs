//! How a plan asks for the reads that objects share.

use std::sync::Arc;

use jiff::Timestamp;

use super::{Answer, Failure, Filter, Filters, Lookup, Query, Read, Row};

/// Evaluates `$then` with the tables of these answers, if they are tables of one kind.
macro_rules! on_tables {
    ($answers:expr, |$table:ident $(, $other:ident)?| $then:expr) => {
        match $answers {
            (Answer::Endpoints($table), $(Answer::Endpoints($other))?) => Some($then),
            (Answer::Groups($table), $(Answer::Groups($other))?) => Some($then),
            (Answer::Rules($table), $(Answer::Rules($other))?) => Some($then),
            (Answer::Subnets($table), $(Answer::Subnets($other))?) => Some($then),
            (Answer::Vpcs($table), $(Answer::Vpcs($other))?) => Some($then),
            (Answer::Interfaces($table), $(Answer::Interfaces($other))?) => Some($then),
            (Answer::RouteTables($table), $(Answer::RouteTables($other))?) => Some($then),
            (Answer::Records($table), $(Answer::Records($other))?) => Some($then),
            (Answer::ServiceConfigurations($table), $(Answer::ServiceConfigurations($other))?) => Some($then),
            (Answer::Connections($table), $(Answer::Connections($other))?) => Some($then),
            _ => None,
        }
    };
}

impl Answer {
    /// As [`Table::merge`]. `None` if the two are not tables.
    pub fn merge(&mut self, listed: &Self, asked: &Filters, known: &Filters, now: Timestamp) -> Option<bool> {
        on_tables!((self, listed), |table, listed| Arc::make_mut(table).merge(listed, asked, known, now))
    }

    pub fn keep_only(&mut self, known: &Filters) {
        on_tables!((self,), |table| Arc::make_mut(table).keep_only(known));
    }

    /// `None` if it is no table, and so cannot tell.
    pub fn take_changes(&mut self) -> Option<Vec<Lookup>> {
        on_tables!((self,), |table| Arc::make_mut(table).take_changes())
    }

    /// The filters that select the row with this id, if it has one.
    pub fn filters_of(&self, id: &str) -> Option<Vec<Filter>> {
        on_tables!((self,), |table| table.get(id)?.attributes().map(|(by, value)| by.of(value)).collect())
    }
}

/// How often a read is repeated. The fastest that any object asks for wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pace {
    /// Something is about to change.
    Fast,
    /// A change must be noticed in seconds.
    Watchful,
    /// A little more often than every `syncPeriod`, so that a change has been acted on within one.
    Steady,
    /// Drift: every `syncPeriod`.
    Routine,
    /// What hardly ever changes.
    Rare,
    /// What is read for an edit or a restart, and would cost too much to keep fresh.
    Seldom,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Need {
    pub pace: Pace,
    /// The read must have begun no earlier than this.
    pub since: Option<Timestamp>,
}

impl Pace {
    pub fn since(self, since: impl Into<Option<Timestamp>>) -> Need {
        Need { pace: self, since: since.into() }
    }
}

impl From<Pace> for Need {
    fn from(pace: Pace) -> Self {
        pace.since(None)
    }
}

#[derive(Clone, Debug)]
pub enum Unread {
    Loading,
    Failed(Failure),
}

/// AWS as last seen, with the operator's own writes laid over it. Never waits.
pub trait Cloud {
    /// An answer that has at least what these filters select. Of any other row, absence proves nothing.
    fn answer(&self, query: Query, filters: &[Filter], need: Need) -> Result<Answer, Unread>;

    /// Has it read, for a plan that does not depend on the answer.
    fn watch(&self, query: Query, filter: Filter, need: Need) {
        let _ = self.answer(query, &[filter], need);
    }
}

impl dyn Cloud + '_ {
    pub fn read<R: Read>(&self, read: R, filters: &[Filter], need: impl Into<Need>) -> Result<R::Answer, Unread> {
        match filters {
            [] => Ok(Default::default()),
            _ => self.answer(read.into(), filters, need.into()).map(R::take),
        }
    }
}
