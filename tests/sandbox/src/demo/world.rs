//! `world`: what other people would do in AWS, for whoever tries the sandbox by hand.

use anyhow::{Context, Result, ensure};
use clap::Parser;

use crate::Cluster;
use crate::aws::{Aws, Endpoint, EndpointState, PROVIDER_ACCOUNT};
use crate::loopback::{Listener, Network};

/// Acts as the world outside the cluster, in the simulated AWS.
#[derive(Parser)]
#[command(name = "world")]
pub enum Command {
    /// As a service's owner, accept this endpoint's connection, or all that wait
    Accept { endpoint_id: Option<String> },
    /// As a service's owner, verify the domain of every unverified private DNS name
    Verify,
    /// Delete the Route53 records of this name
    DeleteRecord { name: String },
    /// Deny the operator an IAM action, such as ec2:CreateVpcEndpoint
    Deny { action: String },
    /// Allow it again
    Allow { action: String },
    /// Have every service refuse connections in a zone, which a probe shows
    BreakZone {
        #[arg(value_parser = ["a", "b", "c"])]
        zone: String,
    },
    /// End that for all zones
    MendZones,
    /// Say whether the nodes can connect to a name
    Connect {
        name: String,
        #[arg(default_value = "443")]
        port: u16,
    },
}

pub struct World<'a> {
    pub aws: &'a Aws,
    pub network: &'a Network,
    pub clusters: &'a [&'a Cluster],
}

impl World<'_> {
    /// The exit code, and what to print.
    pub fn answer(&self, args: Vec<String>) -> (i32, String) {
        match Command::try_parse_from(["world".to_owned()].into_iter().chain(args)).map(|command| self.act(command)) {
            Ok(Ok(text)) => (0, text),
            Ok(Err(error)) => (1, format!("error: {error}")),
            Err(usage) => (usage.exit_code(), usage.to_string()),
        }
    }

    fn act(&self, command: Command) -> Result<String> {
        let (aws, principals) = (self.aws, self.clusters.iter().map(|cluster| &cluster.user.arn));
        let lines: Vec<String> = match command {
            Command::Accept { endpoint_id } => {
                let is_chosen = |it: &Endpoint| endpoint_id.as_ref().is_none_or(|id| *id == it.id);
                let waiting = aws.endpoints().into_iter().filter(|it| it.state == EndpointState::PendingAcceptance);
                waiting
                    .filter(is_chosen)
                    .inspect(|it| aws.accept(&it.id))
                    .map(|it| format!("Accepted {}.", it.id))
                    .collect()
            }
            Command::Verify => {
                let unverified =
                    aws.in_account(PROVIDER_ACCOUNT).services().into_iter().filter(|it| !it.private_name_verified);
                let verified =
                    unverified.inspect(|it| aws.edit_service(&it.id, |service| service.private_name_verified = true));
                verified.map(|it| format!("Verified {}.", it.private_name.unwrap_or_default())).collect()
            }
            Command::DeleteRecord { name } => {
                let accounts = self.clusters.iter().map(|cluster| aws.in_account(&cluster.nodes.place.account));
                let (mut lines, name) = (Vec::new(), name.trim_end_matches('.').to_lowercase());
                for zone in accounts.flat_map(|account| account.zones()) {
                    for record in aws.records(&zone.id).into_iter().filter(|it| it.name == name && it.kind != "NS") {
                        aws.delete_record(&zone.id, &name, &record.kind);
                        lines.push(format!("Deleted {name} {} in zone {}.", record.kind, zone.id));
                    }
                }
                lines
            }
            Command::Deny { action } => {
                action.split_once(':').context("write the action as IAM does, such as ec2:CreateVpcEndpoint")?;
                principals
                    .inspect(|arn| aws.deny(arn, &action))
                    .map(|arn| format!("{arn} may not call {action}."))
                    .collect()
            }
            Command::Allow { action } => principals
                .inspect(|arn| aws.allow(arn, &action))
                .map(|arn| format!("{arn} may call {action}."))
                .collect(),
            Command::BreakZone { zone } => {
                zone.chars().for_each(|letter| self.network.set_listener(letter, Listener::Refuses));
                vec![format!("Zone {}{zone} refuses connections.", aws.region())]
            }
            Command::MendZones => {
                "abc".chars().for_each(|letter| self.network.set_listener(letter, Listener::Accepts));
                vec!["Every zone accepts connections.".to_owned()]
            }
            Command::Connect { name, port } => {
                let attempt = |cluster: &&Cluster| match aws.can_connect(&cluster.nodes, &name, port) {
                    Ok(endpoint_id) => format!("The nodes of {} connect, through {endpoint_id}.", cluster.id()),
                    Err(why) => format!("The nodes of {} cannot connect: {why}", cluster.id()),
                };
                self.clusters.iter().map(attempt).collect()
            }
        };
        ensure!(!lines.is_empty(), "nothing of that kind is there; `kubectl get vpce -A -o wide` shows what is");
        Ok(lines.join("\n"))
    }
}
