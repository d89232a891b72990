//! The model of AWS over time: which writes it refuses, and how endpoints move between states.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::account::{Account, HostedZone, ZONES, private_name};
use crate::api::values::ZoneId;
use crate::model::{Answer, Change, Class, Endpoint, EndpointChange, Query, Refusal, Row, Rule, Source, State, Tags};
use crate::plan::{Action, NewEndpoint, Receipt};

const TRANSITION: SignedDuration = SignedDuration::from_secs(7);

pub struct Aws {
    pub account: Account,
    history: Vec<(Timestamp, Account)>,
    /// When each endpoint in transition moves on.
    transitions: BTreeMap<String, Timestamp>,
    tokens: BTreeMap<String, (NewEndpoint, String)>,
    references: BTreeSet<String>,
    last_id: u32,
}

fn ensure(holds: bool, otherwise: Class) -> Result<(), Class> {
    holds.then_some(()).ok_or(otherwise)
}

impl Aws {
    pub fn new(account: Account) -> Self {
        let history = vec![(Timestamp::MIN, account.clone())];
        let (transitions, tokens, references) = Default::default();
        Self { account, history, transitions, tokens, references, last_id: 100 }
    }

    pub fn answer_as_of(&self, time: Timestamp, query: &Query) -> Answer {
        let (_, account) = self.history.iter().rfind(|(changed, _)| *changed <= time).unwrap();
        account.answer(query)
    }

    pub fn advance(&mut self, now: Timestamp) {
        let due: Vec<_> = self.transitions.extract_if(.., |_, due| *due <= now).collect();
        for (id, _) in due {
            Arc::make_mut(&mut self.account.endpoints).update(&id, |endpoint| {
                endpoint.state = if endpoint.state == State::Deleting { State::Deleted } else { State::Available };
            });
            self.history.push((now, self.account.clone()));
        }
    }

    pub fn write(&mut self, action: &Action, now: Timestamp) -> Result<Receipt, Class> {
        self.judge(action)?;
        let receipt = match action {
            Action::CreateEndpoint(new) => match self.tokens.get(&new.token) {
                Some((first, id)) if first == &**new => {
                    return Ok(Receipt::Endpoint(Box::new(Endpoint::clone(self.account.endpoints.get(id).unwrap()))));
                }
                Some(_) => return Err(Class::TokenUsed),
                None => self.create_endpoint(new, now)?,
            },
            Action::CreateGroup { .. } => Receipt::Id(self.id("sg-")),
            Action::CreateZone { reference, .. } => {
                ensure(self.references.insert(reference.clone()), Class::TokenUsed)?;
                Receipt::Id(self.id("Z"))
            }
            Action::Authorize { group_id, permissions, .. } => {
                let rule = |permission| Rule {
                    id: self.id("sgr-"),
                    group_id: group_id.clone(),
                    permission,
                    tags: Tags::default(),
                };
                Receipt::Rules(permissions.iter().cloned().map(rule).collect())
            }
            _ => Receipt::Nothing,
        };
        self.commit(action, receipt.clone(), now);
        Ok(receipt)
    }

    fn id(&mut self, prefix: &str) -> String {
        self.last_id += 1;
        format!("{prefix}{}", self.last_id)
    }

    fn judge(&self, action: &Action) -> Result<(), Class> {
        let Account { endpoints, groups, rules, zones, .. } = &self.account;
        let zone = |id| zones.get(id).ok_or(Class::Gone);
        match action {
            Action::CreateGroup { name, .. } => ensure(groups.named(name).next().is_none(), Class::Stale),
            Action::DeleteGroup(id) => {
                groups.get(id).ok_or(Class::Gone)?;
                let is_attached = endpoints.iter().any(|it| it.state != State::Deleted && it.group_ids.contains(id));
                let is_named = rules.iter().any(|rule| rule.permission.source == Source::Group(id.clone()));
                ensure(!is_attached && !is_named, Class::InUse)
            }
            Action::Authorize { group_id, permissions, .. } => {
                groups.get(group_id).ok_or(Class::Gone)?;
                ensure(rules.of_group(group_id).all(|rule| !permissions.contains(&rule.permission)), Class::Stale)
            }
            Action::Revoke { rules: revoked, .. } => {
                ensure(revoked.iter().all(|rule| rules.get(&rule.id).is_some()), Class::Gone)
            }
            Action::ModifyEndpoint(id, change) => {
                let endpoint = endpoints.get(id).filter(|it| !it.state.is_going()).ok_or(Class::Gone)?;
                ensure(endpoint.state == State::Available, Class::Stale)?;
                self.judge_attachments(id, &endpoint.service, change)
            }
            Action::DeleteEndpoint(id) => ensure(endpoints.get(id).is_some(), Class::Gone),
            Action::CreateZone { name, reference, .. } if !self.references.contains(reference) => {
                ensure(zones.values().all(|hosted| hosted.zone.name != *name), Class::Stale)
            }
            Action::DeleteZone(deleted) => ensure(zone(&deleted.id)?.records.iter().next().is_none(), Class::InUse),
            Action::TagZone { id, .. } => zone(id).map(drop),
            Action::ChangeRecords { zone_id, changes, .. } => {
                let mut records = (*zone(zone_id)?.records).clone();
                changes.iter().try_for_each(|change| match change {
                    Change::Delete(set) => {
                        ensure(records.get(set.id()).is_some_and(|it| **it == *set), Class::Stale)?;
                        ensure(records.remove(set.id()), Class::Stale)
                    }
                    Change::Create(set) => {
                        let kinds = |kind: &str| kind == set.kind || [kind, &set.kind].contains(&"CNAME");
                        let is_taken = records.at(&set.name).any(|other| kinds(&other.kind));
                        records.insert(set.clone());
                        ensure(!is_taken, Class::Stale)
                    }
                })
            }
            _ => Ok(()),
        }
    }

    /// An endpoint keeps its private name until it is deleted, or has finished turning it off.
    fn judge_attachments(&self, id: &str, service: &str, change: &EndpointChange) -> Result<(), Class> {
        ensure(change.add_groups.iter().all(|id| self.account.groups.get(id).is_some()), Class::Gone)?;
        let mut rivals = self.account.endpoints.iter().filter(|other| other.id != id && other.service == service);
        let is_taken = rivals.any(|other| {
            (other.private_dns && other.state != State::Deleted)
                || (other.has_published && other.state == State::Pending)
        });
        ensure(change.options.private_dns != Some(true) || !is_taken, Class::PrivateDns(Refusal::NameTaken))
    }

    fn create_endpoint(&mut self, new: &NewEndpoint, now: Timestamp) -> Result<Receipt, Class> {
        let wanted =
            EndpointChange { add_groups: new.group_ids.clone(), options: new.options.clone(), ..Default::default() };
        self.judge_attachments("", &new.service, &wanted)?;
        let id = self.id("vpce-");
        self.tokens.insert(new.token.clone(), (new.clone(), id.clone()));
        let places = ZONES.map(|zone| format!("-{zone}")).into_iter().chain([String::new()]);
        let own_names = places.map(|place| format!("{id}-x{place}.vpce.amazonaws.com"));
        let private = (new.options.private_dns == Some(true)).then(|| private_name(&new.service).to_owned());
        Ok(Receipt::Endpoint(Box::new(Endpoint {
            dns_names: own_names.chain(private).collect(),
            dns_zone_id: "ZVPCE".to_owned(),
            interface_ids: new.subnet_ids.iter().map(|subnet| format!("eni-{id}-{subnet}")).collect(),
            ip_address_type: "ipv4".to_owned(),
            dns_record_ip_type: "ipv4".to_owned(),
            created: now,
            id,
            ..Endpoint::default()
        })))
    }

    fn commit(&mut self, action: &Action, receipt: Receipt, now: Timestamp) {
        match (action, &receipt) {
            (Action::ModifyEndpoint(id, _) | Action::DeleteEndpoint(id), _) => self.start_transition(id, now),
            (_, Receipt::Endpoint(endpoint)) => self.start_transition(&endpoint.id, now),
            (Action::DeleteGroup(id), _) => {
                let kept = self.account.rules.iter().filter(|rule| rule.group_id != *id);
                self.account.rules = Arc::new(kept.map(|rule| Rule::clone(rule)).collect());
            }
            _ => {}
        }
        let Some(effect) = action.effect(receipt, now) else { return };
        for query in effect.queries() {
            let mut answer = self.account.answer(&query);
            effect.apply(&query, &mut answer);
            self.store(query, answer);
        }
        self.history.push((now, self.account.clone()));
    }

    fn start_transition(&mut self, id: &str, now: Timestamp) {
        if self.account.endpoints.get(id).is_none_or(|endpoint| !endpoint.state.is_going()) {
            self.transitions.insert(id.to_owned(), now + TRANSITION);
        }
    }

    fn store(&mut self, query: Query, answer: Answer) {
        let account = &mut self.account;
        match (query, answer) {
            (_, Answer::Endpoints(endpoints)) => account.endpoints = endpoints,
            (_, Answer::Groups(groups)) => account.groups = groups,
            (_, Answer::Rules(rules)) => account.rules = rules,
            (Query::Zone(id), Answer::Missing) => drop(account.zones.remove(&id)),
            (Query::Zone(id), Answer::Zone(zone)) => {
                let empty = HostedZone { zone: zone.clone(), tags: Tags::default(), records: Arc::default() };
                account.zones.entry(id).or_insert(empty).zone = zone;
            }
            (Query::ZoneTags(id), Answer::ZoneTags(tags)) => self.hosted(&id).tags = tags,
            (Query::Records(id), Answer::Records(records)) => self.hosted(&id).records = records,
            _ => {}
        }
    }

    fn hosted(&mut self, id: &ZoneId) -> &mut HostedZone {
        self.account.zones.get_mut(id).unwrap()
    }
}
