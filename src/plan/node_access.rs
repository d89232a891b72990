//! Whether the endpoint's rules let the cluster's own nodes in.

use ipnet::IpNet;

use super::converge::Site;
use super::node_groups;
use super::pass::Pass;
use super::problem::{Problem, Step, reason};
use super::wording::listed;
use crate::api::DnsPath;
use crate::model::{Permission, Source};

/// Reports rules that let in no node, or no one. An error also keeps private DNS off: its name is the whole VPC's.
pub(super) fn check(pass: &mut Pass<'_>, site: &Site<'_>, group_id: &str, ingress: &[&Permission]) -> Step {
    let is_for_others = site.wanted.spec.firewall.external_clients_only;
    pass.findings.excludes_pods |= is_for_others;
    let shuts_out = match is_for_others {
        true => false,
        false => admits_no_node(pass, site, ingress).inspect_err(|problem| pass.findings.block(problem.clone()))?,
    };
    let problem = if ingress.is_empty() && !(shuts_out && site.path == DnsPath::PrivateDns) {
        let message =
            "spec.securityGroup.ingressRules: there is none, so nothing can connect; add a rule for the service's port";
        Problem::stalled(reason::NO_INGRESS_RULES, message)
    } else if shuts_out {
        let allowed = if ingress.is_empty() { "nothing".to_owned() } else { format!("only {}", listed(ingress)) };
        let message = format!(
            "spec.securityGroup.ingressRules: no rule admits this cluster's nodes, since {group_id} allows {allowed}; add a \
             rule with no cidrIp, or set securityGroup.externalClientsOnly if the endpoint is for other clients"
        );
        Problem::stalled(reason::NODES_NOT_ADMITTED, message)
    } else {
        return Ok(());
    };
    if !ingress.is_empty() && pass.status.managed.upgrade.is_some_and(|upgrade| upgrade.was_ready) {
        pass.findings.excludes_pods = true;
        pass.findings.degrade(problem);
        return Ok(());
    }
    if site.serving().is_ok() {
        pass.findings.block(problem.clone());
    }
    Err(problem)
}

/// True only on proof: the nodes are in this VPC, and no rule can match any of them.
fn admits_no_node(pass: &mut Pass<'_>, site: &Site<'_>, ingress: &[&Permission]) -> Step<bool> {
    let (vpc_id, nodes) = (&site.vpc_id, &site.wanted.nodes);
    // While nothing can be proved against a rule that names the nodes' own groups, nothing more needs reading.
    let has_default_source = site.wanted.spec.firewall.ingress.iter().any(|rule| rule.cidr.is_none());
    if has_default_source && pass.input.config.node_security_group_ids.is_empty() {
        return Ok(false);
    }
    let instances = pass.instances(nodes)?;
    let is_in_vpc = match &instances {
        Some(instances) => instances.in_vpc(vpc_id).next().is_some(),
        None => node_groups::named(pass, &site.inventory.groups).iter().any(|group| group.vpc_id == *vpc_id),
    };
    // Of a node that is not listed, only the VPC is known.
    let all = instances.filter(|instances| {
        instances.count == nodes.count && instances.interfaces.iter().all(|it| it.vpc_id == *vpc_id)
    });
    let by_group = |rule: &&Permission| match &rule.source {
        Source::Group(id) => all.as_ref().is_none_or(|all| all.interfaces.iter().any(|it| it.group_ids.contains(id))),
        Source::PrefixList(_) => true,
        Source::Cidr(_) => false,
    };
    if !is_in_vpc || ingress.iter().any(by_group) {
        return Ok(false);
    }

    // Pods may have any address of their node's subnet.
    let (vpc, subnets) = (pass.vpc(vpc_id), pass.subnets());
    let (mut blocks, subnets) = (vpc?.blocks.clone(), subnets?);
    let of_nodes: Option<Vec<IpNet>> =
        all.and_then(|all| all.interfaces.iter().map(|it| subnets.get(&it.subnet_id)?.block).collect());
    if let Some(of_nodes) = of_nodes {
        blocks.retain(|block| matches!(block, IpNet::V6(_)));
        blocks.extend(of_nodes);
    }
    let overlaps = |allowed: &IpNet| blocks.iter().any(|block| block.contains(allowed) || allowed.contains(block));
    Ok(!ingress.iter().any(|rule| matches!(&rule.source, Source::Cidr(allowed) if overlaps(allowed))))
}
