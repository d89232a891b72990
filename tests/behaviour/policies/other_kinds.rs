//! Templates, acceptances and endpoint services under a policy.

use sandbox::aws::{Calls, LoadBalancer};
use sandbox::load_balancer::ExposedService;
use sandbox::spec::Spec;
use sandbox::{A_WHILE, API_VERSION, Sandbox};
use serde_json::{Value, json};

use super::{TEAM, fenced, open_to, refused, start};

fn manifest(kind: &str, spec: Value) -> Value {
    let api_version = if kind == "VpcEndpointAcceptance" { "avo.openshift.io/v1alpha1" } else { API_VERSION };
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"namespace": TEAM, "name": "api"}, "spec": spec})
}

pub fn acceptance(sandbox: &Sandbox, role_arn: &str) -> Value {
    let criteria = json!({"alwaysAccept": true});
    let spec = json!({"id": sandbox.service.id, "region": "us-gov-east-1", "assumeRoleArn": role_arn, "acceptanceCriteria": criteria});
    manifest("VpcEndpointAcceptance", spec)
}

#[tokio::test]
async fn each_kind_has_its_switch_and_a_template_takes_its_policy_along() {
    let sandbox = Sandbox::new();
    let switches = json!({
        "enableVpcEndpointTemplateController": true, "enableVpcEndpointAcceptanceController": true,
        "enableVpcEndpointServiceController": true,
    });
    let cluster = start(&sandbox, Spec(fenced(&sandbox, json!({}))).with(switches).0).await;
    cluster.create_namespace("hosted").await;
    let plane = json!({"namespace": "hosted", "name": "plane"});
    cluster
        .apply(
            json!({"apiVersion": "hypershift.openshift.io/v1beta1", "kind": "HostedControlPlane", "metadata": plane}),
        )
        .await;
    ExposedService::new(&cluster, &sandbox.aws, (TEAM, "api"), LoadBalancer::for_service("alpha", TEAM, "api")).await;

    let child =
        json!({"metadata": {"labels": {"a": "b"}}, "spec": sandbox.spec().security_group(open_to("0.0.0.0/0")).0});
    let template = json!({"type": "HostedControlPlane", "selector": {"matchLabels": {"a": "b"}}, "template": child});
    let template = cluster.apply(manifest("VpcEndpointTemplate", template)).await;
    let acceptance = cluster.apply(acceptance(&sandbox, "")).await;
    let service = cluster.apply(manifest("VpcEndpointService", json!({"serviceRef": {"name": "api"}}))).await;
    let child = cluster.object(API_VERSION, "VpcEndpoint", "hosted", "api");
    for (object, key) in
        [(&template, "allowTemplates"), (&acceptance, "allowAcceptances"), (&service, "allowEndpointServices")]
    {
        refused(object, key).await;
    }
    assert!(!child.exists().await && sandbox.aws.count(Calls::writes()) == 0);

    let all = json!({"allowTemplates": true, "allowAcceptances": true, "allowEndpointServices": true});
    cluster.operator.configure(fenced(&sandbox, all)).await;
    tokio::join!(template.ready(), acceptance.ready(), service.ready());
    refused(&child, "0.0.0.0/0 is not allowed by namespacePolicies[0]").await;

    cluster.operator.configure(fenced(&sandbox, json!({}))).await;
    for object in [&template, &service] {
        assert!(object.condition("Degraded", true, "NotAllowed").await.is_ready());
    }
    service.patch_spec(json!({"allowedPrincipals": ["333333333333"]})).await;
    tokio::join!(refused(&service, "kind"), sandbox.assert_no_writes_for(A_WHILE));
    tokio::join!(template.delete(), service.delete());
    child.gone().await;
}
