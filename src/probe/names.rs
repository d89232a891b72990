//! Resolving a name as a pod would, with no cache.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use hickory_resolver::TokioResolver;
use hickory_resolver::config::{LookupIpStrategy, NameServerConfig, ResolveHosts, ResolverConfig};
use hickory_resolver::net::NetError;
use tokio::time::timeout;

const NO_ANSWER: &str = "the name server does not answer";

/// Errors are the cause, in words.
pub(super) struct Resolver {
    inner: TokioResolver,
    limit: Duration,
}

impl Resolver {
    /// `name_server` is `host:port`. Without it, the pod's `resolv.conf` and `hosts` decide.
    pub async fn new(name_server: Option<&str>, limit: Duration) -> Result<Self, String> {
        let mut builder = match name_server {
            None => {
                TokioResolver::builder_tokio().map_err(|error| format!("cannot read /etc/resolv.conf ({error})"))?
            }
            Some(name_server) => {
                let found = timeout(limit, tokio::net::lookup_host(name_server)).await.ok().and_then(Result::ok);
                let found =
                    found.ok_or_else(|| format!("the config's probeResolver, {name_server}, has no address"))?;
                let config = ResolverConfig::from_name_servers(found.map(server_at).collect());
                let mut builder = TokioResolver::builder_with_config(config, Default::default());
                builder.options_mut().use_hosts_file = ResolveHosts::Never;
                builder
            }
        };
        let options = builder.options_mut();
        (options.cache_size, options.ip_strategy) = (0, LookupIpStrategy::Ipv4thenIpv6);
        Ok(Self { inner: builder.build().map_err(|error| error.to_string())?, limit })
    }

    /// Sorted, and never none.
    pub async fn resolve(&self, name: &str) -> Result<Vec<IpAddr>, String> {
        let answer = timeout(self.limit, self.inner.lookup_ip(name)).await.unwrap_or(Err(NetError::Timeout));
        let mut addresses: Vec<IpAddr> = match answer {
            Ok(answer) => answer.iter().collect(),
            Err(error) if error.is_nx_domain() => return Err("it does not exist (NXDOMAIN)".to_owned()),
            Err(error) if error.is_no_records_found() => Vec::new(),
            Err(NetError::Timeout | NetError::NoConnections | NetError::Io(_)) => return Err(NO_ANSWER.to_owned()),
            Err(error) => return Err(error.to_string()),
        };
        addresses.sort();
        if addresses.is_empty() { Err("it has no address".to_owned()) } else { Ok(addresses) }
    }
}

fn server_at(address: SocketAddr) -> NameServerConfig {
    let mut server = NameServerConfig::udp_and_tcp(address.ip());
    for connection in &mut server.connections {
        connection.port = address.port();
        // Otherwise the socket listens on every interface.
        connection.bind_addr = address.ip().is_loopback().then(|| SocketAddr::new(address.ip(), 0));
    }
    server
}
