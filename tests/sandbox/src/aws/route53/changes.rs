//! ChangeResourceRecordSets: a batch applies whole or not at all.

use std::collections::HashSet;
use std::net::{Ipv4Addr, Ipv6Addr};

use super::record_sets::{RecordSets, key};
use super::{change_info, is_valid_name, target, wire_name};
use crate::aws::error::{Error, refuse};
use crate::aws::params::Params;
use crate::aws::request::{Reply, Request};
use crate::aws::world::World;
use crate::aws::{Alias, ENDPOINT_ALIAS_ZONE_ID, Record, Zone, canonical_name, is_within};

const MOST_RECORDS: usize = 1000;
const MOST_CHARACTERS: usize = 32_000;

struct Change<'a> {
    action: &'a str,
    record: Record,
}

pub fn apply(world: &mut World, request: &Request) -> Reply {
    let zone = target(world, request)?.clone();
    request.params.require("ChangeBatch.Changes.1.Action")?;
    let changes = request.params.members("ChangeBatch.Changes").iter().map(read).collect::<Result<Vec<_>, _>>()?;
    check_batch(&changes)?;
    let quota = world.settings.records_per_zone;
    let records = world.records.get_mut(&zone.id).expect("every zone has records");
    let (mut undo, mut problems) = (Vec::new(), Vec::new());
    for change in &changes {
        undo.push((&change.record, records.counterpart(&change.record).cloned()));
        problems.extend(apply_one(&zone, records, quota, change).err());
    }
    if problems.is_empty() {
        return Ok(change_info());
    }
    for (changed, before) in undo.into_iter().rev() {
        records.remove(changed);
        before.into_iter().for_each(|before| records.put(before));
    }
    refuse!("InvalidChangeBatch", "[{}]", problems.join(", "))
}

fn read<'a>(change: &Params<'a>) -> Result<Change<'a>, Error> {
    const KINDS: [&str; 10] = ["A", "AAAA", "CAA", "CNAME", "MX", "NS", "PTR", "SOA", "SRV", "TXT"];
    let (action, set) = (change.require("Action")?, change.under("ResourceRecordSet"));
    let (name, kind) = (set.require("Name")?, set.require("Type")?);
    if !["CREATE", "DELETE", "UPSERT"].contains(&action) || !KINDS.contains(&kind) {
        refuse!(
            "InvalidInput",
            "Invalid XML ; '{action}' or '{kind}' is not facet-valid with respect to its enumeration"
        );
    }
    let values = set.members("ResourceRecords").iter().map(|it| it.require("Value")).collect::<Result<Vec<_>, _>>()?;
    let weight = set.parse("Weight")?.unwrap_or_default();
    let record = Record {
        ttl: set.parse("TTL")?,
        alias: Some(set.under("AliasTarget")).filter(Params::is_present).as_ref().map(read_alias).transpose()?,
        weighted: set.get("SetIdentifier").map(|id| (id.into(), weight)),
        ..Record::new(name, kind, &values)
    };
    let is_alias = record.alias.is_some();
    if record.ttl.is_some() == is_alias || values.is_empty() != is_alias {
        refuse!(
            "InvalidInput",
            "Invalid request: Expected exactly one of [AliasTarget, all of [TTL, and ResourceRecords]] in Change with \
             [Action={action}, Name={name}, Type={kind}]"
        );
    }
    Ok(Change { action, record })
}

fn read_alias(alias: &Params) -> Result<Alias, Error> {
    Ok(Alias {
        target: canonical_name(alias.require("DNSName")?),
        zone_id: alias.require("HostedZoneId")?.into(),
        evaluate_health: alias.require("EvaluateTargetHealth")? == "true",
    })
}

fn check_batch(changes: &[Change]) -> Result<(), Error> {
    let (mut records, mut characters, mut seen) = (0, 0, HashSet::new());
    for Change { action, record } in changes {
        let weight = if *action == "UPSERT" { 2 } else { 1 };
        records += weight * record.values.len().max(1);
        characters += weight * record.values.iter().map(String::len).sum::<usize>();
        if !seen.insert((*action == "DELETE", key(record))) {
            let (kind, name) = (&record.kind, wire_name(&record.name));
            refuse!(
                "InvalidChangeBatch",
                "[The request contains an invalid set of changes for a resource record set '{kind} {name}']"
            );
        }
    }
    if records > MOST_RECORDS {
        refuse!("InvalidChangeBatch", "[Number of records limit of {MOST_RECORDS} exceeded.]");
    }
    if characters > MOST_CHARACTERS {
        refuse!("InvalidChangeBatch", "[RDATA character limit of {MOST_CHARACTERS} exceeded.]");
    }
    Ok(())
}

fn apply_one(
    zone: &Zone,
    records: &mut RecordSets,
    quota: usize,
    Change { action, record }: &Change,
) -> Result<(), String> {
    let tried = |verb: &str, but: &str| {
        let (name, kind) = (wire_name(&record.name), &record.kind);
        Err(format!("Tried to {verb} resource record set [name='{name}', type='{kind}'] but {but}"))
    };
    match (*action, records.counterpart(record)) {
        ("CREATE", Some(_)) => return tried("create", "it already exists"),
        ("DELETE", None) => return tried("delete", "it was not found"),
        ("DELETE", Some(present)) if present != record => {
            return tried("delete", "the values provided do not match the current values");
        }
        ("DELETE", _) if record.is_built_into(zone) => return tried("delete", "a hosted zone must contain it"),
        ("DELETE", _) => records.remove(record),
        (_, None) if records.count() >= quota => return tried("create", "the zone's limit is reached"),
        _ => {
            check_name(zone, records, record)?;
            check_data(zone, record)?;
            records.put(record.clone());
        }
    }
    Ok(())
}

fn check_name(zone: &Zone, records: &RecordSets, record: &Record) -> Result<(), String> {
    let (name, kind, apex) = (wire_name(&record.name), &record.kind, wire_name(&zone.name));
    let conflicts = |other: &Record| match other.kind == *kind {
        true => other.weighted.is_some() != record.weighted.is_some(),
        false => other.kind == "CNAME" || kind == "CNAME",
    };
    if !is_valid_name(&record.name) {
        Err(format!("FATAL problem: an empty, overlong or malformed label encountered at '{name}'"))
    } else if !is_within(&record.name, &zone.name) {
        Err(format!("RRSet with DNS name {name} is not permitted in zone {apex}"))
    } else if kind == "CNAME" && record.name == zone.name {
        Err(format!("RRSet of type CNAME with DNS name {name} is not permitted at apex in zone {apex}"))
    } else if records.named(&record.name).any(conflicts) {
        Err(format!(
            "RRSet of type {kind} with DNS name {name} is not permitted as it conflicts with other records with the \
             same DNS name in zone {apex}"
        ))
    } else {
        Ok(())
    }
}

fn check_data(zone: &Zone, record: &Record) -> Result<(), String> {
    if let Some(Alias { target, zone_id, .. }) = &record.alias {
        let is_endpoint = target.ends_with(".vpce.amazonaws.com");
        let is_misplaced = is_endpoint != (zone_id == ENDPOINT_ALIAS_ZONE_ID)
            || *zone_id == zone.id && !is_within(target, &zone.name)
            || is_endpoint && !matches!(record.kind.as_str(), "A" | "AAAA");
        if is_misplaced {
            return Err(format!(
                "Tried to create an alias that targets {target}., type {} in zone {zone_id}, but the alias target name \
                 does not lie within the target zone",
                record.kind
            ));
        }
    }
    let is_valid = |value: &&String| match record.kind.as_str() {
        "A" => value.parse::<Ipv4Addr>().is_ok(),
        "AAAA" => value.parse::<Ipv6Addr>().is_ok(),
        "CNAME" => record.values.len() == 1 && is_valid_name(&canonical_name(value)),
        "TXT" => {
            let text = value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
            value.len() <= 4000 && text.is_some_and(|text| text.split("\" \"").all(|string| string.len() <= 255))
        }
        _ => true,
    };
    match record.values.iter().find(|value| !is_valid(value)) {
        Some(value) => Err(format!("Invalid Resource Record: 'FATAL problem: invalid {} data '{value}''", record.kind)),
        None => Ok(()),
    }
}
