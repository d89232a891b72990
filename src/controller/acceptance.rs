//! The VpcEndpointAcceptance controller: accepts the pending connections that an object allows, and rejects none.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use kube::Resource;
use tokio::sync::Notify;

use super::crew::{self, Crew, Next, Worker};
use super::status;
use crate::api::acceptance::{Accept, ValidAcceptance};
use crate::api::conditions::{self, READY, STALLED};
use crate::api::field_error::summarize;
use crate::api::{VpcEndpointAcceptance, VpcEndpointAcceptanceStatus};
use crate::aws::{Account, Aws, ENDPOINTS_PER_CALL, Identity, Lane, Reader};
use crate::clock;
use crate::cluster::{Environment, Replica, clipped, dynamic_api};
use crate::model::{Answer, Cloud, Connection, Failure, Pace, Query, Unread};
use crate::operator::Context;
use crate::operator::mirror::{Availability, Key};
use crate::plan::{Kind, Problem, condition, reason};

pub const NAME: &str = "acceptance";
const ACCEPTING: &str = "Accepting";
const UNSUCCESSFUL: &str = "Unsuccessful";
const RETRY: Duration = Duration::from_secs(5);
/// How long an accepted connection is remembered, in case it turns out to be waiting still.
const ACCEPTANCE_MEMORY: Duration = Duration::from_secs(3600);
const LONGEST_REPEAT_WAIT: Duration = Duration::from_secs(1800);

struct Driver {
    ctx: Arc<Context>,
    environment: Arc<Environment>,
    aws: Aws,
    objects: Replica<Option<Arc<VpcEndpointAcceptance>>>,
    /// The AWS account id of each Account object.
    accounts: Replica<Option<String>>,
}

pub async fn run(ctx: Arc<Context>) {
    let environment = Arc::new(crew::environment(&ctx));
    let aws = Aws::new(environment.clone(), ctx.metrics.clone()).await;
    let driver = Rc::new(Driver {
        ctx: ctx.clone(),
        environment,
        aws,
        objects: Replica::default().reporting_to(&ctx.metrics),
        accounts: Replica::default().reporting_to(&ctx.metrics),
    });
    let crew = Crew::default();
    let wake_all = || {
        crew.wake_existing(None);
        if driver.environment.infrastructure.is_loaded() && driver.accounts.availability() != Availability::Unknown {
            for (key, _) in driver.objects.all() {
                crew.wake(&key, |waker| Acceptor::new(driver.clone(), key.clone(), waker));
            }
        }
    };
    let accounts = dynamic_api(&ctx.kube, None, ["aws.managed.openshift.io", "v1alpha1", "Account", "accounts"]);
    tokio::join!(
        driver.environment.infrastructure.follow(Some(&ctx.events), wake_all),
        driver.objects.follow(
            clipped::api(&ctx.kube, ctx.served_namespace().as_deref()),
            |it| it.readable().map(Arc::new),
            |_| wake_all()
        ),
        driver.accounts.follow(
            accounts,
            |account| Some(account.data["spec"]["awsAccountID"].as_str()?.trim().to_owned()),
            |_| wake_all()
        ),
        crew.keep_beating(ctx.health.heartbeat(NAME)),
    );
}

struct Acceptor {
    driver: Rc<Driver>,
    key: Key,
    reader: Reader,
    /// Connections that AWS would not accept: why, when to try again, and the wait until then.
    refused: BTreeMap<String, (Problem, Timestamp, Duration)>,
    /// Connections that AWS said it accepted: when last, and how many times.
    answered: BTreeMap<String, (Timestamp, u32)>,
    /// Ahead of status until the watch has caught up.
    accepted: i64,
}

impl Worker for Acceptor {
    async fn pass(&mut self) -> Next {
        let Driver { ctx, objects, .. } = &*self.driver.clone();
        let Some(object) = objects.get(&self.key.0, &self.key.1).flatten() else {
            ctx.metrics.forget_acceptance(&self.key.0, &self.key.1);
            return Next::End;
        };
        let started = Instant::now();
        let mut status = object.status.clone().unwrap_or_default();
        self.accepted = self.accepted.max(status.accepted_connections);
        let outcome = self.accept(&object, &mut status).await;
        if outcome.as_ref().is_err_and(|problem| problem.unverified && problem.kind == Kind::Waiting) {
            return Next::Rest(None);
        }
        status.accepted_connections = self.accepted;
        self.report(&object, &mut status, &outcome);
        let is_stored =
            object.status.as_ref() == Some(&status) || status::replace(ctx, &*object, &status).await.is_ok();
        ctx.metrics.reconciled(NAME, if outcome.is_ok() && is_stored { "success" } else { "retry" }, started.elapsed());
        Next::Rest((outcome.is_err() || !is_stored).then(|| clock::plus(clock::now(), RETRY)))
    }
}

impl Acceptor {
    fn new(driver: Rc<Driver>, key: Key, waker: Arc<Notify>) -> Self {
        Self {
            driver,
            key,
            reader: Reader::new(waker),
            refused: BTreeMap::new(),
            answered: BTreeMap::new(),
            accepted: 0,
        }
    }

    async fn accept(
        &mut self,
        object: &VpcEndpointAcceptance,
        status: &mut VpcEndpointAcceptanceStatus,
    ) -> Result<(), Problem> {
        let spec =
            object.spec.validate().map_err(|errors| Problem::stalled(reason::INVALID_SPEC, summarize(&errors)))?;
        self.driver.environment.infrastructure.check_listed()?;
        let identity = spec.assume_role_arn.iter().fold(Identity::Default, |identity, arn| identity.assuming(arn));
        let account =
            self.driver.aws.connect(&identity, &spec.region).await.map_err(|failure| Problem::from(&failure))?;
        let waiting = self.waiting(&account, &spec)?;
        self.refused.retain(|id, _| waiting.iter().any(|connection| connection.endpoint_id == *id));

        self.hold_back_repeats(&waiting);
        let allowed = self.allowed(&spec, &waiting);
        let is_due = |id: &&String| self.refused.get(*id).is_none_or(|(_, retry_at, _)| *retry_at <= clock::now());
        let due: Vec<String> = allowed.iter().flatten().filter(is_due).cloned().collect();
        let before = self.accepted;
        for ids in due.chunks(ENDPOINTS_PER_CALL) {
            let refusals = account.accept(&spec.service_id, ids).await;
            ids.iter().for_each(|id| self.note(object, id, &refusals));
        }
        let accepted = usize::try_from(self.accepted - before).unwrap_or_default();
        status.pending_connections = i32::try_from(waiting.len().saturating_sub(accepted)).unwrap_or(i32::MAX);
        // Strangers may wait forever, so existing alerts rely on their not being counted.
        let queue = allowed.as_ref().map_or(0, Vec::len).saturating_sub(accepted);
        self.driver.ctx.metrics.set_acceptance_queue(&self.key.0, &self.key.1, queue);
        allowed?;
        self.refused.values().next().map_or(Ok(()), |(problem, ..)| Err(problem.clone()))
    }

    /// A connection that still waits after two acceptances is asked for less and less often.
    fn hold_back_repeats(&mut self, waiting: &[Connection]) {
        self.answered.retain(|_, (at, _)| clock::since(*at) < ACCEPTANCE_MEMORY);
        for Connection { endpoint_id: id, .. } in waiting {
            if let Some((at, times @ 2..)) = self.answered.get(id) {
                let wait = Duration::from_secs(15 << times.min(&8)).min(LONGEST_REPEAT_WAIT);
                let message = format!(
                    "AWS says that it accepted {id}, which still waits; look at that connection in the console"
                );
                let problem = Problem::new(Kind::Retrying, reason::WRITE_HAD_NO_EFFECT, message);
                self.refused.entry(id.clone()).or_insert((problem, clock::plus(*at, wait), wait));
            }
        }
    }

    fn waiting(&mut self, account: &Account, spec: &ValidAcceptance) -> Result<Vec<Connection>, Problem> {
        match self
            .reader
            .look(account, Lane::Urgent, |cloud| cloud.read(Query::PendingConnections, Pace::Fast.into()))
            .map(|it| it.answer)
        {
            Ok(Answer::PendingConnections(all)) => {
                Ok(all.iter().filter(|it| it.service_id == spec.service_id).cloned().collect())
            }
            Err(Unread::Failed(failure)) => Err(Problem::from(&failure)),
            _ => Err(Problem::progressing("Reading from AWS").unverified()),
        }
    }

    /// The ids of the endpoints whose accounts meet the criteria.
    fn allowed(&self, spec: &ValidAcceptance, waiting: &[Connection]) -> Result<Vec<String>, Problem> {
        let accounts = &self.driver.accounts;
        let listed = match &spec.accept {
            Accept::Always => None,
            Accept::AccountsIn(namespace) if accounts.availability() == Availability::Listed => {
                Some(accounts.in_namespace(namespace))
            }
            Accept::AccountsIn(_) => {
                accounts.check_listed("Account")?;
                let message = "spec.acceptanceCriteria.awsAccountOperatorAccount: the Account kind is not installed, or may not be \
                               listed; install aws-account-operator, or set alwaysAccept";
                return Err(Problem::stalled(reason::REFERENCE_NOT_FOUND, message));
            }
        };
        let is_allowed = |owner: &String| {
            listed.as_ref().is_none_or(|ids| !owner.is_empty() && ids.iter().flatten().any(|id| id == owner))
        };
        Ok(waiting.iter().filter(|it| is_allowed(&it.owner_account)).map(|it| it.endpoint_id.clone()).collect())
    }

    fn note(&mut self, object: &VpcEndpointAcceptance, id: &str, refusals: &Result<Vec<(String, Failure)>, Failure>) {
        let problem = match refusals {
            Err(failure) => Some(Problem::from(failure)),
            Ok(refusals) => refusals.iter().find(|(refused, _)| refused == id).map(|(_, failure)| {
                Problem::new(
                    Kind::Retrying,
                    UNSUCCESSFUL,
                    format!("AWS did not accept {id} ({}); trying again", failure.message),
                )
            }),
        };
        let wait = self
            .refused
            .remove(id)
            .map_or(Duration::from_secs(2), |(.., last)| (last * 2).min(Duration::from_secs(45)));
        let events = &self.driver.ctx.events;
        if let Some(problem) = problem {
            tracing::warn!(namespace = self.key.0, name = self.key.1, endpoint = id, "{}", problem.message);
            events.warning(object.object_ref(&()), &problem.reason, &problem.message);
            self.refused.insert(id.to_owned(), (problem, clock::plus(clock::now(), wait), wait));
        } else {
            tracing::info!(namespace = self.key.0, name = self.key.1, endpoint = id, "accepted a connection");
            events.normal(object.object_ref(&()), "Accepted", &format!("Accepted the connection of {id}"));
            let (at, times) = self.answered.entry(id.to_owned()).or_default();
            (*at, *times) = (clock::now(), times.saturating_add(1));
            self.accepted = self.accepted.saturating_add((*times == 1).into());
        }
    }

    fn report(
        &self,
        object: &VpcEndpointAcceptance,
        status: &mut VpcEndpointAcceptanceStatus,
        outcome: &Result<(), Problem>,
    ) {
        status.observed_generation = object.metadata.generation.unwrap_or_default();
        let generation = status.observed_generation;
        let mut set = |name, holds, reason: &str, message: &str| {
            conditions::set(
                &mut status.conditions,
                conditions::new(name, holds, reason, message, generation, clock::now()),
            );
        };
        match outcome {
            Ok(()) => set(READY, true, ACCEPTING, "Connections that meet the criteria are accepted as they arrive"),
            Err(problem) => set(READY, false, &problem.reason, &problem.message),
        }
        let ineffective = outcome.as_ref().err().filter(|problem| problem.reason == reason::WRITE_HAD_NO_EFFECT);
        if let Some(problem) = ineffective {
            set(condition::DEGRADED, true, &problem.reason, &problem.message);
        }
        match outcome {
            Err(problem) if problem.kind == Kind::Stalled => set(STALLED, true, &problem.reason, &problem.message),
            _ => conditions::remove(&mut status.conditions, STALLED),
        }
        if ineffective.is_none() {
            conditions::remove(&mut status.conditions, condition::DEGRADED);
        }
    }
}
