//! The controllers: thin drivers that watch objects and act on them.

pub mod acceptance;
mod crew;
pub mod endpoint;
mod status;
pub mod template;

use crate::operator::crd_guard::Kind;
use crate::operator::{Controller, Metrics};

/// What the operator runs.
pub const ALL: &[Controller] = &[
    Controller {
        name: endpoint::NAME,
        kinds: &[Kind::Endpoint],
        enabled: |config| config.enable_vpc_endpoint_controller,
        run: |ctx| Box::pin(endpoint::run(ctx)),
        clear_metrics: Metrics::clear_endpoints,
    },
    Controller {
        name: acceptance::NAME,
        kinds: &[Kind::Acceptance],
        enabled: |config| config.enable_vpc_endpoint_acceptance_controller,
        run: |ctx| Box::pin(acceptance::run(ctx)),
        clear_metrics: Metrics::clear_acceptances,
    },
    Controller {
        name: template::NAME,
        kinds: &[Kind::Template, Kind::Endpoint],
        enabled: |config| config.enable_vpc_endpoint_template_controller,
        run: |ctx| Box::pin(template::run(ctx)),
        clear_metrics: |_| {},
    },
];
