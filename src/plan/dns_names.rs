//! Rules for the names that an object publishes, whichever way it does.

use super::naming;
use super::problem::{Problem, Verdict, listed, reason};
use super::step::Context;
use crate::api::valid::Multicluster;
use crate::api::values::DnsName;

const MAX_LABEL: usize = 63;

/// `<clusterID>.<svc>.<namespace>.svc.<clusterSetZone>`.
pub(in crate::plan) fn cluster_name(
    cx: &Context<'_>,
    multicluster: &Multicluster,
    service: Option<&str>,
) -> Verdict<DnsName> {
    let subject = cx.subject;
    let cluster = multicluster.cluster_id.as_ref().unwrap_or(&subject.cluster_id);
    let service = naming::fitted(service.unwrap_or(&subject.name), MAX_LABEL);
    DnsName::parse(&format!("{cluster}.{service}.{}.svc.{}", subject.namespace, multicluster.cluster_set_zone)).map_err(
        |invalid| Problem::stalled(reason::INVALID_SPEC, invalid.at("spec.customDns.multiclusterDNS").to_string()),
    )
}

pub(in crate::plan) fn check_allowed(cx: &Context<'_>, name: &DnsName) -> Verdict {
    check_filters(cx.input.config, "spec.customDns", name)
}

pub(in crate::plan) fn check_filters(config: &crate::config::Config, field: &str, name: &DnsName) -> Verdict {
    if config.allows_name(name) {
        return Ok(());
    }
    let message = format!("{field}: {name} is outside the config's domainFilters ({})", listed(&config.domain_filters));
    Err(Problem::stalled(reason::DOMAIN_NOT_ALLOWED, message).with_fix("choose a name inside them, or extend them"))
}
