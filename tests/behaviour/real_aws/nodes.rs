//! The VPC, the zones and the node groups come from the Nodes.

use sandbox::aws::{Calls, Group, Subnet};
use sandbox::wait::{consistently, eventually};
use sandbox::{A_WHILE, NAME, Sandbox};

use super::{bare_cluster, sorted};

#[tokio::test]
async fn eksctls_self_managed_nodes_are_admitted_by_the_group_that_they_share() {
    let sandbox = Sandbox::new();
    let (aws, vpc_id) = (&sandbox.aws, &sandbox.vpc.id);
    let cluster = bare_cluster(&sandbox, &sandbox.vpc, "eks").await;
    let of_cluster = aws.add_group(Group::new(vpc_id, "eks-cluster-sg").tagged("aws:eks:cluster-name", "eks")).id;
    // Its id sorts first, and it has the cluster's tag.
    let pool = Group { id: "sg-00".into(), ..Group::new(vpc_id, "pool") }.tagged("kubernetes.io/cluster/eks", "owned");
    let pool = aws.add_group(pool.tagged("alpha.eksctl.io/nodegroup-name", "pool")).id;
    let shared = aws.add_group(Group::new(vpc_id, "shared")).id;
    cluster.add_node(&aws.add_subnet(Subnet::new(vpc_id, 'a')).id, &[&pool, &shared]).await;
    cluster.operator.start().await;

    let (object, status) = cluster.create_ready("api", &sandbox.spec().private_dns()).await;
    cluster.assert_reaches(NAME, &status);
    let admitted = || sandbox.admitted(&status).into_iter().map(|(source, _)| source).collect::<Vec<_>>();
    assert_eq!(admitted(), sorted(&[&of_cluster, &shared]));

    aws.deny(&cluster.user.arn, "ec2:DescribeInstances");
    cluster.operator.restart().await;
    consistently(A_WHILE, "the nodes stay admitted", async || cluster.connection(NAME).is_ok()).await;
    assert_eq!(object.ready().await.condition("Degraded"), None);
}

#[tokio::test]
async fn pools_are_followed_as_they_come_and_go() {
    let sandbox = Sandbox::new();
    let (aws, vpc_id) = (&sandbox.aws, &sandbox.vpc.id);
    let cluster = bare_cluster(&sandbox, &sandbox.vpc, "rosa").await;
    let [a, b, _unused] = ['a', 'b', 'c'].map(|zone| aws.add_subnet(Subnet::new(vpc_id, zone)).id);
    let [default, pool] = ["rosa-default-sg", "pool"].map(|name| aws.add_group(Group::new(vpc_id, name)).id);
    cluster.add_node(&a, &[&default]).await;
    cluster.operator.start().await;
    let (object, status) = cluster.create_ready("api", &sandbox.spec().private_dns()).await;
    cluster.assert_reaches(NAME, &status);
    assert_eq!(status.subnet_ids, sorted(&[&a]));

    let node = cluster.add_node(&b, &[&pool]).await;
    cluster.reaches(NAME, &status).await;
    object.wait_until("the new zone", |now| now.subnet_ids == sorted(&[&a, &b])).await;

    cluster.remove_node(node).await;
    eventually("the pool's group can be deleted", async || aws.delete_group(&pool).is_ok()).await;
    object.wait_until("the first zone alone", |now| now.is_ready() && now.subnet_ids == sorted(&[&a])).await;
    cluster.assert_reaches(NAME, &status);
}

#[tokio::test]
async fn a_role_that_may_not_describe_instances_goes_by_names_and_raises_no_alarm() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").prepare().await;
    sandbox.aws.allow_as_existing_installation(&cluster.user.arn);
    cluster.operator.start().await;
    let (_, status) = cluster.create_ready("api", &sandbox.spec().route53()).await;
    cluster.assert_reaches(NAME, &status);
    assert_eq!(status.condition("Degraded"), None);
    consistently(A_WHILE, "it does not keep asking", async || sandbox.aws.count(Calls::to("DescribeInstances")) <= 2)
        .await;
    assert_eq!(cluster.operator.metrics().await.value("unauthorized_operation_total", &[]), None);
}
