//! What is said of an object besides its status: logs, Events and metrics.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::{Resource, ResourceExt};

use super::Driver;
use crate::api::{DnsPath, VpcEndpoint, VpcEndpointStatus, conditions};
use crate::clock;
use crate::model::{Class, Failure, State};
use crate::operator::Metrics;
use crate::operator::metrics::{CleanupFailure, EndpointSeries};
use crate::plan::{Action, Problem, condition, reason};

impl Driver {
    fn normal(&self, object: &VpcEndpoint, reason: &str, message: &str) {
        tracing::info!(namespace = object.namespace(), name = object.name_any(), reason, "{message}");
        self.ctx.events.normal(object.object_ref(&()), reason, message);
    }

    fn warning(&self, object: &VpcEndpoint, reason: &str, message: &str) {
        tracing::warn!(namespace = object.namespace(), name = object.name_any(), reason, "{message}");
        self.ctx.events.warning(object.object_ref(&()), reason, message);
    }

    pub(super) fn announce_action(
        &self,
        object: &VpcEndpoint,
        action: &Action,
        result: Result<Option<&str>, &Failure>,
    ) {
        let failure = match result {
            Ok(None) => return self.normal(object, action.event_reason(), &format!("Done: {action}")),
            Ok(Some(id)) => return self.normal(object, action.event_reason(), &format!("Done, as {id}: {action}")),
            Err(failure) => failure,
        };
        let problem = Problem::from(failure);
        let message = format!("Could not {action}. {}", problem.message);
        match failure.class {
            Class::Queued => {}
            // Part of the ordinary course of things, and in a condition if it lasts.
            Class::Stale | Class::Gone | Class::TokenUsed | Class::PrivateDns(_) => {
                tracing::info!(namespace = object.namespace(), name = object.name_any(), "{message}");
            }
            _ if object.metadata.deletion_timestamp.is_none() => self.warning(object, &problem.reason, &message),
            Class::InUse => self.cleanup_failed(object, CleanupFailure::DependencyViolation, &message),
            Class::Credentials => self.cleanup_failed(object, CleanupFailure::AwsClientNotEstablished, &message),
            _ => self.cleanup_failed(object, CleanupFailure::Error, &message),
        }
    }

    /// Each pass has them again, and only Events leave out repeats.
    pub(super) fn announce_warnings(&self, object: &VpcEndpoint, warnings: &[Problem]) {
        for warning in warnings {
            self.ctx.events.warning(object.object_ref(&()), &warning.reason, &warning.message);
        }
    }

    pub(super) fn announce_unresolved(&self, object: &VpcEndpoint, problem: &Problem) {
        if object.metadata.deletion_timestamp.is_some() {
            self.cleanup_failed(object, CleanupFailure::AwsClientNotEstablished, &problem.message);
        }
    }

    fn cleanup_failed(&self, object: &VpcEndpoint, cause: CleanupFailure, message: &str) {
        self.ctx.metrics.cleanup_failed(cause);
        self.warning(object, if cause == CleanupFailure::Error { "CleanupFailed" } else { "CleanupBlocked" }, message);
    }

    pub(super) fn announce_cleanup_started(&self, object: &VpcEndpoint) {
        self.normal(object, "CleanupStarted", "Cleaning up what was made for this object");
    }

    pub(super) fn announce_cleanup_complete(&self, object: &VpcEndpoint) {
        self.normal(object, "CleanupComplete", "Cleanup is complete");
    }

    /// `object` still has the status that `status` replaces.
    pub(super) fn announce_status(&self, object: &VpcEndpoint, status: &VpcEndpointStatus) {
        let before = object.status.as_ref().map_or(&[][..], |status| &status.conditions);
        for condition in &status.conditions {
            let earlier = conditions::find(before, &condition.type_);
            if earlier
                .is_some_and(|earlier| (&earlier.status, &earlier.reason) == (&condition.status, &condition.reason))
            {
                continue;
            }
            let was_true = earlier.is_some_and(|earlier| earlier.status == "True");
            match (condition.type_.as_str(), condition.status == "True") {
                (condition::READY, true) => self.normal(object, &condition.reason, &condition.message),
                // A failed read blocks cleanup too, and has no action to report it.
                (condition::READY, false) if object.metadata.deletion_timestamp.is_some() => {
                    match condition.reason.as_str() {
                        reason::ACCESS_DENIED | reason::UNAVAILABLE | reason::THROTTLED => {
                            self.cleanup_failed(object, CleanupFailure::Error, &condition.message)
                        }
                        reason::CREDENTIALS_UNAVAILABLE => {
                            self.cleanup_failed(object, CleanupFailure::AwsClientNotEstablished, &condition.message)
                        }
                        _ => {}
                    }
                }
                (condition::READY, false) if condition.reason == reason::PEER_UNREACHABLE || was_true => {
                    self.warning(object, &condition.reason, &condition.message);
                }
                (condition::STALLED | condition::DEGRADED | condition::INHERITED, true) => {
                    self.warning(object, &condition.reason, &condition.message)
                }
                (name, true) if !was_true => self.time_provisioning(object, name, earlier, status.dns_path),
                _ => {}
            }
        }
    }

    /// From when the part was found wanting, so that repairing an old object does not look like slow provisioning.
    fn time_provisioning(&self, object: &VpcEndpoint, name: &str, earlier: Option<&Condition>, path: Option<DnsPath>) {
        let observe = match name {
            condition::GROUP => Metrics::security_group_became_ready,
            condition::ENDPOINT => Metrics::endpoint_became_ready,
            condition::RECORD if path == Some(DnsPath::Route53) => Metrics::route53_became_ready,
            _ => return,
        };
        let is_new = object.status.as_ref().is_none_or(|status| !status.names_resources());
        let created = object.creation_timestamp().map(|time| time.0.max(self.started)).filter(|_| is_new);
        if let Some(since) = earlier.map(|earlier| earlier.last_transition_time.0).or(created) {
            observe(&self.ctx.metrics, clock::since(since));
        }
    }

    pub(super) fn export(&self, object: &VpcEndpoint) {
        let blank = VpcEndpointStatus::default();
        let status = object.status.as_ref().unwrap_or(&blank);
        let ready = conditions::find(&status.conditions, condition::READY);
        let since = ready.map(|ready| ready.last_transition_time.clone()).or_else(|| object.creation_timestamp());
        let series = EndpointSeries {
            vpce_id: status.vpc_endpoint_id.as_str().into(),
            pending_acceptance: status.status == State::PendingAcceptance.as_str(),
            dns_path: status.dns_path,
            not_ready_since: since
                .map(|time| time.0)
                .filter(|_| !conditions::is_true(&status.conditions, condition::READY)),
            reason: ready.map_or(reason::PROGRESSING, |ready| &ready.reason).into(),
            stalled: conditions::is_true(&status.conditions, condition::STALLED),
            deleting_since: object.metadata.deletion_timestamp.as_ref().map(|time| time.0),
        };
        self.ctx.metrics.set_endpoint(&object.namespace().unwrap_or_default(), &object.name_any(), series);
    }
}
