//! What the commands show of a VpcEndpointService.

use super::ServiceReconciler;
use crate::api::conditions;
use crate::api::endpoint_service::{VpcEndpointService, VpcEndpointServiceStatus};
use crate::api::field_error::quoted;
use crate::controller::dry_run::{Describe, Fact, FurtherNeed, PlannedChange, Verb};
use crate::model::Change;
use crate::plan::kinds::endpoint_service::{ServiceAction, ServicePlan};
use crate::plan::{condition, listed, reason};

const SERVICE: &str = "endpoint service";
const KUBE_SERVICE: &str = "load balancer of Service";
const DOMAIN: &str = "domain";
const NEW: &str = "vpce-svc-<new1>";

impl Describe for ServiceReconciler {
    const IAM_ACTIONS: &'static [&'static str] = &[
        "ec2:AcceptVpcEndpointConnections",
        "ec2:CreateTags",
        "ec2:CreateVpcEndpointServiceConfiguration",
        "ec2:DeleteTags",
        "ec2:DeleteVpcEndpointServiceConfigurations",
        "ec2:DescribeSecurityGroupRules",
        "ec2:DescribeSubnets",
        "ec2:DescribeVpcEndpointConnections",
        "ec2:DescribeVpcEndpointServiceConfigurations",
        "ec2:DescribeVpcEndpointServicePermissions",
        "ec2:ModifyVpcEndpointServiceConfiguration",
        "ec2:ModifyVpcEndpointServicePermissions",
        "ec2:RejectVpcEndpointConnections",
        "ec2:StartVpcEndpointServicePrivateDnsVerification",
        "elasticloadbalancing:DescribeLoadBalancers",
        "elasticloadbalancing:DescribeTags",
    ];
    const RIGHTS: &'static [(&'static str, &'static str)] =
        &[("vpcendpointservices.avo.openshift.io", "patch"), ("services", "list watch")];

    fn further_needs((wanted, account): &Self::Resolved) -> Vec<FurtherNeed> {
        let zone = wanted.zone.iter().filter(|zone| !wanted.unreachable_zones.contains_key(&zone.id)).map(|zone| {
            FurtherNeed {
                account: account.for_zone(&zone.id).clone(),
                actions: "route53:ChangeResourceRecordSets route53:GetHostedZone route53:ListResourceRecordSets",
                zone_id: Some(zone.id.clone()),
            }
        });
        let is_remote = wanted.spec.iter().flat_map(|spec| &spec.regions).any(|region| *region != wanted.region);
        zone.chain(is_remote.then(|| FurtherNeed {
            account: account.clone(),
            actions: "vpce:AllowMultiRegion",
            zone_id: None,
        }))
        .collect()
    }

    fn change(action: &ServiceAction) -> PlannedChange {
        let (verb, resource, id) = match action {
            ServiceAction::Create(_) => (Verb::Create, SERVICE, NEW.to_owned()),
            ServiceAction::Delete(id) => (Verb::Delete, SERVICE, id.clone()),
            ServiceAction::ChangeRecords(id, changes) => {
                let verb = match (
                    changes.iter().any(|it| matches!(it, Change::Create(_))),
                    changes.iter().any(|it| matches!(it, Change::Delete(_))),
                ) {
                    (true, false) => Verb::Create,
                    (false, true) => Verb::Delete,
                    _ => Verb::Update,
                };
                (verb, "records in", id.to_string())
            }
            ServiceAction::Modify(id, _)
            | ServiceAction::Permit(id, _)
            | ServiceAction::Tag(id, _)
            | ServiceAction::Untag(id, _)
            | ServiceAction::Decide { service_id: id, .. }
            | ServiceAction::Verify { service_id: id, .. } => (Verb::Update, SERVICE, id.clone()),
        };
        PlannedChange { verb, resource, id, summary: action.to_string(), call: Some(action.iam_action()) }
    }

    /// Only AWS can give the new service's id and record, so these are described and not planned.
    fn later_changes((wanted, _): &Self::Resolved, plan: &ServicePlan) -> Vec<PlannedChange> {
        let record = |verb, summary: String| {
            let call = Some("route53:ChangeResourceRecordSets");
            wanted.zone.as_ref().map(|zone| PlannedChange {
                verb,
                resource: "records in",
                id: zone.id.to_string(),
                summary,
                call,
            })
        };
        let later = |action: &ServiceAction| match (action, &wanted.spec) {
            (ServiceAction::Create(new), Some(spec)) => {
                let partition =
                    new.settings.load_balancer_arns.added.iter().find_map(|arn| arn.split(':').nth(1)).unwrap_or("aws");
                let added = spec.principals.iter().map(|principal| principal.in_partition(partition)).collect();
                let permit =
                    ServiceAction::Permit(NEW.to_owned(), crate::model::Difference { added, removed: Vec::new() });
                let verify = ServiceAction::Verify { service_id: NEW.to_owned(), attempt: 0 };
                [
                    (!spec.principals.is_empty()).then(|| Self::change(&permit)),
                    record(Verb::Create, "the TXT record that AWS then asks for, and its marker".to_owned()),
                    spec.private_name.as_ref().map(|_| Self::change(&verify)),
                ]
            }
            (ServiceAction::Delete(_), _) => {
                let names = plan.status.managed.records.iter().map(|it| &it.name);
                [
                    record(Verb::Delete, format!("TXT {}, and its marker", listed(names)))
                        .filter(|_| !plan.status.managed.records.is_empty()),
                    None,
                    None,
                ]
            }
            _ => [None, None, None],
        };
        plan.actions.iter().flat_map(later).flatten().collect()
    }

    fn facts(object: &VpcEndpointService, status: &VpcEndpointServiceStatus) -> Vec<Fact> {
        let (spec, exists) = (&object.spec, !status.service_id.is_empty());
        let ready = conditions::find(&status.conditions, condition::READY);
        let has_load_balancer = ready
            .is_some_and(|it| it.status == "True" || (exists && Self::fact_to_blame(&it.reason) != Some(KUBE_SERVICE)));
        let domain = (!spec.private_dns.name.is_empty()).then(|| {
            let proof = status
                .domain_verification
                .as_ref()
                .map(|it| format!(" is {}, by TXT {} {}", it.state, it.name, quoted(&it.value)));
            Fact::new(
                DOMAIN,
                conditions::is_true(&status.conditions, condition::DOMAIN_VERIFIED),
                format!("{}{}", spec.private_dns.name, proof.unwrap_or_default()),
            )
        });
        let connections = status.connections.map(|it| {
            Fact::new(
                "connections",
                true,
                format!(
                    "{} available, {} pending, {} waiting for acceptance, {} rejected",
                    it.available, it.pending, it.pending_acceptance, it.rejected
                ),
            )
        });
        let service = if exists {
            format!("{} in {}", status.service_name, listed(&status.zone_ids))
        } else {
            "does not exist".to_owned()
        };
        let load_balancer = Fact::new(KUBE_SERVICE, has_load_balancer, spec.service_ref.name.clone());
        [Some(load_balancer), domain, connections, Some(Fact::new(SERVICE, exists, service))]
            .into_iter()
            .flatten()
            .collect()
    }

    fn fact_to_blame(reason: &str) -> Option<&'static str> {
        match reason {
            reason::REFERENCE_NOT_FOUND
            | reason::SERVICE_DELETED
            | reason::LOAD_BALANCER_PENDING
            | reason::LOAD_BALANCER_UNSUITABLE
            | reason::LOAD_BALANCER_NOT_OWNED => Some(KUBE_SERVICE),
            reason::VERIFICATION_PENDING
            | reason::VERIFICATION_LOST
            | reason::ZONE_NOT_FOUND
            | reason::DOMAIN_NOT_ALLOWED
            | reason::REFERENCE_NOT_ALLOWED => Some(DOMAIN),
            _ => None,
        }
    }
}
