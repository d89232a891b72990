//! The steps that bring an object's resources in line with its spec, in order.

use std::sync::Arc;

use super::inventory::{self, Inventory};
use super::lineup::Lineup;
use super::memory::{READ_LAG, after};
use super::pass::Pass;
use super::problem::{Problem, Step, reason};
use super::report::{Good, condition};
use super::route53::{self, Publication};
use super::{
    Wanted, adoption, attributes, dns_path, endpoint, external_dns, group, inheritance, ownership, placement,
    private_dns, retirement, rules, services, subnets, tagging, upgrade,
};
use crate::api::ledger::Aspect;
use crate::api::valid::Dns;
use crate::api::values::DnsName;
use crate::api::{DnsPath, field_error};
use crate::model::{Endpoint, Group, Pace, Query};

/// What the later steps share.
pub(super) struct Site<'a> {
    pub wanted: &'a Wanted,
    pub inventory: &'a Inventory,
    pub lineup: Lineup,
    pub vpc_id: String,
    pub path: DnsPath,
    /// The old path goes on serving until private DNS does.
    pub is_migrating: bool,
    /// What to publish in Route53, if anything.
    pub publication: Option<Step<Publication>>,
}

impl Site<'_> {
    pub fn primary(&self) -> Step<&Arc<Endpoint>> {
        self.lineup.primary.as_ref().ok_or_else(waiting_for_endpoint)
    }

    pub fn serving(&self) -> Step<&Arc<Endpoint>> {
        self.primary().ok().filter(|primary| primary.serves()).ok_or_else(waiting_for_endpoint)
    }

    /// The serving endpoint, once it has a name for records to lead to.
    pub fn target(&self, pass: &mut Pass<'_>) -> Step<&Arc<Endpoint>> {
        let endpoint = self.serving()?;
        if endpoint.regional_name().is_some() {
            return Ok(endpoint);
        }
        let noticed = pass.noticed("the endpoint has no DNS name");
        if !pass.has_come(after(noticed, READ_LAG)) {
            pass.watch(Query::Endpoints, Pace::Fast);
            return Err(waiting_for_endpoint());
        }
        let message = format!(
            "spec.customDns: AWS gives {} no DNS name to point at, as with some of its own services; remove customDns",
            endpoint.id
        );
        Err(Problem::stalled(reason::NO_ENDPOINT_DNS_NAME, message))
    }

    /// The Route53 names that other clusters may want too. `None` while they are not known.
    pub fn shared_names(&self) -> Option<&[DnsName]> {
        match &self.publication {
            Some(publication) => publication.as_ref().ok().map(|publication| &publication.shared_names[..]),
            None => Some(&[]),
        }
    }
}

pub(super) fn waiting_for_endpoint() -> Problem {
    Problem::progressing("Waiting for the endpoint")
}

pub(super) fn run(pass: &mut Pass<'_>, wanted: &Wanted) -> Step {
    // Started now so that they overlap with the inventory's reads.
    pass.watch(Query::Subnets, pass.since_edit(Pace::Routine));
    pass.watch(Query::Rules, Pace::Routine);
    if !wanted.nodes.instance_ids.is_empty() {
        pass.watch(Query::Instances(wanted.nodes.instance_ids.clone()), Pace::Rare);
    }
    route53::read_ahead(pass);
    let inventory = Inventory::take(pass)?;
    let site = survey(pass, wanted, &inventory)?;

    let group = group::ensure(pass, &site);
    let firewall = group.clone().and_then(|group| rules::converge(pass, &site, &group));
    let verdict = firewall.as_ref().map(|_| Good(reason::VALIDATED, "The security group has its rules".to_owned()));
    pass.findings.require(condition::GROUP, verdict.map_err(Clone::clone));
    let ready_group = firewall.clone().and(group.clone());
    let refuses_peers = firewall.as_ref().ok().and_then(|firewall| firewall.refuses_peers);
    let access = firewall.clone().and_then(|firewall| firewall.access);
    endpoint::create_if_needed(pass, &site, &ready_group, &access);

    let mut change = attributes::wanted_change(pass, &site, &ready_group);
    let asks_aws = site.path == DnsPath::PrivateDns || site.is_migrating;
    let private = asks_aws.then(|| {
        private_dns::claim(pass, &site, &access, &firewall.and_then(|firewall| firewall.admission), &mut change)
    });
    let modified = attributes::modify(pass, &site, change);
    endpoint::judge(pass, &site, &group, modified);

    let is_published = publish(pass, &site, private);
    retirement::run(pass, &site, group.as_deref().ok(), is_published);
    tagging::converge(pass, &site, group.as_deref().ok(), refuses_peers);
    Ok(())
}

/// Decides what exists and where things go, and refuses what cannot work before anything is created.
fn survey<'a>(pass: &mut Pass<'_>, wanted: &'a Wanted, inventory: &'a Inventory) -> Step<Site<'a>> {
    let is_go_status = inventory::left_by_go_operator(&pass.status);
    ownership::identify(pass);
    ownership::check(pass, inventory)?;
    if pass.status.managed.account_id.is_empty() && pass.status.hosted_zone_id.is_empty() {
        route53::recover_zones(pass, inventory, None)?;
    }
    upgrade::note(pass, inventory);
    inheritance::open(pass, wanted, inventory);
    adoption::adopt(pass, wanted, inventory)?;
    let lineup = Lineup::choose(pass, wanted, inventory)?;
    let path = dns_path::decide(pass, wanted, inventory, is_go_status);
    let placed = place(pass, wanted, inventory, &lineup, path);
    if let (Err(problem), None) = (&placed, &lineup.primary) {
        pass.findings.inform(condition::ENDPOINT, Err(problem.clone()));
    }
    let vpc_id = placed?;
    let is_migrating = path != DnsPath::PrivateDns && dns_path::is_migrating(pass, wanted, inventory);
    let mut publication = (path == DnsPath::Route53).then(|| route53::prepare(pass, wanted, &vpc_id));
    let names = match (&publication, &wanted.spec.dns, &wanted.domain) {
        (Some(Ok(publication)), ..) => publication.shared_names.clone(),
        // The zone has not been read yet, and nothing is to be made for a spec that cannot work.
        (Some(_), Ok(Dns::Route53(spec)), Some(Ok(domain))) => {
            spec.hostnames.iter().filter_map(|it| it.under(domain).ok()).collect()
        }
        _ => Vec::new(),
    };
    if let Err(error) = tagging::check_tag_count(&wanted.tags, &names) {
        let problem = Problem::stalled(reason::INVALID_SPEC, error.to_string());
        match &mut publication {
            _ if lineup.primary.is_none() => return Err(problem),
            _ if pass.status.managed.upgrade.is_some() => pass.findings.degrade(problem),
            Some(publication) => *publication = Err(problem),
            None => pass.findings.block(problem),
        }
    }
    if publication.is_none() {
        pass.settle(&Aspect::ROUTE53);
    }
    Ok(Site { wanted, inventory, lineup, vpc_id, path, is_migrating, publication })
}

fn place(pass: &mut Pass<'_>, wanted: &Wanted, inventory: &Inventory, lineup: &Lineup, path: DnsPath) -> Step<String> {
    if let (Err(errors), None, false) = (&wanted.spec.dns, &lineup.primary, path == DnsPath::PrivateDns) {
        return Err(Problem::stalled(reason::INVALID_SPEC, field_error::summarize(errors)));
    }
    let vpc_id = placement::choose(pass, wanted, inventory)?;
    if lineup.primary.is_none()
        && !inventory.own_groups.iter().map(AsRef::as_ref).any(|group: &Group| group.vpc_id == vpc_id)
    {
        subnets::choose(pass, wanted, &lineup.service, &vpc_id, &[])?;
    }
    Ok(vpc_id)
}

/// Publishes the name by the object's path and withdraws what other paths left. Says whether the name works.
fn publish(pass: &mut Pass<'_>, site: &Site<'_>, private: Option<Step<Good>>) -> bool {
    if site.is_migrating && matches!(private, Some(Ok(_))) {
        pass.status.dns_path = Some(DnsPath::PrivateDns);
    }
    if pass.status.dns_path == Some(DnsPath::PrivateDns) {
        let private = private.unwrap_or_else(|| Err(waiting_for_endpoint()));
        let works = private.is_ok();
        private_dns::report(pass, site, private);
        // Without the annotation, a record that the Go operator made before its flag was flipped stays until deletion.
        if (site.wanted.migrate_dns || pass.status.managed.migrating) && works && withdraw_other_paths(pass, site) {
            pass.ledger().migrating = false;
        }
        return works;
    }

    let works = match (&site.publication, site.path) {
        (Some(publication), _) => route53::publish(pass, site, publication),
        (None, DnsPath::ExternalDns) => {
            let works = external_dns::publish(pass, site);
            if works {
                let released = route53::release_unwanted(pass, site.inventory, None);
                pass.findings.degrade_on(released);
            }
            works
        }
        (None, _) => {
            pass.status.dns_names =
                site.lineup.primary.iter().filter_map(|primary| primary.regional_name()).map(String::from).collect();
            pass.status.name_holder = None;
            withdraw_other_paths(pass, site);
            site.serving().is_ok()
        }
    };
    private_dns::report_off_path(pass, site, private);
    works
}

/// Says whether nothing of them is left.
fn withdraw_other_paths(pass: &mut Pass<'_>, site: &Site<'_>) -> bool {
    let removed = services::remove_except(pass, &[]);
    let released = route53::release_unwanted(pass, site.inventory, None);
    let withdrawn = removed.and(released);
    pass.findings.degrade_on(withdrawn.clone());
    withdrawn.is_ok()
}
