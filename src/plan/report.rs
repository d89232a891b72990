//! From the steps' findings to conditions.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;

use super::Plan;
use super::pass::Pass;
use super::problem::{Kind, Problem, Step, reason};
use crate::api::{VpcEndpointStatus, conditions};

/// The types of conditions.
pub mod condition {
    pub use crate::api::conditions::{READY, STALLED};

    pub const GROUP: &str = "AWSSecurityGroupReady";
    pub const ENDPOINT: &str = "AWSVpcEndpointReady";
    pub const RECORD: &str = "AWSRoute53RecordReady";
    pub const ZONE_TAGS: &str = "AWSRoute53TagsReady";
    pub const SERVICE: &str = "ExternalNameServiceReady";
    pub const PRIVATE_DNS: &str = "PrivateDnsReady";
    /// Something fails that the connection does not depend on.
    pub const DEGRADED: &str = "Degraded";
    /// Something that came with a takeover is being left as it is.
    pub const INHERITED: &str = "Inherited";

    pub const ALL: [&str; 10] =
        [READY, STALLED, GROUP, ENDPOINT, RECORD, ZONE_TAGS, SERVICE, PRIVATE_DNS, DEGRADED, INHERITED];
}

/// The reason and message of a condition that holds.
#[derive(Clone, Debug)]
pub(super) struct Good(pub &'static str, pub String);

#[derive(Debug, Default)]
pub(super) struct Findings {
    verdicts: Vec<Verdict>,
    carried_over: Vec<&'static str>,
    blockers: Vec<Problem>,
    degraded: Option<Problem>,
    inherited: Vec<(&'static str, String)>,
    warnings: Vec<Problem>,
    /// The endpoint serves others, so Ready must not speak of pods.
    pub excludes_pods: bool,
    /// Some step could not look, so what it would have found is unknown.
    incomplete: bool,
}

#[derive(Debug)]
struct Verdict {
    condition: &'static str,
    outcome: Step<Good>,
    blocks_ready: bool,
}

impl Findings {
    /// Sets a condition that Ready depends on.
    pub fn require(&mut self, condition: &'static str, outcome: Step<Good>) {
        self.verdicts.push(Verdict { condition, outcome, blocks_ready: true });
    }

    /// Sets a condition that Ready does not depend on.
    pub fn inform(&mut self, condition: &'static str, outcome: Step<Good>) {
        self.verdicts.push(Verdict { condition, outcome, blocks_ready: false });
    }

    /// Leaves conditions as they are, though this pass did not get as far as judging them.
    pub fn carry_over(&mut self, conditions: &[&'static str]) {
        self.carried_over.extend(conditions);
    }

    /// Blocks Ready for a cause that has no condition of its own.
    pub fn block(&mut self, problem: Problem) {
        self.blockers.push(problem);
    }

    pub fn degrade(&mut self, problem: Problem) {
        self.incomplete |= problem.unverified;
        if problem.kind > self.degraded.as_ref().map_or(Kind::Waiting, |worst| worst.kind) {
            self.degraded = Some(problem);
        }
    }

    pub fn degrade_on(&mut self, outcome: Step) {
        outcome.unwrap_or_else(|problem| self.degrade(problem));
    }

    pub fn warn(&mut self, reason: &'static str, message: String) {
        let warning = Problem::stalled(reason, message);
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    pub fn note_inherited(&mut self, reason: &'static str, message: String) {
        self.inherited.push((reason, message));
    }

    pub fn holds_differences(&self) -> bool {
        self.inherited.iter().any(|(why, _)| *why == reason::DIFFERENCES_HELD)
    }
}

/// Edits the stored conditions into those of this pass.
struct Report<'a> {
    stored: &'a VpcEndpointStatus,
    conditions: Vec<Condition>,
    generation: i64,
    now: Timestamp,
}

impl<'a> Report<'a> {
    fn new(stored: &'a VpcEndpointStatus, generation: i64, now: Timestamp) -> Self {
        let mut conditions = stored.conditions.clone();
        conditions.iter_mut().for_each(|condition| condition.observed_generation = Some(generation));
        Self { stored, conditions, generation, now }
    }

    fn set(&mut self, condition: &str, holds: bool, reason: &str, message: &str) {
        conditions::set(
            &mut self.conditions,
            conditions::new(condition, holds, reason, message, self.generation, self.now),
        );
    }

    /// For conditions that are absent when all is well.
    fn flag(&mut self, condition: &str, cause: Option<(&str, &str)>) {
        match cause {
            Some((reason, message)) => self.set(condition, true, reason, message),
            None => conditions::remove(&mut self.conditions, condition),
        }
    }

    fn is_current(&self) -> bool {
        self.stored.observed_generation == self.generation
    }

    /// What was reported last, for a step that is only waiting to look again.
    fn standing(&self, condition: &str, problem: Problem) -> Problem {
        let stored = conditions::find(&self.stored.conditions, condition).filter(|stored| stored.status == "False");
        let Some(stored) = stored.filter(|_| problem.unverified && problem.kind == Kind::Waiting && self.is_current())
        else {
            return problem;
        };
        let stalled =
            conditions::find(&self.stored.conditions, condition::STALLED).is_some_and(|it| it.reason == stored.reason);
        let kind = if stalled { Kind::Stalled } else { Kind::Waiting };
        Problem { kind, reason: stored.reason.clone().into(), message: stored.message.clone(), unverified: false }
    }

    /// Sets a condition, and returns what is wrong with it.
    fn judge(&mut self, condition: &str, outcome: Step<Good>) -> Option<Problem> {
        match outcome.map_err(|problem| self.standing(condition, problem)) {
            Ok(Good(reason, message)) => {
                self.set(condition, true, reason, &message);
                None
            }
            Err(problem) => {
                if !(problem.unverified && conditions::is_true(&self.stored.conditions, condition)) {
                    self.set(condition, false, &problem.reason, &problem.message);
                }
                Some(problem)
            }
        }
    }

    /// A pass that stopped early says nothing against the parts that were working.
    fn stop(&mut self, problem: &Problem) {
        for condition in [condition::GROUP, condition::ENDPOINT] {
            self.judge(condition, Err(problem.clone().unverified()));
        }
    }

    /// Sets Ready and Stalled. Returns the blocker, and the failed reads that a Ready object is carried past.
    fn conclude(&mut self, problems: Vec<Problem>, message: &str) -> (Option<Problem>, Vec<Problem>) {
        let was_ready = self.is_current() && conditions::is_true(&self.stored.conditions, condition::READY);
        let (passed, blockers): (Vec<_>, Vec<_>) =
            problems.into_iter().partition(|problem| problem.unverified && was_ready);
        // The first among equals, since later steps often only wait for earlier ones.
        let blocker = blockers.into_iter().rev().max_by_key(|problem| (problem.kind, !problem.unverified));
        let blocker = blocker.map(|problem| self.standing(condition::READY, problem));
        match &blocker {
            Some(problem) => self.set(condition::READY, false, &problem.reason, &problem.message),
            None if passed.is_empty() => self.set(condition::READY, true, reason::CONNECTED, message),
            None => {}
        }
        let stalled = blocker.as_ref().filter(|problem| problem.kind == Kind::Stalled);
        self.flag(condition::STALLED, stalled.map(|problem| (&*problem.reason, &*problem.message)));
        (blocker, passed)
    }

    fn note(&mut self, findings: &Findings) {
        if findings.degraded.is_some() || !findings.incomplete {
            self.flag(
                condition::DEGRADED,
                findings.degraded.as_ref().map(|problem| (&*problem.reason, &*problem.message)),
            );
        }
        if !findings.incomplete {
            let messages: Vec<&str> = findings.inherited.iter().map(|(_, message)| message.as_str()).collect();
            let message = messages.join(". ");
            self.flag(condition::INHERITED, findings.inherited.first().map(|(reason, _)| (*reason, message.as_str())));
        }
    }

    fn finish(self, status: VpcEndpointStatus) -> VpcEndpointStatus {
        VpcEndpointStatus { observed_generation: self.generation, conditions: self.conditions, ..status }
    }
}

pub(super) fn converged(mut pass: Pass<'_>, outcome: Step) -> Plan {
    let mut report = Report::new(pass.input.stored, pass.subject.generation, pass.now);
    pass.report_ineffective_writes();
    let mut findings = std::mem::take(&mut pass.findings);
    let verdicts = std::mem::take(&mut findings.verdicts);
    let mut problems = std::mem::take(&mut findings.blockers);
    if let Err(problem) = outcome {
        report.stop(&problem);
        findings.incomplete = true;
        problems.push(problem);
    } else {
        findings.carry_over(&[condition::READY, condition::STALLED, condition::DEGRADED, condition::INHERITED]);
        let standing = &findings.carried_over;
        let is_judged =
            |name: &str| standing.contains(&name) || verdicts.iter().any(|verdict| verdict.condition == name);
        report.conditions.retain(|stored| is_judged(&stored.type_) || !condition::ALL.contains(&stored.type_.as_str()));
    }
    for Verdict { condition, outcome, blocks_ready } in verdicts {
        findings.incomplete |= outcome.as_ref().is_err_and(|problem| problem.unverified);
        match report.judge(condition, outcome) {
            Some(problem) if blocks_ready => problems.push(problem),
            Some(problem) if problem.unverified => findings.degrade(problem),
            _ => {}
        }
    }
    let name = pass.status.dns_names.first().unwrap_or(&pass.status.vpc_endpoint_id);
    let message = match findings.excludes_pods {
        true => format!("{name} is ready for its clients, which are not this cluster's pods"),
        false => format!("Pods can connect to {name}"),
    };
    let (blocker, passed) = report.conclude(problems, &message);
    passed.into_iter().for_each(|problem| findings.degrade(problem));
    report.note(&findings);
    Plan { warnings: findings.warnings, ..into_plan(pass, report, blocker, false) }
}

pub(super) fn removing(mut pass: Pass<'_>, outcome: Step) -> Plan {
    pass.report_ineffective_writes();
    let mut report = Report::new(pass.input.stored, pass.subject.generation, pass.now);
    let removed = outcome.is_ok() && pass.actions.is_empty();
    let problem = match outcome.err().unwrap_or_else(|| Problem::progressing("Finishing cleanup")) {
        problem if problem.reason == reason::PROGRESSING => Problem { reason: reason::DELETING.into(), ..problem },
        problem => problem,
    };
    let (blocker, _) = report.conclude(vec![Problem { unverified: false, ..problem }], "");
    report.note(&pass.findings);
    into_plan(pass, report, blocker, removed)
}

/// The status of an object that could not be planned at all.
pub fn unplanned(stored: &VpcEndpointStatus, generation: i64, problem: Problem, now: Timestamp) -> Plan {
    let mut report = Report::new(stored, generation, now);
    report.stop(&problem);
    let (blocker, passed) = report.conclude(vec![problem], "");
    let mut findings = Findings { incomplete: true, ..Findings::default() };
    passed.into_iter().for_each(|problem| findings.degrade(problem));
    report.note(&findings);
    let status = report.finish(stored.clone());
    Plan { actions: Vec::new(), status, blocker, warnings: Vec::new(), loading: false, wake_at: None, removed: false }
}

fn into_plan(mut pass: Pass<'_>, report: Report<'_>, blocker: Option<Problem>, removed: bool) -> Plan {
    pass.forget_unnoticed();
    let Pass { actions, status, loading, wake_at, .. } = pass;
    Plan { actions, status: report.finish(status), blocker, warnings: Vec::new(), loading, wake_at, removed }
}
