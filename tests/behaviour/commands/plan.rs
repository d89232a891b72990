//! `plan` writes nothing, and predicts what the operator then does.

use std::collections::BTreeSet;
use std::time::Duration;

use sandbox::aws::{Calls, Fault, Record, Service, Zone};
use sandbox::spec::{Spec, tcp};
use sandbox::status::Status;
use sandbox::wait::eventually_ok;
use sandbox::{API_VERSION, Cluster, NAME, NAMESPACE, Sandbox, ZONE};
use serde_json::{Value, json};

use super::{assert_says, entries, idle_cluster, parsed, run};

/// Plans, applies the documents, and runs the operator until it rests. It must make the calls that were predicted, and
/// no others, and end in the predicted state. Returns the plan as text.
pub async fn assert_predicted(sandbox: &Sandbox, cluster: &Cluster, documents: &[Value]) -> String {
    let text = run(sandbox, cluster, &["plan"], documents).await;
    assert_says(&text, 1, &["Nothing was written"]);
    let plan = parsed(&run(sandbox, cluster, &["plan", "-o", "json"], documents).await);
    sandbox.aws.clear_calls();
    for document in documents {
        cluster.apply(document.clone()).await;
    }
    cluster.operator.start().await;
    for item in entries(&plan["items"]) {
        assert_ends_as_predicted(cluster, item).await;
    }
    eventually_ok("the operator to make the predicted calls", async || {
        let changes = entries(&plan["items"]).flat_map(|item| entries(&item["changes"]));
        let predicted: BTreeSet<String> = changes.filter_map(|change| Some(change["call"].as_str()?.into())).collect();
        let made = sandbox.aws.calls(Calls::writes().by(&cluster.user.arn).such_that(|call| !call.dry_run));
        let made: BTreeSet<String> = made.iter().map(|call| call.iam_action()).collect();
        anyhow::ensure!(made == predicted, "predicted {predicted:?}, made {made:?}");
        Ok(())
    })
    .await;
    sandbox.settles_for(Duration::from_secs(2)).await;
    cluster.operator.kill();
    assert_says(&run(sandbox, cluster, &["plan"], &[]).await, 0, &["No "]);
    text.stdout
}

async fn assert_ends_as_predicted(cluster: &Cluster, item: &Value) {
    let [namespace, name] = ["namespace", "name"].map(|key| item[key].as_str().unwrap());
    let (object, end) = (cluster.object(API_VERSION, "VpcEndpoint", namespace, name), &item["end"]);
    if end["state"] == "deleted" {
        return object.gone().await;
    }
    assert_eq!(end["state"], "ready");
    let has_path = |status: &Status| status.is_ready() && end["dnsPath"] == status.dns_path;
    object.wait_until("the predicted path", has_path).await;
    let status = object.ready().await;
    assert_eq!((json!(status.dns_names), status.is_standby()), (end["dnsNames"].clone(), end["role"] == "standby"));
}

#[track_caller]
pub fn assert_shows(text: &str, lines: &[&str]) {
    lines.iter().for_each(|line| assert!(text.contains(line), "no {line:?} in:\n{text}"));
}

fn flag(on: bool) -> Value {
    json!({"apiVersion": "avo.openshift.io/v1alpha1", "kind": "AvoConfig", "enablePrivateDns": on})
}

#[tokio::test]
async fn it_predicts_a_creation_an_edit_a_replacement_and_a_deletion() {
    let sandbox = Sandbox::new();
    let cluster = idle_cluster(&sandbox, "alpha").await;
    let spec = sandbox.spec().route53().external_name_service("api");
    let text = assert_predicted(&sandbox, &cluster, &[spec.manifest(NAMESPACE, "api")]).await;
    let record = format!("+ record {NAME}  CNAME vpce-<new1>.");
    let rule = format!("+ rule on sg-<new1>  tcp/443 from {}", cluster.nodes.node_group_ids[0]);
    assert_shows(
        &text,
        &["/api (new)", &rule, "+ hosted zone Z<new1>", &record, "+ marker cname-api", "+ Service api"],
    );

    let spec =
        spec.hostname("db").security_group(json!({"ingressRules": [tcp(8443)]})).with(json!({"tags": {"a": "b"}}));
    let text = assert_predicted(&sandbox, &cluster, &[spec.manifest(NAMESPACE, "api")]).await;
    assert_shows(
        &text,
        &["(edited)", "- rule on", "+ a=b", &format!("- record {NAME}"), "+ record db.", "~ Service api"],
    );

    let spec = spec.with(json!({"serviceName": sandbox.aws.add_service(Service::default()).name}));
    let text = assert_predicted(&sandbox, &cluster, &[spec.manifest(NAMESPACE, "api")]).await;
    assert_shows(&text, &["+ endpoint vpce-<new1>", "~ record db.", "+ CNAME vpce-<new1>.", "- endpoint vpce-0"]);

    cluster.object(API_VERSION, "VpcEndpoint", NAMESPACE, "api").start_deleting().await;
    let text = assert_predicted(&sandbox, &cluster, &[]).await;
    assert_shows(&text, &["(being deleted)", "- record db.", "- security group", "- hosted zone", "= Deleted"]);
}

#[tokio::test]
async fn objects_in_one_run_see_each_others_changes_and_share_reads() {
    let sandbox = Sandbox::new();
    let cluster = idle_cluster(&sandbox, "alpha").await;
    let object = |(name, hostname)| sandbox.spec().route53().hostname(hostname).manifest(NAMESPACE, name);
    let text = assert_predicted(&sandbox, &cluster, &[("a", "a"), ("b", "b"), ("c", "c")].map(object)).await;
    assert_eq!((text.matches("+ hosted zone").count(), text.matches("+ record").count()), (1, 3));

    let rivals = run(&sandbox, &cluster, &["plan"], &[("d", "same"), ("e", "same")].map(object)).await;
    assert_says(&rivals, 1, &["= Ready (Route53, holder)", "= Ready (Route53, standby)"]);
    assert_eq!(rivals.stdout.matches("+ record").count(), 1);

    let names: Vec<String> = (0..200).map(|number| format!("n{number}")).collect();
    let fleet: Vec<Value> =
        names.iter().map(|name| sandbox.spec().route53().hostname(name).manifest(NAMESPACE, name)).collect();
    sandbox.aws.clear_calls();
    let plan = parsed(&run(&sandbox, &cluster, &["plan", "-o", "json"], &fleet).await);
    assert_eq!(entries(&plan["items"]).filter(|item| item["end"]["state"] == "ready").count(), 200);
    let (dry_runs, reads): (Vec<_>, Vec<_>) =
        sandbox.aws.calls(Calls::all()).into_iter().partition(|call| call.dry_run);
    assert!(reads.len() <= 12, "{reads:#?}");
    assert_eq!(dry_runs.len(), dry_runs.iter().map(|call| &call.action).collect::<BTreeSet<_>>().len());
}

#[tokio::test]
async fn it_predicts_a_standby_and_a_hand_over() {
    let sandbox = Sandbox::new();
    let (alpha, beta) = tokio::join!(idle_cluster(&sandbox, "alpha"), idle_cluster(&sandbox, "beta"));
    let spec = sandbox.spec().route53();
    alpha.operator.start().await;
    let (holder, _) = alpha.create_ready("api", &spec).await;
    let joining = run(&sandbox, &beta, &["plan"], &[spec.manifest(NAMESPACE, "api")]).await;
    assert_says(
        &joining,
        1,
        &["+ kubernetes.io/cluster/alpha=shared", "of cluster alpha admits this cluster", "= Ready (Route53, standby)"],
    );

    beta.operator.start().await;
    beta.create_ready("api", &spec).await;
    let standing_by = beta.operator.cli(&["status"]).await;
    println!("$ status\n{}", standing_by.stdout);
    assert_says(&standing_by, 0, &["standby for alpha"]);
    assert_says(&alpha.operator.cli(&["status"]).await, 0, &["Route53    holder"]);
    alpha.operator.kill();
    holder.start_deleting().await;
    let text = assert_predicted(&sandbox, &alpha, &[]).await;
    assert_shows(&text, &[&format!("~ record {NAME}"), "/api of cluster beta", "- endpoint"]);
    assert!(!text.contains("- hosted zone"));
}

#[tokio::test]
async fn it_previews_a_flag_flip_and_a_migration() {
    let sandbox = Sandbox::new();
    let cluster = idle_cluster(&sandbox, "alpha").await;
    let mut manifest = sandbox.spec().route53().private_dns().manifest(NAMESPACE, "api");
    let fresh = run(&sandbox, &cluster, &["plan"], &[flag(true), manifest.clone()]).await;
    assert_says(&fresh, 1, &["private DNS on", "= Ready (PrivateDns, holder)"]);
    assert_eq!(sandbox.aws.count(Calls::all().such_that(|call| call.service == "route53")), 0);

    assert_predicted(&sandbox, &cluster, std::slice::from_ref(&manifest)).await;
    let data = json!({"avo_config.yaml": flag(true).to_string()});
    let config_map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "avo-config"}, "data": data});
    assert_says(&run(&sandbox, &cluster, &["plan"], &[config_map]).await, 0, &["! CreatedWithout", "No changes"]);

    cluster.operator.configure(json!({"enablePrivateDns": true})).await;
    manifest["metadata"]["annotations"] = json!({"avo.openshift.io/migrate-dns": "true"});
    let text = assert_predicted(&sandbox, &cluster, &[manifest]).await;
    assert_shows(&text, &["private DNS on", &format!("- record {NAME}"), "= Ready (PrivateDns, holder)"]);
}

#[tokio::test]
async fn it_skips_waits_and_says_what_would_block() {
    let sandbox = Sandbox::new();
    let cluster = idle_cluster(&sandbox, "alpha").await;
    let guarded = sandbox.aws.add_service(Service::default().requiring_acceptance());
    let zone = sandbox.aws.add_zone(Zone::private(ZONE, &sandbox.vpc.id));
    sandbox.aws.put_record(&zone.id, Record::cname(NAME, "elsewhere.example.org"));
    let output =
        |source| json!({"name": source, "hostnames": [format!("{source}.example.org")], "addressSource": source});
    let external = json!({"customDns": {"externalDns": {"outputs": [output("zonal"), output("ip")]}}});
    let documents = [
        Spec::new(&guarded.name).route53().hostname("later").manifest(NAMESPACE, "guarded"),
        sandbox.spec().route53().manifest(NAMESPACE, "taken"),
        sandbox.spec().with(external).manifest(NAMESPACE, "external"),
    ];
    let phrases = [
        "accepts vpce-<new",
        "+ record later.",
        "= Blocked by Conflict",
        "= Ready (ExternalDns)",
        "1 would not be Ready",
    ];
    assert_says(&run(&sandbox, &cluster, &["plan"], &documents).await, 1, &phrases);
}

#[tokio::test]
async fn it_passes_on_a_refusal_that_only_the_operator_has_seen() {
    let sandbox = Sandbox::new();
    let cluster = idle_cluster(&sandbox, "alpha").await;
    let _full = sandbox.aws.inject(Calls::to("CreateVpcEndpoint"), Fault::error("VpcEndpointLimitExceeded"));
    cluster.operator.start().await;
    cluster.create("api", &sandbox.spec()).await.condition("Ready", false, "QuotaExceeded").await;
    cluster.operator.kill();
    assert_says(&run(&sandbox, &cluster, &["plan", "api"], &[]).await, 1, &["+ endpoint", "! QuotaExceeded"]);
    let phrases = ["First broken link: endpoint (QuotaExceeded)", "Fix: raise the quota"];
    assert_says(&run(&sandbox, &cluster, &["explain", "api"], &[]).await, 1, &phrases);
}

#[tokio::test]
async fn it_foresees_a_denial_and_never_takes_what_it_could_not_read_for_unchanged() {
    let sandbox = Sandbox::new();
    let cluster = idle_cluster(&sandbox, "alpha").await;
    cluster.operator.start().await;
    cluster.create_ready("plain", &sandbox.spec()).await;
    cluster.create_ready("named", &sandbox.spec().route53()).await;
    sandbox.settles_for(Duration::from_secs(2)).await;
    cluster.operator.kill();

    sandbox.aws.allow_as_existing_installation(&cluster.user.arn);
    sandbox.aws.deny(&cluster.user.arn, "ec2:CreateVpcEndpoint");
    let new = run(&sandbox, &cluster, &["plan"], &[sandbox.spec().manifest(NAMESPACE, "new")]).await;
    assert_says(&new, 1, &["= Denied", "! AccessDenied", "ec2:CreateVpcEndpoint", "1 would be stopped by a denial"]);

    sandbox.aws.deny(&cluster.user.arn, "route53:ListResourceRecordSets");
    let unread = run(&sandbox, &cluster, &["plan"], &[]).await;
    assert_says(&unread, 2, &["1 of 2 VpcEndpoints could not be read"]);
    assert!(!unread.stdout.contains("No changes"));
}
