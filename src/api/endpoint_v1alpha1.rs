//! The deprecated version of VpcEndpoint. It is served without conversion, so only its schema is needed.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::endpoint::NamedObject;
use super::unset::is_unset;

/// The connection that is wanted. Only the fields that v1alpha2 shares are stored.
#[derive(CustomResource, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "avo.openshift.io",
    version = "v1alpha1",
    kind = "VpcEndpoint",
    namespaced,
    shortname = "vpce",
    status = "Status",
    deprecated = "avo.openshift.io/v1alpha1 VpcEndpoint is deprecated and its DNS fields are ignored; use v1alpha2",
    doc = "A VpcEndpoint is an AWS PrivateLink connection. This version is deprecated; use v1alpha2.",
    printcolumn(name = "Status", type_ = "string", json_path = ".status.status"),
    printcolumn(name = "ID", type_ = "string", json_path = ".status.vpcEndpointId"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["securityGroup"]))]
pub struct Spec {
    /// The endpoint service to connect to.
    #[serde(skip_serializing_if = "is_unset")]
    pub service_name: String,
    /// Who may reach the endpoint.
    #[serde(skip_serializing_if = "is_unset")]
    pub security_group: SecurityGroup,
    /// Ignored. In v1alpha2, use `customDns.route53PrivateHostedZone.record.hostname`.
    #[serde(skip_serializing_if = "is_unset")]
    pub subdomain_name: String,
    /// Ignored. In v1alpha2, use `customDns.route53PrivateHostedZone.domainName`.
    #[serde(skip_serializing_if = "is_unset")]
    pub addtl_hosted_zone_name: String,
    /// Ignored. In v1alpha2, use `customDns.route53PrivateHostedZone.record.externalNameService`.
    #[serde(skip_serializing_if = "is_unset")]
    pub external_name_service: NamedObject,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct SecurityGroup {
    /// Traffic that may reach the endpoint from the cluster's nodes.
    #[serde(skip_serializing_if = "is_unset")]
    pub ingress_rules: Vec<Rule>,
    /// Traffic that may leave the endpoint for the cluster's nodes.
    #[serde(skip_serializing_if = "is_unset")]
    pub egress_rules: Vec<Rule>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Rule {
    /// The IP protocol, by name or number.
    #[serde(skip_serializing_if = "is_unset")]
    pub protocol: String,
    /// The first port of the range.
    #[serde(skip_serializing_if = "is_unset")]
    pub from_port: i32,
    /// The last port of the range.
    #[serde(skip_serializing_if = "is_unset")]
    pub to_port: i32,
}

/// What exists in AWS for this object.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    /// The endpoint's state in AWS's own words.
    #[serde(skip_serializing_if = "is_unset")]
    pub status: String,
    /// The endpoint's id.
    #[serde(skip_serializing_if = "is_unset")]
    pub vpc_endpoint_id: String,
    /// The id of the security group that the operator manages.
    #[serde(skip_serializing_if = "is_unset")]
    pub security_group_id: String,
    /// The same conditions as in v1alpha2.
    #[serde(skip_serializing_if = "is_unset")]
    pub conditions: Vec<Condition>,
}
