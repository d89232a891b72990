//! Which names the object wants in Route53.

use super::zone::{self, Located};
use crate::api::field_error::{self, Invalid};
use crate::api::ledger::Aspect;
use crate::api::valid::{Dns, Multicluster, RecordPolicy, RecordType, Route53, ZoneSelector};
use crate::api::values::{DnsName, ZoneId};
use crate::plan::pass::Pass;
use crate::plan::problem::{Problem, Step, reason};
use crate::plan::wording::listed;
use crate::plan::{Wanted, naming};

const GO_OPERATOR_TTL: u32 = 300;
const MAX_LABEL: usize = 63;

pub(in crate::plan) struct Publication {
    pub spec: Route53,
    pub zone: Located,
    /// Names that other clusters in the VPC may want too, the main one first.
    pub shared_names: Vec<DnsName>,
    /// The name that always leads to this cluster's own endpoint.
    pub cluster_name: Option<DnsName>,
}

impl Publication {
    pub fn names(&self) -> impl Iterator<Item = &DnsName> {
        self.shared_names.iter().chain(&self.cluster_name)
    }

    pub fn service_target(&self) -> Option<&DnsName> {
        self.cluster_name.as_ref().or(self.shared_names.first())
    }

    pub fn is_upsert_only(&self) -> bool {
        self.spec.policy == RecordPolicy::UpsertOnly
    }
}

/// Finds the zone and works out the names. Plans no action.
pub(in crate::plan) fn prepare(pass: &mut Pass<'_>, wanted: &Wanted, vpc_id: &str) -> Step<Publication> {
    let inherited = pass.status.managed.inherited.as_ref().filter(|_| pass.is_unsettled(Aspect::Hostname));
    let inherited = inherited.filter(|it| !it.record_name.is_empty()).map(|it| DnsName::from_aws(&it.record_name));
    let spec = match &wanted.spec.dns {
        Ok(Dns::Route53(spec)) => spec.clone(),
        Err(errors) if inherited.is_none() => {
            return Err(Problem::stalled(reason::INVALID_SPEC, field_error::summarize(errors)));
        }
        _ => as_status_has_it(pass),
    };
    let zone = zone::locate(pass, wanted, &spec.zone, vpc_id)?;
    let invalid = |invalid: Invalid| {
        Problem::stalled(reason::INVALID_SPEC, invalid.at("spec.customDns.route53PrivateHostedZone.record").to_string())
    };
    let mut shared_names: Vec<DnsName> =
        spec.hostnames.iter().map(|host| host.under(zone.name()).map_err(invalid)).collect::<Step<_>>()?;

    for warning in spec.repeated_zone_names(zone.name()) {
        pass.findings.warn(reason::ZONE_NAME_REPEATED, warning.to_string());
    }
    // The Go operator never followed an edited hostname.
    let kept = inherited.filter(|name| name.is_within(zone.name()) && !shared_names.contains(name));
    let difference =
        kept.as_ref().map(|name| format!("the record is {name}, and the spec asks for [{}]", listed(&shared_names)));
    if pass.holds_back(Aspect::Hostname, difference) {
        shared_names = kept.into_iter().collect();
    }

    let own = spec.multicluster.as_ref().map(|it| cluster_name(pass, it, spec.service_name.as_deref())).transpose()?;
    if own.as_ref().is_some_and(|name| !name.is_within(zone.name())) {
        let message = format!(
            "spec.customDns.multiclusterDNS.clusterSetZone: is outside the zone {}; use that name, or one beneath it",
            zone.name()
        );
        return Err(Problem::stalled(reason::INVALID_SPEC, message));
    }
    shared_names.retain(|name| Some(name) != own.as_ref());
    let publication = Publication { spec, zone, shared_names, cluster_name: own };
    publication.names().try_for_each(|name| check_allowed(pass, name))?;
    // A new zone hides every other name beneath it from the VPC.
    if let Located::Missing(domain) = &publication.zone {
        check_allowed(pass, domain)?;
    }
    Ok(publication)
}

/// For a record that the Go operator kept after the spec stopped asking for it.
fn as_status_has_it(pass: &Pass<'_>) -> Route53 {
    Route53 {
        zone: ZoneSelector::Id(ZoneId::from_aws(&pass.status.hosted_zone_id)),
        via_profile: false,
        associations: Vec::new(),
        hostnames: Vec::new(),
        service_name: pass.input.cluster.owned_services().first().map(|service| service.name.clone()),
        record_type: RecordType::Cname,
        ttl: GO_OPERATOR_TTL,
        policy: RecordPolicy::Sync,
        multicluster: None,
    }
}

/// `<clusterID>.<svc>.<namespace>.svc.<clusterSetZone>`.
pub(in crate::plan) fn cluster_name(
    pass: &Pass<'_>,
    multicluster: &Multicluster,
    service: Option<&str>,
) -> Step<DnsName> {
    let subject = pass.subject;
    let cluster = multicluster.cluster_id.as_ref().unwrap_or(&subject.cluster_id);
    let service = naming::fitted(service.unwrap_or(&subject.name), MAX_LABEL);
    DnsName::parse(&format!("{cluster}.{service}.{}.svc.{}", subject.namespace, multicluster.cluster_set_zone)).map_err(
        |invalid| Problem::stalled(reason::INVALID_SPEC, invalid.at("spec.customDns.multiclusterDNS").to_string()),
    )
}

pub(in crate::plan) fn check_allowed(pass: &Pass<'_>, name: &DnsName) -> Step {
    let config = pass.input.config;
    if config.allows_name(name) {
        return Ok(());
    }
    let message = format!(
        "spec.customDns: {name} is outside the config's domainFilters ({}); choose a name inside them, or extend them",
        listed(&config.domain_filters)
    );
    Err(Problem::stalled(reason::DOMAIN_NOT_ALLOWED, message))
}
