//! A crash point: one write of one operator, and what happens to it.

use std::fmt;
use std::time::Duration;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use sandbox::aws::{self, Calls, Gate};
use sandbox::kubernetes::{self, Held};

use super::scenario::Scenario;
use super::stage::Stage;
use super::tenant::{Write, kind_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    KillBefore,
    KillAfter,
    LoseReply,
    /// The object is deleted while the operator is down.
    KillThenDelete,
    /// `enablePrivateDns` is flipped while the operator is down.
    KillThenFlip,
}

impl Failure {
    pub const ALL: [Self; 5] =
        [Self::KillAfter, Self::KillThenDelete, Self::LoseReply, Self::KillThenFlip, Self::KillBefore];
}

#[derive(Clone, Debug)]
pub struct Point {
    pub scenario: Scenario,
    /// Which cluster's operator.
    pub victim: usize,
    write: Write,
    /// Among the writes of its kind, from 1.
    nth: usize,
    /// Timing decides how often an object is written, so the later of those writes may not come again.
    pub is_certain: bool,
    pub failure: Failure,
}

pub enum HeldWrite {
    Aws(Gate),
    Kubernetes(Held),
}

impl HeldWrite {
    pub fn break_connection(self) {
        match self {
            Self::Aws(gate) => gate.drop_call(),
            Self::Kubernetes(held) => drop(held),
        }
    }
}

impl Point {
    /// Every failure at every write that came after `earlier`, which has each tenant's writes until then.
    pub fn all_since(stage: &Stage, earlier: &[[Vec<Write>; 2]]) -> Vec<Self> {
        let scenario = stage.scenario;
        let mut points = Vec::new();
        for (victim, tenant) in stage.tenants.iter().enumerate() {
            let logs = tenant.writes().into_iter().zip(&earlier[victim]);
            let writes: Vec<Write> = logs.flat_map(|(now, before)| now.into_iter().skip(before.len())).collect();
            for (place, write) in writes.iter().enumerate() {
                let nth = writes[..=place].iter().filter(|other| *other == write).count();
                let total = writes.iter().filter(|other| *other == write).count();
                let is_certain = matches!(write, Write::Aws(_)) || nth == 1 || nth * 2 <= total;
                let failures = Failure::ALL
                    .into_iter()
                    .filter(|failure| *failure != Failure::KillThenDelete || !scenario.deletes(victim));
                points.extend(failures.map(|failure| Self {
                    scenario,
                    victim,
                    write: write.clone(),
                    nth,
                    is_certain,
                    failure,
                }));
            }
        }
        points
    }

    /// Armed at once; resolves when the write comes.
    pub fn arm(&self, stage: &Stage) -> LocalBoxFuture<'static, HeldWrite> {
        let victim = &stage.tenants[self.victim];
        let (in_aws, in_kubernetes) = match self.failure {
            Failure::KillBefore => (aws::Moment::BeforeApplying, kubernetes::Moment::Before),
            _ => (aws::Moment::AfterApplying, kubernetes::Moment::After),
        };
        match self.write.clone() {
            Write::Aws(action) => {
                let calls = Calls::writes().by(&victim.user.arn).such_that(move |call| call.action == action);
                let gate = stage.sandbox.aws.hold(calls.nth(self.nth), in_aws);
                async move {
                    while gate.held().is_none() {
                        tokio::time::sleep(Duration::from_millis(50)).await;
                    }
                    HeldWrite::Aws(gate)
                }
                .boxed_local()
            }
            Write::Kubernetes(kind) => {
                let is_of_kind = Box::new(move |write: &kubernetes::Write| kind_of(write) == kind);
                let held = victim.operator.proxy().hold_write_among(is_of_kind, self.nth - 1, in_kubernetes);
                held.map(HeldWrite::Kubernetes).boxed_local()
            }
        }
    }
}

impl fmt::Display for Point {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (Write::Aws(kind) | Write::Kubernetes(kind)) = &self.write;
        write!(
            out,
            "{}/{}/{kind}.{}/{:?}",
            self.scenario,
            self.scenario.clusters()[self.victim],
            self.nth,
            self.failure
        )
    }
}
