//! `doctor --smoke` asks first, and leaves nothing.

use std::time::Duration;

use sandbox::aws::Calls;
use sandbox::loopback::Listener;
use sandbox::process::Running;
use sandbox::wait::eventually;
use sandbox::{API_VERSION, Cluster};

use super::assert_says;
use crate::probe::Scene;

fn smoke(scene: &Scene, cluster: &Cluster, answer: &str) -> Running {
    let port = format!("--port={}", scene.network.port());
    cluster.operator.start_cli(&["doctor", "--smoke", &scene.sandbox.service.name, &port], answer)
}

#[tokio::test]
async fn it_takes_an_object_through_its_life_once_that_is_confirmed() {
    let scene = Scene::new().await;
    let cluster = scene.cluster("alpha").start().await;
    let before = scene.sandbox.aws.inventory();
    for answer in ["", "no\n"] {
        assert_says(&smoke(&scene, &cluster, answer).output().await.unwrap(), 2, &["Go on?", "nothing was created"]);
    }
    assert_eq!(scene.sandbox.aws.count(Calls::writes()), 0);

    let steps = ["✓ create", "✓ Ready vpce-", "✓ probe", "✓ delete", "✓ nothing is left"];
    let output = smoke(&scene, &cluster, "y\n").output().await.unwrap();
    println!("{}{}", output.stderr, output.stdout);
    assert_says(&output, 0, &steps);
    assert_eq!(scene.network.connections().len(), 3);
    scene.network.set_listener('c', Listener::Refuses);
    assert_says(&smoke(&scene, &cluster, "y\n").output().await.unwrap(), 1, &["✗ probe Refused", "✓ nothing is left"]);
    scene.sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn ctrl_c_still_leaves_nothing() {
    let scene = Scene::new().await;
    let (aws, cluster) = (&scene.sandbox.aws, scene.cluster("alpha").start().await);
    aws.configure(|settings| settings.pending = Duration::from_secs(3600));
    let before = aws.inventory();

    let mut running = smoke(&scene, &cluster, "y\n");
    eventually("an endpoint", async || !aws.endpoints().is_empty()).await;
    running.interrupt().unwrap();
    assert_says(&running.output().await.unwrap(), 2, &["✓ nothing is left", "interrupted"]);
    assert!(cluster.list(API_VERSION, "VpcEndpoint").await.is_empty());
    scene.sandbox.assert_unchanged_since(&before);
}
