//! What a private DNS name does to the other names in its VPC.

use crate::api::values::DnsName;
use crate::model::{Endpoint, Pace, Query, ZoneOwner, ZoneSummary};
use crate::plan::converge::Site;
use crate::plan::pass::Pass;
use crate::plan::problem::{Problem, Step, reason};
use crate::plan::reach::Reach;
use crate::plan::wording::listed;
use crate::plan::{peers, route53};

/// Private DNS shadows a neighbour's Route53 record for the whole VPC.
pub(super) fn spare_peers(pass: &mut Pass<'_>, site: &Site<'_>, primary: &Endpoint, names: &[DnsName]) -> Step {
    let others = site.inventory.endpoints.for_service(&site.vpc_id, &primary.service);
    for peer in others.filter(|other| other.serves() && other.tags.by_operator() && !site.inventory.owns(&other.id)) {
        let advertised: Vec<DnsName> = peer.tags.advertised_names().map(DnsName::from_aws).collect();
        let cut_off = |why: String| {
            Problem::stalled(
                reason::WOULD_CUT_OFF_PEER,
                format!("Private DNS would cut off {}: {why}", peer.describe()),
            )
        };
        if let Some(hidden) = advertised.iter().find(|name| shadowing(names, name) == Shadow::Hides) {
            return Err(cut_off(format!("its name {hidden} would no longer resolve; rename that record")));
        }
        // The Go operator does not say which names it uses.
        if peer.cooperates() && !advertised.iter().any(|name| shadowing(names, name) == Shadow::Answers) {
            continue;
        }
        let reach = Reach::read(pass, site)?;
        if !reach.knows(peer) {
            let noticed = pass.noticed(format!("no rules of {}", peer.id));
            pass.rules(Pace::Routine.since(noticed))?;
        }
        // A half-built endpoint gets its group in the same modification.
        let host = Endpoint { group_ids: vec![pass.status.security_group_id.clone()], ..Endpoint::default() };
        let host = if primary.group_ids.contains(&pass.status.security_group_id) { primary } else { &host };
        let shut_out = reach.shut_out(host, peer);
        if !shut_out.is_empty() {
            return Err(cut_off(format!(
                "this endpoint does not allow {}; check admitPeers and the ports, and {}",
                listed(shut_out),
                peers::CURES
            )));
        }
    }
    Ok(())
}

/// A name that leads to another service would lead here, or nowhere. No rule can help that.
pub(super) fn spare_other_services(site: &Site<'_>, service: &str, names: &[DnsName]) -> Step {
    let others = site.inventory.endpoints.in_vpc(&site.vpc_id).filter(|other| {
        other.service != service && other.serves() && !other.is_leaving() && !site.inventory.owns(&other.id)
    });
    for other in others {
        let mut advertised = other.tags.advertised_names().map(DnsName::from_aws);
        if let Some(hidden) = advertised.find(|name| shadowing(names, name) != Shadow::Leaves) {
            let message = format!(
                "Private DNS would hide {hidden}, which leads to {} through {}; rename that record, or use customDns here",
                other.service,
                other.describe()
            );
            return Err(Problem::stalled(reason::WOULD_CUT_OFF_PEER, message));
        }
    }
    Ok(())
}

/// The private name of an AWS API is the one that every workload in the VPC already uses.
pub(super) fn warn_of_other_workloads(pass: &mut Pass<'_>, site: &Site<'_>, holder: &Endpoint, name: &str) {
    let is_aws_service = !holder.service.contains(".vpce-svc-");
    if !is_aws_service || site.wanted.spec.firewall.use_vpc_cidr || holder.inbound_resolver_only {
        return;
    }
    if Reach::read(pass, site).is_ok_and(|reach| !reach.admits_whole_vpc(holder)) {
        let message = format!(
            "Private DNS sends all of {} to {} for {name}, and its security group does not admit all of it, so other \
             workloads there lose that AWS API; set securityGroup.useVpcCidr to admit them",
            site.vpc_id, holder.id
        );
        pass.findings.warn(reason::OTHER_WORKLOADS_SHUT_OUT, message);
    }
}

/// What a hidden zone for the private names does to another name in the VPC.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::plan) enum Shadow {
    Leaves,
    /// The name is inside the hidden zone, which has no record for it.
    Hides,
    Answers,
}

pub(in crate::plan) fn shadowing(private_names: &[DnsName], name: &DnsName) -> Shadow {
    let by_one = |private: &DnsName| {
        let zone = hidden_zone(private);
        match name.is_within(&zone) {
            true if name == private || (private.is_wildcard() && *name != zone) => Shadow::Answers,
            true => Shadow::Hides,
            false => Shadow::Leaves,
        }
    };
    private_names.iter().map(by_one).max().unwrap_or(Shadow::Leaves)
}

/// A zone of exactly the private name would have to go first, and its records with it, so a migration stops there.
pub(super) fn check_no_zone_in_the_way(pass: &mut Pass<'_>, site: &Site<'_>, names: &[DnsName]) -> Step {
    let zones = pass.vpc_zones(&site.vpc_id, pass.since_edit(Pace::Routine))?;
    let is_in_the_way = |zone: &&ZoneSummary| {
        zone.owner == ZoneOwner::ThisAccount && names.iter().any(|name| hidden_zone(name) == zone.name)
    };
    let Some(zone) = zones.iter().find(is_in_the_way) else { return spare_records(pass, site, names) };
    pass.watch(Query::VpcZones(site.vpc_id.clone()), pass.blocked_pace());
    let message = format!(
        "The hosted zone {} ({}) has the private DNS name, so there is no moving without a gap; the migration goes on once \
         that zone is off {}",
        zone.name, zone.id, site.vpc_id
    );
    Err(Problem::stalled(reason::CONFLICT, message))
}

/// A migration may still call Route53, and so can also see the records that no operator wrote.
fn spare_records(pass: &mut Pass<'_>, site: &Site<'_>, names: &[DnsName]) -> Step {
    let is_same_service =
        |id: String| site.inventory.endpoints.get(&id).is_some_and(|it| it.service == site.lineup.service);
    for private_name in names {
        let hidden = route53::hidden_by(pass, site, &hidden_zone(private_name), |record| {
            // `spare_peers` looks after those.
            record
                .target()
                .and_then(|target| Endpoint::id_in(target.as_str()).map(String::from))
                .is_some_and(is_same_service)
        })?;
        if let Some(hidden) = hidden {
            let message =
                format!("Private DNS would hide {hidden}; the migration goes on once that is renamed or removed");
            return Err(Problem::stalled(reason::CONFLICT, message));
        }
    }
    Ok(())
}

pub(in crate::plan) fn hidden_zone(private_name: &DnsName) -> DnsName {
    DnsName::from_aws(private_name.as_str().trim_start_matches("*."))
}
