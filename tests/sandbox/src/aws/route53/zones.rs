use super::associations::{check_name_is_free, named_vpc, vpc_element};
use super::{RecordSets, change_info, is_valid_name, target, wire_name};
use crate::aws::Zone;
use crate::aws::error::refuse;
use crate::aws::request::{Reply, Request};
use crate::aws::world::World;
use crate::aws::xml::{Xml, xml};

pub fn create(world: &mut World, request: &Request) -> Reply {
    let params = &request.params;
    let (name, reference) = (params.require("Name")?, params.require("CallerReference")?);
    let mut zone = Zone {
        place: request.place.clone(),
        caller_reference: reference.into(),
        comment: params.get("HostedZoneConfig.Comment").map(Into::into),
        ..Zone::public(name)
    };
    if !is_valid_name(&zone.name) || zone.name.starts_with('*') {
        refuse!("InvalidDomainName", "{name} is not a valid domain name");
    }
    if reference.len() > 128 || zone.comment.as_ref().is_some_and(|comment| comment.len() > 256) {
        refuse!("InvalidInput", "The caller reference may have 128 characters, and the comment 256");
    }
    if world.caller_references.contains(&(request.place.account.clone(), reference.into())) {
        refuse!(
            "HostedZoneAlreadyExists",
            "A hosted zone has already been created with the specified caller reference."
        );
    }
    if params.under("VPC").is_present() || params.get("HostedZoneConfig.PrivateZone") == Some("true") {
        let vpc = named_vpc(world, request)?;
        if vpc.place.account != request.place.account {
            refuse!("InvalidVPCId", "The VPC: {} is not authorized to make the association.", vpc.id);
        }
        check_name_is_free(world, vpc, &zone.name)?;
        zone.vpc_ids.push(vpc.id.clone());
    }
    let zone = world.add_zone(zone);
    let vpc = zone.vpc_ids.first().map(|id| vpc_element(world, id));
    Ok(change_info().node("HostedZone", element(world, &zone)).maybe_node("VPC", vpc))
}

pub fn get(world: &mut World, request: &Request) -> Reply {
    let zone = target(world, request)?;
    let vpcs = zone.vpc_ids.iter().map(|id| vpc_element(world, id));
    Ok(xml().node("HostedZone", element(world, zone)).list("VPCs", "VPC", vpcs))
}

pub fn delete(world: &mut World, request: &Request) -> Reply {
    let zone = target(world, request)?.clone();
    if world.added_records(&zone).next().is_some() {
        refuse!(
            "HostedZoneNotEmpty",
            "The specified hosted zone contains non-required resource record sets and so cannot be deleted."
        );
    }
    world.delete_zone(&zone.id);
    Ok(change_info())
}

pub fn element(world: &World, zone: &Zone) -> Xml {
    xml()
        .text("Id", format!("/hostedzone/{}", zone.id))
        .text("Name", wire_name(&zone.name))
        .text("CallerReference", &zone.caller_reference)
        .node("Config", xml().maybe("Comment", zone.comment.as_ref()).text("PrivateZone", !zone.vpc_ids.is_empty()))
        .text("ResourceRecordSetCount", world.records.get(&zone.id).map_or(2, RecordSets::count))
}
