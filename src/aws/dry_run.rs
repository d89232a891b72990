//! Asking EC2 whether a call would be allowed, without making it.

use aws_sdk_ec2::types::{ResourceType, Tag, VpcAttributeName};

use super::session::Done;
use super::write::{ec2_tags, endpoints, groups, services, tags_for};
use super::{Account, Lane, read};
use crate::model::{Answer, Class, Direction, Failure, Filters, Group, Query};
use crate::plan::Action;

/// Every request in this file goes through here, so none can lack the flag. The SDK's builders share no trait.
macro_rules! dry_run {
    ($account:expr, $action:expr, |$ec2:ident| $request:expr) => {{
        let call = $account.session.read($action, Lane::Urgent).await?;
        let $ec2 = call.ec2();
        match call.send($request.dry_run(true).send()).await {
            Err(failure) if failure.class != Class::DryRunPassed => Err(failure),
            _ => Ok(true),
        }
    }};
}

/// False if AWS has no dry run for the call. An error other than a denial says nothing either way.
type Tried = Result<bool, Failure>;

impl Account {
    pub(crate) async fn dry_run(&self, action: &Action) -> Tried {
        let Some(name) = action.iam_action() else { return Ok(false) };
        match action {
            Action::CreateGroup { name: group_name, vpc_id, tags } => dry_run!(self, name, |ec2| {
                let request = ec2.create_security_group().group_name(group_name).description(Group::DESCRIPTION);
                request.vpc_id(vpc_id).tag_specifications(tags_for(ResourceType::SecurityGroup, tags))
            }),
            Action::DeleteGroup(id) => dry_run!(self, name, |ec2| ec2.delete_security_group().group_id(id)),
            Action::Authorize { group_id, direction, permissions, tags, .. } => {
                let permissions = Some(permissions.iter().map(groups::ip_permission).collect());
                let tags = tags_for(ResourceType::SecurityGroupRule, tags);
                match direction {
                    Direction::Ingress => dry_run!(self, name, |ec2| {
                        let request = ec2.authorize_security_group_ingress().group_id(group_id);
                        request.set_ip_permissions(permissions).tag_specifications(tags)
                    }),
                    Direction::Egress => dry_run!(self, name, |ec2| {
                        let request = ec2.authorize_security_group_egress().group_id(group_id);
                        request.set_ip_permissions(permissions).tag_specifications(tags)
                    }),
                }
            }
            Action::Revoke { group_id, direction, rules } => {
                let ids = Some(rules.iter().map(|rule| rule.id.clone()).collect());
                match direction {
                    Direction::Ingress => dry_run!(self, name, |ec2| {
                        ec2.revoke_security_group_ingress().group_id(group_id).set_security_group_rule_ids(ids)
                    }),
                    Direction::Egress => dry_run!(self, name, |ec2| {
                        ec2.revoke_security_group_egress().group_id(group_id).set_security_group_rule_ids(ids)
                    }),
                }
            }
            Action::CreateEndpoint(new) => dry_run!(self, name, |ec2| endpoints::creation(ec2, new)),
            Action::ModifyEndpoint(id, change) => dry_run!(self, name, |ec2| endpoints::modification(ec2, id, change)),
            Action::DeleteEndpoint(id) => dry_run!(self, name, |ec2| ec2.delete_vpc_endpoints().vpc_endpoint_ids(id)),
            Action::Tag { ids, tags } => {
                dry_run!(self, name, |ec2| ec2
                    .create_tags()
                    .set_resources(Some(ids.clone()))
                    .set_tags(Some(ec2_tags(tags))))
            }
            Action::Untag { ids, keys } => {
                let tags = keys.iter().map(|key| Tag::builder().key(key).build()).collect();
                dry_run!(self, name, |ec2| ec2.delete_tags().set_resources(Some(ids.clone())).set_tags(Some(tags)))
            }
            _ => Ok(false),
        }
    }

    /// For one of the calls of a service's owner. Each names resources that do not exist.
    pub(crate) async fn dry_run_as_provider(&self, action: &'static str) -> Tried {
        let (service, endpoint) = ("vpce-svc-00000000000000000", "vpce-00000000000000000");
        match action {
            endpoints::ACCEPT => dry_run!(self, action, |ec2| ec2
                .accept_vpc_endpoint_connections()
                .service_id(service)
                .vpc_endpoint_ids(endpoint)),
            services::REJECT => dry_run!(self, action, |ec2| ec2
                .reject_vpc_endpoint_connections()
                .service_id(service)
                .vpc_endpoint_ids(endpoint)),
            services::CREATE => dry_run!(self, action, |ec2| ec2.create_vpc_endpoint_service_configuration()),
            services::MODIFY => {
                dry_run!(self, action, |ec2| ec2.modify_vpc_endpoint_service_configuration().service_id(service))
            }
            services::DELETE => {
                dry_run!(self, action, |ec2| ec2.delete_vpc_endpoint_service_configurations().service_ids(service))
            }
            services::PERMIT => {
                dry_run!(self, action, |ec2| ec2.modify_vpc_endpoint_service_permissions().service_id(service))
            }
            services::VERIFY => dry_run!(self, action, |ec2| ec2
                .start_vpc_endpoint_service_private_dns_verification()
                .service_id(service)),
            "ec2:DescribeVpcEndpointServicePermissions" => {
                dry_run!(self, action, |ec2| ec2.describe_vpc_endpoint_service_permissions().service_id(service))
            }
            _ => Ok(false),
        }
    }

    /// For one of EC2's Describe actions.
    pub(crate) async fn dry_run_read(&self, action: &'static str, vpc_id: &str) -> Tried {
        match action {
            "ec2:DescribeDhcpOptions" => dry_run!(self, action, |ec2| ec2.describe_dhcp_options()),
            "ec2:DescribeInstances" => dry_run!(self, action, |ec2| ec2.describe_instances()),
            "ec2:DescribeNetworkAcls" => dry_run!(self, action, |ec2| ec2.describe_network_acls()),
            "ec2:DescribeNetworkInterfaces" => dry_run!(self, action, |ec2| ec2.describe_network_interfaces()),
            "ec2:DescribeRouteTables" => dry_run!(self, action, |ec2| ec2.describe_route_tables()),
            "ec2:DescribeSecurityGroupRules" => dry_run!(self, action, |ec2| ec2.describe_security_group_rules()),
            "ec2:DescribeSecurityGroups" => dry_run!(self, action, |ec2| ec2.describe_security_groups()),
            "ec2:DescribeSubnets" => dry_run!(self, action, |ec2| ec2.describe_subnets()),
            "ec2:DescribeVpcAttribute" => dry_run!(self, action, |ec2| {
                ec2.describe_vpc_attribute().vpc_id(vpc_id).attribute(VpcAttributeName::EnableDnsSupport)
            }),
            "ec2:DescribeVpcEndpointConnections" => {
                dry_run!(self, action, |ec2| ec2.describe_vpc_endpoint_connections())
            }
            "ec2:DescribeVpcEndpointServices" => dry_run!(self, action, |ec2| ec2.describe_vpc_endpoint_services()),
            "ec2:DescribeVpcEndpoints" => dry_run!(self, action, |ec2| ec2.describe_vpc_endpoints()),
            "ec2:DescribeVpcs" => dry_run!(self, action, |ec2| ec2.describe_vpcs()),
            "ec2:DescribeVpcEndpointServiceConfigurations" => {
                dry_run!(self, action, |ec2| ec2.describe_vpc_endpoint_service_configurations())
            }
            _ => Ok(false),
        }
    }

    /// Route53 has no dry run, so a read is made in full: as this identity, and shared with no other.
    pub(crate) async fn try_read(&self, query: &Query) -> Result<Answer, Failure> {
        read::fetch(&self.session, query, &Filters::all(), Lane::Urgent, &mut Default::default()).await
    }

    /// Calls STS, even if the account is known.
    pub(crate) async fn ask_who_calls(&self) -> Done {
        self.session.ask_sts("sts:GetCallerIdentity", |sts| sts.get_caller_identity().send()).await.map(drop)
    }
}
