//! `status`: the fleet in one table.

use anyhow::Context as _;
use jiff::Timestamp;
use kube::ResourceExt;
use kube::api::ListParams;
use serde::Serialize;

use super::flags::{Scope, Target};
use super::output::{BAD, DOUBTFUL, GOOD, Outcome, Output, PLAIN, count, table};
use crate::api::conditions::{self, READY, STALLED};
use crate::api::{DnsPath, VpcEndpoint, VpcEndpointStatus};
use crate::operator::client::status_code;
use crate::operator::crd_guard::CrdError;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Report {
    items: Vec<Row>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    namespace: String,
    name: String,
    ready: bool,
    stalled: bool,
    dns_path: Option<DnsPath>,
    role: Option<&'static str>,
    dns_name: Option<String>,
    vpc_endpoint_id: String,
    /// When it became ready, or ceased to be.
    since: Option<Timestamp>,
    blocked_by: Option<Blocker>,
}

#[derive(Debug, Serialize)]
struct Blocker {
    reason: String,
    message: String,
}

pub async fn run(target: &Target, args: &Args) -> anyhow::Result<Outcome> {
    let api = args.scope.api::<VpcEndpoint>(target.connection.client().await?);
    let endpoints = match api.list(&ListParams::default()).await {
        Err(error) if status_code(&error) == Some(404) => {
            return Err(CrdError::Missing("VpcEndpoint".to_owned()).into());
        }
        listed => listed.context("cannot list VpcEndpoints")?,
    };
    let report = Report { items: endpoints.into_iter().map(Row::new).collect() };
    args.output.print(&report, |report| render(&report.items, Timestamp::now()))?;
    Ok(Outcome::fine_if(report.items.iter().all(|row| row.ready)))
}

impl Row {
    fn new(mut endpoint: VpcEndpoint) -> Self {
        let status = endpoint.status.take().unwrap_or_default();
        let blocked_by = blocker(&endpoint, &status);
        let changed = conditions::find(&status.conditions, READY).map(|ready| &ready.last_transition_time);
        let metadata = &endpoint.metadata;
        Self {
            namespace: endpoint.namespace().unwrap_or_default(),
            name: endpoint.name_any(),
            ready: blocked_by.is_none(),
            stalled: conditions::is_true(&status.conditions, STALLED),
            dns_path: status.dns_path,
            role: role(&status),
            dns_name: status.dns_names.first().cloned(),
            since: metadata
                .deletion_timestamp
                .as_ref()
                .or(changed)
                .or(metadata.creation_timestamp.as_ref())
                .map(|time| time.0),
            vpc_endpoint_id: status.vpc_endpoint_id,
            blocked_by,
        }
    }
}

fn blocker(endpoint: &VpcEndpoint, status: &VpcEndpointStatus) -> Option<Blocker> {
    let (reason, message) = match conditions::find(&status.conditions, READY) {
        Some(ready) if ready.status != "True" => (ready.reason.as_str(), ready.message.as_str()),
        _ if endpoint.metadata.deletion_timestamp.is_some() => ("Deleting", "waiting for the operator to clean up"),
        Some(_) if endpoint.metadata.generation <= Some(status.observed_generation) => return None,
        _ => ("NotObserved", "the operator has not seen this spec; check that it is running"),
    };
    Some(Blocker { reason: reason.to_owned(), message: message.to_owned() })
}

/// Only names on the private DNS and Route53 paths can be shared.
fn role(status: &VpcEndpointStatus) -> Option<&'static str> {
    let condition = match status.dns_path? {
        DnsPath::PrivateDns => "PrivateDnsReady",
        DnsPath::Route53 => "AWSRoute53RecordReady",
        DnsPath::ExternalDns | DnsPath::None => return None,
    };
    match conditions::find(&status.conditions, condition)?.reason.as_str() {
        "Standby" | "PeerUnreachable" => Some("standby"),
        "Enabled" => Some("holder"),
        "Created" if !status.resource_record_set.is_empty() => Some("holder"),
        _ => None,
    }
}

fn render(rows: &[Row], now: Timestamp) -> String {
    if rows.is_empty() {
        return "No VpcEndpoints found.\n".to_owned();
    }
    let plain = |text: Option<&str>| (PLAIN, text.unwrap_or("-").to_owned());
    let cells = rows.iter().map(|row| {
        let (style, word) = match (row.ready, row.stalled) {
            (true, _) => (GOOD, "yes"),
            (false, true) => (BAD, "stalled"),
            (false, false) => (DOUBTFUL, "no"),
        };
        let blocker = row.blocked_by.as_ref().map(|blocker| format!("{}: {}", blocker.reason, blocker.message));
        [
            plain(Some(&row.namespace)),
            plain(Some(&row.name)),
            (style, word.to_owned()),
            plain(row.since.map(|since| age(now.duration_since(since).as_secs())).as_deref()),
            plain(row.dns_path.map(DnsPath::as_str)),
            plain(row.role),
            plain(row.dns_name.as_deref()),
            plain(blocker.as_deref()),
        ]
    });
    let table = table(["NAMESPACE", "NAME", "READY", "FOR", "DNS PATH", "ROLE", "DNS NAME", "BLOCKED BY"], cells);
    format!("{table}\n{} of {} ready\n", rows.iter().filter(|row| row.ready).count(), count(rows.len(), "VpcEndpoint"))
}

fn age(seconds: i64) -> String {
    match seconds {
        ..120 => format!("{}s", seconds.max(0)),
        120..7200 => format!("{}m", seconds / 60),
        7200..172_800 => format!("{}h", seconds / 3600),
        _ => format!("{}d", seconds / 86400),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn row(name: &str, generation: i64, ready: &str, reason: &str) -> Row {
        let condition = |type_| json!({ "type": type_, "status": ready, "reason": reason, "message": "a\nb", "lastTransitionTime": "1970-01-01T00:00:00Z" });
        let conditions = [condition("Ready"), condition("PrivateDnsReady")];
        let status = json!({ "observedGeneration": 1, "dnsPath": "PrivateDns", "conditions": conditions });
        let metadata = json!({ "namespace": "team", "name": name, "generation": generation });
        Row::new(serde_json::from_value(json!({ "metadata": metadata, "spec": {}, "status": status })).unwrap())
    }

    #[test]
    fn the_table_shows_role_blocker_and_duration() {
        let rows = [row("a", 1, "True", "Enabled"), row("b", 1, "False", "PeerUnreachable")];
        let text = render(&rows, Timestamp::from_second(600).unwrap());
        let expected = "\
NAMESPACE   NAME   READY   FOR   DNS PATH     ROLE      DNS NAME   BLOCKED BY
team        a      yes     10m   PrivateDns   holder    -          -
team        b      no      10m   PrivateDns   standby   -          PeerUnreachable: a b

1 of 2 VpcEndpoints ready
";
        assert_eq!(anstream::adapter::strip_str(&text).to_string(), expected);
    }

    #[test]
    fn readiness_for_an_older_spec_does_not_count() {
        assert_eq!(row("a", 2, "True", "Enabled").blocked_by.unwrap().reason, "NotObserved");
    }
}
