//! The connection to Kubernetes.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::task;
use std::time::Duration;

use anyhow::Context as _;
use futures::future::{BoxFuture, OptionFuture};
use kube::Client;
use kube::client::ClientBuilder;
use kube::config::{KubeConfigOptions, Kubeconfig};
use tokio::sync::Semaphore;
use tokio::time::Instant;
use tower::layer::layer_fn;
use tower::{BoxError, Service};

const DEFAULT_NAMESPACE: &str = "openshift-aws-vpce-operator";
const SERVICE_ACCOUNT_NAMESPACE: &str = "/var/run/secrets/kubernetes.io/serviceaccount/namespace";

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Until a response starts. A watch's starts at once.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(30);
/// Between bytes. A quiet watch is ended by the server after 290 s.
const READ_TIMEOUT: Duration = Duration::from_secs(310);
/// Each takes a TLS connection of its own.
pub const REQUESTS_AT_ONCE: usize = 16;

/// kube reopens a watch that ends without an error at once. So after a burst, each path is watched this rarely.
const WATCH_INTERVAL: Duration = Duration::from_secs(5);
const WATCH_BURST: u32 = 6;

/// Which cluster to talk to.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Connection {
    /// The kubeconfig to use [default: $KUBECONFIG, ~/.kube/config, or the pod's service account]
    #[arg(long, value_name = "FILE", global = true)]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use
    #[arg(long, value_name = "NAME", global = true)]
    pub context: Option<String>,
}

impl Connection {
    /// A client on which no call can hang. Nothing is sent yet.
    pub async fn client(&self) -> anyhow::Result<Client> {
        #[cfg(feature = "fips")]
        use_fips_module()?;
        let mut config = self.config().await.context("cannot find a cluster to talk to; pass --kubeconfig")?;
        config.connect_timeout = Some(CONNECT_TIMEOUT);
        config.read_timeout = Some(READ_TIMEOUT);
        config.write_timeout = Some(RESPONSE_TIMEOUT);
        let builder = ClientBuilder::try_from(config).context("cannot use the kubeconfig's credentials")?;
        Ok(builder
            .with_layer(&layer_fn(|inner| Bounded {
                inner,
                turns: Arc::new(Semaphore::new(REQUESTS_AT_ONCE)),
                watches: HashMap::new(),
            }))
            .build())
    }

    async fn config(&self) -> anyhow::Result<kube::Config> {
        let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
        Ok(match (&self.kubeconfig, &self.context) {
            (Some(path), _) => kube::Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &options).await?,
            (None, Some(_)) => kube::Config::from_kubeconfig(&options).await?,
            (None, None) => kube::Config::infer().await?,
        })
    }
}

/// kube uses the process's default provider. The SDK uses rustls's AWS-LC one, which the feature makes the same.
#[cfg(feature = "fips")]
fn use_fips_module() -> anyhow::Result<()> {
    let provider = rustls::crypto::default_fips_provider();
    anyhow::ensure!(provider.fips(), "this is a FIPS build, but AWS-LC is not in FIPS mode");
    // It fails only if an earlier client installed it.
    let _ = provider.install_default();
    Ok(())
}

/// Bounds how many requests await a response, for how long, and how often a watch is opened.
struct Bounded<S> {
    inner: S,
    turns: Arc<Semaphore>,
    /// By path: when its watches so far would have been opened by, one to each interval.
    watches: HashMap<String, Instant>,
}

impl<S> Bounded<S> {
    fn pause_before(&mut self, uri: &http::Uri) -> Duration {
        if !uri.query().is_some_and(|query| query.contains("watch=true")) {
            return Duration::ZERO;
        }
        let (now, allowance) = (Instant::now(), WATCH_INTERVAL * WATCH_BURST);
        let due = self.watches.entry(uri.path().to_owned()).or_insert(now);
        *due = ((*due).max(now) + WATCH_INTERVAL).min(now + allowance + WATCH_INTERVAL);
        due.duration_since(now).saturating_sub(allowance)
    }
}

impl<S, B> Service<http::Request<B>> for Bounded<S>
where
    S: Service<http::Request<B>, Error = BoxError, Future: Send + 'static>,
{
    type Response = S::Response;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<S::Response, BoxError>>;

    fn poll_ready(&mut self, context: &mut task::Context<'_>) -> task::Poll<Result<(), BoxError>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, request: http::Request<B>) -> Self::Future {
        // The Lease must be renewed however many writes are waiting.
        let turns = (!request.uri().path().starts_with("/apis/coordination.k8s.io/")).then(|| self.turns.clone());
        let pause = self.pause_before(request.uri());
        let response = self.inner.call(request);
        Box::pin(async move {
            if !pause.is_zero() {
                tokio::time::sleep(pause).await;
            }
            let _turn = crate::clock::in_queue(OptionFuture::from(turns.map(Semaphore::acquire_owned))).await;
            tokio::time::timeout(RESPONSE_TIMEOUT, response)
                .await
                .map_err(|_| "the API server did not answer in time")?
        })
    }
}

/// The namespace that holds the operator's ConfigMap and Lease.
pub fn operator_namespace() -> String {
    let named = |text: String| Some(text.trim().to_owned()).filter(|name| !name.is_empty());
    (std::env::var("POD_NAMESPACE").ok().and_then(named))
        .or_else(|| std::fs::read_to_string(SERVICE_ACCOUNT_NAMESPACE).ok().and_then(named))
        .unwrap_or_else(|| DEFAULT_NAMESPACE.to_owned())
}

/// The HTTP status of a refusal by the API server.
pub fn status_code(error: &kube::Error) -> Option<u16> {
    match error {
        kube::Error::Api(status) => Some(status.code),
        _ => None,
    }
}
