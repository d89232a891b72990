//! Every part of a spec has a limit, and what was stored before the limit does no harm.

use std::fs;

use sandbox::kubernetes::Kinds;
use sandbox::{NAME, NAMESPACE, Sandbox, repository};
use serde_json::{Value, json};

const LIMITS: [&str; 3] = ["maxLength", "maxItems", "maxProperties"];

fn crd(plural: &str) -> Value {
    serde_yaml::from_str(
        &fs::read_to_string(repository().join(format!("crds/avo.openshift.io_{plural}.yaml"))).unwrap(),
    )
    .unwrap()
}

/// Visits each schema of each version's spec.
fn each_field(crd: &mut Value, visit: &mut impl FnMut(&mut Value)) {
    fn walk(schema: &mut Value, visit: &mut impl FnMut(&mut Value)) {
        visit(schema);
        for (key, nested) in schema.as_object_mut().into_iter().flatten() {
            match key.as_str() {
                "properties" => nested.as_object_mut().into_iter().flatten().for_each(|(_, field)| walk(field, visit)),
                "items" | "additionalProperties" => walk(nested, visit),
                _ => {}
            }
        }
    }
    for version in crd["spec"]["versions"].as_array_mut().unwrap() {
        walk(&mut version["schema"]["openAPIV3Schema"]["properties"]["spec"], visit);
    }
}

#[test]
fn every_string_list_and_map_in_a_spec_has_a_limit() {
    for plural in ["vpcendpoints", "vpcendpointtemplates", "vpcendpointacceptances", "vpcendpointservices"] {
        each_field(&mut crd(plural), &mut |field| {
            let is_open =
                field["type"] == "string" || field["type"] == "array" || field.get("additionalProperties").is_some();
            assert!(
                !is_open || LIMITS.iter().chain(&["enum"]).any(|limit| field.get(limit).is_some()),
                "{plural}: {field}"
            );
        });
    }
}

#[tokio::test]
async fn an_object_that_was_stored_beyond_a_limit_stays_updatable_and_deletable() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").private_control_plane(Kinds::default()).start().await;
    let before = sandbox.aws.inventory();
    let (object, status) = cluster.create_ready("api", &sandbox.spec().route53()).await;
    let oversized = json!({"vpc": {"subnetTags": [{"key": "a", "value": "x".repeat(1_300_000)}]}});
    let refusal =
        cluster.try_apply(sandbox.spec().with(oversized.clone()).manifest(NAMESPACE, "new")).await.err().unwrap();
    assert!(format!("{refusal:#}").contains("subnetTags[0].value"));

    let mut lax = crd("vpcendpoints");
    each_field(&mut lax, &mut |field| {
        field.as_object_mut().unwrap().retain(|key, value| key != "maxLength" || *value != 256)
    });
    cluster.install_crds(&lax.to_string()).await;
    sandbox::wait::eventually_ok("the lax CRD to apply", async || object.try_patch(json!({"spec": oversized})).await)
        .await;
    cluster.install_crds(&crd("vpcendpoints").to_string()).await;
    cluster.operator.restart().await;

    object.condition("Stalled", true, "InvalidSpec").await.assert_mentions("Stalled", "spec.vpc.subnetTags[0].value");
    cluster.assert_reaches(NAME, &status);
    object.patch_spec(json!({"tags": {"team": "a"}})).await;
    object.delete().await;
    sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn tags_and_names_that_cannot_fit_on_an_endpoint_are_refused_with_the_field() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let before = sandbox.aws.inventory();
    let tags: serde_json::Map<_, _> = (0..30).map(|n| (format!("tag-{n}"), json!("x"))).collect();
    let hostnames: Vec<String> = (0..100).map(|n| format!("{n:a<40}")).collect();
    let spec = sandbox
        .spec()
        .route53()
        .with(json!({"tags": tags}))
        .zone(json!({"record": {"additionalHostnames": hostnames}}));
    cluster
        .create("api", &spec)
        .await
        .condition("Stalled", true, "InvalidSpec")
        .await
        .assert_mentions("Stalled", "spec.tags");
    sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn the_operators_optional_tags_make_room_for_a_spec_that_just_fits() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let before = sandbox.aws.inventory();
    let (object, status) = cluster.create_ready("api", &sandbox.spec().route53()).await;
    let tags: serde_json::Map<_, _> = (0..30).map(|n| (format!("tag-{n}"), json!("x"))).collect();
    // Four of these names fill a tag, so with the first name they take 14.
    let hostnames: Vec<String> = (0..54).map(|n| format!("{n:a<40}")).collect();
    let last = format!("{}.{}", hostnames[53], sandbox::ZONE);
    object
        .patch_spec(
            sandbox.spec().with(json!({"tags": tags})).zone(json!({"record": {"additionalHostnames": hostnames}})).0,
        )
        .await;
    sandbox::wait::eventually("all tags", async || {
        sandbox.endpoint(&status).tags.values().any(|value| value.ends_with(&last))
    })
    .await;
    assert_eq!(sandbox.endpoint(&status).tags.len(), 50);
    object.delete().await;
    sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn a_wildcard_and_the_hostname_wildcard_each_keep_their_own_marker() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let (before, spec) = (sandbox.aws.inventory(), sandbox.spec().route53());
    let [any, literal] = ["any", "wildcard"].map(|hostname| format!("{hostname}.{}", sandbox::ZONE));
    let (star, star_status) = cluster.create_ready("star", &spec.clone().hostname("*")).await;
    let (word, word_status) = cluster.create_ready("word", &spec.clone().hostname("wildcard")).await;
    sandbox.settles_for(sandbox::A_WHILE).await;
    cluster.assert_reaches(&any, &star_status);

    star.delete().await;
    sandbox.settles_for(sandbox::A_WHILE).await;
    cluster.assert_reaches(&literal, &word_status);
    word.patch_spec(spec.hostname("wildcard").zone(json!({"record": {"additionalHostnames": ["*"]}})).0).await;
    cluster.assert_reaches(&any, &word.ready().await);
    sandbox.settles_for(sandbox::A_WHILE).await;
    word.delete().await;
    sandbox.assert_unchanged_since(&before);
}
