//! What lies between a node and an endpoint, and no operator manages.

use std::ops::RangeInclusive;

use ipnet::IpNet;

use super::{canonical_name, ec2_id};

pub const AMAZON_PROVIDED_DNS: &str = "AmazonProvidedDNS";

/// A Route 53 Resolver rule. The root is the empty domain.
#[derive(Clone, Debug, PartialEq)]
pub struct ResolverRule {
    pub id: String,
    pub domain: String,
    /// Otherwise it is a system rule, which leaves the name to the VPC's resolver.
    pub forwards: bool,
}

impl ResolverRule {
    pub fn forward(domain: &str) -> Self {
        Self { id: ec2_id("rslvr-rr"), domain: canonical_name(domain), forwards: true }
    }

    pub fn system(domain: &str) -> Self {
        Self { forwards: false, ..Self::forward(domain) }
    }
}

/// A network ACL. The first entry that matches decides, and a packet that none matches is denied.
#[derive(Clone, Debug, PartialEq)]
pub struct Acl {
    pub id: String,
    pub entries: Vec<AclEntry>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AclEntry {
    pub egress: bool,
    pub allows: bool,
    pub block: IpNet,
    /// TCP ports, or else all traffic.
    pub ports: Option<RangeInclusive<u16>>,
}

impl Acl {
    /// It allows everything, as a VPC's default one does.
    pub fn open() -> Self {
        let entry = |egress| AclEntry { egress, allows: true, block: IpNet::default(), ports: None };
        Self { id: ec2_id("acl"), entries: vec![entry(false), entry(true)] }
    }

    pub fn denying_inbound(self, ports: RangeInclusive<u16>) -> Self {
        self.denying(false, ports)
    }

    pub fn denying_outbound(self, ports: RangeInclusive<u16>) -> Self {
        self.denying(true, ports)
    }

    fn denying(mut self, egress: bool, ports: RangeInclusive<u16>) -> Self {
        self.entries.insert(0, AclEntry { egress, allows: false, block: IpNet::default(), ports: Some(ports) });
        self
    }

    pub(in crate::aws) fn allows(&self, egress: bool, peer: IpNet, port: u16) -> bool {
        let matches = |entry: &&AclEntry| {
            entry.egress == egress
                && entry.block.contains(&peer)
                && entry.ports.as_ref().is_none_or(|ports| ports.contains(&port))
        };
        self.entries.iter().find(matches).is_some_and(|entry| entry.allows)
    }
}
