//! What status says about private DNS, on its path and off it.

use crate::api::DnsPath;
use crate::api::endpoint::MIGRATE_DNS_ANNOTATION;
use crate::plan::converge::Site;
use crate::plan::dns_path;
use crate::plan::pass::Pass;
use crate::plan::problem::{Problem, Step, reason};
use crate::plan::report::{Good, condition};

/// The conditions of an object on the private DNS path.
pub(in crate::plan) fn report(pass: &mut Pass<'_>, site: &Site<'_>, verdict: Step<Good>) {
    let switched_off = !dns_path::both_switches_on(pass, site.wanted);
    let note = if switched_off { ". enablePrivateDns is now false, which changes no existing endpoint" } else { "" };
    let verdict = verdict.map(|Good(reason, message)| Good(reason, message + note));
    pass.findings.require(condition::PRIVATE_DNS, verdict);
    pass.findings.require(
        condition::RECORD,
        Ok(Good(reason::PRIVATE_DNS_ENABLED, "Route53 is skipped: the name is AWS's private DNS".to_owned())),
    );
}

/// Says why an object that asks for private DNS does not have it. `migration` is the state of one under way.
pub(in crate::plan) fn report_off_path(pass: &mut Pass<'_>, site: &Site<'_>, migration: Option<Step<Good>>) {
    let migrate = format!("annotate this object with {MIGRATE_DNS_ANNOTATION}=true");
    let verdict = match migration {
        Some(verdict) => verdict,
        None if !site.wanted.spec.enable_private_dns => return,
        None if site.lineup.primary.as_ref().is_some_and(|primary| primary.publishes()) => {
            Ok(Good(reason::ENABLED, "Private DNS was already on, and stays on".to_owned()))
        }
        None if pass.input.config.enable_private_dns => Err(Problem::stalled(
            reason::CREATED_WITHOUT,
            format!("The endpoint was created without private DNS; to move it, {migrate}"),
        )),
        None => Err(Problem::stalled(
            reason::OPERATOR_FLAG_OFF,
            format!("enablePrivateDns is false in avo-config; set it, then {migrate}"),
        )),
    };
    let has_other_name = match &site.publication {
        Some(publication) => !publication.as_ref().is_ok_and(|publication| publication.names().next().is_none()),
        None => site.path == DnsPath::ExternalDns,
    };
    if has_other_name {
        pass.findings.inform(condition::PRIVATE_DNS, verdict);
    } else {
        pass.findings.require(condition::PRIVATE_DNS, verdict);
    }
}
