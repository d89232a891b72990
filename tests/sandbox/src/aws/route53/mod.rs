//! Route53's REST-XML protocol.

mod associations;
mod changes;
mod listings;
mod record_sets;
mod tags;
mod zones;

use std::collections::BTreeMap;

pub(super) use record_sets::RecordSets;

use super::error::{Error, refuse};
use super::request::{Reply, Request};
use super::world::World;
use super::xml::{Xml, timestamp, xml};
use super::{Zone, capital_id};

pub(super) const NAMESPACE: &str = "https://route53.amazonaws.com/doc/2013-04-01/";

/// Names the action, and adds the path's and the body's parameters to the query's.
pub(super) fn read_action(method: &str, path: &str, body: &[u8], params: &mut BTreeMap<String, String>) -> String {
    let path = path.replace("%2F", "/").replace("//hostedzone/", "/");
    let segments: Vec<&str> = path.trim_end_matches('/').split('/').collect();
    if let ["hostedzone", id, ..] | ["tags", _, id] = segments[..] {
        params.insert("Id".into(), id.into());
    }
    if let Ok(document) = roxmltree::Document::parse(&String::from_utf8_lossy(body)) {
        flatten(document.root_element(), "", params);
    }
    let action = match (method, &segments[..]) {
        ("POST", ["hostedzone"]) => "CreateHostedZone",
        ("GET", ["hostedzone"]) => "ListHostedZones",
        ("GET", ["hostedzonesbyname"]) => "ListHostedZonesByName",
        ("GET", ["hostedzonesbyvpc"]) => "ListHostedZonesByVPC",
        ("GET", ["hostedzone", _]) => "GetHostedZone",
        ("DELETE", ["hostedzone", _]) => "DeleteHostedZone",
        ("GET", ["hostedzone", _, "rrset"]) => "ListResourceRecordSets",
        ("POST", ["hostedzone", _, "rrset"]) => "ChangeResourceRecordSets",
        ("POST", ["hostedzone", _, "authorizevpcassociation"]) => "CreateVPCAssociationAuthorization",
        ("POST", ["hostedzone", _, "deauthorizevpcassociation"]) => "DeleteVPCAssociationAuthorization",
        ("POST", ["hostedzone", _, "associatevpc"]) => "AssociateVPCWithHostedZone",
        ("POST", ["hostedzone", _, "disassociatevpc"]) => "DisassociateVPCFromHostedZone",
        ("GET", ["tags", "hostedzone", _]) => "ListTagsForResource",
        ("POST", ["tags", "hostedzone", _]) => "ChangeTagsForResource",
        ("POST", ["tags", "hostedzone"]) => "ListTagsForResources",
        _ => return format!("{method} {path}"),
    };
    action.into()
}

/// Turns XML into parameters like EC2's, with list members numbered from 1.
fn flatten(element: roxmltree::Node, prefix: &str, params: &mut BTreeMap<String, String>) {
    const LISTS: [&str; 5] = ["Changes", "ResourceRecords", "AddTags", "RemoveTagKeys", "ResourceIds"];
    let is_list = LISTS.contains(&element.tag_name().name());
    for (index, child) in element.children().filter(roxmltree::Node::is_element).enumerate() {
        let key =
            if is_list { format!("{prefix}{}", index + 1) } else { format!("{prefix}{}", child.tag_name().name()) };
        if child.first_element_child().is_some() {
            flatten(child, &format!("{key}."), params);
        } else {
            params.insert(key, child.text().unwrap_or_default().into());
        }
    }
}

pub(super) fn answer(world: &mut World, request: &Request) -> Reply {
    let action: fn(&mut World, &Request) -> Reply = match request.call.action.as_str() {
        "CreateHostedZone" => zones::create,
        "GetHostedZone" => zones::get,
        "DeleteHostedZone" => zones::delete,
        "ListHostedZones" => listings::zones,
        "ListHostedZonesByName" => listings::zones_by_name,
        "ListHostedZonesByVPC" => listings::zones_by_vpc,
        "ListResourceRecordSets" => listings::records,
        "ChangeResourceRecordSets" => changes::apply,
        "CreateVPCAssociationAuthorization" => associations::authorize,
        "DeleteVPCAssociationAuthorization" => associations::deauthorize,
        "AssociateVPCWithHostedZone" => associations::associate,
        "DisassociateVPCFromHostedZone" => associations::disassociate,
        "ListTagsForResource" => tags::of_one,
        "ListTagsForResources" => tags::of_many,
        "ChangeTagsForResource" => tags::change,
        other => refuse!("UnknownOperationException", "There is no operation at {other}"),
    };
    action(world, request)
}

fn any_zone<'a>(world: &'a World, id: &str) -> Result<&'a Zone, Error> {
    world
        .zones
        .live
        .get(id)
        .ok_or_else(|| Error::new("NoSuchHostedZone", format!("No hosted zone found with ID: {id}")))
}

fn own_zone<'a>(world: &'a World, request: &Request, id: &str) -> Result<&'a Zone, Error> {
    let zone = any_zone(world, id)?;
    if zone.place.account != request.place.account {
        refuse!("AccessDenied", "User: {} is not authorized to access this resource", request.call.principal);
    }
    Ok(zone)
}

/// The caller's zone that the path names.
fn target<'a>(world: &'a World, request: &Request) -> Result<&'a Zone, Error> {
    own_zone(world, request, request.params.require("Id")?)
}

fn change_info() -> Xml {
    let info = xml()
        .text("Id", capital_id("/change/C0", 29))
        .text("Status", "PENDING")
        .text("SubmittedAt", timestamp(jiff::Timestamp::now()));
    xml().node("ChangeInfo", info)
}

fn wire_name(name: &str) -> String {
    format!("{}.", name.replace('*', "\\052"))
}

fn is_valid_name(name: &str) -> bool {
    let is_label = |label: &str| (1..=63).contains(&label.len()) && label.bytes().all(|byte| byte.is_ascii_graphic());
    name.len() <= 253 && name.split('.').all(is_label)
}
