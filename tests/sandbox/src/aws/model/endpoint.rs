use std::net::IpAddr;

use super::{Place, Tags, capital_id, ec2_id, owned};
use crate::aws::PROVIDER_ACCOUNT;

/// An endpoint service. By default it needs no acceptance, has no private name, and is in zones a, b and c.
#[derive(Clone, Debug, PartialEq)]
pub struct Service {
    pub id: String,
    /// `{region}` in it is replaced when the service is added; so too in `private_name`.
    pub name: String,
    pub place: Place,
    pub aws_owned: bool,
    pub acceptance_required: bool,
    pub private_name: Option<String>,
    pub private_name_verified: bool,
    /// The letters of its availability zones.
    pub zones: Vec<char>,
    pub supports_policy: bool,
    pub supports_ipv6: bool,
    /// Other regions from which it can be reached.
    pub remote_regions: Vec<String>,
    /// Accounts to which it looks as if it did not exist.
    pub forbidden_accounts: Vec<String>,
    /// What DescribeVpcEndpointServices says in place of the truth.
    pub stale_description: Option<Box<Service>>,
}

impl Default for Service {
    fn default() -> Self {
        Self::with_id(&ec2_id("vpce-svc"))
    }
}

impl Service {
    /// The service `com.amazonaws.vpce.<region>.<id>`.
    pub fn with_id(id: &str) -> Self {
        Self {
            id: id.into(),
            name: format!("com.amazonaws.vpce.{{region}}.{id}"),
            place: Place::new(PROVIDER_ACCOUNT, ""),
            aws_owned: false,
            acceptance_required: false,
            private_name: None,
            private_name_verified: true,
            zones: vec!['a', 'b', 'c'],
            supports_policy: false,
            supports_ipv6: false,
            remote_regions: Vec::new(),
            forbidden_accounts: Vec::new(),
            stale_description: None,
        }
    }

    /// One of AWS's own, such as `sts`: it has a private name and takes policies.
    pub fn aws(short_name: &str) -> Self {
        Self {
            name: format!("com.amazonaws.{{region}}.{short_name}"),
            private_name: Some(format!("{short_name}.{{region}}.amazonaws.com")),
            aws_owned: true,
            supports_policy: true,
            ..Self::default().owned_by("amazon")
        }
    }

    pub fn owned_by(self, account: &str) -> Self {
        Self { place: Place::new(account, ""), ..self }
    }

    pub fn requiring_acceptance(self) -> Self {
        Self { acceptance_required: true, ..self }
    }

    pub fn with_private_name(self, name: &str) -> Self {
        Self { private_name: Some(name.into()), ..self }
    }

    pub fn unverified(self) -> Self {
        Self { private_name_verified: false, ..self }
    }

    /// As in `in_zones("ab")`.
    pub fn in_zones(self, letters: &str) -> Self {
        Self { zones: letters.chars().collect(), ..self }
    }

    pub fn with_policy_support(self) -> Self {
        Self { supports_policy: true, ..self }
    }

    pub fn with_ipv6(self) -> Self {
        Self { supports_ipv6: true, ..self }
    }

    pub fn reachable_from(mut self, region: &str) -> Self {
        self.remote_regions.push(region.into());
        self
    }

    pub(in crate::aws) fn base_dns_name(&self) -> String {
        format!("{}.{}.vpce.amazonaws.com", self.name.rsplit('.').next().unwrap_or_default(), self.place.region)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EndpointState {
    PendingAcceptance,
    Pending,
    #[default]
    Available,
    Rejected,
    Failed,
    Expired,
    Deleting,
    Deleted,
}

impl EndpointState {
    /// The word on the wire.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::PendingAcceptance => "pendingAcceptance",
            Self::Pending => "pending",
            Self::Available => "available",
            Self::Rejected => "rejected",
            Self::Failed => "failed",
            Self::Expired => "expired",
            Self::Deleting => "deleting",
            Self::Deleted => "deleted",
        }
    }
}

/// An interface endpoint.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Endpoint {
    pub id: String,
    pub place: Place,
    pub vpc_id: String,
    pub service_id: String,
    pub service_name: String,
    pub service_region: String,
    pub state: EndpointState,
    pub subnet_ids: Vec<String>,
    pub group_ids: Vec<String>,
    /// The name that it holds in its VPC, if private DNS is on.
    pub private_dns_name: Option<String>,
    /// `None` is full access.
    pub policy: Option<serde_json::Value>,
    pub ip_address_type: String,
    pub dns_record_ip_type: String,
    pub inbound_resolver_only: Option<bool>,
    pub regional_name: String,
    /// One in each subnet; kept in step with `subnet_ids`.
    pub interfaces: Vec<Interface>,
    pub hidden_zone_id: String,
    pub created: jiff::Timestamp,
    pub tags: Tags,
}

impl Endpoint {
    /// An available endpoint with no subnets, the VPC's default group and no private DNS.
    pub fn new(vpc_id: &str, service: &Service) -> Self {
        let id = ec2_id("vpce");
        Self {
            regional_name: format!("{id}-{}.{}", capital_id("", 8).to_lowercase(), service.base_dns_name()),
            id,
            vpc_id: vpc_id.into(),
            service_id: service.id.clone(),
            service_name: service.name.clone(),
            service_region: service.place.region.clone(),
            ip_address_type: "ipv4".into(),
            dns_record_ip_type: "ipv4".into(),
            hidden_zone_id: capital_id("Z0", 21),
            created: jiff::Timestamp::now(),
            ..Self::default()
        }
    }

    pub fn in_subnets(self, ids: &[impl AsRef<str>]) -> Self {
        Self { subnet_ids: owned(ids), ..self }
    }

    pub fn with_groups(self, ids: &[impl AsRef<str>]) -> Self {
        Self { group_ids: owned(ids), ..self }
    }

    pub fn with_private_dns(self, service: &Service) -> Self {
        Self { private_dns_name: Some(service.private_name.clone().expect("the service has a private name")), ..self }
    }

    pub fn in_state(self, state: EndpointState) -> Self {
        Self { state, ..self }
    }

    pub fn private_dns_enabled(&self) -> bool {
        self.private_dns_name.is_some()
    }

    pub fn zonal_names(&self) -> Vec<String> {
        let name = |at: &Interface| self.regional_name.replacen('.', &format!("-{}.", at.availability_zone), 1);
        self.interfaces.iter().map(name).collect()
    }

    /// The name of the zone that AWS keeps for its private DNS name.
    pub(in crate::aws) fn hidden_zone(&self) -> Option<&str> {
        self.private_dns_name.as_deref().map(|name| name.trim_start_matches("*."))
    }
}

/// An endpoint's network interface.
#[derive(Clone, Debug, PartialEq)]
pub struct Interface {
    pub id: String,
    pub subnet_id: String,
    pub availability_zone: String,
    pub addresses: Vec<IpAddr>,
    /// It carries traffic once the endpoint has been available with it.
    pub in_service: bool,
}
