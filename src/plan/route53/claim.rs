//! Making each wanted name lead to our endpoint, or standing by while it leads to a peer's.

use super::batch::Batch;
use super::marker::Signature;
use super::tenure::{Occupancy, Tenure};
use super::{Publication, hiding, marker, zone};
use crate::api::endpoint_status::NameHolder;
use crate::api::ledger::{Aspect, Drain, FormerEndpoint, UsedName};
use crate::api::valid::RecordType;
use crate::api::values::DnsName;
use crate::model::{Endpoint, Pace, Query, RecordSet, Records, Zone, tags};
use crate::plan::converge::{Site, waiting_for_endpoint};
use crate::plan::pass::Pass;
use crate::plan::private_dns::{self, Shadow};
use crate::plan::problem::{Problem, Step, reason};
use crate::plan::report::Good;
use crate::plan::wording::listed;
use crate::plan::{Purpose, standby, succession};

struct Claim<'a> {
    site: &'a Site<'a>,
    publication: &'a Publication,
    zone: &'a Zone,
    records: &'a Records,
    changes: Batch,
}

enum Outcome {
    /// It works, whatever changes to markers or the TTL are still to be made.
    Works(Good),
    AwaitsChanges,
}

/// The verdict on each of the publication's names, in order.
pub(super) fn all(
    pass: &mut Pass<'_>,
    site: &Site<'_>,
    publication: &Publication,
    zone: &Zone,
) -> Step<Vec<Step<Good>>> {
    let Some(records) = pass.records(&zone.id, Pace::Routine)? else {
        let noticed = pass.noticed(zone::VANISHED);
        pass.zone(&zone.id, Pace::Rare.since(noticed))?;
        pass.watch(Query::Records(zone.id.clone()), Pace::Fast);
        return Err(Problem::progressing("Waiting for Route53's reads to catch up").unverified());
    };
    zone::enter(pass, &zone.id).keep_records = publication.is_upsert_only();
    let mut claim = Claim { site, publication, zone, records: &records, changes: Batch::default() };
    let outcomes: Vec<Step<Outcome>> =
        publication.names().enumerate().map(|(index, name)| claim.settle(pass, name, index == 0)).collect();

    let written = claim.changes.attempt(pass, &zone.id, Purpose::Own);
    if !outcomes.iter().any(|outcome| matches!(outcome, Ok(Outcome::AwaitsChanges))) {
        written.iter().for_each(|problem| pass.findings.degrade(problem.clone()));
    }
    let verdict = |outcome: Step<Outcome>| match outcome? {
        Outcome::Works(good) => Ok(good),
        Outcome::AwaitsChanges => Err(written.clone().unwrap_or_else(waiting_for_endpoint)),
    };
    Ok(outcomes.into_iter().map(verdict).collect())
}

/// Whether a peer wants a name of ours that it does not hold itself, or that is about to leave it.
pub(in crate::plan) fn is_guest(pass: &mut Pass<'_>, site: &Site<'_>, peer: &Endpoint) -> Step<bool> {
    let Some(publication) = &site.publication else { return Ok(false) };
    let publication = publication.as_ref().map_err(Clone::clone)?;
    let Some(zone_id) = publication.zone.id() else { return Ok(false) };
    let records = pass.records(zone_id, Pace::Routine)?.unwrap_or_default();
    let is_holder =
        |name: &DnsName| records.at(name).any(|set| marker::endpoint_behind(set).as_ref() == Some(&peer.id));
    let wanted: Vec<DnsName> = peer
        .tags
        .advertised_names()
        .map(DnsName::from_aws)
        .filter(|name| publication.shared_names.contains(name))
        .collect();
    if wanted.is_empty() || !wanted.iter().all(is_holder) {
        return Ok(!wanted.is_empty());
    }
    Ok(peer.tags.get(tags::ADMISSION) == Some(tags::HANDING_OVER) || succession::is_neglected(pass, site, peer)?)
}

impl Claim<'_> {
    fn settle(&mut self, pass: &mut Pass<'_>, name: &DnsName, is_main: bool) -> Step<Outcome> {
        self.enter(pass, name);
        let here = Occupancy::of(pass, self.records, name, &self.zone.name);
        here.recognise_outdated(pass, self.site.inventory, name)?;
        let tenure = here.tenure(pass, self.site.inventory)?;
        if is_main {
            let is_ours = matches!(tenure, Tenure::Ours | Tenure::Borrowed);
            pass.status.resource_record_set = if is_ours { name.to_string() } else { String::new() };
            pass.status.name_holder = self.holder(&tenure, &here);
        }
        let answers = match zone::is_for_own_vpc(self.site, self.publication, self.zone) {
            true => hiding::check_answers(pass, self.site, self.zone, name),
            false => Ok(()),
        };
        // A record that is hidden here may still serve other VPCs, so one of ours is kept in order.
        if !matches!(tenure, Tenure::Ours) {
            answers.clone()?;
        }
        let outcome = match tenure {
            Tenure::Foreign(whose) => Err(self.conflict(pass, name, &whose)),
            Tenure::Held(holder) if self.may_take_over(pass, name, &here, &holder)? => self.write(pass, name, &here),
            Tenure::Held(holder) => self.defer_to(pass, name, &holder).map(Outcome::Works),
            Tenure::Borrowed => self.site.serving().map(|primary| Outcome::Works(created(name, primary))),
            Tenure::Free | Tenure::Abandoned => {
                self.let_others_claim(pass, name).and_then(|()| self.write(pass, name, &here))
            }
            Tenure::Ours => self.write(pass, name, &here),
        };
        let outcome = outcome.and_then(|outcome| answers.map(|()| outcome));
        // Whatever Route53 says, a peer's private DNS answers first.
        match (self.shadowed(pass, name, is_main), outcome) {
            (Some(Err(problem)), Ok(_)) => Err(problem),
            (_, outcome) => outcome,
        }
    }

    fn enter(&self, pass: &mut Pass<'_>, name: &DnsName) {
        let entry = UsedName { name: name.to_string(), zone_id: self.zone.id.to_string(), drain: Drain::default() };
        let recorded = &mut pass.ledger().records;
        match recorded.iter_mut().find(|used| (&used.name, &used.zone_id) == (&entry.name, &entry.zone_id)) {
            Some(used) => *used = entry,
            None => recorded.push(entry),
        }
    }

    fn holder(&self, tenure: &Tenure, here: &Occupancy) -> Option<NameHolder> {
        let listed = self.site.inventory.endpoints.get(here.target.as_ref()?)?;
        matches!(tenure, Tenure::Ours | Tenure::Borrowed | Tenure::Held(_)).then(|| standby::holder_of(listed))
    }

    fn conflict(&self, pass: &Pass<'_>, name: &DnsName, whose: &str) -> Problem {
        pass.watch(Query::Records(self.zone.id.clone()), pass.blocked_pace());
        let message = format!(
            "{name} belongs to {whose}, and is left alone; remove that record and any marker, or choose another hostname"
        );
        Problem::stalled(reason::CONFLICT, message)
    }

    fn is_peer(&self, name: &DnsName, holder: &Endpoint) -> bool {
        let service = self.site.lineup.primary.as_ref().map_or(&self.site.lineup.service, |primary| &primary.service);
        holder.vpc_id == self.site.vpc_id && holder.service == *service && self.publication.shared_names.contains(name)
    }

    fn let_others_claim(&self, pass: &mut Pass<'_>, name: &DnsName) -> Step {
        // Only an endpoint that refuses peers can be the worse choice for certain, and the rest need not read anew.
        let Some(primary) = self.site.serving().ok().filter(|primary| primary.refuses_peers()) else { return Ok(()) };
        succession::let_others_claim(
            pass,
            self.site,
            primary,
            self.site.inventory.endpoints.advertising(&self.site.vpc_id, name),
        )
    }

    fn may_take_over(&self, pass: &mut Pass<'_>, name: &DnsName, here: &Occupancy, holder: &Endpoint) -> Step<bool> {
        let is_foreign = here.markers.iter().any(|(_, signature)| matches!(signature, Signature::Foreign(_)));
        if is_foreign || !self.is_peer(name, holder) {
            return Ok(false);
        }
        let users = self.site.inventory.endpoints.advertising(&self.site.vpc_id, name);
        succession::may_take_over(
            pass,
            self.site,
            holder,
            &users.filter(|user| user.service == holder.service).collect::<Vec<_>>(),
        )
    }

    fn defer_to(&self, pass: &mut Pass<'_>, name: &DnsName, holder: &Endpoint) -> Step<Good> {
        let is_peer = self.is_peer(name, holder);
        let is_moving_on = holder.is_leaving()
            || (holder.cooperates() && holder.tags.advertised_names().all(|it| it != name.as_str()));
        if is_moving_on && is_peer {
            pass.watch(Query::Records(self.zone.id.clone()), Pace::Fast);
        }
        if !is_peer {
            return Err(self.conflict(
                pass,
                name,
                &format!("{} (to {} in {})", holder.describe(), holder.service, holder.vpc_id),
            ));
        }
        standby::stand_by(pass, self.site, name.as_str(), holder, holder.serves())
    }

    fn write(&mut self, pass: &mut Pass<'_>, name: &DnsName, here: &Occupancy) -> Step<Outcome> {
        let spec = &self.publication.spec;
        if spec.record_type == RecordType::Cname && !here.others.is_empty() {
            return Err(self.conflict(pass, name, &format!("someone else ({})", listed(&here.others))));
        }
        let primary = self.site.target(pass)?;
        let mut wanted = marker::address_records(name, primary, spec.record_type, spec.ttl);
        let leads_here = here.target.as_ref() == Some(&primary.id);
        let differs = leads_here && !wanted.iter().all(|wanted| here.addresses.iter().any(|set| set.means(wanted)));
        if pass.holds_back(Aspect::Record, differs.then(|| format!("the record is {}", listed(&here.addresses)))) {
            wanted = here.addresses.iter().map(|set| RecordSet::clone(set)).collect();
        }
        if !leads_here {
            self.leave_former(pass, name, here)?;
        }
        // Objects that share an endpoint would overwrite each other's marker forever.
        if pass.is_shared && leads_here {
            return Ok(Outcome::Works(created(name, primary)));
        }
        self.changes.add(here.changes_to(&here.with_markers(pass, wanted, &self.zone.name, &marker::own_text(pass))));
        Ok(if leads_here { Outcome::Works(created(name, primary)) } else { Outcome::AwaitsChanges })
    }

    /// Before a record moves off a working endpoint of ours: no peer may depend on it, and caches will for one TTL.
    fn leave_former(&self, pass: &mut Pass<'_>, name: &DnsName, here: &Occupancy) -> Step {
        let inventory = self.site.inventory;
        let Some(former) = inventory.live().find(|own| Some(&own.id) == here.target.as_ref()) else { return Ok(()) };
        let mut others =
            inventory.endpoints.advertising(&self.site.vpc_id, name).filter(|other| !inventory.owns(&other.id));
        let dependant = others.find(|other| other.serves() && !other.is_leaving() && other.service == former.service);
        if let Some(peer) = dependant.filter(|_| former.service != self.site.lineup.service) {
            let message = format!(
                "{} still reaches {} by {name}; the record moves once that cluster changes its service too, or choose another hostname",
                peer.describe(),
                former.service
            );
            return Err(Problem::stalled(reason::WOULD_CUT_OFF_PEER, message));
        }
        let formers = &mut pass.ledger().former_endpoints;
        let earlier = formers.extract_if(.., |entry| entry.id == former.id).map(|entry| entry.drain.seconds).max();
        formers.push(FormerEndpoint {
            id: former.id.clone(),
            drain: Drain { seconds: here.ttl().max(earlier.unwrap_or(0)), until: None },
        });
        Ok(())
    }

    /// The verdict on a name that another endpoint's private DNS answers for.
    fn shadowed(&self, pass: &mut Pass<'_>, name: &DnsName, is_main: bool) -> Option<Step<Good>> {
        let site = self.site;
        let mut holders =
            site.inventory.endpoints.with_private_dns(&site.vpc_id, &site.lineup.primary.as_ref()?.service);
        let holder = holders.find(|holder| holder.state.is_live())?;
        match private_dns::shadowing(&private_dns::names_of(pass, site, holder), name) {
            Shadow::Hides => {
                let message = format!(
                    "{name} is hidden by the private DNS of {}; choose a hostname outside the service's own name",
                    holder.describe()
                );
                Some(Err(Problem::stalled(reason::CONFLICT, message)))
            }
            Shadow::Answers if !site.inventory.owns(&holder.id) => {
                // One that came after us was serving before it turned private DNS on, though we may not have seen it.
                let came_later =
                    holder.cooperates() && site.primary().is_ok_and(|primary| holder.created > primary.created);
                let verdict = standby::stand_by(pass, site, name.as_str(), holder, holder.serves() || came_later);
                if is_main {
                    pass.status.name_holder = Some(standby::holder_of(holder));
                }
                Some(verdict)
            }
            _ => None,
        }
    }
}

fn created(name: &DnsName, endpoint: &Endpoint) -> Good {
    Good(reason::CREATED, format!("{name} leads to {}", endpoint.id))
}
