//! Why something is not as wanted. One reason word serves the condition, the Event and the metric.

use std::borrow::Cow;

use crate::model::{Class, Failure};

/// The reasons of conditions, besides AWS's own state words.
pub mod reason {
    macro_rules! reasons {
        ($($name:ident = $word:literal,)*) => {
            $(pub const $name: &str = $word;)*
            pub const ALL: &[&str] = &[$($word),*];
        };
    }

    reasons! {
        CONNECTED = "Connected",
        VALIDATED = "Validated",
        CREATED = "Created",
        RECONCILED = "Reconciled",
        TAGS_VERIFIED = "TagsVerified",
        ENABLED = "Enabled",
        PRIVATE_DNS_ENABLED = "PrivateDnsEnabled",
        STANDBY = "Standby",
        PROGRESSING = "Progressing",
        REPLACING = "Replacing",
        SUSPENDED = "Suspended",
        DELETING = "Deleting",
        DRAINING = "Draining",
        INVALID_SPEC = "InvalidSpec",
        REFERENCE_NOT_FOUND = "ReferenceNotFound",
        REFERENCE_NOT_ALLOWED = "ReferenceNotAllowed",
        KIND_UNAVAILABLE = "KindUnavailable",
        CLUSTER_UNKNOWN = "ClusterUnknown",
        CHANGE_REFUSED = "ChangeRefused",
        ADOPTION_REFUSED = "AdoptionRefused",
        SERVICE_NOT_FOUND = "ServiceNotFound",
        NO_SUBNETS = "NoSubnets",
        NO_RULE_SOURCE = "NoRuleSource",
        NO_INGRESS_RULES = "NoIngressRules",
        NODES_NOT_ADMITTED = "NodesNotAdmitted",
        ENDPOINT_BYPASSED = "EndpointBypassed",
        NO_ENDPOINT_DNS_NAME = "NoEndpointDnsName",
        ZONE_NOT_FOUND = "ZoneNotFound",
        ZONE_NOT_ASSOCIATED = "ZoneNotAssociated",
        DOMAIN_NOT_ALLOWED = "DomainNotAllowed",
        CONFLICT = "Conflict",
        PEER_UNREACHABLE = "PeerUnreachable",
        PEER_NOT_ADMITTED = "PeerNotAdmitted",
        WOULD_CUT_OFF_PEER = "WouldCutOffPeer",
        AWAITING_ACCEPTANCE = "AwaitingAcceptance",
        DOMAIN_NOT_VERIFIED = "DomainNotVerified",
        NO_PRIVATE_DNS_NAME = "NoPrivateDnsName",
        VPC_DNS_DISABLED = "VpcDnsDisabled",
        OPERATOR_FLAG_OFF = "OperatorFlagOff",
        CREATED_WITHOUT = "CreatedWithout",
        DIFFERENCES_HELD = "DifferencesHeld",
        SHARED_ENDPOINT = "SharedEndpoint",
        ROLE_IGNORED = "RoleIgnored",
        ACCESS_DENIED = "AccessDenied",
        CREDENTIALS_UNAVAILABLE = "CredentialsUnavailable",
        THROTTLED = "Throttled",
        UNAVAILABLE = "Unavailable",
        QUOTA_EXCEEDED = "QuotaExceeded",
        DEPENDENCY_VIOLATION = "DependencyViolation",
        REQUEST_REFUSED = "RequestRefused",
        WRITE_HAD_NO_EFFECT = "WriteHadNoEffect",

        PUBLIC_SUBNETS = "PublicSubnets",
        OTHER_WORKLOADS_SHUT_OUT = "OtherWorkloadsShutOut",
        ZONE_NAME_REPEATED = "ZoneNameRepeated",
        TAG_SKIPPED = "TagSkipped",
    }
}

/// What happens next. Ordered by how much it deserves attention.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// AWS, a provider or another cluster is working on it.
    Waiting,
    /// It failed, and is tried again with backoff.
    Retrying,
    /// Only a person can mend it.
    Stalled,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub kind: Kind,
    pub reason: Cow<'static, str>,
    pub message: String,
    /// We could not look, which is no evidence against what was reported before.
    pub unverified: bool,
}

pub(super) type Step<T = ()> = Result<T, Problem>;

impl Problem {
    pub fn new(kind: Kind, reason: &'static str, message: impl Into<String>) -> Self {
        Self { kind, reason: reason.into(), message: message.into(), unverified: false }
    }

    pub fn stalled(reason: &'static str, message: impl Into<String>) -> Self {
        Self::new(Kind::Stalled, reason, message)
    }

    pub fn waiting(reason: &'static str, message: impl Into<String>) -> Self {
        Self::new(Kind::Waiting, reason, message)
    }

    pub fn progressing(message: impl Into<String>) -> Self {
        Self::waiting(reason::PROGRESSING, message)
    }

    pub fn unverified(self) -> Self {
        Self { unverified: true, ..self }
    }
}

impl From<&Failure> for Problem {
    fn from(failure: &Failure) -> Self {
        let (kind, reason, cure) = match failure.class {
            Class::Denied => return Self::stalled(reason::ACCESS_DENIED, failure.explain_denial()),
            Class::Queued => return Self::progressing(format!("Waiting for a turn to call {}", failure.action)),
            Class::Credentials => (Kind::Retrying, reason::CREDENTIALS_UNAVAILABLE, "check the AWS credentials"),
            Class::Throttled => (Kind::Retrying, reason::THROTTLED, "slowing down and trying again"),
            Class::Unavailable => (Kind::Retrying, reason::UNAVAILABLE, "trying again"),
            Class::InUse => (Kind::Retrying, reason::DEPENDENCY_VIOLATION, "detach what still uses it, if this lasts"),
            Class::Quota | Class::VpcFull => {
                (Kind::Stalled, reason::QUOTA_EXCEEDED, "raise the quota, or free some of it")
            }
            Class::Stale | Class::Gone | Class::TokenUsed => (Kind::Retrying, reason::REQUEST_REFUSED, "trying again"),
            Class::ZoneOccupied | Class::PrivateDns(_) | Class::DryRunPassed | Class::Invalid => {
                (Kind::Stalled, reason::REQUEST_REFUSED, "correct the spec or what it refers to")
            }
        };
        Self::new(kind, reason, format!("{} failed: {}; {cure}", failure.action, failure.message.trim_end_matches('.')))
    }
}
