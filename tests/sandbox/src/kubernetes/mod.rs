//! A real etcd and kube-apiserver on loopback. No controller runs unless a test starts it, so nothing collects garbage.

mod api;
mod etcd;
mod object;
mod pool;
mod proxy;
mod server;

pub use api::{Access, Kubernetes};
pub use object::Object;
pub use pool::{ControlPlane, Kinds};
pub use proxy::{Held, Moment, Outage, Proxy, Write};

/// Retries would hide the API server's answers from a test, and from whoever is behind the proxy.
pub(crate) fn client_without_retries(mut config: kube::Config) -> anyhow::Result<kube::Client> {
    config.default_retry = false;
    Ok(config.try_into()?)
}
