//! `spec.probe`, as it is stored and as it is used.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::endpoint::VpcEndpointSpec;
use super::field_error::{FieldError, Invalid};
use super::unset::is_unset;
use super::values::Protocol;

const DEFAULT_PERIOD_SECONDS: u32 = 30;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Probe {
    /// The time between probes. Defaults to 30.
    #[schemars(with = "Option<i32>", range(min = 1, max = 86400))]
    #[serde(skip_serializing_if = "is_unset")]
    pub period_seconds: Option<u32>,
    /// The TCP port to connect to. Defaults to the first TCP port of `securityGroup.ingressRules`.
    #[schemars(with = "Option<i32>", range(min = 1, max = 65535))]
    #[serde(skip_serializing_if = "is_unset")]
    pub port: Option<u16>,
    /// Also make a TLS handshake for the main name, and verify the certificate.
    #[serde(skip_serializing_if = "is_unset")]
    pub tls: bool,
}

/// A probe with its defaults filled in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ProbeSettings {
    pub period: Duration,
    pub port: u16,
    pub tls: bool,
}

impl VpcEndpointSpec {
    /// `None` if the spec asks for no probe.
    pub(crate) fn probe_settings(&self) -> Option<Result<ProbeSettings, FieldError>> {
        let Probe { period_seconds, port, tls } = self.probe?;
        let period = Duration::from_secs(period_seconds.unwrap_or(DEFAULT_PERIOD_SECONDS).max(1).into());
        let port = port.or_else(|| self.tcp_ports().next()).ok_or_else(|| {
            Invalid::new("is unset, and no ingress rule has a TCP port", "set it to the service's port")
                .at("spec.probe.port")
        });
        Some(port.map(|port| ProbeSettings { period, port, tls }))
    }

    /// The first port of each TCP ingress rule, in the order written.
    pub(crate) fn tcp_ports(&self) -> impl Iterator<Item = u16> {
        let tcp = self.security_group.ingress().iter().filter(|rule| rule.protocol() == Ok(Protocol::Tcp));
        tcp.filter_map(|rule| u16::try_from(rule.from_port).ok()).filter(|port| *port > 0)
    }
}
