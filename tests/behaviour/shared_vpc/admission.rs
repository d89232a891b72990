//! Whom a holder admits, and whom it does not.

use sandbox::aws::{Cluster, Endpoint, EndpointState, Group, Rule, Service};
use sandbox::spec::tcp;
use sandbox::wait::eventually_within;
use sandbox::{NAME, PORT, Sandbox, ZONE};
use serde_json::json;

use super::{A_FEW_LISTINGS, Member, PROMPTLY, Path, clusters, one_holds};

/// What the Go operator makes for a cluster: an endpoint with the operator's tag, whose group admits that cluster.
pub fn go_operators_endpoint(sandbox: &Sandbox, nodes: &Cluster, service: &Service, state: EndpointState) -> Endpoint {
    let (managed, id) = ("kubernetes.io/aws-vpce-operator", &nodes.id);
    let group = Group::new(&nodes.vpc_id, &format!("{id}-api-sg")).tagged(managed, "managed");
    let group = sandbox.aws.add_group(group.tagged(&nodes.tag_key(), "owned"));
    for source in &nodes.node_group_ids {
        sandbox.aws.add_rule(Rule::ingress(&group.id, PORT, source).tagged(managed, "managed"));
    }
    let endpoint = Endpoint::new(&nodes.vpc_id, service).in_subnets(&nodes.subnet_ids).with_groups(&[group.id]);
    let endpoint = endpoint.tagged(managed, "managed").tagged(&nodes.tag_key(), "owned");
    sandbox.aws.add_endpoint(endpoint.tagged("Name", &format!("{id}-api-vpce")).in_state(state))
}

#[tokio::test]
async fn with_admit_peers_off_nothing_is_widened_and_the_standby_says_the_cure() {
    let sandbox = Sandbox::new();
    let [alpha, beta] = clusters(&sandbox).await;
    let spec = Path::PrivateDns.spec(&sandbox);
    let (holder, status) = Member::join(&alpha, &spec.clone().security_group(json!({"admitPeers": false}))).await;
    let alone = sandbox.admitted(&status);

    let standby = Member::apply(&beta, &spec).await;
    standby.object.condition("Ready", false, "PeerUnreachable").await.assert_mentions("Ready", "useVpcCidr");
    sandbox.settles_for(A_FEW_LISTINGS).await;
    assert_eq!(sandbox.admitted(&status), alone);

    holder.object.patch_spec(json!({"securityGroup": {"admitPeers": true}})).await;
    standby.connects_promptly().await;
    standby.object.condition("PrivateDnsReady", true, "Standby").await;
    holder.assert_never_cut_off();
}

#[tokio::test]
async fn a_holder_that_cannot_revoke_widens_nothing_and_the_standby_says_the_cure() {
    let sandbox = Sandbox::new();
    let [alpha, beta] = clusters(&sandbox).await;
    sandbox.aws.allow_as_existing_installation(&alpha.user.arn);
    let (holder, status) = Member::join(&alpha, &Path::Route53.spec(&sandbox)).await;
    let alone = sandbox.admitted(&status);

    let standby = Member::apply(&beta, &Path::Route53.spec(&sandbox)).await;
    let unreachable = standby.object.condition("AWSRoute53RecordReady", false, "PeerUnreachable").await;
    unreachable.assert_mentions("Ready", "ec2:RevokeSecurityGroupIngress");
    unreachable.assert_mentions("Ready", "useVpcCidr");
    sandbox.settles_for(A_FEW_LISTINGS).await;
    assert_eq!(sandbox.admitted(&status), alone);

    holder.object.patch_spec(json!({"securityGroup": {"useVpcCidr": true}})).await;
    standby.connects_promptly().await;
    standby.object.condition("AWSRoute53RecordReady", true, "Standby").await;
    holder.assert_never_cut_off();
}

#[tokio::test]
async fn only_a_live_endpoint_for_the_same_service_is_a_peer_and_only_on_shared_ports() {
    let sandbox = Sandbox::new();
    let [alpha] = clusters(&sandbox).await;
    let spec = Path::PrivateDns.spec(&sandbox).security_group(json!({"ingressRules": [tcp(PORT), tcp(8443)]}));
    let (holder, status) = Member::join(&alpha, &spec).await;
    let alone = sandbox.admitted(&status);

    let neighbour = |id, service, state| {
        let nodes = sandbox.aws.add_cluster(&sandbox.vpc.id, id);
        (go_operators_endpoint(&sandbox, &nodes, service, state), nodes)
    };
    let other_service = sandbox.aws.add_service(Service::default());
    neighbour("other", &other_service, EndpointState::Available);
    neighbour("rejected", &sandbox.service, EndpointState::Rejected);
    let (endpoint, nodes) = neighbour("waiting", &sandbox.service, EndpointState::PendingAcceptance);
    for (port, source) in [(22, nodes.node_group_ids[0].as_str()), (PORT, "192.0.2.0/24")] {
        sandbox.aws.add_rule(Rule::ingress(&endpoint.group_ids[0], port, source));
    }
    sandbox.assert_no_writes_for(2 * A_FEW_LISTINGS).await;

    sandbox.aws.accept(&endpoint.id);
    let connects = async || sandbox.aws.can_connect(&nodes, NAME, PORT).is_ok();
    eventually_within(PROMPTLY, "the accepted peer to be admitted", connects).await;
    let mut expected = alone.clone();
    expected.extend(nodes.node_group_ids.iter().map(|group| (group.clone(), PORT.into())));
    expected.sort();
    assert_eq!(sandbox.admitted(&status), expected);

    sandbox.aws.reject(&endpoint.id);
    eventually_within(PROMPTLY, "its rules to be revoked", async || sandbox.admitted(&status) == alone).await;
    holder.assert_never_cut_off();
}

#[tokio::test]
async fn clusters_with_different_route53_names_are_not_peers() {
    let sandbox = Sandbox::new();
    let [alpha, beta] = clusters(&sandbox).await;
    let mut statuses = Vec::new();
    for cluster in [&alpha, &beta] {
        statuses.push(cluster.create_ready("api", &sandbox.spec().route53().hostname(cluster.id())).await.1);
    }
    sandbox.settles_for(2 * A_FEW_LISTINGS).await;

    for (cluster, status) in [&alpha, &beta].into_iter().zip(&statuses) {
        cluster.assert_reaches(&format!("{}.{ZONE}", cluster.id()), status);
        assert_eq!(sandbox.admitted(status).len(), cluster.nodes.node_group_ids.len());
    }
}

#[tokio::test]
async fn a_standby_does_not_admit_its_holder_so_that_cluster_can_be_uninstalled() {
    for path in [Path::PrivateDns, Path::Route53] {
        let sandbox = Sandbox::new();
        let [alpha, beta] = clusters(&sandbox).await;
        let spec = path.spec(&sandbox);
        let members = [Member::apply(&alpha, &spec).await, Member::apply(&beta, &spec).await];
        let standby = &members[1 - one_holds(path, &members).await];
        let status = standby.object.ready().await;
        let own_nodes = &standby.cluster.nodes.node_group_ids;
        let is_alone = async || sandbox.admitted(&status).iter().all(|(source, _)| own_nodes.contains(source));
        eventually_within(PROMPTLY, "the standby to admit only its own nodes", is_alone).await;
    }
}
