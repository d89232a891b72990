//! What a user does in each scenario.

use std::fmt;

use sandbox::spec::{Spec, tcp};
use sandbox::{PORT, Sandbox};
use serde_json::json;

pub const PRIVATE_DNS: &str = "PrivateDns";
pub const ROUTE53: &str = "Route53";
pub const SERVICES: [&str; 2] = ["api", "renamed"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deed {
    Create,
    /// Rules, tags, subnets, the TTL and the Service, all at once.
    Edit,
    /// To another service of the same name.
    Replace,
    Migrate,
    /// The holder of a name leaves it to another cluster.
    HandOver,
    Delete,
}

#[derive(Clone, Copy, Debug)]
pub struct Scenario {
    pub deed: Deed,
    /// The DNS path that it starts on.
    pub path: &'static str,
}

impl Scenario {
    pub fn all() -> Vec<Self> {
        let deeds = [Deed::Create, Deed::Edit, Deed::Replace, Deed::Migrate, Deed::HandOver, Deed::Delete];
        let all = deeds.into_iter().flat_map(|deed| [ROUTE53, PRIVATE_DNS].map(|path| Self { deed, path }));
        all.filter(|it| (it.deed, it.path) != (Deed::Migrate, PRIVATE_DNS)).collect()
    }

    /// The operator's `enablePrivateDns`.
    pub fn flag(self) -> bool {
        self.path == PRIVATE_DNS || self.deed == Deed::Migrate
    }

    pub fn clusters(self) -> &'static [&'static str] {
        if self.deed == Deed::HandOver { &["alpha", "beta"] } else { &["alpha"] }
    }

    /// Whether the deed deletes this cluster's object.
    pub fn deletes(self, cluster: usize) -> bool {
        cluster == 0 && matches!(self.deed, Deed::HandOver | Deed::Delete)
    }

    /// AWS must free a private DNS name before another endpoint can take it.
    pub fn may_have_a_gap(self) -> bool {
        self.path == PRIVATE_DNS && matches!(self.deed, Deed::Replace | Deed::HandOver)
    }

    /// It suits both paths, so that the flag alone chooses.
    pub fn first_spec(self, sandbox: &Sandbox) -> Spec {
        let spec = sandbox.spec().route53().external_name_service(SERVICES[0]);
        let spec = spec.security_group(json!({"ingressRules": [tcp(PORT), tcp(80)]}));
        if self.deed == Deed::Migrate { spec } else { spec.private_dns() }
    }
}

pub fn edited(spec: Spec, subnet_ids: &[String]) -> Spec {
    spec.security_group(json!({"ingressRules": [tcp(PORT), tcp(8443)]}))
        .with(json!({"tags": {"team": "data"}, "vpc": {"autoDiscoverSubnets": false, "subnetIds": subnet_ids[..2]}}))
        .zone(json!({"record": {"ttl": 3}}))
        .external_name_service(SERVICES[1])
}

impl fmt::Display for Scenario {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:?}/{}", self.deed, self.path)
    }
}
