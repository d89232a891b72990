//! One name, reached by private DNS from one cluster and by Route53 from another.

use sandbox::{NAME, Sandbox};
use serde_json::json;

use super::{A_FEW_LISTINGS, Member, Path, clusters};

#[tokio::test]
async fn private_dns_admits_a_route53_neighbour_before_it_shadows_the_record() {
    let sandbox = Sandbox::new();
    let [alpha, beta] = clusters(&sandbox).await;
    let (earlier, by_record) = Member::join(&alpha, &Path::Route53.spec(&sandbox)).await;

    let (later, by_private_dns) = Member::join(&beta, &Path::PrivateDns.spec(&sandbox)).await;
    later.object.condition("PrivateDnsReady", true, "Enabled").await;
    alpha.reaches(NAME, &by_private_dns).await;
    sandbox.settles_for(A_FEW_LISTINGS).await;
    earlier.object.ready().await;
    earlier.assert_never_cut_off();

    later.object.delete().await;
    alpha.assert_reaches(NAME, &by_record);
    earlier.object.condition("AWSRoute53RecordReady", true, "Created").await;
}

#[tokio::test]
async fn under_the_old_role_private_dns_stays_off_rather_than_cut_a_neighbour_off() {
    let sandbox = Sandbox::new();
    let [alpha, beta] = clusters(&sandbox).await;
    sandbox.aws.allow_as_existing_installation(&alpha.user.arn);
    sandbox.aws.allow_as_existing_installation(&beta.user.arn);
    sandbox.aws.allow(&beta.user.arn, "route53:AssociateVPCWithHostedZone");
    let (earlier, _) = Member::join(&alpha, &Path::Route53.spec(&sandbox)).await;

    let later = Member::apply(&beta, &Path::PrivateDns.spec(&sandbox)).await;
    let held_back = later.object.condition("PrivateDnsReady", false, "WouldCutOffPeer").await;
    held_back.assert_mentions("PrivateDnsReady", "ec2:RevokeSecurityGroupIngress");
    held_back.assert_mentions("PrivateDnsReady", "useVpcCidr");
    sandbox.settles_for(A_FEW_LISTINGS).await;
    assert!(!sandbox.endpoint(&later.object.status().await).private_dns_enabled());

    later.object.patch_spec(json!({"securityGroup": {"useVpcCidr": true}})).await;
    let cured = later.object.condition("PrivateDnsReady", true, "Enabled").await;
    alpha.reaches(NAME, &cured).await;
    beta.reaches(NAME, &cured).await;
    earlier.assert_never_cut_off();
}

#[tokio::test]
async fn a_route53_cluster_joins_a_private_dns_holder_and_leaves() {
    let sandbox = Sandbox::new();
    let [alpha, beta] = clusters(&sandbox).await;
    let (earlier, holder) = Member::join(&alpha, &Path::PrivateDns.spec(&sandbox)).await;
    let before = sandbox.aws.inventory();

    let (later, _) = Member::join(&beta, &Path::Route53.spec(&sandbox)).await;
    beta.assert_reaches(NAME, &holder);

    later.object.delete().await;
    sandbox.returns_to(&before).await;
    earlier.assert_never_cut_off();
}

#[tokio::test]
async fn metrics_alone_show_how_far_the_rollout_has_come() {
    let sandbox = Sandbox::new();
    let [alpha, beta] = clusters(&sandbox).await;
    alpha.set_private_dns_flag(false).await;
    // The flag, the role, the path that traffic takes, and why the object has not moved.
    let shows = async |cluster: &sandbox::Cluster, flag: f64, role, path, pending: Option<&str>| {
        sandbox::wait::eventually_ok("the metrics", async || {
            let metrics = cluster.operator.metrics().await;
            let has = |name, label, value| metrics.value(name, &[(label, value)]) == Some(1.0);
            let is_pending = pending.map(|reason| has("vpce_private_dns_pending", "reason", reason));
            anyhow::ensure!(
                metrics.value("config_enable_private_dns", &[]) == Some(flag)
                    && has("vpce_name_role", "role", role)
                    && has("vpce_traffic_path", "path", path)
                    && is_pending.unwrap_or_else(|| !has("vpce_private_dns_pending", "name", "api")),
                metrics.text
            );
            Ok(())
        })
        .await;
    };
    let (earlier, _) = Member::join(&alpha, &Path::Route53.spec(&sandbox).private_dns()).await;
    shows(&alpha, 0.0, "holder", "Route53", Some("OperatorFlagOff")).await;

    let (later, _) = Member::join(&beta, &Path::PrivateDns.spec(&sandbox)).await;
    shows(&beta, 1.0, "holder", "PrivateDns", None).await;
    alpha.set_private_dns_flag(true).await;
    shows(&alpha, 1.0, "standby", "PrivateDns", Some("CreatedWithout")).await;

    later.object.delete().await;
    shows(&alpha, 1.0, "holder", "Route53", Some("CreatedWithout")).await;
    earlier.object.annotate("avo.openshift.io/migrate-dns", "true").await;
    shows(&alpha, 1.0, "holder", "PrivateDns", None).await;
}
