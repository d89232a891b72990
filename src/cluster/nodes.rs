//! The EC2 instances behind the cluster's Nodes.

use std::time::Duration;

use k8s_openapi::api::core::v1::Node;
use kube::api::ObjectMeta;
use kube::{Api, Client, Resource};
use parking_lot::Mutex;
use serde::Deserialize;
use tokio::sync::Notify;

use crate::api::values::identifiers;
use crate::model::{Availability, Nodes};
use crate::operator::Metrics;
use crate::watch::Cache;

/// Each change has the instances described again, so the Nodes of one scale-up count as one.
const BATCH_PERIOD: Duration = Duration::from_secs(2);

/// A Node without its status, which is large.
#[derive(Clone, Debug, Deserialize, Resource)]
#[resource(inherit = Node)]
struct SlimNode {
    metadata: ObjectMeta,
    #[serde(default)]
    spec: NodeSpec,
}

#[derive(Clone, Debug, Default, Deserialize)]
struct NodeSpec {
    #[serde(rename = "providerID", default)]
    provider_id: String,
}

pub(super) struct NodeWatch {
    api: Api<SlimNode>,
    instance_ids: Cache<Option<String>>,
    /// `None` until the API server has answered.
    current: Mutex<Option<Nodes>>,
}

impl NodeWatch {
    pub fn new(kube: &Client, metrics: &Metrics) -> Self {
        Self {
            api: Api::all(kube.clone()),
            instance_ids: Cache::default().observed_by(metrics.watch_observer()),
            current: Mutex::default(),
        }
    }

    /// Never returns.
    pub async fn follow(&self, changed: impl Fn()) {
        let pending = Notify::new();
        let keep = |node: SlimNode| instance_id(&node.spec.provider_id);
        let publish = async {
            loop {
                pending.notified().await;
                let nodes = Some(self.summarize());
                if std::mem::replace(&mut *self.current.lock(), nodes.clone()) != nodes {
                    changed();
                    tokio::time::sleep(BATCH_PERIOD).await;
                }
            }
        };
        tokio::join!(self.instance_ids.follow(self.api.clone(), keep, |_| pending.notify_one()), publish);
    }

    pub fn is_loaded(&self) -> bool {
        self.current.lock().is_some()
    }

    pub fn get(&self) -> Nodes {
        self.current.lock().clone().unwrap_or_default()
    }

    fn summarize(&self) -> Nodes {
        if self.instance_ids.availability() == Availability::Forbidden {
            return Nodes { are_forbidden: true, ..Nodes::default() };
        }
        let nodes = self.instance_ids.all();
        let mut ids: Vec<String> = nodes.iter().filter_map(|(_, id)| id.clone()).collect();
        ids.sort();
        Nodes { instance_ids: ids.into(), count: nodes.len(), are_forbidden: false }
    }
}

/// The usual form is `aws:///<zone>/<id>`. Fargate's ends in a host name.
fn instance_id(provider_id: &str) -> Option<String> {
    let is_in_aws = provider_id.starts_with("aws:") || !provider_id.contains(':');
    identifiers::resource_id("i", provider_id.rsplit('/').next().filter(|_| is_in_aws)?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_ec2_node_has_an_instance_id() {
        for provider_id in ["aws:///us-east-1a/i-0abc", "aws:////i-0abc", "i-0abc"] {
            assert_eq!(instance_id(provider_id).as_deref(), Some("i-0abc"));
        }
        for provider_id in
            ["", "aws:///us-east-1a/0a-0b/fargate-ip-10-0-0-1.ec2.internal", "kind://docker/i-1", "aws:///a/i-*"]
        {
            assert_eq!(instance_id(provider_id), None);
        }
    }
}
