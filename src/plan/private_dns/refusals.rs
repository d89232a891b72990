//! Why AWS will not turn private DNS on, known beforehand or from its refusal.

use crate::model::{Class, Endpoint, EndpointService, Refusal};
use crate::plan::action::RetryKey;
use crate::plan::problem::{Problem, reason};
use crate::plan::step::Context;
use crate::plan::target::Target;

pub(super) fn service_refusal(service: &EndpointService) -> Option<Refusal> {
    if service.private_names.is_empty() {
        Some(Refusal::NoName)
    } else {
        (!service.private_name_verified).then_some(Refusal::Unverified)
    }
}

pub(super) fn refusal(class: Class) -> Option<Refusal> {
    if let Class::PrivateDns(refusal) = class { Some(refusal) } else { None }
}

pub(super) fn refusal_at_creation(cx: &Context<'_>, target: &Target<'_>) -> Option<Refusal> {
    refusal(cx.retry_state(&RetryKey::CreateEndpoint { vpc: target.vpc_id.clone(), private_dns: true })?.failure.class)
}

pub(super) fn explain(target: &Target<'_>, endpoint: &Endpoint, refusal: Refusal, name: &str) -> Problem {
    let (service, vpc_id) = (&endpoint.service, &target.vpc_id);
    match refusal {
        Refusal::AwaitingAcceptance => Problem::waiting(
            reason::AWAITING_ACCEPTANCE,
            format!("Private DNS comes on once the owner of {service} accepts {}", endpoint.id),
        ),
        Refusal::Unverified => Problem::waiting(
            reason::DOMAIN_NOT_VERIFIED,
            format!("Private DNS comes on once the owner of {service} verifies the domain of {name}"),
        ),
        Refusal::NoName => Problem::stalled(reason::NO_PRIVATE_DNS_NAME, format!("{service} has no private DNS name"))
            .with_fix("ask its owner for one, or recreate this object with customDns instead"),
        Refusal::VpcDnsDisabled => {
            Problem::stalled(reason::VPC_DNS_DISABLED, "Private DNS needs enableDnsSupport and enableDnsHostnames")
                .with_fix(format!("turn both on for {vpc_id}"))
        }
        Refusal::NameTaken => Problem::stalled(
            reason::CONFLICT,
            format!("A hosted zone or another endpoint already has {name} in {vpc_id}"),
        )
        .with_fix("private DNS comes on once that is removed"),
    }
}
