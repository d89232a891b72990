//! `maxEndpoints`. Those that have an endpoint keep their place, and a free place goes to the oldest of the others.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::written::too_many;
use crate::api::{VpcEndpoint, VpcEndpointStatus};
use crate::config::AppliedPolicy;
use crate::model::{Key, tags};
use crate::plan::input::{Applicant, Standing, Wanted};
use crate::plan::inventory::Inventory;
use crate::plan::problem::{Cause, Kind, Problem};
use crate::plan::step::Context;
use crate::plan::{Plan, naming};

pub(super) fn check(
    cx: &Context<'_>,
    policy: &AppliedPolicy,
    wanted: &Wanted,
    inventory: &Inventory,
) -> Option<Problem> {
    policy.rules.max_endpoints?;
    let all = cx.input.cluster.applicants();
    let own = all.iter().find(|it| it.name == cx.subject.name)?;
    let count = |counts: &dyn Fn(&Applicant) -> bool| all.iter().filter(|it| it.name != own.name && counts(it)).count();
    let refusal = |ahead| Some(super::problem(&[too_many(policy, ahead)?])?.caused_by(Cause::EndpointLimit));

    if cx.previous.names_resources() || inventory.live().next().is_some() {
        return refusal(count(&|it| {
            it.standing == Standing::Admitted && (it.created, &it.name) < (own.created, &own.name)
        }));
    }
    let older = |standing| {
        count(&|it| {
            it.standing == standing
                && (it.created, it.first_version, &it.name) < (own.created, own.first_version, &own.name)
        })
    };
    let taken = count(&|it| it.standing == Standing::Admitted)
        + older(Standing::Queued)
        + left_behind(cx, wanted, inventory, &all);
    refusal(taken).or_else(|| Some(Problem { kind: Kind::Waiting, ..refusal(taken + older(Standing::Undecided))? }))
}

/// Endpoints that were retained, or whose object went without its cleanup. They use up the VPC's quota too.
fn left_behind(cx: &Context<'_>, wanted: &Wanted, inventory: &Inventory, applicants: &[Applicant]) -> usize {
    let (namespace, cluster_id) = (&cx.subject.namespace, &cx.subject.cluster_id);
    let keys: Vec<String> = applicants.iter().map(|it| naming::object_key(namespace, &it.name)).collect();
    let live = inventory.endpoints.of_cluster(cluster_id).filter(|it| it.state.is_live());
    live.filter(|it| Some(&it.id) != wanted.spec.adopt_endpoint_id.as_ref())
        .filter_map(|it| Some((it.tags.get(tags::OBJECT)?, it.tags.is_owned_by(cluster_id))))
        .filter(|(key, is_owned)| {
            key.split('/').next() == Some(namespace) && !(*is_owned && keys.iter().any(|it| it == key))
        })
        .count()
}

/// How each object's last plan ended. Status would say so too late: two objects could both take the last place.
#[derive(Default)]
pub(crate) struct Standings(BTreeMap<Key, (Standing, u128)>);

impl Standings {
    /// Says whether the other objects of its namespace must be planned again.
    pub fn note(&mut self, key: &Key, object: &VpcEndpoint, plan: &Plan) -> bool {
        let standing = match &plan.blocker {
            _ if plan.status.names_resources() || !plan.actions.is_empty() => Standing::Admitted,
            Some(problem) if problem.kind != Kind::Stalled => Standing::Undecided,
            Some(problem) if problem.cause == Some(Cause::EndpointLimit) => Standing::Queued,
            _ => Standing::Withdrawn,
        };
        let earlier = self.applicant(key, object);
        self.0.insert(key.clone(), (standing, earlier.first_version));
        earlier.standing != standing
    }

    pub fn forget(&mut self, key: &Key) -> bool {
        self.0.remove(key).is_some()
    }

    pub fn applicant(&self, key: &Key, object: &VpcEndpoint) -> Applicant {
        let (standing, first_version) = self.0.get(key).copied().unwrap_or_else(|| {
            let has_resources = object.status.as_ref().is_some_and(VpcEndpointStatus::names_resources);
            let version = object.metadata.resource_version.as_ref().and_then(|version| version.parse().ok());
            (if has_resources { Standing::Admitted } else { Standing::Undecided }, version.unwrap_or(u128::MAX))
        });
        let created = object.metadata.creation_timestamp.as_ref().map_or(Timestamp::MAX, |time| time.0);
        Applicant { name: key.1.clone(), created, first_version, standing }
    }
}
