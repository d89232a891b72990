//! The whole way to the end state: the plan, called again and again on what its own actions would leave.
//!
//! It is as pure as the plan. It asks for the reads that it lacks, and assumes that every write succeeds.

mod forecast;
mod roster;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use self::forecast::{Answers, Forecast, Placeholders};
pub use self::roster::Roster;
use super::{Action, Goal, Input, Memory, Plan, Problem, Subject, naming, reason};
use crate::api::VpcEndpointStatus;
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
    /// The account's groups, which give names to the ids in the steps.
    pub groups: Arc<Groups>,
}

pub struct Preview<'a> {
    config: &'a Config,
    horizon: Horizon,
    roster: Roster,
    forecasts: BTreeMap<Place, Forecast>,
    placeholders: Placeholders,
    courses: Vec<Course>,
    /// Counts changes, so that an object is planned again when another's writes may concern it.
    epoch: u64,
}

/// One object on its way.
struct Course {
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
    plans: usize,
    rested_at: Option<u64>,
}

impl<'a> Preview<'a> {
    pub fn new(config: &'a Config, roster: Roster, horizon: Horizon) -> Self {
        let (forecasts, placeholders, courses) = Default::default();
        Self { config, horizon, roster, forecasts, placeholders, courses, epoch: 0 }
    }

    pub fn add(&mut self, subject: Subject, goal: Goal, stored: VpcEndpointStatus, now: Timestamp) {
        let (memory, answers, last, steps, failed_read, plans, rested_at) = Default::default();
        self.courses.push(Course {
            subject,
            goal,
            stored,
            memory,
            answers,
            now,
            last,
            steps,
            failed_read,
            plans,
            rested_at,
        });
    }

    /// Goes as far as it can. Returns the reads to [`Self::supply`] before it is called again; none at the end.
    pub fn advance(&mut self) -> BTreeSet<(Place, Query)> {
        self.advance_by_object().into_iter().map(|(index, query)| (self.courses[index].place(), query)).collect()
    }

    /// As [`Self::advance`], with the place of the object as whose identity each read is to be made.
    pub(crate) fn advance_by_object(&mut self) -> Vec<(usize, Query)> {
        loop {
            let epoch = self.epoch;
            let (mut wanted, mut shared) = (Vec::new(), BTreeSet::new());
            for index in 0..self.courses.len() {
                let place = self.courses[index].place();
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
        self.forecasts.entry(place).or_default().supply(query, answer);
    }

    pub(crate) fn supply_to(&mut self, index: usize, query: Query, answer: Result<Answer, Failure>) {
        let course = &mut self.courses[index];
        let forecast = self.forecasts.entry(course.place()).or_default();
        if query.depends_on_caller() {
            forecast.note_service(&query, &answer);
            course.answers.insert(query, answer);
        } else {
            forecast.supply(query, answer);
        }
    }

    /// In the order that the objects were added.
    pub fn finish(self) -> Vec<Prospect> {
        let prospect = |course: Course| {
            let groups = self.forecasts.get(&course.place()).map(Forecast::groups).unwrap_or_default();
            let last = course.last.filter(|_| course.plans < MAX_PLANS).unwrap_or_else(|| {
                let endless = Problem::stalled(reason::PROGRESSING, "The plan does not end; report this as a bug");
                super::unplanned(&course.stored, course.subject.generation, endless, course.now)
            });
            Prospect { steps: course.steps, last, failed_read: course.failed_read, groups }
        };
        self.courses.into_iter().map(prospect).collect()
    }

    /// Plans one object until it has nothing to do, or lacks the reads that are returned.
    fn run(&mut self, index: usize) -> BTreeSet<Query> {
        let course = &mut self.courses[index];
        let forecast = self.forecasts.entry(course.place()).or_default();
        let key = (course.subject.namespace.clone(), course.subject.name.clone());
        while course.rested_at != Some(self.epoch) && !course.has_ended() {
            let (view, cluster) = (forecast.view(&course.answers), self.roster.around(&key));
            let input = Input {
                subject: &course.subject,
                goal: &course.goal,
                config: self.config,
                stored: &course.stored,
                carried: course.last.as_ref().map(|plan| &plan.status),
                cloud: &view,
                cluster: &cluster,
                now: course.now,
            };
            let plan = super::plan(&input, &mut course.memory);
            if plan.loading {
                return view.lacking.into_inner();
            }
            course.failed_read = view.failure.into_inner();
            course.plans += 1;
            self.roster.note_plan(&key, &plan);
            if self.horizon == Horizon::Present {
                course.rested_at = Some(self.epoch);
                course.last = Some(plan);
                break;
            }
            for action in &plan.actions {
                self.roster.apply(&key.0, action);
                course.steps.push(forecast.apply(action, &course.subject.region, &mut self.placeholders, course.now));
                course.memory.note_success(action);
                self.epoch += 1;
            }
            if plan.actions.is_empty() {
                (course.stored, course.rested_at) = (plan.status.clone(), Some(self.epoch));
            }
            course.last = Some(plan);
        }
        BTreeSet::new()
    }

    /// Moves each endpoint that is in transition on, taking a provider's acceptance for granted.
    fn let_aws_finish(&mut self) -> bool {
        let mut has_moved = false;
        for course in &mut self.courses {
            let (Goal::Converge(_), Some(forecast)) = (&course.goal, self.forecasts.get_mut(&course.place())) else {
                continue;
            };
            let object = naming::object_key(&course.subject.namespace, &course.subject.name);
            let accepted = forecast.accept(&course.subject.cluster_id, &object, &course.stored.vpc_endpoint_id);
            course.steps.extend(accepted);
        }
        for forecast in self.forecasts.values_mut() {
            has_moved |= forecast.end_transitions(&mut self.placeholders);
        }
        self.epoch += u64::from(has_moved);
        has_moved
    }

    /// An object that is shut out with nothing to write is blocked already, so only the others get this benefit.
    fn let_holders_admit(&mut self) -> bool {
        let epoch = self.epoch;
        for course in self.courses.iter_mut().filter(|course| !course.steps.is_empty()) {
            let blocker = course.last.as_ref().and_then(|plan| plan.blocker.as_ref());
            if blocker.is_some_and(|problem| problem.reason == reason::PEER_UNREACHABLE)
                && let Some(forecast) = self.forecasts.get_mut(&course.place())
                && let Some(step) = forecast.admit(&course.stored, &mut self.placeholders)
            {
                course.steps.push(step);
                self.epoch += 1;
            }
        }
        self.epoch != epoch
    }

    fn skip_waits(&mut self) -> bool {
        let mut has_skipped = false;
        for course in self.courses.iter_mut().filter(|course| !course.has_ended()) {
            let Some(Plan { wake_at: Some(time), blocker, .. }) = &course.last else { continue };
            let length = time.duration_since(course.now);
            if length >= NOTABLE_WAIT {
                course.steps.push(Step::Pause { length, cause: blocker.clone() });
            }
            (course.now, course.rested_at, has_skipped) = (*time, None, true);
        }
        has_skipped
    }
}

impl Course {
    fn place(&self) -> Place {
        (self.subject.account_id.clone(), self.subject.region.clone())
    }

    fn has_ended(&self) -> bool {
        self.plans >= MAX_PLANS || self.last.as_ref().is_some_and(|plan| plan.removed)
    }
}
