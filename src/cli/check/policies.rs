//! `check --config`: what the config's namespace policies would refuse, as far as that shows without a cluster.

use std::collections::{BTreeMap, BTreeSet};

use crate::api::endpoint_service::VpcEndpointService;
use crate::api::field_error::Invalid;
use crate::api::{VpcEndpoint, VpcEndpointAcceptance, VpcEndpointTemplate};
use crate::config::{AppliedPolicy, Config};
use crate::document::{Diagnostic, Document, Severity};
use crate::plan::policy::{self, Refusals};

/// The default has no policy.
#[derive(Default)]
pub struct Policies {
    config: Config,
    operator_namespace: String,
    /// For objects that name none.
    namespace: Option<String>,
    /// The names of the VpcEndpoints that have been allowed so far, by namespace.
    allowed: BTreeMap<String, BTreeSet<String>>,
}

impl Policies {
    pub fn new(config: Config, operator_namespace: String, namespace: Option<String>) -> Self {
        Self { config, operator_namespace, namespace, allowed: BTreeMap::new() }
    }

    pub fn check(&mut self, document: &Document) -> Vec<Diagnostic> {
        let written = document.value["metadata"]["namespace"].as_str().filter(|namespace| !namespace.is_empty());
        let policy = match written.or(self.namespace.as_deref()) {
            _ if self.config.namespace_policies.is_empty() => None,
            Some(namespace) => self.config.policy_for(namespace, &self.operator_namespace),
            None => {
                let invalid = Invalid::new("is not set, so no policy was checked", "set it, or pass --namespace");
                return vec![document.locate(Severity::Warning, invalid.at("metadata.namespace"))];
            }
        };
        let refusals = policy.and_then(|policy| self.refusals(&policy, document)).unwrap_or_default();
        let with_reason = |error| {
            let diagnostic = document.locate(Severity::Error, error);
            Diagnostic { problem: format!("NotAllowed: {}", diagnostic.problem), ..diagnostic }
        };
        refusals.into_iter().map(with_reason).collect()
    }

    /// `None` for an invalid object, which has its errors already.
    fn refusals(&mut self, policy: &AppliedPolicy, document: &Document) -> Option<Refusals> {
        Some(match document.text("kind") {
            "VpcEndpointAcceptance" => {
                let spec = document.deserialize::<VpcEndpointAcceptance>().ok()?.spec.validate().ok()?;
                policy::of_acceptance(policy, spec.assume_role_arn.as_deref())
            }
            "VpcEndpointService" => {
                policy::of_service(policy, &document.deserialize::<VpcEndpointService>().ok()?.spec.validate().ok()?)
            }
            "VpcEndpointTemplate" => {
                let spec = document.deserialize::<VpcEndpointTemplate>().ok()?.spec.template.spec.validate().ok()?;
                let mut of_child = policy::offline(policy, &self.config, &spec);
                of_child.iter_mut().for_each(|error| error.field.insert_str(0, "spec.template."));
                [policy::of_template(policy), of_child].concat()
            }
            _ => {
                let object = document.deserialize::<VpcEndpoint>().ok()?;
                let mut refusals = policy::offline(policy, &self.config, &object.spec.validate().ok()?);
                let (others, name) = (self.allowed.entry(policy.namespace.clone()).or_default(), object.metadata.name?);
                others.remove(&name);
                refusals.extend(policy::too_many(policy, others.len()).filter(|_| refusals.is_empty()));
                others.extend(refusals.is_empty().then_some(name));
                refusals
            }
        })
    }
}
