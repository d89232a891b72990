//! `plan` previews a takeover from the Go operator before anything is installed.

use sandbox::aws::EndpointState;
use sandbox::kubernetes::Kinds;
use sandbox::{Sandbox, ZONE};
use serde::Deserialize;
use serde_json::{Value, json};

use super::plan::{assert_predicted, assert_shows};
use super::{assert_says, run};
use crate::replacement::leftovers::{Leftover, made_zone};

/// The VpcEndpoint CRD, without the status fields that are new.
fn with_the_old_status(crds: &str) -> String {
    let mut crds = serde_yaml::Deserializer::from_str(crds).map(|document| Value::deserialize(document).unwrap());
    let mut crd = crds.find(|crd| crd["spec"]["names"]["kind"] == "VpcEndpoint").unwrap();
    for version in crd["spec"]["versions"].as_array_mut().unwrap() {
        let status = version.pointer_mut("/schema/openAPIV3Schema/properties/status").unwrap();
        status.as_object_mut().unwrap().remove("default");
        let fields = &mut status["properties"];
        let new = ["observedGeneration", "managed", "dnsPath", "dnsNames", "nameHolder", "region", "subnetIds"];
        fields.as_object_mut().unwrap().retain(|field, _| !new.contains(&field.as_str()));
    }
    crd.to_string()
}

#[tokio::test]
async fn it_is_predicted_on_the_old_crds_and_on_ours() {
    let sandbox = Sandbox::new();
    let no_crds = Kinds { crds: None, ..Kinds::default() };
    let cluster = sandbox.cluster("alpha").proxied().private_control_plane(no_crds).prepare().await;
    assert_says(&run(&sandbox, &cluster, &["plan"], &[]).await, 2, &["crds"]);
    let ours = cluster.operator.cli(&["crds"]).await.success();
    cluster.install_crds(&with_the_old_status(&ours)).await;
    let (aws, nodes) = (&sandbox.aws, &cluster.nodes);
    let zone = made_zone(aws, ZONE, &sandbox.vpc.id);
    let whole = Leftover::complete(aws, nodes, "whole", &sandbox.service).with_zone_by_name(&zone, "api");
    whole.add_rule(22, "10.0.0.0/24");
    let in_zone = |hostname| sandbox.spec().route53().zone(json!({"record": {"hostname": hostname, "ttl": null}}));
    whole.store(&cluster, in_zone("api")).await;
    Leftover::bare(aws, nodes, "bare", &sandbox.service, EndpointState::Available)
        .store(&cluster, in_zone("bare"))
        .await;

    let on_old_crds = run(&sandbox, &cluster, &["plan"], &[]).await.stdout;
    cluster.install_crds(&ours).await;
    let text = assert_predicted(&sandbox, &cluster, &[]).await;
    assert_eq!(on_old_crds, text);
    let attached = format!("+ {}", nodes.subnet_ids[0]);
    assert_shows(&text, &["/whole (takeover)", "+ avo.openshift.io/object=", "! DifferencesHeld", &attached]);
    assert!(!text.contains("- rule") && !text.contains("+ endpoint"));
}
