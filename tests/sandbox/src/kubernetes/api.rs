//! What a user does with an API server.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams};
use kube::config::Kubeconfig;
use kube::discovery::{Scope, pinned_kind};
use kube::{Api, Client, ResourceExt};
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::Object;
use crate::process::{Output, Process};
use crate::wait::{OrFail, eventually_ok};
use crate::{NAMESPACE, scratch, tools};

/// Where an API server is, and who we are to it.
#[derive(Clone, Debug)]
pub struct Access {
    pub url: String,
    pub certificate_authority: Option<PathBuf>,
    pub token: Option<String>,
}

impl Access {
    pub fn kubeconfig(&self) -> Value {
        json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "sandbox",
            "contexts": [{"name": "sandbox", "context": {"cluster": "sandbox", "user": "user", "namespace": NAMESPACE}}],
            "clusters": [{
                "name": "sandbox",
                "cluster": {"server": self.url, "certificate-authority": self.certificate_authority},
            }],
            "users": [{"name": "user", "user": {"token": self.token}}],
        })
    }

    pub async fn client(&self) -> Result<Client> {
        let kubeconfig: Kubeconfig = serde_json::from_value(self.kubeconfig())?;
        super::client_without_retries(kube::Config::from_custom_kubeconfig(kubeconfig, &<_>::default()).await?)
    }
}

/// An administrator's connection. Its default namespace is the operator's.
#[derive(Clone)]
pub struct Kubernetes {
    client: Client,
    access: Access,
    home: Arc<TempDir>,
}

impl Kubernetes {
    pub(super) async fn connect(access: Access) -> Result<Self> {
        let api = Self { client: access.client().await?, home: Arc::new(scratch::dir()?), access };
        fs::write(api.kubeconfig(), api.access.kubeconfig().to_string())?;
        Ok(api)
    }

    pub fn client(&self) -> Client {
        self.client.clone()
    }

    pub fn admin(&self) -> Access {
        self.access.clone()
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.home.path().join("kubeconfig")
    }

    /// Server-side apply, with unknown fields refused. The error is the API server's.
    pub async fn try_apply(&self, manifest: Value) -> Result<Object> {
        let object: DynamicObject = serde_json::from_value(manifest)?;
        let kind = GroupVersionKind::try_from(object.types.as_ref().context("no apiVersion or kind")?)?;
        let (resource, capabilities) = pinned_kind(&self.client, &kind).await?;
        let namespace = object.namespace().unwrap_or_else(|| NAMESPACE.to_owned());
        let api = self.api(&resource, (capabilities.scope == Scope::Namespaced).then_some(&namespace));
        let params = PatchParams::apply("sandbox").force().validation_strict();
        api.patch(&object.name_any(), &params, &Patch::Apply(&object)).await?;
        Ok(Object::new(api, object.name_any()))
    }

    pub async fn apply(&self, manifest: Value) -> Object {
        self.try_apply(manifest).await.or_fail()
    }

    /// Applies each document in turn.
    pub async fn apply_yaml(&self, yaml: &str) -> Vec<Object> {
        let documents: Result<Vec<_>, _> = serde_yaml::Deserializer::from_str(yaml).map(Value::deserialize).collect();
        let mut objects = Vec::new();
        for document in documents.or_fail().into_iter().filter(|document| !document.is_null()) {
            objects.push(self.apply(document).await);
        }
        objects
    }

    /// Applies a file; a relative path starts at the repository's root.
    pub async fn apply_file(&self, path: impl AsRef<Path>) -> Vec<Object> {
        let path = crate::repository().join(path);
        self.apply_yaml(&fs::read_to_string(&path).with_context(|| path.display().to_string()).or_fail()).await
    }

    /// Applies CRDs and waits until their kinds are served.
    pub async fn install_crds(&self, yaml: &str) {
        self.apply_yaml(yaml).await;
        self.wait_for_crds().await;
    }

    pub(super) async fn wait_for_crds(&self) {
        for crd in self.list("apiextensions.k8s.io/v1", "CustomResourceDefinition").await {
            let spec = &crd["spec"];
            let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
            let version = text(&spec["versions"][0]["name"]);
            let kind = GroupVersionKind::gvk(&text(&spec["group"]), &version, &text(&spec["names"]["kind"]));
            eventually_ok(&format!("{} to be served", kind.kind), async || {
                let (resource, _) = pinned_kind(&self.client, &kind).await?;
                Ok(self.api(&resource, None).list_metadata(&<_>::default()).await?)
            })
            .await;
        }
    }

    pub async fn create_namespace(&self, name: &str) -> Object {
        self.apply(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})).await
    }

    /// A handle on a namespaced object, which need not exist.
    pub fn object(&self, api_version: &str, kind: &str, namespace: &str, name: &str) -> Object {
        Object::new(self.api(&resource_of(api_version, kind), Some(namespace)), name.to_owned())
    }

    pub fn cluster_object(&self, api_version: &str, kind: &str, name: &str) -> Object {
        Object::new(self.api(&resource_of(api_version, kind), None), name.to_owned())
    }

    /// Every object of a kind, in all namespaces.
    pub async fn list(&self, api_version: &str, kind: &str) -> Vec<Value> {
        let objects = self.api(&resource_of(api_version, kind), None).list(&<_>::default()).await.or_fail();
        objects.into_iter().map(|object| json!(object)).collect()
    }

    /// How many requests to write a VpcEndpoint's status the API server has had since it started.
    pub async fn status_writes(&self) -> usize {
        let request = http::Request::get("/metrics").body(Vec::new()).or_fail();
        let metrics = self.client.request_text(request).await.or_fail();
        let signs = ["apiserver_request_total{", "resource=\"vpcendpoints\"", "subresource=\"status\""];
        let series = metrics.lines().filter(|line| signs.iter().all(|sign| line.contains(sign)));
        let writes = series.filter(|line| !line.contains("verb=\"GET\""));
        writes.filter_map(|line| line.rsplit(' ').next()?.parse::<f64>().ok()).sum::<f64>() as usize
    }

    /// The access of an existing ServiceAccount, with only the rights that RBAC gives it.
    pub async fn service_account(&self, namespace: &str, name: &str) -> Access {
        let minting = async {
            let request = http::Request::post(format!("/api/v1/namespaces/{namespace}/serviceaccounts/{name}/token"))
                .header("content-type", "application/json")
                .body(json!({"spec": {"expirationSeconds": 86400}}).to_string().into_bytes())?;
            let reply: Value = self.client.request(request).await?;
            let token = reply["status"]["token"].as_str().map(str::to_owned);
            ensure!(token.is_some(), "no token in {reply}");
            Ok(Access { token, ..self.admin() })
        };
        minting.await.or_fail()
    }

    /// Runs kubectl at the repository's root.
    pub async fn kubectl(&self, args: &[&str]) -> Output {
        let mut command = Process::command(tools::KUBECTL.fetch().await.or_fail());
        command.env_clear().env("HOME", self.home.path()).env("KUBECONFIG", self.kubeconfig());
        Process::output(command.current_dir(crate::repository()).args(args)).await.or_fail()
    }

    fn api(&self, resource: &ApiResource, namespace: Option<&str>) -> Api<DynamicObject> {
        match namespace {
            Some(namespace) => Api::namespaced_with(self.client(), namespace, resource),
            None => Api::all_with(self.client(), resource),
        }
    }
}

fn resource_of(api_version: &str, kind: &str) -> ApiResource {
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind))
}
