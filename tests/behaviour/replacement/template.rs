//! VpcEndpointTemplate: one child beside each HostedControlPlane, and nothing else touched.

use sandbox::kubernetes::{Kinds, Kubernetes, Object};
use sandbox::spec::{Spec, tcp};
use sandbox::wait::{consistently, eventually};
use sandbox::{A_WHILE, API_VERSION, NAMESPACE, Sandbox};
use serde_json::{Value, json};

use super::leftovers::{Leftover, assert_only_tags_and_markers_added, made_zone, start_in_its_place};
use super::referents::{control_plane, endpoint_service, hosted_name, hosted_spec, manifest};

const SWITCH: &str = "enableVpcEndpointTemplateController";

async fn template(kube: &Kubernetes, labels: Value, spec: &Spec) -> Object {
    let child = json!({"metadata": {"labels": labels}, "spec": spec.0});
    let spec = json!({"type": "HostedControlPlane", "selector": {"matchLabels": labels}, "template": child});
    kube.apply(manifest(API_VERSION, "VpcEndpointTemplate", (NAMESPACE, "links"), "spec", spec)).await
}

fn child(kube: &Kubernetes, namespace: &str) -> Object {
    kube.object(API_VERSION, "VpcEndpoint", namespace, "links")
}

async fn appears(object: &Object) {
    eventually("the child exists", async || object.exists().await).await;
}

#[tokio::test]
async fn children_follow_the_switch_the_template_and_their_control_planes() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let before = sandbox.aws.inventory();
    let mut planes = Vec::new();
    for namespace in ["one", "two"] {
        planes.push(control_plane(&cluster, namespace).await);
        endpoint_service(&cluster, namespace, &sandbox.service.name).await;
    }
    let template = template(&cluster, json!({"purpose": "links"}), &hosted_spec(&sandbox.vpc.id)).await;
    let (one, two) = (child(&cluster, "one"), child(&cluster, "two"));
    consistently(A_WHILE / 2, "the controller is off by default", async || !one.exists().await).await;

    cluster.operator.configure(json!({SWITCH: true})).await;
    template.ready().await;
    cluster.assert_reaches(&hosted_name("one"), &one.ready().await);
    assert_eq!(two.get().await["metadata"]["labels"], json!({"purpose": "links"}));

    let rules = json!({"securityGroup": {"ingressRules": [tcp(443), tcp(6443)]}});
    template.patch_spec(json!({"template": {"spec": rules}})).await;
    let reaches = || sandbox.aws.can_connect(&cluster.nodes, &hosted_name("two"), 6443).is_ok();
    eventually("the edit reaches a child's group", async || reaches()).await;

    planes[1].patch(json!({"metadata": {"finalizers": ["example.net/slow"]}})).await;
    planes[1].start_deleting().await;
    two.gone().await;

    cluster.operator.configure(json!({SWITCH: false})).await;
    tokio::time::sleep(A_WHILE).await;
    one.delete().await;
    consistently(A_WHILE / 2, "the controller is off again", async || !one.exists().await).await;
    cluster.operator.configure(json!({SWITCH: true})).await;
    appears(&one).await;
    one.ready().await;

    template.delete().await;
    one.gone().await;
    assert!(!two.exists().await);
    sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn an_empty_selector_reaches_no_one_elses_object_and_a_failing_namespace_stops_no_other() {
    let sandbox = Sandbox::new();
    let config = json!({SWITCH: true, "enableVpcEndpointController": false});
    let cluster = sandbox.cluster("alpha").config(config).start().await;
    for namespace in ["closing", "open", "taken"] {
        control_plane(&cluster, namespace).await;
    }
    // No controller empties it, so it goes on refusing new objects.
    cluster.cluster_object("v1", "Namespace", "closing").start_deleting().await;
    let mut strangers = Vec::new();
    for (namespace, name, spec) in [
        ("open", "other", sandbox.spec()),
        ("taken", "links", sandbox.spec().private_dns()),
        (NAMESPACE, "links", sandbox.spec()),
    ] {
        let object = cluster.apply(spec.manifest(namespace, name)).await;
        strangers.push((object.get().await, object));
    }

    let template = template(&cluster, json!({}), &sandbox.spec()).await;
    template.condition("Ready", false, "WriteFailed").await.assert_mentions("Ready", "closing");
    let open = child(&cluster, "open");
    let first = open.get().await["metadata"]["uid"].take();
    open.start_deleting().await;
    let is_new = |now: Value| now["metadata"]["uid"] != first;
    eventually("the child is made again", async || open.try_get().await.is_some_and(is_new)).await;

    cluster.object("hypershift.openshift.io/v1beta1", "HostedControlPlane", "closing", "plane").delete().await;
    template.condition("Stalled", true, "Conflict").await.assert_mentions("Ready", "taken");
    template.delete().await;
    open.gone().await;
    for (before, object) in strangers {
        assert_eq!(object.get().await, before);
    }
}

#[tokio::test]
async fn the_go_operators_children_are_taken_over_with_no_edit_and_go_with_the_template() {
    let sandbox = Sandbox::new();
    let (aws, cluster) = (&sandbox.aws, sandbox.cluster("alpha").config(json!({SWITCH: true})).prepare().await);
    let empty = aws.inventory();
    control_plane(&cluster, "hosted").await;
    endpoint_service(&cluster, "hosted", &sandbox.service.name).await;
    let (labels, spec) = (json!({"purpose": "links"}), hosted_spec(&sandbox.vpc.id));
    let template = template(&cluster, labels.clone(), &spec).await;
    let hosted = sandbox::aws::Cluster { id: "hosted-id".into(), node_group_ids: Vec::new(), ..cluster.nodes.clone() };
    let zone = made_zone(aws, "hosted.hosted.example.net", &sandbox.vpc.id);
    let leftover = Leftover::complete(aws, &hosted, "links", &sandbox.service).with_zone_by_name(&zone, "api");
    leftover.add_rule(443, "10.0.0.0/16");
    leftover.add_rule(22, "10.0.0.0/16");
    let child = leftover.store_in(&cluster, "hosted", spec).await;
    child.patch(json!({"metadata": {"labels": labels}})).await;
    let before = aws.inventory();

    let _operator = start_in_its_place(aws, &cluster).await;
    template.ready().await;
    child.ready().await.assert_has("Inherited", true, "DifferencesHeld");
    sandbox.settles_for(A_WHILE).await;
    assert_eq!(child.get().await["metadata"]["generation"], 1);
    assert_only_tags_and_markers_added(aws, &before);

    template.delete().await;
    child.gone().await;
    sandbox.assert_unchanged_since(&empty);
}

#[tokio::test]
async fn a_cluster_without_the_other_projects_kinds_is_fine_and_may_gain_them() {
    let sandbox = Sandbox::new();
    let config = json!({SWITCH: true, super::acceptance::SWITCH: true, "region": sandbox.aws.region()});
    let plain = Kinds { openshift: false, ..Kinds::default() };
    let cluster = sandbox.cluster("plain").config(config).private_control_plane(plain).start().await;
    let template = template(&cluster, json!({}), &sandbox.spec()).await;
    let provider = super::acceptance::Provider::new(&sandbox);
    let waiting = provider.connect_from(super::OTHER_ACCOUNT);
    let acceptance =
        provider.acceptance(&cluster, json!({"awsAccountOperatorAccount": {"namespace": "accounts"}})).await;

    template.condition("Ready", true, "NoControlPlanes").await;
    acceptance.condition("Ready", false, "ReferenceNotFound").await.assert_mentions("Ready", "Account");
    assert!(provider.is_waiting(&waiting) && cluster.operator.probe("/readyz").await);
    acceptance.patch_spec(json!({"acceptanceCriteria": {"alwaysAccept": true}})).await;
    provider.accepts(&waiting).await;

    cluster.install_crds(include_str!("../../sandbox/src/kubernetes/stand-ins.yaml")).await;
    control_plane(&cluster, "late").await;
    appears(&child(&cluster, "late")).await;
}
