//! The objects that a spec can refer to.

use sandbox::aws::Credentials;
use sandbox::kubernetes::{Kubernetes, Object};
use sandbox::spec::Spec;
use serde_json::{Value, json};

const HYPERSHIFT: &str = "hypershift.openshift.io/v1beta1";

pub fn manifest(api_version: &str, kind: &str, (namespace, name): (&str, &str), part: &str, content: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"namespace": namespace, "name": name}, part: content})
}

pub async fn secret(kube: &Kubernetes, key: (&str, &str), data: Value) -> Object {
    kube.apply(manifest("v1", "Secret", key, "stringData", data)).await
}

pub fn keys(user: &Credentials) -> Value {
    json!({"aws_access_key_id": user.access_key_id, "aws_secret_access_key": user.secret_access_key})
}

pub fn with_secret(spec: Spec, (namespace, name): (&str, &str)) -> Spec {
    spec.with(json!({"awsCredentialOverrideRef": {"namespace": namespace, "name": name}}))
}

/// A namespace with a control plane whose id is `<namespace>-id` and whose API is [`hosted_name`].
pub async fn control_plane(kube: &Kubernetes, namespace: &str) -> Object {
    kube.create_namespace(namespace).await;
    let strategy = |host: String| json!({"type": "Route", "route": {"hostname": host}});
    let route = |service, host| json!({"service": service, "servicePublishingStrategy": strategy(host)});
    let services = [route("OAuthServer", "oauth.example.org".to_owned()), route("APIServer", hosted_name(namespace))];
    let spec = json!({"infraID": format!("{namespace}-id"), "services": services});
    kube.apply(manifest(HYPERSHIFT, "HostedControlPlane", (namespace, "plane"), "spec", spec)).await
}

pub fn hosted_name(namespace: &str) -> String {
    format!("api.{namespace}.hosted.example.net")
}

pub async fn endpoint_service(kube: &Kubernetes, namespace: &str, service_name: &str) -> Object {
    let status = json!({"endpointServiceName": service_name});
    kube.apply(manifest(HYPERSHIFT, "AWSEndpointService", (namespace, "router"), "status", status)).await
}

/// Takes its service from an [`endpoint_service`], and its cluster id and domain from a [`control_plane`].
pub fn hosted_spec(vpc_id: &str) -> Spec {
    let service = json!({"valueFrom": {"awsEndpointServiceRef": {"name": "router"}}});
    let plane = json!({"namespaceFieldRef": {"fieldPath": ".metadata.namespace"}});
    Spec::new("")
        .with(json!({"serviceName": null, "serviceNameRef": service, "vpc": {"ids": [vpc_id]}}))
        .security_group(json!({"useVpcCidr": true}))
        .zone(json!({"domainNameRef": {"valueFrom": {"hostedControlPlaneRef": plane}}}))
        .hostname("api")
}
