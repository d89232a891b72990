//! Route53's paged listings. Those of zones lag; that of records does not.

use super::associations::vpc_in;
use super::record_sets::reversed;
use super::{target, wire_name, zones};
use crate::aws::error::{Error, refuse};
use crate::aws::request::{Reply, Request};
use crate::aws::world::World;
use crate::aws::xml::{Xml, xml};
use crate::aws::{Record, Zone, canonical_name};

const ZONES_A_PAGE: usize = 100;
const RECORDS_A_PAGE: usize = 300;

/// A page, the start of the next, and the elements that every listing ends with.
fn page<T>(request: &Request, items: impl Iterator<Item = T>, most: usize) -> Result<(Vec<T>, Option<T>, Xml), Error> {
    let limit = request.params.parse("maxitems")?.unwrap_or(most).min(most);
    let (items, next) = request.page(items, limit);
    let ending = xml().text("IsTruncated", next.is_some()).text("MaxItems", limit);
    Ok((items, next, ending))
}

fn zone_list(world: &World, page: &[&Zone]) -> Xml {
    xml().list("HostedZones", "HostedZone", page.iter().map(|zone| zones::element(world, zone)))
}

pub fn zones(world: &mut World, request: &Request) -> Reply {
    let marker = request.params.get("marker");
    let all = world.zones.seen.starting_at(marker.unwrap_or_default());
    let (page, next, ending) =
        page(request, all.filter(|zone| zone.place.account == request.place.account), ZONES_A_PAGE)?;
    Ok(zone_list(world, &page).maybe("Marker", marker).maybe("NextMarker", next.map(|zone| &zone.id)).node("", ending))
}

pub fn zones_by_name(world: &mut World, request: &Request) -> Reply {
    let (name, id) = (request.params.get("dnsname"), request.params.get("hostedzoneid"));
    let start = (name.map(|name| reversed(&canonical_name(name))).unwrap_or_default(), id.unwrap_or_default());
    let own = world.zones.seen.iter().filter(|zone| zone.place.account == request.place.account);
    let mut sorted: Vec<&Zone> = own.filter(|zone| (reversed(&zone.name), zone.id.as_str()) >= start).collect();
    sorted.sort_by_cached_key(|zone| reversed(&zone.name));
    let (page, next, ending) = page(request, sorted.into_iter(), ZONES_A_PAGE)?;
    Ok(zone_list(world, &page)
        .maybe("DNSName", name)
        .maybe("HostedZoneId", id)
        .maybe("NextDNSName", next.map(|zone| wire_name(&zone.name)))
        .maybe("NextHostedZoneId", next.map(|zone| &zone.id))
        .node("", ending))
}

/// Other accounts' zones and the hidden zones of private DNS are listed too.
pub fn zones_by_vpc(world: &mut World, request: &Request) -> Reply {
    let (vpc_id, region) = (request.params.require("vpcid")?, request.params.require("vpcregion")?);
    if vpc_in(world, vpc_id, region).is_none_or(|vpc| vpc.place.account != request.place.account) {
        refuse!("AccessDenied", "The VPC {vpc_id} in region {region} is not owned by the caller's account.");
    }
    let visible = world.zones.seen.iter().filter(|zone| zone.is_on(vpc_id));
    let visible =
        visible.map(|zone| (zone.id.as_str(), zone.name.as_str(), "OwningAccount", zone.place.account.as_str()));
    let hidden = world.endpoints.seen.under(vpc_id).flat_map(|endpoint| {
        let listed = |name| (endpoint.hidden_zone_id.as_str(), name, "OwningService", "vpce.amazonaws.com");
        endpoint.hidden_zones().into_iter().map(listed)
    });
    let start = request.params.get("nexttoken").unwrap_or_default();
    let mut all: Vec<_> = visible.chain(hidden).filter(|(id, ..)| *id >= start).collect();
    all.sort_unstable();
    let (page, next, _) = page(request, all.into_iter(), ZONES_A_PAGE)?;
    let summaries = page.into_iter().map(|(id, name, kind, owner)| {
        xml().text("HostedZoneId", id).text("Name", wire_name(name)).node("Owner", xml().text(kind, owner))
    });
    let list = xml().list("HostedZoneSummaries", "HostedZoneSummary", summaries);
    Ok(list.text("MaxItems", ZONES_A_PAGE).maybe("NextToken", next.map(|(id, ..)| id)))
}

pub fn records(world: &mut World, request: &Request) -> Reply {
    let [name, kind, set] = ["name", "type", "identifier"].map(|key| request.params.get(key).unwrap_or_default());
    if name.is_empty() && !kind.is_empty() {
        refuse!("InvalidInput", "The input is not valid: a record type was given without a record name.");
    }
    let records = world.records[&target(world, request)?.id].starting_at(&canonical_name(name), kind, set);
    let (page, next, ending) = page(request, records, RECORDS_A_PAGE)?;
    Ok(xml()
        .list("ResourceRecordSets", "ResourceRecordSet", page.into_iter().map(record_element))
        .maybe("NextRecordName", next.map(|record| wire_name(&record.name)))
        .maybe("NextRecordType", next.map(|record| &record.kind))
        .maybe("NextRecordIdentifier", next.and_then(|record| Some(&record.weighted.as_ref()?.0)))
        .node("", ending))
}

fn record_element(record: &Record) -> Xml {
    let head = xml()
        .text("Name", wire_name(&record.name))
        .text("Type", &record.kind)
        .maybe("SetIdentifier", record.weighted.as_ref().map(|(set, _)| set))
        .maybe("Weight", record.weighted.as_ref().map(|(_, weight)| weight))
        .maybe("TTL", record.ttl);
    let Some(alias) = &record.alias else {
        return head.list("ResourceRecords", "ResourceRecord", record.values.iter().map(|it| xml().text("Value", it)));
    };
    let target = xml()
        .text("HostedZoneId", &alias.zone_id)
        .text("DNSName", wire_name(&alias.target))
        .text("EvaluateTargetHealth", alias.evaluate_health);
    head.node("AliasTarget", target)
}
