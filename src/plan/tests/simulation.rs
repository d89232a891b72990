//! Clusters and the model of AWS under one virtual clock. Every write is checked for whose resource it touches.

use jiff::{SignedDuration, Timestamp};

use super::CLUSTERS;
use super::account::Account;
use super::arbitration::Aws;
use super::operator::Operator;
use crate::api::conditions::{self, READY};
use crate::model::{Change, Class, Endpoint, Tags, tags};
use crate::plan::Action;

const START: Timestamp = Timestamp::constant(1_800_000_000, 0);
const TICK: SignedDuration = SignedDuration::from_millis(500);
/// Longer than the slowest backoff and the drift check.
const QUIET_SECONDS: i64 = 130;
const PATIENCE_SECONDS: i64 = 1500;

pub struct Simulation {
    pub aws: Aws,
    pub operators: [Operator; 3],
    pub now: Timestamp,
    /// How far reads are behind writes.
    lag: SignedDuration,
    order: fastrand::Rng,
    last_write: Timestamp,
    log: Vec<String>,
}

impl Simulation {
    pub fn new(account: Account, seed: u64, lag_seconds: i64) -> Self {
        Self {
            aws: Aws::new(account),
            operators: CLUSTERS.map(Operator::new),
            now: START,
            lag: SignedDuration::from_secs(lag_seconds),
            order: fastrand::Rng::with_seed(seed),
            last_write: START,
            log: Vec::new(),
        }
    }

    pub fn run_for(&mut self, seconds: i64) {
        let end = self.now + SignedDuration::from_secs(seconds);
        while self.now < end {
            self.now += TICK;
            self.aws.advance(self.now);
            let mut turns = [0, 1, 2];
            self.order.shuffle(&mut turns);
            turns.into_iter().for_each(|index| self.take_turn(index));
        }
    }

    fn take_turn(&mut self, index: usize) {
        self.now += SignedDuration::from_millis(1);
        let (operator, before) = (&mut self.operators[index], self.aws.account.clone());
        let cluster = operator.cluster;
        for (action, result) in operator.step(&mut self.aws, self.now, self.lag) {
            self.last_write = self.now;
            self.note(format!("{cluster}: {action}: {result:?}"));
            let lost_a_race = matches!(action, Action::ChangeRecords { .. }) && result == Err(Class::Stale);
            self.check(lost_a_race || is_own(cluster, &action, &before), "a write touches what is not the cluster's");
        }
    }

    /// Runs until nothing has been written for a good while.
    pub fn settle(&mut self) {
        let start = self.now;
        while self.now.duration_since(self.last_write.max(start)).as_secs() < QUIET_SECONDS {
            self.run_for(10);
            self.check(self.now.duration_since(start).as_secs() < PATIENCE_SECONDS, "the writes never end");
        }
    }

    /// Restarts every operator, so that each plans anew on fresh reads.
    pub fn assert_nothing_more_is_planned(&mut self) {
        let last_write = self.last_write;
        self.note("all restart".to_owned());
        self.operators.iter_mut().for_each(|operator| operator.restart(self.now));
        self.run_for(40);
        self.check(self.last_write == last_write, "planning again gave more to do");
    }

    /// Deletes every object, and runs until all have gone.
    pub fn remove_all(&mut self) {
        self.note("all leave".to_owned());
        self.operators.iter_mut().for_each(|operator| operator.delete(self.now));
        self.settle();
        let is_clean = |operator: &Operator| operator.object.is_none() && operator.services.0.is_empty();
        self.check(self.operators.iter().all(is_clean), "an object or its Service is still there");
    }

    pub fn assert_account_is(&self, expected: &Account) {
        let (expected, found) = (expected.inventory(), self.aws.account.inventory());
        let left: Vec<_> = found.iter().filter(|line| !expected.contains(line)).collect();
        let lost: Vec<_> = expected.iter().filter(|line| !found.contains(line)).collect();
        self.check(left.is_empty() && lost.is_empty(), &format!("left behind: {left:#?}, lost: {lost:#?}"));
    }

    pub fn is_ready(&self, index: usize) -> bool {
        self.operators[index].object.as_ref().is_some_and(|it| conditions::is_true(&it.status.conditions, READY))
    }

    pub fn note(&mut self, what: String) {
        self.log.push(format!("{:>6.1} {what:.230}", self.now.duration_since(START).as_secs_f64()));
    }

    /// Fails with the story so far.
    #[track_caller]
    pub fn check(&self, holds: bool, otherwise: &str) {
        let verdict = |operator: &Operator| {
            let ready = conditions::find(&operator.object.as_ref()?.status.conditions, READY)?;
            Some(format!("{}: {}: {}", operator.cluster, ready.reason, ready.message))
        };
        assert!(
            holds,
            "{otherwise}\n{}\n{}",
            self.log[..self.log.len().min(70)].join("\n"),
            self.operators.iter().filter_map(verdict).collect::<Vec<_>>().join("\n")
        );
    }
}

/// Whether the cluster has the right to this write, going by what truly exists.
fn is_own(cluster: &str, action: &Action, account: &Account) -> bool {
    let is_marked = |tags: &Tags| tags.is_owned_by(cluster) && tags.get(tags::OBJECT) == Some("team/api");
    let owns = |id: &String| {
        let group_id = account.rules.get(id).map_or(id, |rule| &rule.group_id);
        let group = account.groups.get(group_id).map(|group| &group.tags);
        group.or(account.endpoints.get(id).map(|endpoint| &endpoint.tags)).is_none_or(is_marked)
    };
    match action {
        Action::DeleteGroup(id) | Action::DeleteEndpoint(id) | Action::ModifyEndpoint(id, _) => owns(id),
        Action::Authorize { group_id, .. } => owns(group_id),
        Action::Revoke { group_id, rules, .. } => owns(group_id) && rules.iter().all(|rule| rule.tags.by_operator()),
        Action::Tag { ids, .. } | Action::Untag { ids, .. } => ids.iter().all(owns),
        Action::DeleteZone(zone) => zone.made_by_operator,
        Action::TagZone { id, .. } => account.zones.get(id).is_none_or(|hosted| hosted.zone.made_by_operator),
        Action::ChangeRecords { changes, .. } => changes.iter().all(|change| {
            let Change::Delete(set) = change else { return true };
            let Some(target) = set.target() else { return set.text().is_some_and(|text| text.contains("owner=avo-")) };
            let endpoint = Endpoint::id_in(target.as_str()).and_then(|id| account.endpoints.get(id));
            // A record is taken from a live holder only by a cluster that it shuts out.
            let is_shut_out = account.connection(cluster).is_err_and(|why| why.contains("does not admit"));
            endpoint.is_some_and(|it| is_marked(&it.tags) || !it.state.is_live() || is_shut_out)
        }),
        Action::DeleteService(service) | Action::UpdateService { from: service, .. } => service.owner.is_some(),
        _ => true,
    }
}
