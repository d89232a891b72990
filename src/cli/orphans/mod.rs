//! `orphans`: what carries this cluster's tags and has no object.

mod search;
mod services;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context as _, anyhow, ensure};
use futures::future::join_all;
use serde::Serialize;

use self::search::{Orphan, Search};
use super::examination::local_cause;
use super::flags::{Inquiry, Target};
use super::fleet::{Fleet, describe_failure};
use super::output::{DOUBTFUL, GOOD, Outcome, PLAIN, count, paint, table};
use crate::api::endpoint::FINALIZER;
use crate::api::values::identifiers;
use crate::aws::{Account, Identity};
use crate::plan::preview::Place;

#[derive(clap::Args)]
pub struct Args {
    /// Also look for this cluster id's resources, such as those of a hosted cluster that is gone
    #[arg(long = "cluster-id", value_name = "ID")]
    cluster_ids: Vec<String>,
    /// Also look in this region, where no object is left
    #[arg(long = "region", value_name = "REGION", value_parser = identifiers::region)]
    regions: Vec<String>,
    #[command(flatten)]
    inquiry: Inquiry,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    items: Vec<Orphan>,
    cluster_ids: BTreeSet<String>,
    /// Each as `account/region`.
    searched: Vec<String>,
    /// Why the search is incomplete.
    errors: BTreeSet<String>,
}

pub async fn run(target: &Target, args: &Args) -> anyhow::Result<Outcome> {
    let fleet = Fleet::load(target, &args.inquiry, None).await?;
    let mut report = Report::default();
    let accounts = find_accounts(&fleet, args, &mut report).await?;
    ensure!(
        !report.cluster_ids.is_empty(),
        "no OpenShift Infrastructure or config gives the cluster's id; pass --cluster-id"
    );

    let namespace = args.inquiry.scope.namespace().or(fleet.confined_to.as_deref());
    let search = Search::new(&fleet, report.cluster_ids.clone(), namespace);
    for (orphans, failures) in join_all(accounts.values().map(|account| search.in_account(account))).await {
        report.items.extend(orphans);
        report.errors.extend(failures.iter().map(describe_failure));
    }
    for account in accounts.values().filter(|account| account.caller().0 == Identity::Default) {
        match services::find(&fleet, account, &report.cluster_ids, namespace).await {
            Ok(orphans) => report.items.extend(orphans),
            Err(error) => drop(report.errors.insert(error.to_string())),
        }
    }
    // Route53 is one for all regions.
    let mut seen = BTreeSet::new();
    report.items.retain(|orphan| seen.insert((orphan.id.clone(), orphan.within.clone(), orphan.detail.clone())));
    report.searched = accounts.keys().map(|(account, region)| format!("{account}/{region}")).collect();
    if report.errors.is_empty() || !report.items.is_empty() {
        args.inquiry.output.print(&report, render)?;
    }
    ensure!(report.errors.is_empty(), "the search is incomplete: {}", Vec::from_iter(report.errors).join(". Also: "));
    Ok(Outcome::fine_if(report.items.is_empty()))
}

/// The caller's own account, and every other that an object uses.
async fn find_accounts(fleet: &Fleet, args: &Args, report: &mut Report) -> anyhow::Result<BTreeMap<Place, Account>> {
    let regions: Vec<String> = fleet.endpoints.own_region().await.into_iter().chain(args.regions.clone()).collect();
    regions.first().context("no OpenShift Infrastructure or config gives the cluster's region; pass --region")?;
    let mut accounts = Vec::new();
    for region in &regions {
        let connected = fleet.endpoints.aws.connect(&Identity::Default, region).await;
        accounts.push(connected.map_err(|failure| anyhow!(describe_failure(&failure)))?);
    }
    report.cluster_ids.extend(fleet.endpoints.own_cluster_id().into_iter().chain(args.cluster_ids.clone()));
    let keys = fleet.select(&args.inquiry.scope, None)?;
    for (key, resolved) in keys.iter().zip(fleet.resolve(&keys).await) {
        let object = &fleet.objects[key];
        match resolved {
            Ok(resolved) => {
                report.cluster_ids.insert(resolved.subject.cluster_id);
                accounts.push(resolved.account);
            }
            Err(problem) => {
                report.errors.extend(local_cause(object, &object.status.clone().unwrap_or_default(), &problem))
            }
        }
    }
    // Of two identities in one place, the caller's own is kept.
    Ok(accounts
        .into_iter()
        .rev()
        .map(|account| ((account.id().to_owned(), account.region().to_owned()), account))
        .collect())
}

fn render(report: &Report) -> String {
    let clusters = Vec::from_iter(report.cluster_ids.iter().map(String::as_str));
    let whose = if let [only] = clusters[..] { format!("cluster {only}") } else { count(clusters.len(), "cluster") };
    let scope = paint(PLAIN, format_args!("of {whose} in {}.", report.searched.join(", ")));
    if report.items.is_empty() {
        return format!("{} {scope}\n", paint(GOOD, "No orphans"));
    }
    let rows = report.items.iter().map(|orphan| {
        let object = orphan.object.as_deref().unwrap_or("-");
        [orphan.resource_type, &orphan.id, &orphan.within, object, &orphan.detail].map(|cell| (PLAIN, cell.to_owned()))
    });
    let (services, others): (Vec<_>, Vec<_>) =
        report.items.iter().partition(|it| it.resource_type == services::RESOURCE_TYPE);
    let for_services =
        "To remove an endpoint service and its TXT record, apply its manifest and then delete the object.\n";
    format!(
        "{}\n{} {scope}\nTo keep them, apply each object's manifest again.\n{}{}",
        table(["TYPE", "ID", "IN", "MADE FOR", "DETAIL"], rows),
        paint(DOUBTFUL, count(report.items.len(), "orphan")),
        if services.is_empty() { "" } else { for_services },
        others.iter().find_map(|orphan| removal_commands(orphan.object.as_ref()?)).unwrap_or_default(),
    )
}

/// The manifest is suspended, so nothing is created. It has the finalizer, so its deletion cleans up however soon it comes.
fn removal_commands(object: &str) -> Option<String> {
    // A tag is anyone's text, and this goes into a shell.
    let (namespace, name) = object.split_once('/')?;
    let (namespace, name) = (identifiers::label(namespace).ok()?, identifiers::object_name(name).ok()?);
    Some(format!(
        "To remove what was made for {namespace}/{name}, run this. If the object had a region, credentials or a
hostedControlPlaneRef of its own, add those to the spec.

kubectl apply -f - <<EOF
apiVersion: avo.openshift.io/v1alpha2
kind: VpcEndpoint
metadata: {{namespace: \"{namespace}\", name: \"{name}\", finalizers: [{FINALIZER}]}}
spec: {{suspend: true, serviceName: unused, securityGroup: {{}}}}
EOF
kubectl delete vpcendpoint -n {namespace} {name}
"
    ))
}
