//! Control planes, reused within a process because each costs seconds of CPU to start.

use std::fs;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::etcd::{Baseline, Contents};

use super::Kubernetes;
use super::server::Server;

use crate::process::Process;
use crate::tools;
use crate::wait::{self, OrFail};

static IDLE: Mutex<Vec<(Server, Baseline)>> = Mutex::new(Vec::new());
/// Whoever queues here may find that a control plane has come free meanwhile.
static STARTING: Semaphore = Semaphore::const_new(3);
/// What the first pooled control plane stored. Starting from a copy saves writing the built-in roles and checking the CRDs.
static FIRST_CONTENTS: OnceLock<Contents> = OnceLock::new();

/// The custom kinds that a control plane serves.
#[derive(Clone, Debug)]
pub struct Kinds {
    /// A directory of CRD files.
    pub crds: Option<PathBuf>,
    /// Whether to serve stand-ins for the OpenShift, HyperShift and Account kinds.
    pub openshift: bool,
}

impl Default for Kinds {
    fn default() -> Self {
        Self { crds: Some(crate::repository().join("crds")), openshift: true }
    }
}

/// The sole use of a control plane, until dropped.
pub struct ControlPlane {
    api: Kubernetes,
    server: Option<Server>,
    /// What to wipe back to. A private control plane has none.
    baseline: Option<Baseline>,
}

impl ControlPlane {
    /// A control plane with the default kinds, as good as new. The CRDs must be left as they are.
    pub async fn pooled() -> Self {
        Self::take_or_start().await.context("cannot get a control plane").or_fail()
    }

    /// A control plane that no other test will use.
    pub async fn private(kinds: &Kinds) -> Self {
        let _turn = STARTING.acquire().await.or_fail();
        Self::start(kinds).await.context("cannot start a control plane").or_fail()
    }

    /// Empties and removes deleted namespaces as in a real cluster, until it is dropped.
    pub async fn start_namespace_controller(&self) -> Process {
        let mut command = Process::command(tools::KUBE_CONTROLLER_MANAGER.fetch().await.or_fail());
        command.env_clear().arg("--kubeconfig").arg(self.kubeconfig());
        command.args(["--controllers=namespace", "--leader-elect=false", "--secure-port=0"]);
        Process::spawn_logged(&mut command, &self.kubeconfig().with_extension("controller.log")).or_fail()
    }

    pub fn kill_api_server(&mut self) {
        assert!(self.baseline.is_none(), "only a private control plane may be stopped");
        self.server.iter_mut().for_each(Server::kill_api_server);
    }

    pub async fn restart_api_server(&mut self) {
        self.kill_api_server();
        if let Some(server) = &mut self.server {
            server.start_api_server().await.or_fail();
        }
    }

    async fn take_or_start() -> Result<Self> {
        let turn = STARTING.acquire().await?;
        let Some((server, baseline)) = IDLE.lock().pop() else {
            return Self::start_for_pool().await;
        };
        drop(turn);
        // A client lives on one runtime, and each test has its own.
        let api = Kubernetes::connect(server.admin()).await?;
        wait::poll("the control plane to be wiped", async || baseline.restore(&server.etcd_port).await).await?;
        Ok(Self { api, server: Some(server), baseline: Some(baseline) })
    }

    async fn start_for_pool() -> Result<Self> {
        let contents = FIRST_CONTENTS.get();
        let server = Server::start(contents).await?;
        let api = Kubernetes::connect(server.admin()).await?;
        if contents.is_some() {
            api.wait_for_crds().await;
        } else {
            api.install_crds(&Kinds::default().manifests()?).await;
            let _ = FIRST_CONTENTS.set(Contents::read(&server.etcd_port).await?);
        }
        let baseline = Some(Baseline::take(&server.etcd_port).await?);
        Ok(Self { api, server: Some(server), baseline })
    }

    async fn start(kinds: &Kinds) -> Result<Self> {
        let server = Server::start(None).await?;
        let api = Kubernetes::connect(server.admin()).await?;
        api.install_crds(&kinds.manifests()?).await;
        Ok(Self { api, server: Some(server), baseline: None })
    }
}

impl Kinds {
    fn manifests(&self) -> Result<String> {
        let mut manifests = Vec::new();
        if let Some(dir) = &self.crds {
            for entry in fs::read_dir(dir).with_context(|| format!("cannot read {}", dir.display()))? {
                let path = entry?.path();
                if path.extension().is_some_and(|suffix| suffix == "yaml") && !path.ends_with("kustomization.yaml") {
                    manifests.push(fs::read_to_string(path)?);
                }
            }
            ensure!(!manifests.is_empty(), "{} holds no CRD", dir.display());
        }
        if self.openshift {
            manifests.push(include_str!("stand-ins.yaml").to_owned());
        }
        Ok(manifests.join("\n---\n"))
    }
}

impl Deref for ControlPlane {
    type Target = Kubernetes;

    fn deref(&self) -> &Kubernetes {
        &self.api
    }
}

impl Drop for ControlPlane {
    fn drop(&mut self) {
        IDLE.lock().extend(self.server.take().zip(self.baseline.take()));
    }
}
