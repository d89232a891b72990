//! Flags that commands share, named as kubectl's are.

use std::path::{Path, PathBuf};

use k8s_openapi::NamespaceResourceScope;
use kube::{Api, Client, Resource};

use super::output::Output;
use crate::api::values::identifiers;
use crate::model::Key;
use crate::operator::client::Connection;

/// The cluster and the config. Accepted before or after a command.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct Target {
    #[command(flatten)]
    pub connection: Connection,
    /// An AvoConfig, used while ConfigMap avo-config is absent or may not be read
    #[arg(long, value_name = "FILE", global = true)]
    pub config: Option<PathBuf>,
}

impl Target {
    /// The operator does without a file that is missing. A person has mistyped its name.
    pub fn config_file(&self) -> anyhow::Result<Option<&Path>> {
        if let Some(file) = &self.config {
            anyhow::ensure!(file.exists(), "--config: {} does not exist", file.display());
        }
        Ok(self.config.as_deref())
    }
}

/// The flags of the commands that read AWS as the operator would.
#[derive(Clone, Debug, clap::Args)]
pub struct Inquiry {
    #[command(flatten)]
    pub scope: Scope,
    #[command(flatten)]
    pub output: Output,
    /// Where the operator and its avo-config are [default: found in the cluster]
    #[arg(long, value_name = "NAMESPACE", value_parser = identifiers::label)]
    operator_namespace: Option<String>,
}

impl Inquiry {
    pub async fn operator_namespace(&self, kube: &Client) -> anyhow::Result<String> {
        match self.operator_namespace.clone() {
            Some(named) => Ok(named),
            None => super::installation::namespace(kube).await,
        }
    }
}

#[derive(Clone, Debug, clap::Args)]
pub struct Scope {
    /// Look only in this namespace
    #[arg(short, long, value_parser = identifiers::label)]
    namespace: Option<String>,
    /// Look in all namespaces, which is the default; wins over --namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,
}

impl Scope {
    /// `None` is all namespaces.
    pub fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref().filter(|_| !self.all_namespaces)
    }

    /// The namespace and the name that a command's argument selects. It may be written `namespace/name`.
    pub fn narrowed_by<'a>(&'a self, name: Option<&'a str>) -> (Option<&'a str>, Option<&'a str>) {
        name.and_then(|name| name.split_once('/'))
            .map_or((self.namespace(), name), |(namespace, name)| (Some(namespace), Some(name)))
    }

    pub fn selects(&self, name: Option<&str>, key: &Key) -> bool {
        let (namespace, name) = self.narrowed_by(name);
        namespace.is_none_or(|it| it == key.0) && name.is_none_or(|it| it == key.1)
    }

    pub fn api<K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>>(&self, kube: Client) -> Api<K> {
        match self.namespace() {
            Some(namespace) => Api::namespaced(kube, namespace),
            None => Api::all(kube),
        }
    }
}
