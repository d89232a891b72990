//! Load balancers, and the Services that they are made for.

use std::collections::BTreeSet;

use super::Tags;
use crate::api::values::identifiers;

/// A Kubernetes Service of type LoadBalancer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct LoadBalancerService {
    /// `<namespace>/<name>`.
    pub key: String,
    /// From its status, so it proves nothing.
    pub hostname: Option<String>,
    pub tcp_ports: Vec<u16>,
    pub is_deleted: bool,
}

impl LoadBalancerService {
    /// The name in a Network Load Balancer's hostname, `<name>-<id>.elb.<region>.…`. The other types have the region first.
    pub fn load_balancer_name(&self) -> Option<&str> {
        let (label, domain) = self.hostname.as_ref()?.split_once('.')?;
        let (name, _) = label.rsplit_once('-').filter(|_| domain.starts_with("elb."))?;
        Some(name).filter(|name| identifiers::made_of(name, 32, "-"))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LoadBalancer {
    pub(crate) arn: String,
    pub(crate) name: String,
    pub(crate) hostname: String,
    pub(crate) is_network: bool,
    /// AWS's word, such as `provisioning` or `active`.
    pub(crate) state: String,
    pub(crate) zones: BTreeSet<String>,
    pub(crate) subnet_ids: Vec<String>,
    /// The security groups that apply to consumers' traffic. None if enforcement is off.
    pub(crate) enforced_group_ids: Vec<String>,
    pub(crate) tags: Tags,
}
