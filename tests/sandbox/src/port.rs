//! Loopback ports for programs that must be told their port beforehand.

use std::fs::{self, File};
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::ops::Range;

use anyhow::{Result, bail};

/// Below the ephemeral range, so that no outgoing connection takes a port while its server restarts.
const RANGE: Range<u16> = 21000..23000;

/// A port that no other sandbox, in any process, uses until this is dropped.
pub struct Port {
    address: SocketAddr,
    _lock: File,
}

impl Port {
    pub fn reserve() -> Result<Self> {
        let locks = crate::tools::cache_dir()?.join("ports");
        fs::create_dir_all(&locks)?;
        for number in RANGE.cycle().skip(fastrand::usize(..RANGE.len())).take(RANGE.len()) {
            let address = SocketAddr::from((Ipv4Addr::LOCALHOST, number));
            let lock = File::create(locks.join(number.to_string()))?;
            if lock.try_lock().is_ok() && TcpListener::bind(address).is_ok() {
                return Ok(Self { address, _lock: lock });
            }
        }
        bail!("no loopback port in {RANGE:?} is free")
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The status code and body of a plain HTTP GET.
    pub async fn get(&self, path: &str) -> Result<(u16, String)> {
        let response = self.client()?.send(http::Request::get(path).body(kube::client::Body::empty())?).await?;
        let status = response.status().as_u16();
        Ok((status, String::from_utf8(response.into_body().collect_bytes().await?.to_vec())?))
    }

    pub(crate) async fn post<T: serde::de::DeserializeOwned>(&self, path: &str, body: &serde_json::Value) -> Result<T> {
        Ok(self.client()?.request(http::Request::post(path).body(body.to_string().into_bytes())?).await?)
    }

    /// Without the system's certificates, which take longer to read than the request takes.
    fn client(&self) -> Result<kube::Client> {
        let mut config = kube::Config::new(self.url().parse()?);
        config.root_cert = Some(Vec::new());
        crate::kubernetes::client_without_retries(config)
    }
}
