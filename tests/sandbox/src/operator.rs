//! The operator's real binary, in an environment that leads nowhere but to the sandbox.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

use anyhow::Context;
use parking_lot::Mutex;
use rustix::process::Signal;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::kubernetes::{Access, Kubernetes, Object, Proxy};
use crate::metrics::Metrics;
use crate::port::Port;
use crate::process::{INPUT, Output, Process, Running, log_tail, read_log};
use crate::wait::{OrFail, eventually_ok};
use crate::{NAMESPACE, scratch};

/// How to run an operator.
#[derive(Clone, Debug)]
pub struct Launch {
    pub binary: PathBuf,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// The AvoConfig, less its header and bind addresses.
    pub config: Value,
    /// Whether the config is kept in the `avo-config` ConfigMap. It is always in the `--config` file at start.
    pub config_map: bool,
    /// Who the operator is to the API server; an administrator if `None`.
    pub access: Option<Access>,
    pub proxied: bool,
}

impl Launch {
    pub fn new(aws_url: &str, access_key_id: &str, secret_access_key: &str) -> Self {
        let env = [
            ("AWS_ENDPOINT_URL", aws_url),
            ("AWS_ACCESS_KEY_ID", access_key_id),
            ("AWS_SECRET_ACCESS_KEY", secret_access_key),
        ];
        let binary = std::env::var_os("CARGO_BIN_EXE_aws-vpce-operator").map_or_else(built_beside_us, PathBuf::from);
        Self {
            binary,
            args: Vec::new(),
            env: env.into_iter().map(|(key, value)| (key.into(), value.into())).collect(),
            // Quick to notice drift, and quick to start again after a kill.
            config: json!({"syncPeriod": "2s", "rateLimits": {"scale": 100}, "leaderElection": {"leaderElect": false}}),
            config_map: true,
            access: None,
            proxied: false,
        }
    }
}

/// Tests and benchmarks run from `target/<profile>/deps`.
fn built_beside_us() -> PathBuf {
    std::env::current_exe().or_fail().with_file_name("../aws-vpce-operator")
}

/// One replica. It can be stopped and started again, and keeps its log and ports.
pub struct Operator {
    process: Mutex<Option<Process>>,
    launch: Mutex<Launch>,
    api: Kubernetes,
    proxy: Option<Proxy>,
    metrics_port: Port,
    health_port: Port,
    dir: TempDir,
}

impl Operator {
    /// Prepares a replica without starting it.
    pub async fn new(api: &Kubernetes, launch: Launch) -> Self {
        assert!(launch.env.contains_key("AWS_ENDPOINT_URL"), "without AWS_ENDPOINT_URL it would call the real AWS");
        let direct = launch.access.clone().unwrap_or_else(|| api.admin());
        let proxy = if launch.proxied { Some(Proxy::start(&direct).await) } else { None };
        let access = proxy.as_ref().map_or(direct, Proxy::access);
        let dir = scratch::dir().or_fail();
        fs::write(dir.path().join("kubeconfig"), access.kubeconfig().to_string()).or_fail();
        let operator = Self {
            process: Mutex::new(None),
            launch: Mutex::new(launch),
            api: api.clone(),
            proxy,
            metrics_port: Port::reserve().or_fail(),
            health_port: Port::reserve().or_fail(),
            dir,
        };
        operator.write_config_file(&operator.config_text());
        operator
    }

    /// How this one runs, from which to make a second replica or a successor.
    pub fn launch(&self) -> Launch {
        self.launch.lock().clone()
    }

    /// Starts it, and waits until it answers its liveness probe.
    pub async fn start(&self) {
        assert!(!self.is_running(), "the operator is running already");
        // A replica takes its ports from the ConfigMap as it starts, so they must be its own just then.
        if self.launch().config_map {
            self.configure(json!({})).await;
            self.write_config_file(&self.config_text());
        }
        let mut command = self.command();
        command.arg("--config").arg(self.config_file()).args(self.launch().args);
        *self.process.lock() = Some(Process::spawn_logged(&mut command, &self.log_file()).or_fail());
        eventually_ok("the operator to start", async || {
            assert!(self.is_running(), "the operator ended as it started");
            self.health_port.get("/healthz").await
        })
        .await;
    }

    /// SIGKILL.
    pub fn kill(&self) {
        *self.process.lock() = None;
    }

    /// SIGTERM, and waits for the end.
    pub async fn terminate(&self) -> ExitStatus {
        let mut process = self.process.lock().take().context("the operator is not running").or_fail();
        process.signal(Signal::TERM).or_fail();
        process.ended().await.or_fail()
    }

    /// Kills it and starts it again.
    pub async fn restart(&self) {
        self.kill();
        self.start().await;
    }

    pub fn is_running(&self) -> bool {
        self.process.lock().as_mut().is_some_and(|process| process.exit_status().is_none())
    }

    pub fn pid(&self) -> Option<u32> {
        self.process.lock().as_ref().map(Process::id)
    }

    /// Merges `change` into the config, in the ConfigMap or else in the file.
    pub async fn configure(&self, change: Value) {
        json_patch::merge(&mut self.launch.lock().config, &change);
        if self.launch().config_map {
            self.write_config_map(&self.config_text()).await;
        } else {
            self.write_config_file(&self.config_text());
        }
    }

    /// The present config as YAML, loopback addresses included.
    pub fn config_text(&self) -> String {
        let mut config = json!({
            "apiVersion": "avo.openshift.io/v1alpha1",
            "kind": "AvoConfig",
            "metrics": {"bindAddress": self.metrics_port.address()},
            "health": {"healthProbeBindAddress": self.health_port.address()},
        });
        json_patch::merge(&mut config, &self.launch().config);
        serde_yaml::to_string(&config).or_fail()
    }

    /// Puts any text in the ConfigMap.
    pub async fn write_config_map(&self, text: &str) -> Object {
        let (metadata, data) = (json!({"name": "avo-config"}), json!({"avo_config.yaml": text}));
        self.api.apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})).await
    }

    /// Replaces the file in one step, as the kubelet does.
    pub fn write_config_file(&self, text: &str) {
        let next = self.dir.path().join("next.yaml");
        fs::write(&next, text).and_then(|()| fs::rename(&next, self.config_file())).or_fail();
    }

    pub fn config_file(&self) -> PathBuf {
        self.dir.path().join("avo_config.yaml")
    }

    /// Runs the binary with these arguments at the repository's root, with this replica's cluster and account.
    pub async fn cli(&self, args: &[&str]) -> Output {
        Process::output(self.command().args(args)).await.or_fail()
    }

    /// The same with `input` on standard input, and without waiting for the end.
    pub fn start_cli(&self, args: &[&str], input: &str) -> Running {
        let answers = self.dir.path().join("input");
        fs::write(&answers, input).or_fail();
        Running::start(self.command().env(INPUT, answers).args(args)).or_fail()
    }

    pub async fn metrics(&self) -> Metrics {
        let (_, text) = eventually_ok("metrics", async || self.metrics_port.get("/metrics").await).await;
        Metrics { text }
    }

    pub fn metrics_url(&self) -> String {
        format!("{}/metrics", self.metrics_port.url())
    }

    /// Whether `/healthz` or `/readyz` says yes.
    pub async fn probe(&self, path: &str) -> bool {
        matches!(self.health_port.get(path).await, Ok((200, _)))
    }

    pub fn proxy(&self) -> &Proxy {
        self.proxy.as_ref().expect("this operator was not launched behind a proxy")
    }

    pub fn log(&self) -> String {
        read_log(&self.log_file())
    }

    pub fn log_file(&self) -> PathBuf {
        self.dir.path().join("operator.log")
    }

    fn command(&self) -> Command {
        let launch = self.launch();
        let mut command = Process::command(launch.binary);
        command.current_dir(crate::repository()).env_clear();
        command.env("HOME", self.dir.path()).env("KUBECONFIG", self.dir.path().join("kubeconfig"));
        command.env("POD_NAMESPACE", NAMESPACE).env("AWS_EC2_METADATA_DISABLED", "true");
        // It trusts the API server alone, which also saves reading the system's certificates.
        command.envs(self.api.admin().certificate_authority.map(|file| ("SSL_CERT_FILE", file)));
        // Coverage tools say through this where to write.
        command.envs(std::env::var_os("LLVM_PROFILE_FILE").map(|pattern| ("LLVM_PROFILE_FILE", pattern)));
        command.envs(launch.env);
        command
    }
}

impl Drop for Operator {
    fn drop(&mut self) {
        let ended = self.process.get_mut().take().and_then(|mut process| process.exit_status());
        let tail = log_tail(&self.log_file(), 40);
        if std::thread::panicking() {
            eprintln!("--- the end of the operator's log\n{tail}");
        } else {
            assert!(ended.is_none(), "the operator ended by itself ({ended:?}):\n{tail}");
            assert!(!self.log().contains("panicked at"), "the operator panicked:\n{}", self.log());
        }
    }
}
