//! What the first steps decide, and the later steps work towards.

use std::sync::Arc;

use super::action::Timer;
use super::input::Wanted;
use super::inventory::{Inventory, OwnResources};
use super::memory::{READ_LAG, after};
use super::problem::{Problem, Verdict, reason};
use super::step::{Context, DriftPolicy};
use crate::api::DnsPath;
use crate::api::values::{DnsName, ZoneId};
use crate::model::{Endpoint, VpcId};

/// The endpoint that the object uses, and the one that is to replace it.
pub(super) struct Selection {
    /// The live endpoint that status names and DNS leads to.
    pub current: Option<Arc<Endpoint>>,
    /// The service that the object should be connected to.
    pub service: String,
    /// The current endpoint no longer fits the spec, and serves until its replacement does.
    pub is_outdated: bool,
    pub replacement: Option<Arc<Endpoint>>,
}

impl Selection {
    pub fn includes(&self, endpoint_id: &str) -> bool {
        self.current.iter().chain(&self.replacement).any(|own| own.id == endpoint_id)
    }

    /// The current endpoint, unless it is being replaced.
    pub fn up_to_date(&self) -> Option<&Arc<Endpoint>> {
        self.current.as_ref().filter(|_| !self.is_outdated)
    }
}

/// The Route53 names that other clusters in the VPC may want too.
#[derive(Clone, Default)]
pub(super) struct SharedNames {
    /// The main one first.
    pub names: Vec<DnsName>,
    /// `None` while there is no zone.
    pub zone_id: Option<ZoneId>,
}

pub(super) struct Target<'a> {
    pub wanted: &'a Wanted,
    pub inventory: &'a Inventory,
    pub policy: &'a DriftPolicy,
    pub endpoints: &'a Selection,
    pub own: OwnResources<'a>,
    pub vpc_id: VpcId,
    pub path: DnsPath,
    /// Until there has been an endpoint, the path may still change.
    pub is_path_decided: bool,
    /// The old path goes on serving until private DNS does.
    pub is_migrating: bool,
    /// Fails while they are not known.
    pub shared: Verdict<SharedNames>,
}

impl Target<'_> {
    pub fn current(&self) -> Verdict<&Arc<Endpoint>> {
        self.endpoints.current.as_ref().ok_or_else(waiting_for_endpoint)
    }

    pub fn serving(&self) -> Verdict<&Arc<Endpoint>> {
        self.current().ok().filter(|current| current.serves()).ok_or_else(waiting_for_endpoint)
    }

    /// The serving endpoint, once it has a name for records to lead to.
    pub fn addressable(&self, cx: &Context<'_>) -> Verdict<&Arc<Endpoint>> {
        let endpoint = self.serving()?;
        if endpoint.regional_name().is_some() {
            return Ok(endpoint);
        }
        if !cx.has_come(after(cx.timer(Timer::NoEndpointDnsName), READ_LAG)) {
            cx.watch_endpoint(endpoint);
            return Err(waiting_for_endpoint());
        }
        let message = format!(
            "spec.customDns: AWS gives {} no DNS name to point at, as with some of its own services",
            endpoint.id
        );
        Err(Problem::stalled(reason::NO_ENDPOINT_DNS_NAME, message).with_fix("remove customDns"))
    }

    pub fn shared_names(&self) -> Option<&[DnsName]> {
        self.shared.as_ref().ok().map(|shared| &shared.names[..])
    }

    pub fn wants_private_dns(&self) -> bool {
        self.path == DnsPath::PrivateDns || self.is_migrating
    }
}

pub(super) fn waiting_for_endpoint() -> Problem {
    Problem::progressing("Waiting for the endpoint")
}
