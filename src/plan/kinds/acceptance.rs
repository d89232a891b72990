//! The plan of a VpcEndpointAcceptance: it accepts the pending connections that the object allows, and rejects none.

use std::collections::BTreeMap;
use std::fmt;

use jiff::{SignedDuration, Timestamp};

use crate::api::VpcEndpointAcceptanceStatus;
use crate::model::{Answer, Cloud, Connection, Detail, EndpointId, Failure, Pace, Query, Unread};
use crate::plan::Plan;
use crate::plan::conditions::{Conditions, condition};
use crate::plan::memory::{Attempt, ObjectMemory, Operation, Schedule};
use crate::plan::problem::{Good, Kind, Problem, Verdict, reason};

/// How long an accepted connection is remembered, in case it turns out to be waiting still.
const ACCEPTANCE_MEMORY: SignedDuration = SignedDuration::from_hours(1);

type AcceptancePlan = Plan<AcceptConnection, VpcEndpointAcceptanceStatus>;

pub(crate) struct Wanted {
    pub service_id: String,
    pub allowed: Verdict<Allowed>,
    pub generation: i64,
}

pub(crate) enum Allowed {
    Everyone,
    Accounts(Vec<String>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct AcceptConnection {
    pub service_id: String,
    pub endpoint_id: EndpointId,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Accepted {
    /// Ahead of status until that is stored.
    total: i64,
    recent: BTreeMap<EndpointId, Timestamp>,
}

/// Also returns how many allowed connections wait, if that is known. Others may wait forever, so alerts leave them out.
pub(crate) fn plan(
    wanted: &Wanted,
    stored: &VpcEndpointAcceptanceStatus,
    cloud: &dyn Cloud,
    memory: &mut ObjectMemory<AcceptConnection>,
    now: Timestamp,
) -> (AcceptancePlan, Option<usize>) {
    memory.history.total = memory.history.total.max(stored.accepted_connections);
    let mut status = VpcEndpointAcceptanceStatus { accepted_connections: memory.history.total, ..stored.clone() };
    let all = match cloud.read(Query::PendingConnections, Pace::Fast.into()).map(|snapshot| snapshot.answer) {
        Ok(Answer::PendingConnections(all)) => all,
        Err(Unread::Failed(failure)) => {
            return (report(status, wanted.generation, Some(Problem::from(&failure)), None, now), None);
        }
        _ => return (Plan { loading: true, ..Plan::idle(stored.clone(), None) }, None),
    };
    let waiting: Vec<&Connection> =
        all.iter().filter(|connection| connection.service_id == wanted.service_id).collect();
    status.pending_connections = i32::try_from(waiting.len()).unwrap_or(i32::MAX);
    let allowed = waiting.into_iter().filter(|Connection { owner_account, .. }| match &wanted.allowed {
        Ok(Allowed::Everyone) => true,
        Ok(Allowed::Accounts(ids)) => !owner_account.is_empty() && ids.contains(owner_account),
        Err(_) => false,
    });

    let (schedule, mut actions, mut problems) = (Schedule::new(memory, now), Vec::new(), Vec::new());
    for Connection { service_id, endpoint_id, .. } in allowed {
        let action = AcceptConnection { service_id: service_id.clone(), endpoint_id: EndpointId::new(endpoint_id) };
        let Attempt { problem, is_due } = schedule.consider(&action, SignedDuration::MAX);
        actions.extend(is_due.then_some(action));
        problems.push(problem);
    }
    let (queue, (ineffective, wake_at)) = (problems.len(), schedule.finish(false, !actions.is_empty()));
    let blocker =
        wanted.allowed.as_ref().err().cloned().or(problems.into_iter().rev().max_by_key(|problem| problem.kind));
    (Plan { actions, wake_at, ..report(status, wanted.generation, blocker, ineffective.first(), now) }, Some(queue))
}

pub(crate) fn report(
    status: VpcEndpointAcceptanceStatus,
    generation: i64,
    blocker: Option<Problem>,
    degraded: Option<&Problem>,
    now: Timestamp,
) -> AcceptancePlan {
    let mut conditions = Conditions::new(&status.conditions, generation, now);
    let good = Good(reason::ACCEPTING, "Connections that meet the criteria are accepted as they arrive".to_owned());
    conditions.conclude(blocker.as_ref().map_or(Ok(good), Err));
    conditions.flag(condition::DEGRADED, degraded);
    Plan::idle(
        VpcEndpointAcceptanceStatus { observed_generation: generation, conditions: conditions.list, ..status },
        blocker,
    )
}

impl fmt::Display for AcceptConnection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "accept the connection of {}", self.endpoint_id)
    }
}

impl Operation for AcceptConnection {
    type Key = EndpointId;
    type Timer = ();
    type History = Accepted;

    fn retry_key(&self) -> EndpointId {
        self.endpoint_id.clone()
    }

    fn event(&self, _: Option<&str>) -> (&'static str, String) {
        ("Accepted", format!("Accepted the connection of {}", self.endpoint_id))
    }

    fn problem(&self, failure: &Failure) -> Problem {
        if failure.detail.as_deref() != Some(&Detail::Entry) {
            return Problem::from(failure);
        }
        let message = format!("AWS did not accept {} ({})", self.endpoint_id, failure.message);
        Problem::new(Kind::Retrying, reason::UNSUCCESSFUL, message).with_fix("trying again")
    }

    fn note_result(&self, accepted: &mut Accepted, result: Result<(), &Failure>, now: Timestamp) {
        accepted.recent.retain(|_, at| now.duration_since(*at) < ACCEPTANCE_MEMORY);
        let is_new = result.is_ok() && accepted.recent.insert(self.endpoint_id.clone(), now).is_none();
        accepted.total = accepted.total.saturating_add(is_new.into());
    }
}
