//! What a user does in each scenario.

use std::fmt;

use sandbox::spec::{Spec, tcp};
use sandbox::{PORT, Sandbox};
use serde_json::json;

pub const PRIVATE_DNS: &str = "PrivateDns";
pub const ROUTE53: &str = "Route53";
/// These two stand in the place of a DNS path.
pub const GATEWAY: &str = "Gateway";
pub const PROVIDER: &str = "Provider";
pub const SERVICES: [&str; 2] = ["api", "renamed"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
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
    pub operation: Operation,
    /// The DNS path that it starts on.
    pub path: &'static str,
}

impl Scenario {
    pub fn all() -> Vec<Self> {
        let deeds = [
            Operation::Create,
            Operation::Edit,
            Operation::Replace,
            Operation::Migrate,
            Operation::HandOver,
            Operation::Delete,
        ];
        let all = deeds.into_iter().flat_map(|operation| [ROUTE53, PRIVATE_DNS].map(|path| Self { operation, path }));
        let of_gateways = [Operation::Create, Operation::Edit, Operation::HandOver, Operation::Delete];
        let of_gateways = of_gateways.map(|operation| Self { operation, path: GATEWAY });
        let of_providers =
            [Operation::Create, Operation::Edit, Operation::Delete].map(|operation| Self { operation, path: PROVIDER });
        all.filter(|it| (it.operation, it.path) != (Operation::Migrate, PRIVATE_DNS))
            .chain(of_gateways)
            .chain(of_providers)
            .collect()
    }

    /// The operator's `enablePrivateDns`.
    pub fn flag(self) -> bool {
        self.path == PRIVATE_DNS || self.operation == Operation::Migrate
    }

    pub fn clusters(self) -> &'static [&'static str] {
        if self.operation == Operation::HandOver { &["alpha", "beta"] } else { &["alpha"] }
    }

    /// Whether the operation deletes this cluster's object.
    pub fn deletes(self, cluster: usize) -> bool {
        cluster == 0 && matches!(self.operation, Operation::HandOver | Operation::Delete)
    }

    /// AWS must free a private DNS name before another endpoint can take it.
    pub fn may_have_a_gap(self) -> bool {
        self.path == PRIVATE_DNS && matches!(self.operation, Operation::Replace | Operation::HandOver)
    }

    /// It suits both paths, so that the flag alone chooses.
    pub fn first_spec(self, sandbox: &Sandbox) -> Spec {
        if self.path == PROVIDER {
            return super::provider::first_spec(sandbox);
        } else if self.path == GATEWAY {
            return Spec::gateway().with(json!({"vpc": {"routeTableIds": [sandbox.vpc.main_route_table_id()]}}));
        }
        let spec = sandbox.spec().route53().external_name_service(SERVICES[0]);
        let spec = spec.security_group(json!({"ingressRules": [tcp(PORT), tcp(80)]}));
        if self.operation == Operation::Migrate { spec } else { spec.private_dns() }
    }
}

pub fn edited(spec: Spec, subnet_ids: &[String]) -> Spec {
    spec.security_group(json!({"ingressRules": [tcp(PORT), tcp(8443)]}))
        .with(json!({"tags": {"team": "data"}, "vpc": {"autoDiscoverSubnets": false, "subnetIds": subnet_ids[..2]}}))
        .zone(json!({"record": {"ttl": 3}}))
        .external_name_service(SERVICES[1])
}

pub fn edited_gateway(spec: Spec, route_table_ids: &[String]) -> Spec {
    let policy =
        json!({"Statement": [{"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": "*"}]});
    spec.with(json!({"tags": {"team": "data"}, "vpc": {"routeTableIds": route_table_ids}, "policyDocument": policy.to_string()}))
}

impl fmt::Display for Scenario {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:?}/{}", self.operation, self.path)
    }
}
