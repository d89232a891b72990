//! An object's status as a user reads it, declared apart from the operator's own types.

use std::collections::HashSet;

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

const AWS_STATES: &[&str] =
    &["", "pendingAcceptance", "pending", "available", "rejected", "failed", "expired", "deleting", "deleted"];

/// An absent field reads as empty.
#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    pub observed_generation: i64,
    pub conditions: Vec<Condition>,
    pub status: String,
    pub dns_path: String,
    pub region: String,
    pub infra_id: String,
    pub vpc_id: String,
    pub security_group_id: String,
    pub vpc_endpoint_id: String,
    pub vpc_endpoint_service_name: String,
    pub hosted_zone_id: String,
    pub resource_record_set: String,
    pub dns_names: Vec<String>,
    pub subnet_ids: Vec<String>,
    pub network_interface_ids: Vec<String>,
    pub route_table_ids: Vec<String>,
    pub zones: Vec<Value>,
    pub name_holder: NameHolder,
    pub service_id: String,
    pub service_name: String,
    pub zone_ids: Vec<String>,
    pub connections: Value,
    pub domain_verification: Value,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct NameHolder {
    pub vpc_endpoint_id: String,
    pub cluster_id: String,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition {
    #[serde(rename = "type")]
    pub kind: String,
    pub status: String,
    pub reason: String,
    pub message: String,
    pub observed_generation: i64,
    pub last_transition_time: String,
}

impl Status {
    pub fn of(object: &Value) -> Result<Self> {
        Ok(Option::deserialize(&object["status"])?.unwrap_or_default())
    }

    pub fn condition(&self, kind: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.kind == kind)
    }

    pub fn is_true(&self, kind: &str) -> bool {
        self.condition(kind).is_some_and(|condition| condition.status == "True")
    }

    pub fn is_ready(&self) -> bool {
        self.is_true("Ready")
    }

    pub fn is_standby(&self) -> bool {
        self.conditions.iter().any(|condition| condition.reason == "Standby" && condition.status == "True")
    }

    pub fn has(&self, kind: &str, holds: bool, reason: &str) -> bool {
        let status = if holds { "True" } else { "False" };
        self.condition(kind).is_some_and(|condition| condition.status == status && condition.reason == reason)
    }

    /// Whether it names an endpoint other than the earlier one.
    pub fn replaces(&self, earlier: &Self) -> bool {
        !self.vpc_endpoint_id.is_empty() && self.vpc_endpoint_id != earlier.vpc_endpoint_id
    }

    /// The zone's id without the `/hostedzone/` that it may be stored with.
    pub fn zone_id(&self) -> &str {
        self.hosted_zone_id.trim_start_matches("/hostedzone/")
    }

    #[track_caller]
    pub fn assert_has(&self, kind: &str, holds: bool, reason: &str) {
        assert!(self.has(kind, holds, reason), "expected {kind}={holds} ({reason}) in {:#?}", self.conditions);
    }

    #[track_caller]
    pub fn assert_mentions(&self, kind: &str, text: &str) {
        let condition = self.condition(kind);
        assert!(condition.is_some_and(|c| c.message.contains(text)), "{kind} should mention {text:?}: {condition:#?}");
    }

    /// What holds for every status that the operator writes.
    #[track_caller]
    pub fn assert_invariants(&self) {
        let require = |holds: bool, rule: &str| assert!(holds, "{rule}, but the status is {self:#?}");
        require(self.condition("Ready").is_some(), "there is always a Ready condition");
        require(AWS_STATES.contains(&self.status.as_str()), "`status` holds only AWS's own words");
        let mut kinds = HashSet::new();
        for condition in &self.conditions {
            require(kinds.insert(&condition.kind), "each condition appears once");
            require(condition.observed_generation > 0, "each condition has an observedGeneration");
            require(!condition.reason.is_empty(), "each condition has a reason");
            require(condition.status == "True" || !condition.message.is_empty(), "a failing condition has a message");
        }
        require(self.condition("Stalled").is_none() || self.is_true("Stalled"), "Stalled is True or absent");
        if self.is_ready() && !self.dns_path.is_empty() {
            let has_endpoint = !self.vpc_endpoint_id.is_empty() || self.has("Ready", true, "Standby");
            require(has_endpoint, "a Ready object has an endpoint, unless it is a gateway on standby");
        }
        if self.is_standby() {
            require(!self.name_holder.vpc_endpoint_id.is_empty(), "a standby names the holder");
        }
    }
}
