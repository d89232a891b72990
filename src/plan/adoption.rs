//! Taking over an endpoint that something else made, with its owner's consent.

use super::inventory::Inventory;
use super::pass::Pass;
use super::problem::{Problem, Step, reason};
use super::{Action, Wanted, inheritance, ownership, placement, tagging};
use crate::api::ledger::Aspect;
use crate::api::valid::is_reserved_tag;
use crate::model::{Endpoint, Pace, Tags, tags};

/// Succeeds once the endpoint that the spec names, if any, carries our tags.
pub(super) fn adopt(pass: &mut Pass<'_>, wanted: &Wanted, inventory: &Inventory) -> Step {
    let Some(id) = &wanted.spec.adopt_endpoint_id else { return Ok(()) };
    if inventory.owns(id) {
        return Ok(());
    }
    let refused =
        |why: String| Problem::stalled(reason::ADOPTION_REFUSED, format!("spec.adoptVpcEndpointId: {id} {why}"));
    let Some(endpoint) = inventory.endpoints.get(id).filter(|endpoint| endpoint.state.is_live()) else {
        let place = format!("account {} in {}", pass.subject.account_id, pass.subject.region);
        let problem = refused(format!("is not a live endpoint of {place}; correct the id, or remove the field"));
        if pass.status.vpc_endpoint_id.is_empty() && inventory.own_endpoints.is_empty() {
            return Err(problem);
        }
        // The adopted endpoint was lost or replaced, and its successor is ours.
        pass.findings.degrade(problem);
        return Ok(());
    };
    if endpoint.tags.is_managed() && ownership::has_tried_to_reserve(pass, id) {
        return Err(ownership::adopted_by_another(id));
    }
    if let Some(why) = objection(pass, wanted, inventory, endpoint)? {
        return Err(refused(why));
    }

    // A retained endpoint comes with its group, whose consent tag may be newer than the shared listing.
    let settled = endpoint.tags.by_operator().then(|| pass.let_settle("adopting"));
    ownership::reserve(pass, endpoint)?;
    let groups = pass.groups(Pace::Routine.since(settled.transpose()?))?;
    inheritance::begin(pass, wanted, vec![Aspect::Subnets, Aspect::Rules]);
    pass.ledger().adopted_tag_keys =
        endpoint.tags.iter().map(|(key, _)| key.to_owned()).filter(|key| !is_reserved_tag(key)).collect();
    let mut ownership = tagging::ownership(pass);
    ownership.extend(ownership::tag_for(pass, &Tags::default()));
    let retained = endpoint.group_ids.iter().filter_map(|id| groups.get(id));
    let retained = retained
        .filter(|group| group.tags.by_operator() && group.tags.is_true(tags::ADOPTABLE) && !group.tags.is_managed());
    if let Some(group) = retained.into_iter().next() {
        return Err(pass.attempt(Action::Tag { ids: vec![group.id.clone()], tags: ownership }));
    }
    let mut tags = ownership;
    tags.insert(tags::ADOPTED.to_owned(), "true".to_owned());
    Err(pass.attempt(Action::Tag { ids: vec![id.clone()], tags }))
}

fn objection(pass: &mut Pass<'_>, wanted: &Wanted, inventory: &Inventory, endpoint: &Endpoint) -> Step<Option<String>> {
    if !endpoint.tags.is_true(tags::ADOPTABLE) {
        return Ok(Some(format!("lacks its owner's consent; tag it {}=true", tags::ADOPTABLE)));
    }
    if endpoint.tags.is_managed() {
        let object = endpoint.tags.get(tags::OBJECT).unwrap_or("another object");
        return Ok(Some(format!("is managed by {object}; delete that one with deletionPolicy: Retain first")));
    }
    if !endpoint.is_interface {
        return Ok(Some("is not an interface endpoint; name one that is".to_owned()));
    }
    if endpoint.is_requester_managed {
        return Ok(Some(
            "is managed by another AWS service, which alone can change it; name another endpoint".to_owned(),
        ));
    }
    if endpoint.service != wanted.service {
        return Ok(Some(format!(
            "connects to {}; set spec.serviceName to that, or name another endpoint",
            endpoint.service
        )));
    }
    let is_in_place = placement::candidates(pass, wanted, inventory)?.contains(&endpoint.vpc_id);
    Ok((!is_in_place)
        .then(|| format!("is in {}; make spec.vpc select that VPC, or name another endpoint", endpoint.vpc_id)))
}
