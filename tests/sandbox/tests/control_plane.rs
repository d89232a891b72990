//! The sandbox's own machinery, on which the behaviour tests rest.

use std::time::Duration;

use futures::{StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::Api;
use kube::api::{WatchEvent, WatchParams};
use sandbox::kubernetes::{ControlPlane, Kinds, Moment, Proxy};
use sandbox::process::Process;
use sandbox::wait::eventually;
use sandbox::{NAMESPACE, scratch};
use serde_json::{Value, json};
use tokio::time::timeout;

const HYPERSHIFT: &str = "hypershift.openshift.io/v1beta1";

fn config_map(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}})
}

fn added_name(event: WatchEvent<ConfigMap>) -> String {
    let WatchEvent::Added(map) = event else { panic!("unexpected {event:?}") };
    map.metadata.name.unwrap()
}

async fn bare_control_plane() -> ControlPlane {
    let plane = ControlPlane::private(&Kinds { crds: None, openshift: false }).await;
    plane.create_namespace(NAMESPACE).await;
    plane
}

#[tokio::test]
async fn a_pooled_control_plane_is_reused_and_wiped() {
    let plane = ControlPlane::pooled().await;
    let url = plane.admin().url;
    plane.create_namespace(NAMESPACE).await;
    plane.apply(config_map("left-over")).await;
    let held = json!({"name": "held", "finalizers": ["example.com/hold"]});
    plane.apply(json!({"apiVersion": HYPERSHIFT, "kind": "HostedControlPlane", "metadata": held})).await;
    drop(plane);

    let plane = ControlPlane::pooled().await;
    assert_eq!(plane.admin().url, url);
    assert!(plane.list(HYPERSHIFT, "HostedControlPlane").await.is_empty());
    assert!(!plane.object("v1", "ConfigMap", NAMESPACE, "left-over").exists().await);
    assert!(!plane.kubectl(&["get", "namespaces"]).await.success().contains(NAMESPACE));
}

#[tokio::test]
async fn a_service_account_has_only_its_rights_and_outlasts_a_restart() {
    let mut plane = bare_control_plane().await;
    plane.apply(json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "nobody"}})).await;
    let proxy = Proxy::start(&plane.service_account(NAMESPACE, "nobody").await).await;
    plane.restart_api_server().await;

    let maps = Api::<ConfigMap>::default_namespaced(proxy.access().client().await.unwrap());
    let refusal = maps.get("any").await.unwrap_err().to_string();
    assert!(refusal.contains(&format!("system:serviceaccount:{NAMESPACE}:nobody")), "{refusal}");
    assert_eq!(proxy.forbidden().len(), 1);
}

#[tokio::test]
async fn the_proxy_streams_watches_holds_writes_and_cuts_off() {
    let plane = bare_control_plane().await;
    let proxy = Proxy::start(&plane.admin()).await;
    let maps = Api::<ConfigMap>::default_namespaced(proxy.access().client().await.unwrap());
    let create = |name: &str| {
        let (maps, map) = (maps.clone(), serde_json::from_value(config_map(name)).unwrap());
        tokio::spawn(async move { maps.create(&<_>::default(), &map).await.is_ok() })
    };
    let exists = async |name| plane.object("v1", "ConfigMap", NAMESPACE, name).exists().await;
    let mut watch = maps.watch(&WatchParams::default().disable_bookmarks(), "0").await.unwrap().boxed();

    let hold = proxy.hold_write(1, Moment::Before);
    assert!(create("passes").await.unwrap());
    let reply = create("held");
    let held = hold.await;
    assert!(!exists("held").await);
    held.release();
    assert!(reply.await.unwrap());

    let hold = proxy.hold_write(0, Moment::After);
    let reply = create("reply-lost");
    drop(hold.await);
    assert!(!reply.await.unwrap() && exists("reply-lost").await);
    assert_eq!(proxy.writes().len(), 3);
    let seen: Vec<_> = watch.by_ref().take(3).map_ok(added_name).try_collect().await.unwrap();
    assert_eq!(seen, ["passes", "held", "reply-lost"]);

    proxy.cut_off();
    let reply = create("cut-off");
    plane.apply(config_map("unseen")).await;
    timeout(Duration::from_secs(1), watch.by_ref().map_ok(added_name).next())
        .await
        .expect_err("the watch should be silent");
    proxy.reconnect();
    assert!(!matches!(watch.next().await, Some(Ok(_))));
    assert!(!reply.await.unwrap() && !exists("cut-off").await);
    assert!(create("after").await.unwrap());
}

#[tokio::test]
async fn a_process_takes_its_children_with_it() {
    let dir = scratch::dir().unwrap();
    let port = sandbox::port::Port::reserve().unwrap();
    let serve = format!("python3 -m http.server --bind 127.0.0.1 {} & wait", port.address().port());
    let mut command = Process::command("sh");
    let process = Process::spawn_logged(command.current_dir(&dir).args(["-c", &serve]), &dir.path().join("log"));
    eventually("the grandchild serves", async || port.get("/").await.is_ok()).await;
    drop(process.unwrap());
    eventually("the grandchild has gone", async || port.get("/").await.is_err()).await;
}
