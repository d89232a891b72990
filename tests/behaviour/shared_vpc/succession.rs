//! The name goes only to an endpoint that can serve everyone.

use sandbox::aws::{Calls, Moment};
use sandbox::spec::tcp;
use sandbox::wait::{eventually, eventually_within};
use sandbox::{NAME, PORT, Sandbox, ZONE};
use serde_json::{Value, json};

use super::{A_FEW_LISTINGS, Member, PROMPTLY, Path, clusters};

#[derive(Clone, Copy, PartialEq)]
enum Flaw {
    Retained,
    Closed,
    Suspended,
    Dead,
}

fn closed() -> Value {
    json!({"securityGroup": {"admitPeers": false}})
}

impl Member<'_> {
    async fn retain(&self) {
        self.object.patch_spec(json!({"deletionPolicy": "Retain"})).await;
        self.object.delete().await;
    }
}

async fn the_record_passes_over_an_older_standby(flaw: Flaw) {
    let sandbox = Sandbox::new();
    let [alpha, beta, gamma] = clusters(&sandbox).await;
    let spec = Path::Route53.spec(&sandbox);
    let (holder, _) = Member::join(&alpha, &spec).await;
    let (flawed, _) = Member::join(&beta, &spec).await;
    match flaw {
        Flaw::Retained => flawed.retain().await,
        Flaw::Closed => flawed.object.patch_spec(closed()).await,
        Flaw::Suspended => flawed.object.patch_spec(json!({"suspend": true})).await,
        Flaw::Dead => beta.operator.kill(),
    }
    let (sound, status) = Member::join(&gamma, &spec).await;

    holder.object.delete().await;
    gamma.assert_reaches(NAME, &status);
    sound.object.condition("AWSRoute53RecordReady", true, "Created").await;
    sound.assert_never_cut_off();
    flawed.assert_never_cut_off();
}

#[tokio::test]
async fn the_record_passes_over_a_retained_standby() {
    the_record_passes_over_an_older_standby(Flaw::Retained).await;
}

#[tokio::test]
async fn the_record_passes_over_a_standby_that_admits_no_peer() {
    the_record_passes_over_an_older_standby(Flaw::Closed).await;
}

#[tokio::test]
async fn the_record_passes_over_a_suspended_standby() {
    the_record_passes_over_an_older_standby(Flaw::Suspended).await;
}

#[tokio::test]
async fn the_record_passes_over_a_standby_whose_operator_is_dead() {
    the_record_passes_over_an_older_standby(Flaw::Dead).await;
}

#[tokio::test]
async fn a_standby_takes_the_record_from_a_retained_holder_that_shuts_it_out() {
    let sandbox = Sandbox::new();
    let [alpha, beta] = clusters(&sandbox).await;
    let (retained, _) = Member::join(&alpha, &Path::Route53.spec(&sandbox)).await;
    retained.retain().await;

    let (_, status) = Member::join(&beta, &Path::Route53.spec(&sandbox)).await;
    alpha.assert_reaches(NAME, &status);
    retained.assert_never_cut_off();
}

#[tokio::test]
async fn a_standby_that_would_shut_others_out_lets_another_claim_the_private_name() {
    let sandbox = Sandbox::new();
    let [alpha, beta, gamma] = clusters(&sandbox).await;
    let spec = Path::PrivateDns.spec(&sandbox);
    let (holder, _) = Member::join(&alpha, &spec).await;
    Member::join(&beta, &spec.clone().with(closed())).await;
    let (_, open) = Member::join(&gamma, &spec).await;

    gamma.operator.kill();
    holder.object.delete().await;
    tokio::time::sleep(A_FEW_LISTINGS / 2).await;
    gamma.operator.start().await;
    gamma.reaches(NAME, &open).await;
    beta.reaches(NAME, &open).await;
}

async fn a_retained_holder_cuts_no_one_off_and_blocks_no_uninstall(path: Path) {
    let sandbox = Sandbox::new();
    let [alpha, beta] = clusters(&sandbox).await;
    let (holder, status) = Member::join(&alpha, &path.spec(&sandbox)).await;
    let (standby, _) = Member::join(&beta, &path.spec(&sandbox)).await;

    holder.retain().await;
    sandbox.settles_for(A_FEW_LISTINGS).await;
    assert!(sandbox.admitted(&status).iter().all(|(source, _)| !beta.nodes.node_group_ids.contains(source)));
    standby.object.ready().await;
    holder.assert_never_cut_off();
    standby.assert_never_cut_off();

    standby.object.delete().await;
    alpha.reaches(NAME, &status).await;
    assert_eq!(sandbox.aws.destroy_cluster(&beta.nodes), Ok(()));
}

#[tokio::test]
async fn route53_a_retained_holder_cuts_no_one_off_and_blocks_no_uninstall() {
    a_retained_holder_cuts_no_one_off_and_blocks_no_uninstall(Path::Route53).await;
}

#[tokio::test]
async fn private_dns_a_retained_holder_cuts_no_one_off_and_blocks_no_uninstall() {
    a_retained_holder_cuts_no_one_off_and_blocks_no_uninstall(Path::PrivateDns).await;
}

#[tokio::test]
async fn a_name_that_is_handed_over_after_it_was_given_up_is_cleaned_up() {
    let sandbox = Sandbox::new();
    let [alpha, beta] = clusters(&sandbox).await;
    beta.operator.configure(json!({"syncPeriod": "5s"})).await;
    let (holder, _) = Member::join(&alpha, &Path::Route53.spec(&sandbox)).await;
    let (standby, _) = Member::join(&beta, &Path::Route53.spec(&sandbox)).await;

    let hand_over = sandbox.aws.hold(Calls::to("ChangeResourceRecordSets").by(&alpha.user.arn), Moment::BeforeApplying);
    holder.object.start_deleting().await;
    eventually("the hand-over to be under way", async || hand_over.held().is_some()).await;
    standby.object.patch_spec(json!({"customDns": null})).await;
    standby.object.ready().await;
    hand_over.release();

    holder.object.gone().await;
    eventually("the record and the zone to go", async || sandbox.aws.zone_named(ZONE).is_none()).await;
}

#[tokio::test]
async fn the_holders_own_rules_come_before_a_peers() {
    let sandbox = Sandbox::new();
    let [alpha, beta] = clusters(&sandbox).await;
    let spec = Path::Route53.spec(&sandbox);
    let (holder, status) = Member::join(&alpha, &spec).await;
    let blocks = (0..56).map(
        |n| json!({"fromPort": PORT, "toPort": PORT, "protocol": "tcp", "cidrIp": format!("10.0.200.{}/32", n * 2)}),
    );
    let rules: Vec<Value> = blocks.chain([tcp(PORT)]).collect();
    let (standby, _) = Member::join(&beta, &spec.security_group(json!({"ingressRules": rules}))).await;
    assert_eq!(sandbox.admitted(&status).len(), 60);

    holder.object.patch_spec(json!({"securityGroup": {"ingressRules": [tcp(PORT), tcp(8443)]}})).await;
    eventually_within(PROMPTLY, "the new port", async || sandbox.aws.can_connect(&alpha.nodes, NAME, 8443).is_ok())
        .await;
    holder.object.ready().await;
    sandbox.settles_for(A_FEW_LISTINGS).await;
    standby.assert_never_cut_off();
}

#[tokio::test]
async fn an_object_that_wants_no_name_widens_no_holder() {
    let sandbox = Sandbox::new();
    let [alpha] = clusters(&sandbox).await;
    let (_, status) = Member::join(&alpha, &Path::PrivateDns.spec(&sandbox)).await;
    let alone = sandbox.admitted(&status);

    alpha.create_namespace("tenant").await;
    let open = json!({"ingressRules": [{"fromPort": PORT, "toPort": PORT, "protocol": "tcp", "cidrIp": "0.0.0.0/0"}]});
    alpha.apply(sandbox.spec().security_group(open).manifest("tenant", "nameless")).await.ready().await;
    sandbox.settles_for(A_FEW_LISTINGS).await;
    assert_eq!(sandbox.admitted(&status), alone);
}

#[tokio::test]
async fn a_cluster_for_which_external_dns_publishes_the_private_name_is_admitted() {
    let sandbox = Sandbox::new();
    let [alpha, beta] = clusters(&sandbox).await;
    let (_, status) = Member::join(&alpha, &Path::PrivateDns.spec(&sandbox)).await;
    let outputs = json!({"externalDns": {"outputs": [{"name": "main", "hostnames": [NAME]}]}});
    beta.create("api", &sandbox.spec().with(json!({"customDns": outputs}))).await;
    beta.reaches(NAME, &status).await;
}

#[tokio::test]
async fn a_hundred_names_are_handed_over_with_no_gap_for_any() {
    let sandbox = Sandbox::new();
    let [alpha, beta] = clusters(&sandbox).await;
    let before = sandbox.aws.inventory();
    let hostnames: Vec<String> = (0..100).map(|n| format!("host-{n}")).collect();
    let spec = Path::Route53.spec(&sandbox).zone(json!({"record": {"additionalHostnames": hostnames}}));
    let (holder, _) = Member::join(&alpha, &spec).await;
    let (standby, status) = Member::join(&beta, &spec).await;
    let names: Vec<String> = hostnames.iter().map(|hostname| format!("{hostname}.{ZONE}")).collect();
    let probes: Vec<_> = names.iter().map(|name| beta.watch(name)).collect();

    holder.object.delete().await;
    for (name, probe) in names.iter().zip(probes) {
        beta.assert_reaches(name, &status);
        assert_eq!(probe.outages(), [""; 0], "{name}");
    }
    standby.object.delete().await;
    sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn a_peer_whose_rules_lost_their_tags_is_still_released() {
    let sandbox = Sandbox::new();
    let [alpha, beta] = clusters(&sandbox).await;
    let (holder, status) = Member::join(&alpha, &Path::Route53.spec(&sandbox)).await;
    let alone = sandbox.admitted(&status);
    let (standby, _) = Member::join(&beta, &Path::Route53.spec(&sandbox)).await;
    eventually("the rules to be on record", async || {
        holder.object.get().await["status"]["managed"]["peerRuleIds"].is_array()
    })
    .await;

    alpha.operator.kill();
    sandbox
        .aws
        .rules_of(&status.security_group_id)
        .iter()
        .for_each(|rule| sandbox.aws.edit_tags(&rule.id, |tags| tags.clear()));
    standby.object.delete().await;
    alpha.operator.start().await;
    eventually("the peer's rules to go", async || sandbox.admitted(&status) == alone).await;
}
