//! The reads that objects share, and how a plan asks for them.

use std::sync::Arc;

use jiff::Timestamp;

use super::{
    Connection, EndpointService, Endpoints, Failure, Groups, Instances, Records, Rules, Subnet, Table, Tags, Vpc, Zone,
    ZoneSummary,
};
use crate::api::values::ZoneId;

/// A read in one account and region.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Query {
    Endpoints,
    Groups,
    Rules,
    Subnets,
    Vpcs,
    Service {
        name: String,
        region: Option<String>,
    },
    /// The addresses of these network interfaces.
    Addresses(Vec<String>),
    /// A dry run of revoking this ingress rule.
    MayRevoke {
        group_id: String,
        rule_id: String,
    },
    PendingConnections,
    VpcZones(String),
    Zone(ZoneId),
    ZoneTags(ZoneId),
    Records(ZoneId),
    /// The network interfaces of these instances.
    Instances(Arc<[String]>),
}

impl Query {
    /// The word for it in logs and metrics.
    pub fn resource(&self) -> &'static str {
        match self {
            Self::Endpoints => "endpoints",
            Self::Groups => "security_groups",
            Self::Rules => "security_group_rules",
            Self::Subnets => "subnets",
            Self::Vpcs => "vpcs",
            Self::Service { .. } => "endpoint_services",
            Self::Addresses(_) => "network_interfaces",
            Self::MayRevoke { .. } => "revoke_permission",
            Self::PendingConnections => "pending_connections",
            Self::VpcZones(_) => "vpc_zones",
            Self::Zone(_) => "zones",
            Self::ZoneTags(_) => "zone_tags",
            Self::Records(_) => "records",
            Self::Instances(_) => "instances",
        }
    }

    /// Two identities of one account can get different answers to it.
    pub(crate) fn depends_on_caller(&self) -> bool {
        matches!(self, Self::Service { .. } | Self::MayRevoke { .. })
    }

    /// Roles made for the Go operator may not make it. A plan can do without, so a denial is no fault.
    pub(crate) fn is_optional(&self) -> bool {
        matches!(self, Self::Instances(_))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    Endpoints(Arc<Endpoints>),
    Groups(Arc<Groups>),
    Rules(Arc<Rules>),
    Subnets(Arc<Table<Subnet>>),
    Vpcs(Arc<Table<Vpc>>),
    Service(Arc<EndpointService>),
    Addresses(Vec<String>),
    MayRevoke(bool),
    PendingConnections(Arc<Vec<Connection>>),
    VpcZones(Arc<Vec<ZoneSummary>>),
    Zone(Arc<Zone>),
    ZoneTags(Tags),
    Records(Arc<Records>),
    Instances(Arc<Instances>),
    /// AWS says that the service or zone does not exist.
    Missing,
}

impl Answer {
    /// Continues an earlier answer to the same query. Says whether something went missing and wants a second look.
    pub fn follow(&mut self, earlier: &Self, now: Timestamp) -> bool {
        fn follow<T: super::Row>(table: &mut Arc<Table<T>>, earlier: &Arc<Table<T>>, now: Timestamp) -> bool {
            if table != earlier {
                Arc::make_mut(table).follow(earlier, now);
            }
            table.awaits_confirmation()
        }
        match (self, earlier) {
            (Self::Endpoints(table), Self::Endpoints(earlier)) => follow(table, earlier, now),
            (Self::Groups(table), Self::Groups(earlier)) => follow(table, earlier, now),
            (Self::Rules(table), Self::Rules(earlier)) => follow(table, earlier, now),
            (Self::Subnets(table), Self::Subnets(earlier)) => follow(table, earlier, now),
            (Self::Vpcs(table), Self::Vpcs(earlier)) => follow(table, earlier, now),
            _ => false,
        }
    }
}

/// How often a read is repeated. The fastest that any object asks for wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pace {
    /// Something is about to change.
    Fast,
    /// A change must be noticed in seconds.
    Watchful,
    /// Drift: every `syncPeriod`.
    Routine,
    /// What hardly ever changes.
    Rare,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Need {
    pub pace: Pace,
    /// The read must have begun no earlier than this.
    pub since: Option<Timestamp>,
}

impl Pace {
    pub fn since(self, since: impl Into<Option<Timestamp>>) -> Need {
        Need { pace: self, since: since.into() }
    }
}

impl From<Pace> for Need {
    fn from(pace: Pace) -> Self {
        pace.since(None)
    }
}

#[derive(Clone, Debug)]
pub struct Snapshot {
    pub answer: Answer,
    /// When the read began.
    pub as_of: Timestamp,
}

#[derive(Clone, Debug)]
pub enum Unread {
    Loading,
    Failed(Failure),
}

/// AWS as last seen, with the operator's own writes laid over it. Never waits.
pub trait Cloud {
    fn read(&self, query: Query, need: Need) -> Result<Snapshot, Unread>;
}
