//! Joining and leaving, on each path.

use futures::future::join_all;
use sandbox::aws::{Calls, Zone};
use sandbox::wait::eventually_within;
use sandbox::{NAME, Sandbox, ZONE};

use super::{A_FEW_LISTINGS, Member, PROMPTLY, Path, clusters, one_holds};

async fn three_join_at_once_and_each_holder_leaves(path: Path) {
    let sandbox = Sandbox::new();
    let clusters = clusters::<3>(&sandbox).await;
    let before = sandbox.aws.inventory();
    let spec = path.spec(&sandbox);

    let mut members = join_all(clusters.iter().map(|cluster| Member::apply(cluster, &spec))).await;
    let mut holder = one_holds(path, &members).await;
    sandbox.settles_for(A_FEW_LISTINGS).await;
    assert_eq!(one_holds(path, &members).await, holder);
    assert_eq!(sandbox.aws.endpoints().len(), 3);
    members.iter().for_each(Member::assert_never_cut_off);

    while members.len() > 1 {
        members.remove(holder).object.delete().await;
        join_all(members.iter().map(Member::connects_promptly)).await;
        holder = one_holds(path, &members).await;
        // With private DNS, AWS must free the name before it can be claimed.
        if path == Path::Route53 {
            members.iter().for_each(Member::assert_never_cut_off);
        }
    }
    members[0].object.delete().await;
    sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn private_dns_three_join_at_once_and_each_holder_leaves() {
    three_join_at_once_and_each_holder_leaves(Path::PrivateDns).await;
}

#[tokio::test]
async fn route53_three_join_at_once_and_each_holder_leaves_with_no_gap() {
    three_join_at_once_and_each_holder_leaves(Path::Route53).await;
}

async fn three_join_in_turn_and_the_holders_cluster_is_destroyed(path: Path) {
    let sandbox = Sandbox::new();
    // The customer's, so that the uninstaller leaves it whoever came first.
    sandbox.aws.add_zone(Zone::private(ZONE, &sandbox.vpc.id));
    let clusters = clusters::<3>(&sandbox).await;
    let mut members = Vec::new();
    for cluster in &clusters {
        members.push(Member::join(cluster, &path.spec(&sandbox)).await.0);
        assert_eq!(one_holds(path, &members).await, 0);
    }
    members.iter().for_each(Member::assert_never_cut_off);
    assert!(sandbox.aws.count(Calls::to("ChangeResourceRecordSets")) <= 1, "the record was written more than once");

    let destroyed = members.remove(0).cluster;
    destroyed.operator.kill();
    assert_eq!(sandbox.aws.destroy_cluster(&destroyed.nodes), Ok(()), "something blocks the uninstaller");
    assert!(members[0].cluster.connection(NAME).is_err());

    join_all(members.iter().map(Member::connects_promptly)).await;
    one_holds(path, &members).await;
    sandbox.settles_for(A_FEW_LISTINGS).await;
}

#[tokio::test]
async fn private_dns_three_join_in_turn_and_the_holders_cluster_is_destroyed() {
    three_join_in_turn_and_the_holders_cluster_is_destroyed(Path::PrivateDns).await;
}

#[tokio::test]
async fn route53_three_join_in_turn_and_the_holders_cluster_is_destroyed() {
    three_join_in_turn_and_the_holders_cluster_is_destroyed(Path::Route53).await;
}

async fn a_standby_leaves_and_can_be_uninstalled(path: Path) {
    let sandbox = Sandbox::new();
    let [alpha, beta] = clusters(&sandbox).await;
    let (holder, status) = Member::join(&alpha, &path.spec(&sandbox)).await;
    let (alone, records) = (sandbox.admitted(&status), sandbox.aws.count(Calls::to("ChangeResourceRecordSets")));
    let (standby, _) = Member::join(&beta, &path.spec(&sandbox)).await;
    assert_eq!(sandbox.admitted(&status).len(), alone.len() + beta.nodes.node_group_ids.len());

    standby.object.delete().await;
    eventually_within(PROMPTLY, "the holder to revoke its rules", async || sandbox.admitted(&status) == alone).await;
    assert_eq!(sandbox.aws.destroy_cluster(&beta.nodes), Ok(()));

    holder.assert_never_cut_off();
    alpha.assert_reaches(NAME, &status);
    assert_eq!(sandbox.aws.count(Calls::to("ModifyVpcEndpoint").mentioning(&status.vpc_endpoint_id)), 0);
    assert_eq!(sandbox.aws.count(Calls::to("ChangeResourceRecordSets")), records);
}

#[tokio::test]
async fn private_dns_a_standby_leaves_and_can_be_uninstalled() {
    a_standby_leaves_and_can_be_uninstalled(Path::PrivateDns).await;
}

#[tokio::test]
async fn route53_a_standby_leaves_and_can_be_uninstalled() {
    a_standby_leaves_and_can_be_uninstalled(Path::Route53).await;
}
