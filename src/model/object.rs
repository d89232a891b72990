//! Kubernetes objects of any kind: their keys, and whether the kind can be read.

/// An object's namespace, empty if it has none, and its name.
pub type Key = (String, String);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Availability {
    /// Not listed yet.
    Unknown,
    Listed,
    /// The cluster does not serve the kind.
    KindAbsent,
    Forbidden,
    /// It has never been listed: the API server fails, as it does when the kind's conversion webhook is down.
    Failing,
}
