//! The controllers: thin drivers that watch objects and act on them.

pub mod template;

use crate::operator::Controller;
use crate::operator::crd_guard::Kind;

/// What the operator runs.
pub const ALL: &[Controller] = &[Controller {
    name: template::NAME,
    kinds: &[Kind::Template, Kind::Endpoint],
    enabled: |config| config.enable_vpc_endpoint_template_controller,
    run: |ctx| Box::pin(template::run(ctx)),
    clear_metrics: |_| {},
}];
