//! Writes to security groups.

use std::sync::Arc;

use aws_sdk_ec2::types::{IpPermission, IpRange, Ipv6Range, PrefixListId, ResourceType, UserIdGroupPair};
use ipnet::IpNet;

use super::{Written, tags_for};
use crate::aws::limiter::Lane;
use crate::aws::read;
use crate::aws::session::{Done, Session};
use crate::model::tags::TagMap;
use crate::model::{Class, Direction, Failure, Group, Permission, Rule, Source};
use crate::plan::Receipt;

pub(super) async fn create(session: &Session, lane: Lane, name: &str, vpc_id: &str, tags: &TagMap) -> Written {
    const ACTION: &str = "ec2:CreateSecurityGroup";
    let call = session.write(ACTION, lane).await?;
    let request = call.ec2().create_security_group().group_name(name).description(Group::DESCRIPTION).vpc_id(vpc_id);
    let reply = call.send(request.tag_specifications(tags_for(ResourceType::SecurityGroup, tags)).send()).await?;
    reply.group_id.map(Receipt::Id).ok_or_else(|| Failure::new(Class::Unavailable, ACTION, "the reply has no id"))
}

pub(super) async fn delete(session: &Session, lane: Lane, id: &str) -> Done {
    let call = session.write("ec2:DeleteSecurityGroup", lane).await?;
    call.send(call.ec2().delete_security_group().group_id(id).send()).await.map(drop)
}

pub(super) async fn authorize(
    session: &Session,
    lane: Lane,
    group_id: &str,
    direction: Direction,
    permissions: &[Permission],
    tags: &TagMap,
) -> Written {
    let permissions = Some(permissions.iter().map(ip_permission).collect());
    let tags = tags_for(ResourceType::SecurityGroupRule, tags);
    let added = match direction {
        Direction::Ingress => {
            let call = session.write("ec2:AuthorizeSecurityGroupIngress", lane).await?;
            let request =
                call.ec2().authorize_security_group_ingress().group_id(group_id).set_ip_permissions(permissions);
            call.send(request.tag_specifications(tags).send()).await?.security_group_rules
        }
        Direction::Egress => {
            let call = session.write("ec2:AuthorizeSecurityGroupEgress", lane).await?;
            let request =
                call.ec2().authorize_security_group_egress().group_id(group_id).set_ip_permissions(permissions);
            call.send(request.tag_specifications(tags).send()).await?.security_group_rules
        }
    };
    Ok(Receipt::Rules(added.into_iter().flatten().filter_map(read::rule).collect()))
}

pub(super) async fn revoke(
    session: &Session,
    lane: Lane,
    group_id: &str,
    direction: Direction,
    rules: &[Arc<Rule>],
) -> Done {
    let ids = Some(rules.iter().map(|rule| rule.id.clone()).collect());
    match direction {
        Direction::Ingress => {
            let call = session.write("ec2:RevokeSecurityGroupIngress", lane).await?;
            call.send(
                call.ec2().revoke_security_group_ingress().group_id(group_id).set_security_group_rule_ids(ids).send(),
            )
            .await
            .map(drop)
        }
        Direction::Egress => {
            let call = session.write("ec2:RevokeSecurityGroupEgress", lane).await?;
            call.send(
                call.ec2().revoke_security_group_egress().group_id(group_id).set_security_group_rule_ids(ids).send(),
            )
            .await
            .map(drop)
        }
    }
}

pub(in crate::aws) fn ip_permission(Permission { ports, source, .. }: &Permission) -> IpPermission {
    let permission = IpPermission::builder()
        .ip_protocol(ports.protocol().to_string())
        .from_port(ports.from_port())
        .to_port(ports.to_port());
    match source {
        Source::Cidr(IpNet::V4(block)) => permission.ip_ranges(IpRange::builder().cidr_ip(block.to_string()).build()),
        Source::Cidr(IpNet::V6(block)) => {
            permission.ipv6_ranges(Ipv6Range::builder().cidr_ipv6(block.to_string()).build())
        }
        Source::Group(id) => permission.user_id_group_pairs(UserIdGroupPair::builder().group_id(id).build()),
        Source::PrefixList(id) => permission.prefix_list_ids(PrefixListId::builder().prefix_list_id(id).build()),
    }
    .build()
}
