//! The Go operator's CRDs: ours keep every field of them, and we do not run on them.

use std::collections::BTreeMap;
use std::fs;

use sandbox::kubernetes::Kinds;
use sandbox::wait::eventually;
use sandbox::{A_WHILE, Sandbox, repository};
use serde_json::{Map, Value, json};

use super::leftovers::{Leftover, assert_only_tags_and_markers_added, start_in_its_place};

/// The schemas, by kind and then version.
pub fn existing_schemas() -> BTreeMap<String, BTreeMap<String, Value>> {
    let outlines: Map<String, Value> = serde_yaml::from_str(include_str!("existing-fields.yaml")).unwrap();
    let mut schemas: BTreeMap<String, BTreeMap<_, _>> = BTreeMap::new();
    for (key, outline) in &outlines {
        let (kind, version) = key.split_once('/').unwrap();
        schemas.entry(kind.into()).or_default().insert(version.into(), schema_of(outline));
    }
    schemas
}

fn schema_of(outline: &Value) -> Value {
    match outline {
        Value::Array(items) => json!({"type": "array", "items": schema_of(&items[0])}),
        Value::Object(fields) => {
            let properties: Map<_, _> = fields.iter().map(|(name, field)| (name.clone(), schema_of(field))).collect();
            json!({"type": "object", "properties": properties})
        }
        scalar => json!({"type": scalar}),
    }
}

/// Asserts that `ours` has every field of `existing`, and counts them.
fn assert_keeps(path: &str, existing: &Value, ours: &Value) -> usize {
    assert_eq!(ours["type"], existing["type"], "the type of {path}");
    let items = existing.get("items").map(|items| (format!("{path}[]"), items, &ours["items"]));
    let properties = existing["properties"].as_object().into_iter().flatten();
    let properties = properties.map(|(name, field)| (format!("{path}.{name}"), field, &ours["properties"][name]));
    properties.chain(items).map(|(path, existing, ours)| 1 + assert_keeps(&path, existing, ours)).sum()
}

fn plural(kind: &str) -> String {
    format!("{}s", kind.to_lowercase())
}

fn our_crd(kind: &str) -> String {
    fs::read_to_string(repository().join(format!("crds/avo.openshift.io_{}.yaml", plural(kind)))).unwrap()
}

fn old_crd(kind: &str, schemas: &BTreeMap<String, Value>) -> Value {
    let stored = schemas.keys().last();
    let versions = schemas.iter().map(|(name, schema)| {
        let (schema, subresources) = (json!({"openAPIV3Schema": schema}), json!({"status": {}}));
        json!({"name": name, "served": true, "storage": Some(name) == stored, "schema": schema, "subresources": subresources})
    });
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{}.avo.openshift.io", plural(kind))},
        "spec": {
            "group": "avo.openshift.io",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural(kind)},
            "versions": versions.collect::<Vec<_>>(),
        },
    })
}

#[test]
fn our_crds_serve_every_existing_field_with_its_type() {
    let mut fields = 0;
    for (kind, schemas) in existing_schemas() {
        let crd: Value = serde_yaml::from_str(&our_crd(&kind)).unwrap();
        for (version, schema) in schemas {
            let mut served = crd["spec"]["versions"].as_array().unwrap().iter().filter(|ours| ours["served"] == true);
            let ours = served.find(|ours| ours["name"] == version).expect("an existing version is not served");
            fields += assert_keeps(&format!("{kind}/{version} "), &schema, &ours["schema"]["openAPIV3Schema"]);
        }
    }
    assert_eq!(fields, 204);
}

#[tokio::test]
async fn on_the_old_crds_it_says_so_and_changes_nothing_until_ours_are_applied() {
    let sandbox = Sandbox::new();
    let (aws, no_crds) = (&sandbox.aws, Kinds { crds: None, ..Kinds::default() });
    let cluster = sandbox.cluster("alpha").private_control_plane(no_crds).prepare().await;
    let schemas = existing_schemas();
    for (kind, schemas) in &schemas {
        cluster.install_crds(&old_crd(kind, schemas).to_string()).await;
    }
    let leftover = Leftover::complete(aws, &cluster.nodes, "api", &sandbox.service);
    let object = leftover.store(&cluster, sandbox.spec()).await;
    // The old CRDs let this through, and ours would not.
    let unfit = sandbox.spec().with(json!({"serviceName": ""})).manifest(sandbox::NAMESPACE, "unfit");
    let unfit = cluster.apply(unfit).await;
    unfit.patch(json!({"metadata": {"finalizers": ["vpcendpoint.avo.openshift.io/finalizer"]}})).await;
    let (before, stored) = (aws.inventory(), object.get().await);

    let operator = start_in_its_place(aws, &cluster).await;
    eventually("the log names the fix", async || operator.log().contains("aws-vpce-operator crds")).await;
    sandbox.assert_no_writes_for(A_WHILE).await;
    sandbox.assert_unchanged_since(&before);
    assert_eq!(object.get().await, stored);
    assert!(operator.probe("/healthz").await && !operator.probe("/readyz").await);

    for kind in schemas.keys() {
        cluster.install_crds(&our_crd(kind)).await;
    }
    cluster.assert_reaches(&leftover.endpoint.regional_name, &object.ready().await);
    unfit.condition("Stalled", true, "InvalidSpec").await;
    unfit.annotate("example.net/note", "still updatable").await;
    unfit.delete().await;
    assert_only_tags_and_markers_added(aws, &before);
}
