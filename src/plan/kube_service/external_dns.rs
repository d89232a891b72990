//! Handing the names to external-dns, as annotated headless Services.

use std::collections::BTreeMap;

use super::WantedService;
use crate::api::endpoint_status::NameHolder;
use crate::api::valid::{AddressSource, Dns, Output};
use crate::api::values::DnsName;
use crate::model::{Endpoint, Pace, Query, ServiceShape};
use crate::plan::action::Timer;
use crate::plan::dns_names::{check_allowed, cluster_name};
use crate::plan::naming;
use crate::plan::problem::{Problem, Verdict, reason};
use crate::plan::step::{Context, Draft, Outcome, status_part};
use crate::plan::target::{Target, waiting_for_endpoint};

const MAX_SERVICE_NAME: usize = 63;

/// One Service's worth of an output.
struct Part {
    service: String,
    hostnames: Vec<DnsName>,
    targets: Vec<String>,
}

status_part!(ExternalDnsStatus { dns_names: Vec<String>, name_holder: Option<NameHolder> } managed {});

/// Succeeds once the Services lead to the current endpoint.
pub(in crate::plan) fn publish_through_external_dns(
    cx: &Context<'_>,
    target: &Target<'_>,
    status: ExternalDnsStatus,
) -> Outcome<ExternalDnsStatus, Verdict> {
    cx.draft(status, |step| {
        step.status.name_holder = None;
        let wanted = wanted_services(step, target);
        step.include(super::converge(step, target.policy, wanted))
    })
}

fn wanted_services(step: &mut Draft<'_, ExternalDnsStatus>, target: &Target<'_>) -> Verdict<Vec<WantedService>> {
    let Ok(Dns::ExternalDns { outputs, multicluster }) = &target.wanted.spec.dns else { return Ok(Vec::new()) };
    let own_name = multicluster.as_ref().map(|multicluster| cluster_name(step, multicluster, None)).transpose()?;
    let mut wanted = Vec::new();
    let mut published: Vec<String> = Vec::new();
    for output in outputs {
        let hostnames: Vec<DnsName> = output.hostnames.iter().chain(&own_name).cloned().collect();
        hostnames.iter().try_for_each(|name| check_allowed(step, name))?;
        let endpoint =
            if output.address_source == AddressSource::Ip { target.serving()? } else { target.addressable(step)? };
        for part in parts(step, endpoint, output, hostnames)? {
            let unseen: Vec<String> =
                part.hostnames.iter().map(ToString::to_string).filter(|name| !published.contains(name)).collect();
            published.extend(unseen);
            wanted.push((service_name(&part.service), ServiceShape::Headless(annotations(output, &part))));
        }
    }
    step.status.dns_names = published;
    Ok(wanted)
}

fn parts(cx: &Context<'_>, endpoint: &Endpoint, output: &Output, hostnames: Vec<DnsName>) -> Verdict<Vec<Part>> {
    let service = format!("{}-{}", cx.subject.name, output.name);
    let targets = match output.address_source {
        AddressSource::Regional => endpoint.regional_name().into_iter().map(String::from).collect(),
        AddressSource::Ip => {
            let changed = cx.timer(Timer::AddressFamily(endpoint.ip_address_type.clone()));
            let addresses = cx.addresses(&endpoint.interface_ids, Pace::Routine.since(changed))?;
            if addresses.len() < endpoint.interface_ids.len() {
                cx.watch(Query::Addresses(endpoint.interface_ids.clone()), Pace::Watchful);
            }
            addresses
        }
        // A CNAME has one target, and a Service one set of them: so each zone gets its own name and Service.
        AddressSource::Zonal => {
            let part = |(zone, target): (&str, &str)| {
                let hostnames = hostnames.iter().map(|name| in_zone(zone, name)).collect::<Verdict<_>>()?;
                Ok(Part { service: format!("{service}-{zone}"), hostnames, targets: vec![target.to_owned()] })
            };
            let parts: Vec<Part> = endpoint.zonal_names().into_iter().map(part).collect::<Verdict<_>>()?;
            return if parts.is_empty() { Err(waiting_for_endpoint()) } else { Ok(parts) };
        }
    };
    if targets.is_empty() { Err(waiting_for_endpoint()) } else { Ok(vec![Part { service, hostnames, targets }]) }
}

fn in_zone(zone: &str, name: &DnsName) -> Verdict<DnsName> {
    let zonal = match name.as_str().strip_prefix("*.") {
        Some(rest) => format!("*.{zone}.{rest}"),
        None => format!("{zone}.{name}"),
    };
    DnsName::parse_with_wildcard(&zonal).map_err(|invalid| {
        Problem::stalled(reason::INVALID_SPEC, invalid.at("spec.customDns.externalDns.outputs").to_string())
    })
}

fn annotations(output: &Output, part: &Part) -> BTreeMap<String, String> {
    let hostnames: Vec<&str> = part.hostnames.iter().map(DnsName::as_str).collect();
    // Asks for a CNAME, which keeps its TTL. external-dns 0.22 also needs `--aws-prefer-cname` for that.
    let alias = (output.address_source != AddressSource::Ip).then(|| "false".to_owned());
    let values =
        [Some(hostnames.join(",")), Some(part.targets.join(",")), output.ttl.map(|ttl| ttl.to_string()), alias];
    let entries = ServiceShape::ANNOTATIONS.into_iter().zip(values).filter_map(|(key, value)| Some((key, value?)));
    entries
        .flat_map(|(key, value)| {
            output.annotation_prefixes.iter().map(move |prefix| (format!("{prefix}{key}"), value.clone()))
        })
        .collect()
}

/// An object's name may be longer than a Service's, have dots, or start with a digit.
fn service_name(wanted: &str) -> String {
    let starts_well = wanted.starts_with(|first: char| first.is_ascii_lowercase());
    if starts_well && !wanted.contains('.') {
        return naming::fitted(wanted, MAX_SERVICE_NAME);
    }
    let start = if starts_well { "" } else { "vpce-" };
    naming::fitted(&format!("{start}{}-{}", wanted.replace('.', "-"), naming::digest(&[wanted], 8)), MAX_SERVICE_NAME)
}
