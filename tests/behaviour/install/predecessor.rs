//! The two operators never act at once.

use sandbox::wait::eventually;
use sandbox::{A_WHILE, Sandbox};
use serde_json::{Value, json};

use super::NAME;
use super::lifecycle::{leads, replica};

fn pod(name: &str, labels: Value) -> Value {
    // The finalizer stands for a kubelet that has yet to stop the process.
    let metadata = json!({"name": name, "labels": labels, "finalizers": ["example.com/running"]});
    let spec = json!({"serviceAccountName": NAME, "containers": [{"name": NAME, "image": name}]});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
}

#[tokio::test]
async fn nothing_is_done_while_a_pod_of_the_go_operator_exists() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").private_control_plane(Default::default()).prepare().await;
    cluster.apply_file("deploy/operator.yaml").await;
    cluster.apply(pod("ours", json!({"name": NAME, "app.kubernetes.io/name": NAME}))).await;
    let go = cluster.apply(pod("go", json!({"name": NAME}))).await;
    go.start_deleting().await;
    let object = cluster.create("api", &sandbox.spec()).await;

    // It is ready meanwhile, or a rolling update would never end the other pod.
    let operator = replica(&cluster).await;
    sandbox.assert_no_writes_for(A_WHILE).await;
    assert!(operator.probe("/readyz").await && !leads(&operator).await && object.status().await.conditions.is_empty());
    assert!(operator.log().contains("pod go may be the Go operator"));
    go.patch(json!({"metadata": {"finalizers": null}})).await;
    object.ready().await;

    let rolled_back = cluster.apply(pod("rolled-back", json!({"name": NAME}))).await;
    eventually("it steps down", async || !leads(&operator).await).await;
    rolled_back.patch_status(json!({"phase": "Failed"})).await;
    object.delete().await;
}
