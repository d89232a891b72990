//! Writes to VPCs and subnets, which only the conformance suite makes.

use ipnet::{IpNet, Ipv4Net};

use super::{done, render, tags};
use crate::aws::error::{Error, refuse};
use crate::aws::request::{Reply, Request};
use crate::aws::table::Row;
use crate::aws::world::World;
use crate::aws::xml::xml;
use crate::aws::{Subnet, Vpc};

fn block(request: &Request) -> Result<IpNet, Error> {
    request.params.require("CidrBlock")?;
    Ok(request.params.parse::<Ipv4Net>("CidrBlock")?.unwrap_or_default().trunc().into())
}

pub fn create(world: &mut World, request: &Request) -> Reply {
    let (cidrs, tags) = (vec![block(request)?], tags::specified(request, "vpc")?);
    let vpc = world.add_vpc(Vpc { place: request.place.clone(), cidrs, dns_hostnames: false, tags, ..Vpc::default() });
    Ok(xml().node("vpc", render::vpc(&vpc)))
}

pub fn modify(world: &mut World, request: &Request) -> Reply {
    let mut vpc = world.find(&world.vpcs, request, request.params.require("VpcId")?)?.clone();
    match (request.params.parse("EnableDnsSupport.Value")?, request.params.parse("EnableDnsHostnames.Value")?) {
        (Some(support), None) => vpc.dns_support = support,
        (None, Some(hostnames)) => vpc.dns_hostnames = hostnames,
        _ => refuse!("InvalidParameterCombination", "Exactly one attribute must be specified"),
    }
    world.vpcs.put(vpc);
    Ok(done())
}

pub fn delete(world: &mut World, request: &Request) -> Reply {
    let Vpc { id, default_group_id, .. } = world.find(&world.vpcs, request, request.params.require("VpcId")?)?.clone();
    if world.subnets.live.under(&id).next().is_some()
        || world.groups.live.under(&id).any(|group| group.id != default_group_id)
        || world.endpoints.live.under(&id).any(Row::exists)
    {
        refuse!("DependencyViolation", "The vpc '{id}' has dependencies and cannot be deleted.");
    }
    world.rules.remove_under(&default_group_id);
    world.groups.remove(&default_group_id);
    world.route_tables.remove_under(&id);
    world.vpcs.remove(&id);
    Ok(done())
}

pub fn create_subnet(world: &mut World, request: &Request) -> Reply {
    let (vpc, block) = (world.find(&world.vpcs, request, request.params.require("VpcId")?)?, block(request)?);
    let zone = request.params.require("AvailabilityZone")?;
    let Some(letter) = zone.strip_prefix(&vpc.place.region).and_then(|letter| letter.parse().ok()) else {
        refuse!("InvalidParameterValue", "Value ({zone}) for parameter availabilityZone is invalid.");
    };
    if !vpc.cidrs.iter().any(|cidr| cidr.contains(&block)) {
        refuse!("InvalidSubnet.Range", "The CIDR '{block}' is invalid.");
    }
    let subnet =
        Subnet { cidrs: vec![block], tags: tags::specified(request, "subnet")?, ..Subnet::new(&vpc.id, letter) };
    Ok(xml().node("subnet", render::subnet(&world.add_subnet(subnet))))
}

pub fn delete_subnet(world: &mut World, request: &Request) -> Reply {
    let id = world.find(&world.subnets, request, request.params.require("SubnetId")?)?.id.clone();
    world.delete_subnet(&id)?;
    Ok(done())
}
