//! A failed call, typed by what should happen next.

/// Why AWS will not turn private DNS on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    AwaitingAcceptance,
    NoName,
    Unverified,
    NameTaken,
    VpcDnsDisabled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Denied,
    /// None could be had, or AWS does not accept them.
    Credentials,
    Throttled,
    /// Never sent: it waited its turn behind the operator's own rate limit, or leadership was lost.
    Queued,
    /// A timeout or a server error. A write may have been applied.
    Unavailable,
    /// It was planned on a view that no longer holds, or that AWS has yet to catch up with.
    Stale,
    /// What it names does not exist.
    Gone,
    /// The idempotency token was used before.
    TokenUsed,
    /// Something else still uses what was to be deleted.
    InUse,
    Quota,
    VpcFull,
    /// A subnet cannot join while another of its zone is attached.
    ZoneOccupied,
    PrivateDns(Refusal),
    /// How AWS says that a dry run would have been allowed.
    DryRunPassed,
    /// The request itself is wrong.
    Invalid,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{action}: {message}")]
pub struct Failure {
    pub class: Class,
    /// The IAM action, as in `ec2:CreateTags`.
    pub action: &'static str,
    /// Free of secrets, and of request ids that would change status on every try.
    pub message: String,
}

impl Failure {
    pub fn new(class: Class, action: &'static str, message: impl Into<String>) -> Self {
        Self { class, action, message: message.into() }
    }
}
