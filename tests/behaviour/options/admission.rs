//! The API server refuses a bad option, on creation and on an edit, and names the field.

use sandbox::{NAME, NAMESPACE, Sandbox, ZONE};
use serde_json::{Value, json};

fn record(record: Value) -> Value {
    json!({"customDns": {"route53PrivateHostedZone": {"domainName": ZONE, "record": record}}})
}

fn multicluster(names: Value) -> Value {
    json!({"customDns": {"route53PrivateHostedZone": {"domainName": ZONE}, "multiclusterDNS": names}})
}

fn outputs(outputs: Value) -> Value {
    json!({"customDns": {"externalDns": {"outputs": outputs}}})
}

fn output_with(field: &'static str, value: impl Into<Value>) -> (Value, &'static str) {
    let mut output = json!({"name": "one", "hostnames": [NAME]});
    output[field] = value.into();
    (outputs(json!([output])), field)
}

fn with_cluster_service(mut patch: Value) -> Value {
    patch["clusterService"] = json!({"name": "api"});
    patch
}

fn bad_names() -> Vec<(Value, &'static str)> {
    let output = json!({"name": "one", "hostnames": [NAME]});
    let both = json!({"route53PrivateHostedZone": {"domainName": ZONE}, "externalDns": {"outputs": [output]}});
    vec![
        (record(json!({"ttl": -1})), "ttl"),
        (record(json!({"ttl": 1_u64 << 31})), "ttl"),
        (record(json!({"type": "MX"})), "type"),
        (record(json!({"policy": "create-only"})), "policy"),
        (record(json!({"hostname": "@"})), "hostname"),
        (record(json!({"additionalHostnames": ["@"]})), "additionalHostnames"),
        (record(json!({"additionalHostnames": ["a.*"]})), "additionalHostnames"),
        (record(json!({"additionalHostnames": ["a..b"]})), "additionalHostnames"),
        (record(json!({"zonalHostnames": ["same"]})), "zonalHostnames"),
        (record(json!({"zonalHostnames": ["{zoneId}.*"]})), "zonalHostnames"),
        (record(json!({"zonalHostnames": ["{region}.{zone}"]})), "zonalHostnames"),
        (with_cluster_service(record(json!({"hostname": "*", "zonalHostnames": ["*.{zone}"]}))), "clusterService"),
        (with_cluster_service(outputs(json!([{"name": "one", "hostnames": ["*.example.net"]}]))), "clusterService"),
        (multicluster(json!({"clusterID": "east"})), "clusterSetZone"),
        (multicluster(json!({"clusterSetZone": "not a domain"})), "clusterSetZone"),
        (multicluster(json!({"clusterSetZone": ZONE, "clusterID": "east.1"})), "clusterID"),
        (multicluster(json!({"clusterSetZone": ZONE, "clusterID": "x".repeat(64)})), "clusterID"),
        (json!({"customDns": {"multiclusterDNS": {"clusterSetZone": ZONE}}}), "multiclusterDNS"),
        (json!({"customDns": both}), "excludes route53PrivateHostedZone"),
        (outputs(json!([output, output])), "outputs"),
        (outputs(json!([{"name": "one"}])), "hostnames"),
        output_with("name", "Not_a_label"),
        output_with("hostnames", json!([])),
        output_with("hostnames", json!(["@"])),
        output_with("hostnames", json!(["a.example.net,b.example.net"])),
        output_with("ttl", 0),
        output_with("annotationPrefix", ""),
        output_with("annotationPrefix", "dns.example.com"),
        output_with("addressSource", "global"),
    ]
}

fn bad_endpoint_options() -> Vec<(Value, &'static str)> {
    let keys = ["Name", "red-hat-managed", "kubernetes.io/cluster/alpha", "avo.openshift.io/object", "aws:x", ""];
    let mut cases = vec![
        (json!({"policyDocument": "Statement: []"}), "policyDocument"),
        (json!({"policyDocument": format!("{{{}}}", " ".repeat(20_480))}), "policyDocument"),
        (json!({"ipAddressType": "both"}), "ipAddressType"),
        (json!({"dnsOptions": {"dnsRecordIpType": "both"}}), "dnsRecordIpType"),
        (json!({"dnsOptions": {"dnsRecordIpType": "dualstack"}}), "dnsRecordIpType"),
        (json!({"serviceRegion": "us east 1"}), "serviceRegion"),
        (json!({"securityGroup": {"additionalIds": ["default"]}}), "additionalIds"),
        (json!({"securityGroup": {"ingressRules": [{"protocol": "all", "cidrIpv6": "10.0.0.0/8"}]}}), "cidrIpv6"),
        (json!({"tags": {"team": "x".repeat(257)}}), "tags"),
        (json!({"suspend": "yes"}), "suspend"),
        (json!({"type": "Gateway"}), "securityGroup"),
        (json!({"vpc": {"routeTableIds": ["rtb-0123456789abcdef0"]}}), "routeTableIds"),
        (json!({"vpc": {"autoDiscoverSubnets": false}}), "autoDiscoverSubnets"),
        (json!({"deletionPolicy": "Orphan"}), "deletionPolicy"),
        (json!({"adoptVpcEndpointId": "sg-0123456789abcdef0"}), "adoptVpcEndpointId"),
    ];
    cases.extend(keys.map(|key| (json!({"tags": {key: "mine"}}), "tags")));
    cases
}

#[tokio::test]
async fn a_bad_option_is_refused_by_the_api_server_and_by_check() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").prepare().await;
    let existing = cluster.create("good", &sandbox.spec()).await;
    let dir = sandbox::scratch::dir().unwrap();
    let file = dir.path().join("bad.json");

    for (patch, field) in bad_names().into_iter().chain(bad_endpoint_options()) {
        let manifest = sandbox.spec().with(patch.clone()).manifest(NAMESPACE, "bad");
        std::fs::write(&file, manifest.to_string()).unwrap();
        let checked = cluster.operator.cli(&["check", file.to_str().unwrap()]).await;
        assert!(checked.code == Some(1) && checked.stdout.contains(field), "check of {patch}: {checked:?}");

        for refusal in [cluster.try_apply(manifest).await.err(), existing.try_patch(json!({"spec": patch})).await.err()]
        {
            let refusal = refusal.unwrap_or_else(|| panic!("{patch} was admitted")).to_string();
            assert!(refusal.contains(field), "the refusal should name {field}: {refusal}");
        }
    }
}
