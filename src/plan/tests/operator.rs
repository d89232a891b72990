//! One cluster with one object, and its operator: it plans only when woken, and can die at any write.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::arbitration::Aws;
use super::reads::Reads;
use crate::api::endpoint::DeletionPolicy;
use crate::api::valid::{Dns, RecordPolicy, ServiceSource, ZoneSelector};
use crate::api::{VpcEndpoint, VpcEndpointSpec, VpcEndpointStatus};
use crate::config::Config;
use crate::model::{Class, Failure, KubeService};
use crate::plan::{self, Action, Cluster, Goal, Input, Memory, Plan, READ_LAG, Removal, Subject, Wanted};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mishap {
    DiesBefore,
    DiesAfter,
    LosesReply,
}

/// What survives the operator.
pub struct Object {
    subject: Subject,
    spec: VpcEndpointSpec,
    pub status: VpcEndpointStatus,
    has_finalizer: bool,
    pub is_deleted: bool,
}

#[derive(Default)]
struct Process {
    reads: Reads,
    memory: Memory,
    carried: Option<VpcEndpointStatus>,
    applied: Vec<Action>,
    wake_at: Option<Timestamp>,
    starts_at: Timestamp,
}

#[derive(Default)]
pub struct Services(pub BTreeMap<String, Arc<KubeService>>);

pub struct Operator {
    pub cluster: &'static str,
    pub config: Config,
    pub object: Option<Object>,
    pub services: Services,
    /// What befalls it after this many more writes.
    pub mishap: Option<(usize, Mishap)>,
    process: Process,
}

/// A write that was asked for, and its outcome.
pub type Attempt = (Action, Result<(), Class>);

impl Operator {
    pub fn new(cluster: &'static str) -> Self {
        let config = Config { enable_private_dns: true, ..Config::default() };
        Self { cluster, config, object: None, services: Services::default(), mishap: None, process: Process::default() }
    }

    /// Creates the object, or edits it.
    pub fn apply(&mut self, spec: VpcEndpointSpec, now: Timestamp) {
        if self.object.is_none() {
            (self.process.memory, self.process.carried) = (Memory::default(), None);
        }
        let object = self.object.get_or_insert_with(|| Object {
            subject: Subject {
                namespace: "team".to_owned(),
                name: "api".to_owned(),
                uid: format!("{}-{now}", self.cluster),
                generation: 0,
                cluster_id: self.cluster.to_owned(),
                account_id: "111111111111".to_owned(),
                region: "us-east-1".to_owned(),
                credentials: Default::default(),
                cluster_uid: Some(self.cluster.to_owned()),
            },
            spec: spec.clone(),
            status: VpcEndpointStatus::default(),
            has_finalizer: false,
            is_deleted: false,
        });
        object.subject.generation += 1;
        object.spec = spec;
        self.notice_edit(now);
    }

    pub fn delete(&mut self, now: Timestamp) {
        self.object.take_if(|object| !object.has_finalizer);
        self.object.iter_mut().for_each(|object| object.is_deleted = true);
        self.notice_edit(now);
    }

    fn notice_edit(&mut self, now: Timestamp) {
        self.process.memory.note_edit(now);
        (self.process.wake_at, self.process.applied) = (Some(now), Vec::new());
    }

    pub fn restart(&mut self, starts_at: Timestamp) {
        self.process = Process { starts_at, ..Process::default() };
        self.process.memory.doubt_until = Some(starts_at + READ_LAG);
        self.notice_edit(starts_at);
    }

    /// One plan and its writes, if anything has woken the object.
    pub fn step(&mut self, aws: &mut Aws, now: Timestamp, lag: SignedDuration) -> Vec<Attempt> {
        let process = &mut self.process;
        if now < process.starts_at || self.object.is_none() {
            return Vec::new();
        }
        if !process.reads.refresh(aws, now, lag) && process.wake_at.is_none_or(|time| now < time) {
            return Vec::new();
        }
        let plan = self.plan(now);
        let (process, object) = (&mut self.process, self.object.as_mut().unwrap());
        process.wake_at = if plan.actions.is_empty() { plan.wake_at } else { Some(now) };
        if plan.removed {
            self.object = None;
        } else if plan.actions.is_empty() && !plan.loading {
            object.has_finalizer |= plan.status.names_resources();
            (object.status, process.carried, process.applied) = (plan.status, None, Vec::new());
        } else {
            object.has_finalizer |= !plan.actions.is_empty();
            plan.checkpoint(&object.status).into_iter().for_each(|checkpoint| object.status = checkpoint);
            process.carried = Some(plan.status);
        }
        let mut attempts = Vec::new();
        let _ = plan.actions.into_iter().try_for_each(|action| self.perform(action, aws, now, &mut attempts));
        attempts
    }

    fn plan(&mut self, now: Timestamp) -> Plan {
        let (process, object) = (&mut self.process, self.object.as_ref().unwrap());
        process.reads.unsubscribe();
        let input = Input {
            subject: &object.subject,
            goal: &object.goal(),
            config: &self.config,
            stored: &object.status,
            carried: process.carried.as_ref(),
            cloud: &process.reads,
            cluster: &self.services,
            now,
        };
        plan::plan(&input, &mut process.memory)
    }

    /// `None` ends the plan.
    fn perform(&mut self, action: Action, aws: &mut Aws, now: Timestamp, log: &mut Vec<Attempt>) -> Option<()> {
        let mishap = self.mishap.take_if(|(writes, _)| *writes == 0).map(|(_, mishap)| mishap);
        self.mishap.iter_mut().for_each(|(writes, _)| *writes -= 1);
        let result = match mishap {
            Some(Mishap::DiesBefore) => Err(Class::Queued),
            _ if self.process.applied.contains(&action) => {
                Err(if action.creates() { Class::TokenUsed } else { Class::Stale })
            }
            _ => aws.write(&action, now).inspect(|_| self.services.apply(&action)),
        };
        log.push((action.clone(), result.as_ref().map(drop).map_err(|class| *class)));
        let process = &mut self.process;
        match (mishap, result) {
            (Some(Mishap::DiesBefore | Mishap::DiesAfter), _) => self.restart(now + SignedDuration::from_secs(1)),
            (None, Ok(receipt)) => {
                action.effect(receipt, now).inspect(|effect| process.reads.record(effect, now));
                process.memory.note_success(&action);
                process.applied.push(action);
                return Some(());
            }
            (_, result) => {
                let class = result.err().filter(|_| mishap.is_none()).unwrap_or(Class::Unavailable);
                action.put_in_doubt_by(class).into_iter().for_each(|query| process.reads.distrust(query, now));
                process.memory.note_failure(&action, Failure::new(class, "a write", "refused"), now, 0.0);
            }
        }
        None
    }
}

impl Object {
    fn goal(&self) -> Goal {
        let spec = self.spec.validate().unwrap();
        let route53 = if let Ok(Dns::Route53(route53)) = &spec.dns { Some(route53) } else { None };
        let (zone_id, domain) = match route53.map(|route53| &route53.zone) {
            Some(ZoneSelector::Id(id)) => (Some(id.clone()), None),
            Some(ZoneSelector::Name(name)) => (None, Some(name.clone())),
            _ => (None, None),
        };
        if self.is_deleted {
            let keep_records = route53.is_some_and(|route53| route53.policy == RecordPolicy::UpsertOnly);
            return Goal::Remove(Removal {
                retain: self.spec.deletion_policy == Some(DeletionPolicy::Retain),
                keep_records,
                zone_id,
                domain,
            });
        }
        let (ServiceSource::Name(service) | ServiceSource::AwsEndpointService(service)) = spec.service.clone();
        let (tags, domain) = (spec.tags.clone(), domain.map(Ok));
        Goal::Converge(Box::new(Wanted { spec, service, domain, tags, migrate_dns: false, nodes: Default::default() }))
    }
}

impl Services {
    fn apply(&mut self, action: &Action) {
        match action {
            Action::CreateService(service) | Action::UpdateService { to: service, .. } => {
                self.0.insert(service.name.clone(), Arc::new(service.clone()))
            }
            Action::DeleteService(service) => self.0.remove(&service.name),
            _ => None,
        };
    }
}

impl Cluster for Services {
    fn users_of(&self, _: &str) -> Vec<Arc<VpcEndpoint>> {
        Vec::new()
    }

    fn heading_for(&self, _: &str) -> usize {
        0
    }

    fn service(&self, name: &str) -> Option<Arc<KubeService>> {
        self.0.get(name).cloned()
    }

    fn owned_services(&self) -> Vec<Arc<KubeService>> {
        self.0.values().filter(|service| service.owner.is_some()).cloned().collect()
    }
}
