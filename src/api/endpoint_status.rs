//! What the operator reports about a VpcEndpoint.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::unset::{is_unset, never_observed};

/// What exists in AWS for this object, and whether it works.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct VpcEndpointStatus {
    /// The generation of the spec that this status describes, or -1 before the operator has seen the object.
    #[serde(default = "never_observed")]
    pub observed_generation: i64,
    /// The endpoint's state in AWS's own words, such as `pendingAcceptance` or `available`.
    #[serde(skip_serializing_if = "is_unset")]
    pub status: String,
    /// The endpoint's id.
    #[serde(skip_serializing_if = "is_unset")]
    pub vpc_endpoint_id: String,
    /// The service that the endpoint connects to.
    #[serde(skip_serializing_if = "is_unset")]
    pub vpc_endpoint_service_name: String,
    /// The id of the security group that the operator manages.
    #[serde(skip_serializing_if = "is_unset")]
    pub security_group_id: String,
    /// The VPC that was chosen.
    #[serde(skip_serializing_if = "is_unset")]
    pub vpc_id: String,
    /// The endpoint's region.
    #[serde(skip_serializing_if = "is_unset")]
    pub region: String,
    /// The cluster id in the names and tags of the AWS resources.
    #[serde(skip_serializing_if = "is_unset")]
    pub infra_id: String,
    /// How the endpoint's name is published. Decided when the first endpoint is created.
    #[serde(skip_serializing_if = "is_unset")]
    pub dns_path: Option<DnsPath>,
    /// The names by which pods reach the service, the main one first.
    #[serde(skip_serializing_if = "is_unset")]
    pub dns_names: Vec<String>,
    /// The Route53 zone in use.
    #[serde(skip_serializing_if = "is_unset")]
    pub hosted_zone_id: String,
    /// The name of the Route53 record that this object holds.
    #[serde(skip_serializing_if = "is_unset")]
    pub resource_record_set: String,
    /// `Ready` is true when a pod in this cluster can connect by the promised name. `Stalled` is present when only a
    /// person can mend the object.
    #[serde(skip_serializing_if = "is_unset")]
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub enum DnsPath {
    PrivateDns,
    Route53,
    ExternalDns,
    None,
}

impl DnsPath {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::PrivateDns => "PrivateDns",
            Self::Route53 => "Route53",
            Self::ExternalDns => "ExternalDns",
            Self::None => "None",
        }
    }
}
