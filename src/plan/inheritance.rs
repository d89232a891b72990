//! Differences that came with a takeover. Live traffic may rest on them, so they wait for the next spec edit.

use super::Wanted;
use super::inventory::{self, Inventory};
use super::pass::Pass;
use super::problem::reason;
use super::report::condition;
use crate::api::conditions;
use crate::api::ledger::{Aspect, Inheritance, UsedName, UsedZone};
use crate::api::values::{DnsName, ZoneId};
use crate::model::tags;

/// The Go operator's word for a record that it will rewrite once the endpoint is available.
const GO_ENDPOINT_CHANGED: &str = "VpcEndpointChanged";

/// Starts the ledger of an object that has none, and ends the holding back once the spec is edited.
pub(super) fn open(pass: &mut Pass<'_>, wanted: &Wanted, inventory: &Inventory) {
    let generation = pass.subject.generation;
    let is_restored = pass.status.managed.object_uid != pass.subject.uid;
    if let Some(inherited) = pass.ledger().inherited.as_mut().filter(|_| is_restored) {
        // A restored object counts generations afresh, which is no edit.
        inherited.generation = generation;
    }
    pass.ledger().inherited.take_if(|inherited| inherited.generation != generation);
    if pass.status.managed.account_id.is_empty() {
        let is_untouched = inventory.live().any(|own| !own.cooperates() || own.tags.is_true(tags::INHERITED));
        if is_untouched || inventory::left_by_go_operator(&pass.status) {
            begin(pass, wanted, Aspect::ENDPOINT.into_iter().chain(Aspect::ROUTE53).collect());
        }
    }
    enter_what_status_names(pass);
    enter_whereabouts(pass);

    let subject = pass.subject;
    let shared = [&pass.status.vpc_endpoint_id, &pass.status.security_group_id]
        .into_iter()
        .find_map(|id| Some((id, inventory::co_owner(pass, id)?)));
    if let Some((id, namespace)) = shared {
        let message = format!(
            "{id} is shared with the object of this name in namespace {namespace}, so nothing is taken from it; delete and \
             recreate either object to give it its own"
        );
        pass.findings.note_inherited(reason::SHARED_ENDPOINT, message);
        pass.is_shared = true;
    }
    if subject.credentials.role_ignored {
        let message = format!(
            "spec.assumeRoleArn is ignored, since the endpoint was made without it in account {}; recreate the object to move it",
            subject.account_id
        );
        pass.findings.note_inherited(reason::ROLE_IGNORED, message);
    }
}

pub(super) fn begin(pass: &mut Pass<'_>, wanted: &Wanted, unsettled: Vec<Aspect>) {
    pass.status.managed.inherited = Some(Box::new(Inheritance {
        generation: pass.subject.generation,
        service_name: wanted.service.clone(),
        record_name: DnsName::from_aws(&pass.status.resource_record_set).to_string(),
        unsettled,
    }));
}

pub(super) fn enter_whereabouts(pass: &mut Pass<'_>) {
    let subject = pass.subject;
    pass.status.infra_id.clone_from(&subject.cluster_id);
    pass.status.region.clone_from(&subject.region);
    pass.ledger().object_uid.clone_from(&subject.uid);
    pass.ledger().account_id.clone_from(&subject.account_id);
    pass.ledger().credentials = Some(Box::new(subject.credentials.clone())).filter(|used| **used != Default::default());
}

/// A record or zone that status names is always cleaned up, whoever wrote that status.
pub(super) fn enter_what_status_names(pass: &mut Pass<'_>) {
    let has_ledger = !pass.status.managed.account_id.is_empty();
    if has_ledger || pass.status.hosted_zone_id.is_empty() {
        return;
    }
    let zone_id = ZoneId::from_aws(&pass.status.hosted_zone_id).to_string();
    let name = DnsName::from_aws(&pass.status.resource_record_set).to_string();
    let record = conditions::find(&pass.status.conditions, condition::RECORD);
    let is_outdated = record.is_some_and(|record| record.reason == GO_ENDPOINT_CHANGED);
    let ledger = pass.ledger();
    if is_outdated {
        ledger.outdated_record.clone_from(&name);
    }
    if !name.is_empty() && ledger.records.iter().all(|used| used.name != name) {
        ledger.records.push(UsedName { name, zone_id: zone_id.clone(), ..UsedName::default() });
    }
    if ledger.zones.iter().all(|used| used.id != zone_id) {
        ledger.zones.push(UsedZone { id: zone_id, ..UsedZone::default() });
    }
}

impl Pass<'_> {
    /// Whether to leave a difference as it is. An aspect that once agrees with the spec is kept in line from then on.
    pub fn holds_back(&mut self, aspect: Aspect, difference: Option<String>) -> bool {
        let Some(difference) = difference else {
            self.settle(&[aspect]);
            return false;
        };
        let is_held = self.is_unsettled(aspect) || (self.is_shared && Aspect::ENDPOINT.contains(&aspect));
        if is_held {
            self.findings.note_inherited(
                reason::DIFFERENCES_HELD,
                format!("Left as found until the spec is next edited: {difference}"),
            );
        }
        is_held
    }

    pub fn is_unsettled(&self, aspect: Aspect) -> bool {
        self.status.managed.inherited.as_ref().is_some_and(|inherited| inherited.unsettled.contains(&aspect))
    }

    pub fn settle(&mut self, aspects: &[Aspect]) {
        if let Some(inherited) = &mut self.status.managed.inherited {
            inherited.unsettled.retain(|aspect| !aspects.contains(aspect));
        }
        self.status.managed.inherited.take_if(|inherited| inherited.unsettled.is_empty());
    }
}
