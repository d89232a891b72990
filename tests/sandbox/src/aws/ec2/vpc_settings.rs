//! The Describe calls for DHCP option sets and network ACLs.

use std::collections::BTreeMap;

use super::filters::{Field, one};
use super::listing::{cursor, page, requested_ids};
use crate::aws::error::refuse;
use crate::aws::request::{Reply, Request};
use crate::aws::table::NO_TAGS;
use crate::aws::world::World;
use crate::aws::xml::{Xml, xml};
use crate::aws::{Acl, AclEntry, Vpc};

/// The number of the entry that AWS adds to deny the rest.
const LAST_ENTRY: usize = 32767;

pub fn dhcp_options(world: &mut World, request: &Request) -> Reply {
    let ids = requested_ids(request, "DhcpOptionsId")?;
    let own = || world.vpcs.seen.iter().filter(|vpc| vpc.place == request.place);
    if let Some(id) = ids.iter().find(|id| own().all(|vpc| vpc.dhcp_options_id() != **id)) {
        refuse!("InvalidDhcpOptionID.NotFound", "The dhcpOption ID '{id}' does not exist");
    }
    let option = |key: &str, values: &[String]| {
        xml().text("key", key).items("valueSet", values.iter().map(|value| xml().text("value", value)))
    };
    let set = |vpc: &Vpc| {
        let domain = format!("{}.compute.internal", vpc.place.region);
        let options = [option("domain-name", &[domain]), option("domain-name-servers", &vpc.name_servers)];
        xml().text("dhcpOptionsId", vpc.dhcp_options_id()).items("dhcpConfigurationSet", options)
    };
    let named = own().filter(|vpc| ids.is_empty() || ids.contains(vpc.dhcp_options_id().as_str()));
    Ok(xml().items("dhcpOptionsSet", named.map(set)))
}

struct Associated<'a> {
    acl: Acl,
    vpc_id: &'a str,
    subnet_ids: Vec<String>,
}

pub fn acls(world: &mut World, request: &Request) -> Reply {
    let fields: &[Field<Associated>] = &[
        ("vpc-id", |it| one(it.vpc_id)),
        ("network-acl-id", |it| one(&it.acl.id)),
        ("association.subnet-id", |it| it.subnet_ids.clone()),
    ];
    let mut all = BTreeMap::new();
    for vpc in world.vpcs.seen.iter().filter(|vpc| vpc.place == request.place) {
        let mut associate = |acl: &Acl, subnet_id: Option<&String>| {
            let new = || Associated { acl: acl.clone(), vpc_id: &vpc.id, subnet_ids: Vec::new() };
            all.entry(acl.id.clone()).or_insert_with(new).subnet_ids.extend(subnet_id.cloned());
        };
        let default = Acl { id: default_id(&vpc.id), ..Acl::open() };
        associate(&default, None);
        for subnet in world.subnets.seen.under(&vpc.id) {
            associate(subnet.acl.as_ref().unwrap_or(&default), Some(&subnet.id));
        }
    }
    let from_cursor = all.range(cursor(request)?.to_owned()..).map(|(_, acl)| acl);
    Ok(page(request, from_cursor, fields, |it| (&it.acl.id, NO_TAGS))?.render("networkAclSet", |it| acl(it)))
}

fn default_id(vpc_id: &str) -> String {
    vpc_id.replacen("vpc", "acl", 1)
}

fn acl(Associated { acl, vpc_id, subnet_ids }: &Associated) -> Xml {
    let numbered = acl.entries.iter().enumerate().map(|(index, written)| entry(100 * (index + 1), written));
    let rest = |egress| entry(LAST_ENTRY, &AclEntry { egress, allows: false, block: <_>::default(), ports: None });
    let association = |id: &String| xml().text("networkAclId", &acl.id).text("subnetId", id);
    xml()
        .text("networkAclId", &acl.id)
        .text("vpcId", vpc_id)
        .text("default", acl.id == default_id(vpc_id))
        .items("entrySet", numbered.chain([true, false].map(rest)))
        .items("associationSet", subnet_ids.iter().map(association))
}

fn entry(number: usize, AclEntry { egress, allows, block, ports }: &AclEntry) -> Xml {
    xml()
        .text("ruleNumber", number)
        .text("protocol", if ports.is_some() { 6 } else { -1 })
        .text("ruleAction", if *allows { "allow" } else { "deny" })
        .text("egress", egress)
        .text(if block.addr().is_ipv6() { "ipv6CidrBlock" } else { "cidrBlock" }, block)
        .maybe_node("portRange", ports.as_ref().map(|ports| xml().text("from", ports.start()).text("to", ports.end())))
}
