//! A command that cannot do its work exits with 2 and says what to do.

use futures::future::join_all;
use sandbox::aws::{ACCOUNT, Calls, Fault};
use sandbox::{NAMESPACE, Sandbox};
use serde_json::json;

use super::{assert_says, idle_cluster, run};

const COMMANDS: [&[&str]; 3] = [&["plan"], &["explain", "api"], &["orphans"]];

#[tokio::test]
async fn the_callers_own_access_is_not_blamed_on_the_object() {
    let sandbox = Sandbox::new();
    let cluster = idle_cluster(&sandbox, "alpha").await;
    cluster.operator.start().await;
    cluster.create_ready("api", &sandbox.spec()).await;
    cluster.operator.kill();

    let stranger = sandbox.aws.in_account("222222222222").add_user("stranger");
    let keys = [("AWS_ACCESS_KEY_ID", stranger.access_key_id), ("AWS_SECRET_ACCESS_KEY", stranger.secret_access_key)];
    let elsewhere =
        cluster.another_operator(|launch| launch.env.extend(keys.map(|(key, value)| (key.into(), value)))).await;
    let keyless = cluster.another_operator(|launch| launch.env.retain(|key, _| !key.contains("ACCESS_KEY"))).await;
    for command in COMMANDS {
        assert_says(&elsewhere.cli(command).await, 2, &[ACCOUNT, "AWS_PROFILE"]);
        assert_says(&keyless.cli(command).await, 2, &["AWS_PROFILE"]);
    }

    let _hiccup = sandbox.aws.inject(Calls::to("DescribeVpcEndpoints").first(1), Fault::error("InternalError"));
    assert_says(&run(&sandbox, &cluster, &["plan"], &[]).await, 0, &["No changes in 1 VpcEndpoint"]);
    sandbox.aws.deny(&cluster.user.arn, "ec2:DescribeVpcEndpoints");
    for command in COMMANDS {
        assert_says(&run(&sandbox, &cluster, command, &[]).await, 2, &["may not call ec2:DescribeVpcEndpoints"]);
    }
    cluster.operator.proxy().cut_off();
    let commands = COMMANDS.into_iter().chain([&["status"][..]]);
    for output in join_all(commands.map(|command| cluster.operator.cli(command))).await {
        assert_says(&output, 2, &["cannot reach the cluster"]);
    }
}

#[tokio::test]
async fn names_and_namespaces_are_chosen_as_kubectl_does() {
    let sandbox = Sandbox::new();
    let cluster = idle_cluster(&sandbox, "alpha").await;
    cluster.create_namespace("team").await;
    let [here, there] = [NAMESPACE, "team"].map(|namespace| sandbox.spec().manifest(namespace, "splunk"));
    tokio::join!(cluster.apply(here.clone()), cluster.apply(there));
    let cases: [(&[&str], i32, &str); 7] = [
        (&["plan"], 1, "in 2 of 2 VpcEndpoints"),
        (&["plan", "-n", "team"], 1, "in 1 of 1 VpcEndpoint"),
        (&["plan", "-n", "team", "-A", "splunk"], 1, "in 2 of 2"),
        (&["plan", "splnuk"], 2, "did you mean splunk?"),
        (&["explain", "splunk"], 2, "choose one with -n"),
        (&["explain", "team/splunk"], 1, "team/splunk is not ready"),
        (&["plan", "--context", "none"], 2, "none"),
    ];
    for (args, code, phrase) in cases {
        assert_says(&run(&sandbox, &cluster, args, &[]).await, code, &[phrase]);
    }
    assert_says(
        &run(&sandbox, &cluster, &["plan", "-n", "team"], std::slice::from_ref(&here)).await,
        2,
        &["outside namespace team"],
    );
    assert_says(&run(&sandbox, &cluster, &["plan"], &[here.clone(), here]).await, 2, &["given twice"]);
    let homeless = json!({"apiVersion": sandbox::API_VERSION, "kind": "VpcEndpoint", "metadata": {"name": "db"}, "spec": sandbox.spec().0});
    assert_says(
        &run(&sandbox, &cluster, &["plan", "-n", "team"], &[homeless]).await,
        1,
        &["team/db (new)", "in 1 of 1"],
    );
}
