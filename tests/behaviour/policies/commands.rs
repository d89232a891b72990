//! Finding out beforehand: `check --config` and `plan -f`.

use sandbox::spec::Spec;
use sandbox::{NAMESPACE, Sandbox, repository, scratch};
use serde_json::{Value, json};

use super::{TEAM, allowed, create, fenced, open_to, start};
use crate::commands::{assert_says, run};

fn avo_config(settings: Value) -> Value {
    Spec(settings).with(json!({"apiVersion": "avo.openshift.io/v1alpha1", "kind": "AvoConfig"})).0
}

#[tokio::test]
async fn check_applies_policies_offline_and_plan_shows_whom_a_config_would_affect() {
    let sandbox = Sandbox::new();
    let cluster = start(&sandbox, json!({})).await;
    let wide = sandbox.spec().security_group(open_to("0.0.0.0/0"));
    for (name, spec) in [("api", &allowed(&sandbox)), ("wide", &wide)] {
        create(&cluster, name, spec).await.ready().await;
    }
    sandbox.settles_for(sandbox::A_WHILE).await;
    cluster.operator.kill();

    let config = avo_config(fenced(&sandbox, json!({"maxEndpoints": 2})));
    let planned = run(&sandbox, &cluster, &["plan"], std::slice::from_ref(&config)).await;
    assert_says(
        &planned,
        1,
        &["team-a/wide", "! NotAllowed: spec.securityGroup.ingressRules", "1 would not be allowed"],
    );
    assert!(!planned.stdout.contains("team-a/api"));
    let third = run(&sandbox, &cluster, &["plan"], &[config.clone(), sandbox.spec().manifest(TEAM, "a")]).await;
    assert_says(&third, 1, &["team-a/a (new)", "Blocked by NotAllowed", "maxEndpoints: 2"]);

    let dir = scratch::dir().unwrap();
    let write = |name: &str, documents: &[Value]| {
        std::fs::write(dir.path().join(name), documents.iter().map(|it| format!("---\n{it}\n")).collect::<String>())
            .unwrap();
        dir.path().join(name).to_str().unwrap().to_owned()
    };
    let (own, starter) = (write("config.yaml", &[config]), repository().join("config/avo-config-for-teams.yaml"));
    let check = async |config: &str, documents: &[Value]| {
        cluster.operator.cli(&["check", "--config", config, &write("objects.yaml", documents)]).await
    };
    let good =
        [allowed(&sandbox).manifest(TEAM, "a"), Spec::new("sqs").manifest(TEAM, "b"), wide.manifest(NAMESPACE, "c")];
    assert_says(&check(&own, &good).await, 0, &["0 errors, 0 warnings"]);
    assert_says(&check(starter.to_str().unwrap(), &good[1..]).await, 0, &["0 errors"]);
    assert_says(
        &check(&own, &[&good[..], &[sandbox.spec().manifest(TEAM, "d")]].concat()).await,
        1,
        &["maxEndpoints: 2"],
    );
    for (spec, field) in [
        (wide, "spec.securityGroup.ingressRules"),
        (Spec::new("sts"), "spec.serviceName"),
        (Spec::new("sqs").private_dns(), "spec.enablePrivateDns"),
        (sandbox.spec().route53(), "route53PrivateHostedZone.record"),
    ] {
        assert_says(
            &check(&own, &[spec.manifest(TEAM, "a")]).await,
            1,
            &["objects.yaml:2: error", field, "NotAllowed"],
        );
    }
    assert_says(&check(&own, &[sandbox.spec().manifest("", "a")]).await, 0, &["no policy was checked"]);
}
