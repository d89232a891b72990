//! What exists in the model of AWS, and who can connect to what.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{CLUSTERS, NAME, SERVICES, VPC};
use crate::api::values::{DnsName, ZoneId};
use crate::model::{
    Answer, Endpoint, EndpointService, Endpoints, Group, Groups, Query, Records, Rules, Source, Subnet, Table, Tags,
    Vpc, Zone, ZoneOwner, ZoneSummary, tags,
};

pub const ZONES: [&str; 2] = ["us-east-1a", "us-east-1b"];

#[derive(Clone, Debug, PartialEq)]
pub struct Account {
    pub endpoints: Arc<Endpoints>,
    pub groups: Arc<Groups>,
    pub rules: Arc<Rules>,
    pub zones: BTreeMap<ZoneId, HostedZone>,
    subnets: Arc<Table<Subnet>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct HostedZone {
    pub zone: Arc<Zone>,
    pub tags: Tags,
    pub records: Arc<Records>,
}

pub fn node_group(cluster: &str) -> String {
    format!("sg-{cluster}")
}

pub fn private_name(service: &str) -> &'static str {
    if service == SERVICES[0] { NAME } else { "other.example.org" }
}

impl Account {
    /// One VPC, with every cluster's nodes in its two subnets.
    pub fn new() -> Self {
        let keys = CLUSTERS.map(tags::cluster_key);
        let subnet = |(index, zone): (usize, &str)| Subnet {
            id: format!("subnet-{}", index + 1),
            vpc_id: VPC.to_owned(),
            zone: zone.to_owned(),
            block: format!("10.0.{index}.0/24").parse().ok(),
            tags: keys.iter().map(|key| (key.as_str(), tags::SHARED)).collect(),
            has_ipv6: true,
            ..Subnet::default()
        };
        let nodes = |cluster: &str| {
            let (name, key) = (format!("{cluster}-node"), tags::cluster_key(cluster));
            let tags = [(tags::NAME, name.as_str()), (&key, tags::OWNED)].into_iter().collect();
            Group { id: node_group(cluster), name, vpc_id: VPC.to_owned(), has_our_description: false, tags }
        };
        Self {
            endpoints: Arc::default(),
            groups: Arc::new(CLUSTERS.into_iter().map(nodes).collect()),
            rules: Arc::default(),
            zones: BTreeMap::new(),
            subnets: Arc::new(ZONES.into_iter().enumerate().map(subnet).collect()),
        }
    }

    pub fn answer(&self, query: &Query) -> Answer {
        let of_zone = |id, part: fn(HostedZone) -> Answer| self.zones.get(id).cloned().map_or(Answer::Missing, part);
        match query {
            Query::Endpoints => Answer::Endpoints(self.endpoints.clone()),
            Query::Groups => Answer::Groups(self.groups.clone()),
            Query::Rules => Answer::Rules(self.rules.clone()),
            Query::Subnets => Answer::Subnets(self.subnets.clone()),
            Query::Vpcs => {
                let vpc = Vpc { id: VPC.to_owned(), blocks: vec!["10.0.0.0/16".parse().unwrap()], ..Vpc::default() };
                Answer::Vpcs(Arc::new([vpc].into_iter().collect()))
            }
            Query::Service { name, .. } if SERVICES.contains(&name.as_str()) => {
                Answer::Service(Arc::new(EndpointService {
                    zones: ZONES.map(String::from).into(),
                    acceptance_required: false,
                    private_names: vec![DnsName::from_aws(private_name(name))],
                    private_name_verified: true,
                }))
            }
            Query::Addresses(ids) => Answer::Addresses((0..ids.len()).map(|at| format!("10.0.{at}.9")).collect()),
            Query::MayRevoke { .. } => Answer::MayRevoke(true),
            Query::VpcZones(_) => {
                let summary = |HostedZone { zone, .. }: &HostedZone| ZoneSummary {
                    id: zone.id.clone(),
                    name: zone.name.clone(),
                    owner: ZoneOwner::ThisAccount,
                };
                Answer::VpcZones(Arc::new(self.zones.values().map(summary).collect()))
            }
            Query::Zone(id) => of_zone(id, |hosted| Answer::Zone(hosted.zone)),
            Query::ZoneTags(id) => of_zone(id, |hosted| Answer::ZoneTags(hosted.tags)),
            Query::Records(id) => of_zone(id, |hosted| Answer::Records(hosted.records)),
            _ => Answer::Missing,
        }
    }

    pub fn live_endpoints(&self) -> impl Iterator<Item = &Arc<Endpoint>> {
        self.endpoints.iter().filter(|endpoint| endpoint.state.is_live())
    }

    /// The endpoint that a cluster's nodes reach by [`NAME`], or why none.
    pub fn connection(&self, cluster: &str) -> Result<&Endpoint, String> {
        let by_record = || {
            let mut records = self.zones.values().flat_map(|hosted| hosted.records.at(&DnsName::from_aws(NAME)).next());
            self.endpoints.get(Endpoint::id_in(records.next()?.target()?.as_str())?)
        };
        let by_private_dns = self.live_endpoints().find(|it| it.private_dns && private_name(&it.service) == NAME);
        let endpoint = by_private_dns.or_else(by_record).ok_or("the name does not resolve")?;
        let admits = self.rules.ingress(&endpoint.group_ids).any(|rule| match &rule.permission.source {
            Source::Group(id) => *id == node_group(cluster),
            _ => true,
        });
        match (endpoint.serves(), admits) {
            (true, true) => Ok(endpoint),
            (false, _) => Err(format!("{} is {}", endpoint.id, endpoint.state.as_str())),
            (_, false) => Err(format!("{} does not admit {cluster}", endpoint.id)),
        }
    }

    /// Every resource, as text.
    pub fn inventory(&self) -> Vec<String> {
        let zone = |hosted: &HostedZone| {
            let records = hosted.records.iter().map(|set| set.to_string());
            records.chain([format!("{:?} {:?}", hosted.zone, hosted.tags)]).collect::<Vec<_>>()
        };
        let endpoints = self.live_endpoints().map(|endpoint| format!("{endpoint:?}"));
        endpoints
            .chain(self.groups.iter().map(|group| format!("{group:?}")))
            .chain(self.rules.iter().map(|rule| format!("{rule:?}")))
            .chain(self.zones.values().flat_map(zone))
            .collect()
    }
}
