//! Returns a used control plane to the objects that it started with.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use futures::future::try_join_all;
use kube::api::{ApiResource, DynamicObject, Patch};
use kube::discovery::verbs;
use kube::{Api, Client, Discovery, ResourceExt};
use serde_json::json;

/// The API server fills these in by itself, some time after it is ready.
const SELF_MANAGED_GROUPS: &[&str] = &["apiregistration.k8s.io", "flowcontrol.apiserver.k8s.io"];
const SELF_MANAGED_KINDS: &[&str] = &["IPAddress", "ServiceCIDR"];
const SYSTEM_NAMESPACES: &[&str] = &["default", "kube-node-lease", "kube-public", "kube-system"];

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
struct Entry {
    resource: ApiResource,
    namespace: Option<String>,
    name: String,
}

pub struct Baseline {
    resources: Vec<ApiResource>,
    entries: HashSet<Entry>,
}

impl Baseline {
    pub async fn take(client: &Client) -> Result<Self> {
        let discovery = Discovery::new(client.clone()).exclude(SELF_MANAGED_GROUPS).run().await?;
        let resources: Vec<_> = discovery
            .groups()
            .flat_map(|group| group.resources_by_stability())
            .filter(|(_, can)| can.supports_operation(verbs::LIST) && can.supports_operation(verbs::DELETE))
            .map(|(resource, _)| resource)
            .filter(|resource| !SELF_MANAGED_KINDS.contains(&resource.kind.as_str()))
            .collect();
        Ok(Self { entries: list(client, &resources).await?, resources })
    }

    /// Succeeds once there is nothing left to remove, so call it until it does.
    pub async fn restore(&self, client: &Client) -> Result<()> {
        let present = list(client, &self.resources).await?;
        let added: Vec<_> = present.difference(&self.entries).collect();
        // Namespaces last: an object in one that has gone cannot have its finalizers removed.
        let only_namespaces = added.iter().all(|entry| entry.is_namespace());
        for entry in added.iter().filter(|entry| only_namespaces || !entry.is_namespace()) {
            entry.remove(client).await?;
        }
        ensure!(added.is_empty(), "{} objects were left, among them {:?}", added.len(), added[0]);
        Ok(())
    }
}

async fn list(client: &Client, resources: &[ApiResource]) -> Result<HashSet<Entry>> {
    let lists = try_join_all(resources.iter().map(async |resource| {
        let objects = Api::<DynamicObject>::all_with(client.clone(), resource).list_metadata(&<_>::default()).await?;
        let entries = objects.into_iter().map(|object| Entry {
            resource: resource.clone(),
            namespace: object.namespace(),
            name: object.name_any(),
        });
        anyhow::Ok(entries.collect::<Vec<_>>())
    }));
    Ok(lists.await?.into_iter().flatten().filter(|entry| !entry.is_the_servers_own()).collect())
}

impl Entry {
    fn is_namespace(&self) -> bool {
        self.resource.kind == "Namespace"
    }

    fn is_the_servers_own(&self) -> bool {
        match self.namespace.as_deref() {
            Some("default") => self.name == "kubernetes",
            Some(namespace) => namespace == "kube-system",
            None => self.is_namespace() && SYSTEM_NAMESPACES.contains(&self.name.as_str()),
        }
    }

    async fn remove(&self, client: &Client) -> Result<()> {
        let api: Api<DynamicObject> = match &self.namespace {
            Some(namespace) => Api::namespaced_with(client.clone(), namespace, &self.resource),
            None => Api::all_with(client.clone(), &self.resource),
        };
        let removal = async {
            let Some(held) = api.delete(&self.name, &<_>::default()).await?.left() else { return Ok(()) };
            if !held.finalizers().is_empty() && self.resource.kind != "CustomResourceDefinition" {
                let release = Patch::Merge(json!({"metadata": {"finalizers": null}}));
                api.patch(&self.name, &<_>::default(), &release).await?;
            }
            if self.is_namespace() {
                // The namespace controller's job.
                let released = DynamicObject::new(&self.name, &self.resource).data(json!({"spec": {}}));
                let body = serde_json::to_vec(&released).map_err(kube::Error::SerdeError)?;
                let request = kube::core::Request::new(api.resource_url())
                    .replace_subresource("finalize", &self.name, &<_>::default(), body)
                    .map_err(kube::Error::BuildRequest)?;
                client.request_text(request).await?;
            }
            Ok(())
        };
        match removal.await {
            Err(kube::Error::Api(status)) if status.code == 404 => Ok(()),
            result => Ok(result?),
        }
    }
}
