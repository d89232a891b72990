//! The whole way to the end state: the plan, called again and again on what its own actions would leave.
//!
//! It is as pure as the plan. It asks for the reads that it lacks, and assumes that every write succeeds.

pub(crate) mod account;
mod cluster;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use self::account::{Answers, DryRunAccount, Placeholders};
pub use self::cluster::DryRunCluster;
use super::action::Action;
use super::input::{Goal, Input, Subject};
use super::problem::{Problem, reason};
use super::{Memory, Plan, naming};
use crate::api::VpcEndpointStatus;
pub use crate::compat::preview::*;
use crate::config::Config;
use crate::model::{Answer, Failure, Groups, Query, Tags};

/// Far more than the longest way takes.
const MAX_PLANS: usize = 500;
/// Shorter waits only let AWS's reads catch up.
const NOTABLE_WAIT: SignedDuration = SignedDuration::from_secs(20);

/// An account and a region.
pub type Place = (String, String);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Horizon {
    /// Only the first plan, which judges things as they are.
    Present,
    EndState,
}

#[derive(Clone, Debug)]
pub enum Step {
    Write {
        action: Action,
        /// The placeholder for the id of what it makes.
        made: String,
        /// Of the first resource that it tags.
        tags_before: Tags,
    },
    /// For the owner of a service to accept an endpoint.
    Acceptance { endpoint_id: String, service: String },
    /// For the operator of the name's holder to admit this cluster.
    Admission { holder: String },
    /// For time to pass.
    Pause { length: SignedDuration, cause: Option<Problem> },
}

/// What lies ahead of one object.
#[derive(Clone, Debug)]
pub struct Prospect {
    pub steps: Vec<Step>,
    pub last: Plan,
    /// A read that the last plan had to do without.
    pub failed_read: Option<Failure>,
    /// An optional read that was denied.
    pub skipped_read: Option<Failure>,
    /// The account's groups, which give names to the ids in the steps.
    pub groups: Arc<Groups>,
}

pub struct Preview<'a> {
    config: &'a Config,
    horizon: Horizon,
    cluster: DryRunCluster,
    accounts: BTreeMap<Place, DryRunAccount>,
    placeholders: Placeholders,
    objects: Vec<Progress>,
    /// Counts changes, so that an object is planned again when another's writes may concern it.
    epoch: u64,
}

/// One object on its way.
struct Progress {
    subject: Subject,
    goal: Goal,
    stored: VpcEndpointStatus,
    memory: Memory,
    /// To the reads that depend on who asks.
    answers: Answers,
    /// Its own, so that one object's wait does not end another's unnoticed.
    now: Timestamp,
    last: Option<Plan>,
    steps: Vec<Step>,
    failed_read: Option<Failure>,
    skipped_read: Option<Failure>,
    plans: usize,
    rested_at: Option<u64>,
}

impl<'a> Preview<'a> {
    pub fn new(config: &'a Config, cluster: DryRunCluster, horizon: Horizon) -> Self {
        let (accounts, placeholders, objects) = Default::default();
        Self { config, horizon, cluster, accounts, placeholders, objects, epoch: 0 }
    }

    pub fn add(&mut self, subject: Subject, goal: Goal, stored: VpcEndpointStatus, now: Timestamp) {
        let (memory, answers, last, steps, failed_read, skipped_read, plans, rested_at) = Default::default();
        self.objects.push(Progress {
            subject,
            goal,
            stored,
            memory,
            answers,
            now,
            last,
            steps,
            failed_read,
            skipped_read,
            plans,
            rested_at,
        });
    }

    /// Goes as far as it can. Returns the reads to [`Self::supply`] before it is called again; none at the end.
    pub fn advance(&mut self) -> BTreeSet<(Place, Query)> {
        self.advance_by_object().into_iter().map(|(index, query)| (self.objects[index].place(), query)).collect()
    }

    /// As [`Self::advance`], with the place of the object as whose identity each read is to be made.
    pub(crate) fn advance_by_object(&mut self) -> Vec<(usize, Query)> {
        loop {
            let epoch = self.epoch;
            let (mut wanted, mut shared) = (Vec::new(), BTreeSet::new());
            for index in 0..self.objects.len() {
                let place = self.objects[index].place();
                let lacking = self.run(index).into_iter();
                let new =
                    lacking.filter(|query| query.depends_on_caller() || shared.insert((place.clone(), query.clone())));
                wanted.extend(new.map(|query| (index, query)));
            }
            if !wanted.is_empty() || self.horizon == Horizon::Present {
                return wanted;
            }
            if self.epoch == epoch && !self.let_aws_finish() && !self.let_holders_admit() && !self.skip_waits() {
                return wanted;
            }
        }
    }

    pub fn supply(&mut self, place: Place, query: Query, answer: Result<Answer, Failure>) {
        self.accounts.entry(place).or_default().supply(query, answer);
    }

    pub(crate) fn supply_to(&mut self, index: usize, query: Query, answer: Result<Answer, Failure>) {
        let object = &mut self.objects[index];
        let account = self.accounts.entry(object.place()).or_default();
        if query.depends_on_caller() {
            account.note_service(&query, &answer);
            object.answers.insert(query, answer);
        } else {
            account.supply(query, answer);
        }
    }

    /// In the order that the objects were added.
    pub fn finish(self) -> Vec<Prospect> {
        let prospect = |object: Progress| {
            let groups = self.accounts.get(&object.place()).map(DryRunAccount::groups).unwrap_or_default();
            let last = object.last.filter(|_| object.plans < MAX_PLANS).unwrap_or_else(|| {
                let endless =
                    Problem::stalled(reason::PROGRESSING, "The plan does not end").with_fix("report this as a bug");
                super::unplanned(&object.stored, object.subject.generation, endless, object.now)
            });
            Prospect {
                steps: object.steps,
                last,
                failed_read: object.failed_read,
                skipped_read: object.skipped_read,
                groups,
            }
        };
        self.objects.into_iter().map(prospect).collect()
    }

    /// Plans one object until it has nothing to do, or lacks the reads that are returned.
    fn run(&mut self, index: usize) -> BTreeSet<Query> {
        let object = &mut self.objects[index];
        let account = self.accounts.entry(object.place()).or_default();
        let key = (object.subject.namespace.clone(), object.subject.name.clone());
        while object.rested_at != Some(self.epoch) && !object.has_ended() {
            let (view, around) = (account.view(&object.answers), self.cluster.around(&key));
            let input = Input {
                subject: &object.subject,
                goal: &object.goal,
                config: self.config,
                stored: &object.stored,
                carried: object.last.as_ref().map(|plan| &plan.status),
                cloud: &view,
                cluster: &around,
                now: object.now,
            };
            let plan = super::plan(&input, &mut object.memory);
            if plan.loading {
                return view.lacking.into_inner();
            }
            (object.failed_read, object.skipped_read) = (view.failure.into_inner(), view.skipped.into_inner());
            let is_denied = plan.status.conditions.iter().any(|it| it.reason == super::reason::ACCESS_DENIED);
            let noted =
                if is_denied || plan.blocker.is_some() { &mut object.failed_read } else { &mut object.skipped_read };
            *noted = noted.take().or(view.doubtful.into_inner());
            object.plans += 1;
            self.epoch += u64::from(self.cluster.note_plan(&key, &plan) && self.horizon == Horizon::EndState);
            if self.horizon == Horizon::Present {
                object.rested_at = Some(self.epoch);
                object.last = Some(plan);
                break;
            }
            for action in &plan.actions {
                self.cluster.apply(&key.0, action);
                object.steps.push(account.apply(action, &object.subject.region, &mut self.placeholders, object.now));
                object.memory.note_success(action);
                self.epoch += 1;
            }
            if plan.actions.is_empty() {
                (object.stored, object.rested_at) = (plan.status.clone(), Some(self.epoch));
            }
            object.last = Some(plan);
        }
        BTreeSet::new()
    }

    /// Moves each endpoint that is in transition on, taking a provider's acceptance for granted.
    fn let_aws_finish(&mut self) -> bool {
        let mut has_moved = false;
        for object in &mut self.objects {
            let (Goal::Converge(_), Some(account)) = (&object.goal, self.accounts.get_mut(&object.place())) else {
                continue;
            };
            let key = naming::object_key(&object.subject.namespace, &object.subject.name);
            let accepted = account.accept(&object.subject.cluster_id, &key, &object.stored.vpc_endpoint_id);
            object.steps.extend(accepted);
        }
        for account in self.accounts.values_mut() {
            has_moved |= account.end_transitions(&mut self.placeholders, |_| true);
        }
        self.epoch += u64::from(has_moved);
        has_moved
    }

    /// An object that is shut out with nothing to write is blocked already, so only the others get this benefit.
    fn let_holders_admit(&mut self) -> bool {
        let epoch = self.epoch;
        for object in self.objects.iter_mut().filter(|object| !object.steps.is_empty()) {
            let blocker = object.last.as_ref().and_then(|plan| plan.blocker.as_ref());
            if blocker.is_some_and(|problem| problem.reason == reason::PEER_UNREACHABLE)
                && let Some(account) = self.accounts.get_mut(&object.place())
                && let Some(step) = account.admit(&object.stored, &mut self.placeholders)
            {
                object.steps.push(step);
                self.epoch += 1;
            }
        }
        self.epoch != epoch
    }

    fn skip_waits(&mut self) -> bool {
        let mut has_skipped = false;
        for object in self.objects.iter_mut().filter(|object| !object.has_ended()) {
            let Some(Plan { wake_at: Some(time), blocker, .. }) = &object.last else { continue };
            let length = time.duration_since(object.now);
            if length >= NOTABLE_WAIT {
                object.steps.push(Step::Pause { length, cause: blocker.clone() });
            }
            (object.now, object.rested_at, has_skipped) = (*time, None, true);
        }
        has_skipped
    }
}

impl Progress {
    fn place(&self) -> Place {
        (self.subject.account_id.clone(), self.subject.region.clone())
    }

    fn has_ended(&self) -> bool {
        self.plans >= MAX_PLANS || self.last.as_ref().is_some_and(|plan| plan.removed)
    }
}
