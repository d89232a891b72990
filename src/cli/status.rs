//! `status`: the fleet in one table.

use jiff::Timestamp;
use kube::ResourceExt;
use kube::api::ListParams;
use serde::Serialize;

use super::flags::{Scope, Target};
use super::fleet::{cannot_list, readable_namespace};
use super::output::{BAD, DOUBTFUL, GOOD, Outcome, Output, PLAIN, count, table};
use super::wording::age;
use crate::api::conditions::{self, READY, STALLED};
use crate::api::endpoint_status::NameHolder;
use crate::api::{DnsPath, VpcEndpoint, VpcEndpointStatus};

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
    name_holder: Option<NameHolder>,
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
    let kube = target.connection.client().await?;
    readable_namespace(&kube, &args.scope).await?;
    let api = args.scope.api::<VpcEndpoint>(kube);
    let endpoints = api.list(&ListParams::default()).await.map_err(cannot_list)?;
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
            name_holder: status.name_holder,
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

/// A record leads to the object's former endpoint while that is being replaced.
pub fn role(status: &VpcEndpointStatus) -> Option<&'static str> {
    let holder = &status.name_holder.as_ref()?.vpc_endpoint_id;
    let is_own = *holder == status.vpc_endpoint_id || status.managed.former_endpoints.iter().any(|it| it.id == *holder);
    Some(if is_own { "holder" } else { "standby" })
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
        let holder =
            row.name_holder.as_ref().filter(|holder| row.role == Some("standby") && !holder.cluster_id.is_empty());
        let standby = holder.map(|holder| format!("standby for {}", holder.cluster_id));
        [
            plain(Some(&row.namespace)),
            plain(Some(&row.name)),
            (style, word.to_owned()),
            plain(row.since.map(|since| age(now.duration_since(since).as_secs())).as_deref()),
            plain(row.dns_path.map(DnsPath::as_str)),
            plain(standby.as_deref().or(row.role)),
            plain(row.dns_name.as_deref()),
            plain(blocker.as_deref()),
        ]
    });
    let table = table(["NAMESPACE", "NAME", "READY", "FOR", "DNS PATH", "ROLE", "DNS NAME", "BLOCKED BY"], cells);
    format!("{table}\n{} of {} ready\n", rows.iter().filter(|row| row.ready).count(), count(rows.len(), "VpcEndpoint"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn row(name: &str, generation: i64, ready: &str, reason: &str) -> Row {
        let condition = |type_| json!({ "type": type_, "status": ready, "reason": reason, "message": "a\nb", "lastTransitionTime": "1970-01-01T00:00:00Z" });
        let status = json!({
            "observedGeneration": 1, "dnsPath": "PrivateDns", "conditions": [condition("Ready")],
            "vpcEndpointId": format!("vpce-{name}"), "nameHolder": { "vpcEndpointId": "vpce-a", "clusterId": "x" },
        });
        let metadata = json!({ "namespace": "team", "name": name, "generation": generation });
        Row::new(serde_json::from_value(json!({ "metadata": metadata, "spec": {}, "status": status })).unwrap())
    }

    #[test]
    fn the_table_shows_role_blocker_and_duration() {
        let rows = [row("a", 1, "True", "Enabled"), row("b", 1, "False", "PeerUnreachable")];
        let text = render(&rows, Timestamp::from_second(600).unwrap());
        let expected = "\
NAMESPACE   NAME   READY   FOR   DNS PATH     ROLE            DNS NAME   BLOCKED BY
team        a      yes     10m   PrivateDns   holder          -          -
team        b      no      10m   PrivateDns   standby for x   -          PeerUnreachable: a b

1 of 2 VpcEndpoints ready
";
        assert_eq!(anstream::adapter::strip_str(&text).to_string(), expected);
    }

    #[test]
    fn readiness_for_an_older_spec_does_not_count() {
        assert_eq!(row("a", 2, "True", "Enabled").blocked_by.unwrap().reason, "NotObserved");
    }
}
