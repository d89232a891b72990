//! Elastic Load Balancing's reads.

use aws_sdk_elasticloadbalancingv2::types::{self as sdk, LoadBalancerTypeEnum};

use super::ec2_types::sorted;
use super::pages::{Pages, Read};
use crate::aws::session::transport::Notes;
use crate::model::{Call, Class, LoadBalancer};

/// One name a call, since an unknown one would fail the call for the others. `notes` keep its true spelling.
pub async fn find(mut from: Pages<'_>, name: &str, hostname: Option<&str>, notes: &mut Notes) -> Read<LoadBalancer> {
    let name = notes.as_deref().unwrap_or(name);
    let is_it = |it: &sdk::LoadBalancer| {
        hostname.is_none_or(|wanted| it.dns_name().is_some_and(|it| it.eq_ignore_ascii_case(wanted)))
    };
    let line = from.next().await?;
    let mut found = match line.send(line.load_balancing().describe_load_balancers().names(name).send()).await {
        Err(failure) if failure.class == Class::Gone => None,
        reply => reply?.load_balancers.into_iter().flatten().find(is_it),
    };
    // AWS may tell capitals from small letters, and then only a listing finds it.
    let mut marker = None;
    while found.is_none() && hostname.is_some() {
        let line = from.next().await?;
        let reply = line.send(line.load_balancing().describe_load_balancers().set_marker(marker).send()).await?;
        found = reply.load_balancers.into_iter().flatten().find(is_it);
        marker = reply.next_marker.filter(|marker| !marker.is_empty());
        if marker.is_none() {
            break;
        }
    }
    let Some((found, arn, name)) =
        found.as_ref().and_then(|it| Some((it, it.load_balancer_arn()?, it.load_balancer_name()?)))
    else {
        return Err(from.gone());
    };
    *notes = Some(name.to_owned());
    let line = from.then(Call::DescribeTags).next().await?;
    let tagged = line.send(line.load_balancing().describe_tags().resource_arns(arn).send()).await?;
    let tags = tagged.tag_descriptions().iter().flat_map(|description| description.tags());
    let is_enforced = found.enforce_security_group_inbound_rules_on_private_link_traffic() != Some("off");
    Ok(LoadBalancer {
        arn: arn.to_owned(),
        name: name.to_owned(),
        hostname: found.dns_name().unwrap_or_default().to_owned(),
        is_network: found.r#type() == Some(&LoadBalancerTypeEnum::Network),
        state: found.state().and_then(|state| state.code()).map_or("", |code| code.as_str()).to_owned(),
        zones: found.availability_zones().iter().filter_map(|zone| zone.zone_name.clone()).collect(),
        subnet_ids: sorted(found.availability_zones().iter().filter_map(|zone| zone.subnet_id.clone())),
        enforced_group_ids: sorted(found.security_groups().iter().filter(|_| is_enforced).cloned()),
        tags: tags.filter_map(|tag| Some((tag.key()?, tag.value().unwrap_or_default()))).collect(),
    })
}
