//! Writes for an endpoint service of our own.

use aws_sdk_ec2::operation::create_vpc_endpoint_service_configuration::builders::CreateVpcEndpointServiceConfigurationFluentBuilder;
use aws_sdk_ec2::types::ResourceType;

use super::endpoints::{self, some, unsuccessful};
use super::{route53, tag, tags_for, untag};
use crate::aws::session::Done;
use crate::aws::{Account, Lane, read};
use crate::model::tags::TagMap;
use crate::model::{Class, Confirmation, Effect, Failure, ServiceChange, ServiceConfiguration, Tags};
use crate::plan::kinds::endpoint_service::{NewService, ServiceAction};

pub(in crate::aws) const CREATE: &str = "ec2:CreateVpcEndpointServiceConfiguration";
pub(in crate::aws) const MODIFY: &str = "ec2:ModifyVpcEndpointServiceConfiguration";
pub(in crate::aws) const DELETE: &str = "ec2:DeleteVpcEndpointServiceConfigurations";
pub(in crate::aws) const PERMIT: &str = "ec2:ModifyVpcEndpointServicePermissions";
pub(in crate::aws) const VERIFY: &str = "ec2:StartVpcEndpointServicePrivateDnsVerification";
pub(in crate::aws) const REJECT: &str = "ec2:RejectVpcEndpointConnections";
const LANE: Lane = Lane::Urgent;

impl Account {
    /// Makes the write, and lays it over the shared reads. Returns the id of what it created, and word of when they show it.
    pub(crate) async fn apply_to_service(
        &self,
        action: &ServiceAction,
    ) -> Result<(Option<String>, Option<Confirmation>), Failure> {
        let session = &*self.session;
        let effect = match action.clone() {
            ServiceAction::Create(new) => Effect::ServiceCreated(Box::new(self.create_service(&new).await?)),
            ServiceAction::Modify(id, change) => {
                self.modify_service(&id, &change).await?;
                Effect::ServiceModified(id, change)
            }
            ServiceAction::Delete(id) => {
                self.delete_service(&id).await?;
                Effect::ServiceDeleted(id)
            }
            ServiceAction::Permit(id, change) => {
                let call = session.write(PERMIT, LANE).await?;
                let request = call.ec2().modify_vpc_endpoint_service_permissions().service_id(&id);
                let request = request.set_add_allowed_principals(some(&change.added));
                call.send(request.set_remove_allowed_principals(some(&change.removed)).send()).await?;
                Effect::PrincipalsChanged(id, change)
            }
            ServiceAction::Decide { service_id, endpoint_ids, accepts } => {
                return Ok((None, Some(self.decide(&service_id, endpoint_ids, accepts).await?)));
            }
            ServiceAction::Verify { service_id, .. } => {
                let call = session.write(VERIFY, LANE).await?;
                call.send(
                    call.ec2().start_vpc_endpoint_service_private_dns_verification().service_id(service_id).send(),
                )
                .await?;
                return Ok((None, None));
            }
            ServiceAction::Tag(id, set) => {
                let ids = vec![id];
                tag(session, LANE, &ids, &set).await?;
                Effect::Tagged { ids, set, removed: Vec::new() }
            }
            ServiceAction::Untag(id, removed) => {
                let ids = vec![id];
                untag(session, LANE, &ids, &removed).await?;
                Effect::Tagged { ids, set: TagMap::new(), removed }
            }
            ServiceAction::ChangeRecords(zone_id, changes) => {
                route53::change_records(&self.for_zone(&zone_id).session, LANE, &zone_id, &changes).await?;
                Effect::RecordsChanged(zone_id, changes)
            }
        };
        let made = if let Effect::ServiceCreated(service) = &effect { Some(service.id.clone()) } else { None };
        Ok((made, Some(self.record_and_follow(&effect))))
    }

    async fn create_service(&self, new: &NewService) -> Result<ServiceConfiguration, Failure> {
        let call = self.session.write(CREATE, LANE).await?;
        let reply = call.send(creation(call.ec2(), new).client_token(&new.token).send()).await?;
        match reply.service_configuration.and_then(read::service_configuration) {
            Some(dead) if dead.state.is_going() => {
                Err(Failure::new(Class::TokenUsed, CREATE, format!("the token belongs to the deleted {}", dead.id)))
            }
            // The reply can leave out what the request said.
            Some(mut service) => {
                service.apply(&new.settings);
                Ok(ServiceConfiguration { tags: Tags::from(&new.tags), ..service })
            }
            None => Err(Failure::new(Class::Unavailable, CREATE, "the reply has no service")),
        }
    }

    async fn modify_service(&self, id: &str, change: &ServiceChange) -> Done {
        let call = self.session.write(MODIFY, LANE).await?;
        let request = call
            .ec2()
            .modify_vpc_endpoint_service_configuration()
            .service_id(id)
            .set_acceptance_required(change.acceptance_required)
            .set_private_dns_name(private_name(change))
            .set_remove_private_dns_name((change.private_name == Some(None)).then_some(true))
            .set_add_network_load_balancer_arns(some(&change.load_balancer_arns.added))
            .set_remove_network_load_balancer_arns(some(&change.load_balancer_arns.removed))
            .set_add_supported_ip_address_types(some(&change.address_families.added))
            .set_remove_supported_ip_address_types(some(&change.address_families.removed))
            .set_add_supported_regions(some(&change.regions.added))
            .set_remove_supported_regions(some(&change.regions.removed));
        call.send(request.send()).await.map(drop)
    }

    async fn delete_service(&self, id: &str) -> Done {
        let call = self.session.write(DELETE, LANE).await?;
        let reply = call.send(call.ec2().delete_vpc_endpoint_service_configurations().service_ids(id).send()).await?;
        unsuccessful(&call, reply.unsuccessful()).pop().map_or(Ok(()), |(_, failure)| Err(failure))
    }

    /// Fails if AWS refuses any of them. The others still count.
    async fn decide(&self, service_id: &str, mut ids: Vec<String>, accepted: bool) -> Result<Confirmation, Failure> {
        let mut refused = if accepted {
            endpoints::accept(&self.session, service_id, &ids).await?
        } else {
            let call = self.session.write(REJECT, LANE).await?;
            let request =
                call.ec2().reject_vpc_endpoint_connections().service_id(service_id).set_vpc_endpoint_ids(some(&ids));
            unsuccessful(&call, call.send(request.send()).await?.unsuccessful())
        };
        ids.retain(|id| refused.iter().all(|(other, _)| other != id));
        let confirmation = self.record_and_follow(&Effect::ConnectionsDecided { ids, accepted });
        refused.pop().map_or(Ok(confirmation), |(_, failure)| Err(failure))
    }
}

fn creation(
    ec2: aws_sdk_ec2::Client,
    NewService { settings, tags, .. }: &NewService,
) -> CreateVpcEndpointServiceConfigurationFluentBuilder {
    ec2.create_vpc_endpoint_service_configuration()
        .set_network_load_balancer_arns(some(&settings.load_balancer_arns.added))
        .set_acceptance_required(settings.acceptance_required)
        .set_private_dns_name(private_name(settings))
        .set_supported_ip_address_types(some(&settings.address_families.added))
        .set_supported_regions(some(&settings.regions.added))
        .tag_specifications(tags_for(ResourceType::VpcEndpointService, tags))
}

fn private_name(change: &ServiceChange) -> Option<String> {
    change.private_name.as_ref()?.as_ref().map(ToString::to_string)
}
