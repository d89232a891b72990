//! Access keys, roles and what each principal may do.

use std::collections::{BTreeSet, HashMap};
use std::time::Instant;

use super::capital_id;

/// What the IAM role of an existing installation of the Go operator allows.
pub const EXISTING_INSTALLATION_ACTIONS: &[&str] = &[
    "ec2:AcceptVpcEndpointConnections",
    "ec2:AuthorizeSecurityGroupEgress",
    "ec2:AuthorizeSecurityGroupIngress",
    "ec2:CreateSecurityGroup",
    "ec2:CreateTags",
    "ec2:CreateVpcEndpoint",
    "ec2:DeleteSecurityGroup",
    "ec2:DeleteVpcEndpoints",
    "ec2:DescribeSecurityGroupRules",
    "ec2:DescribeSecurityGroups",
    "ec2:DescribeSubnets",
    "ec2:DescribeVpcEndpointConnections",
    "ec2:DescribeVpcEndpointServices",
    "ec2:DescribeVpcEndpoints",
    "ec2:DescribeVpcs",
    "ec2:ModifyVpcEndpoint",
    "route53:ChangeResourceRecordSets",
    "route53:ChangeTagsForResource",
    "route53:CreateHostedZone",
    "route53:CreateVPCAssociationAuthorization",
    "route53:DeleteHostedZone",
    "route53:GetHostedZone",
    "route53:ListHostedZonesByVPC",
    "route53:ListResourceRecordSets",
    "route53:ListTagsForResource",
    "sts:AssumeRole",
];

/// An access key, valid in the simulator alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Credentials {
    /// The principal, for `Aws::deny`, `Calls::by` and the like.
    pub arn: String,
    pub access_key_id: String,
    pub secret_access_key: String,
}

#[derive(Clone)]
pub(super) struct Identity {
    pub account: String,
    /// The user or role.
    pub arn: String,
    pub session: Option<Session>,
}

#[derive(Clone)]
pub(super) struct Session {
    pub token: String,
    pub expires: Instant,
}

impl Identity {
    pub fn user(account: &str, arn: String) -> Self {
        Self { account: account.into(), arn, session: None }
    }
}

#[derive(Default)]
pub(super) struct Policy {
    pub allowed: BTreeSet<String>,
    pub denied: BTreeSet<String>,
    /// By the organization's service control policy.
    pub forbidden: BTreeSet<String>,
    /// If there are any, each EC2 write must also meet their resources and conditions.
    pub statements: Vec<serde_json::Value>,
}

#[derive(Default)]
pub(super) struct Iam {
    pub keys: HashMap<String, Identity>,
    /// Each role's account, by ARN.
    pub roles: HashMap<String, String>,
    pub global_sts_host: Option<String>,
    policies: HashMap<String, Policy>,
}

impl Iam {
    pub fn issue(&mut self, identity: Identity) -> Credentials {
        let credentials = Credentials {
            arn: identity.arn.clone(),
            access_key_id: capital_id("SANDBOX", 20),
            secret_access_key: capital_id("dummy", 40),
        };
        self.keys.insert(credentials.access_key_id.clone(), identity);
        credentials
    }

    pub fn set_policy(&mut self, arn: &str, allowed: BTreeSet<String>) {
        self.policies.insert(arn.into(), Policy { allowed, ..Policy::default() });
    }

    pub fn policy(&mut self, arn: &str) -> &mut Policy {
        self.policies.entry(arn.into()).or_insert_with(|| Policy { allowed: ["*".into()].into(), ..Policy::default() })
    }

    pub fn statements(&self, arn: &str) -> Option<&[serde_json::Value]> {
        self.policies.get(arn).map(|policy| &policy.statements[..]).filter(|statements| !statements.is_empty())
    }

    /// Why the principal may not do this, in IAM's words.
    pub fn objection(&self, arn: &str, action: &str) -> Option<String> {
        let covers =
            |pattern: &String| pattern.strip_suffix('*').map_or(pattern == action, |to| action.starts_with(to));
        let policy = self.policies.get(arn)?;
        if policy.forbidden.iter().any(covers) {
            return Some("with an explicit deny in a service control policy".into());
        }
        let is_allowed = policy.allowed.iter().any(covers) && !policy.denied.iter().any(covers);
        (!is_allowed).then(|| not_allowed(action))
    }
}

pub(super) fn not_allowed(action: &str) -> String {
    format!("because no identity-based policy allows the {action} action")
}
