//! Certificates for the listeners, from an authority that is made for one test.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, date_time_ymd};
use tempfile::TempDir;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;

use crate::scratch;
use crate::wait::OrFail;

pub struct Authority {
    issuer: CertifiedIssuer<'static, KeyPair>,
    dir: TempDir,
}

pub struct Certificate {
    pub(super) acceptor: TlsAcceptor,
}

impl Authority {
    pub fn generate(name: &str) -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, name);
        let issuer = CertifiedIssuer::self_signed(params, KeyPair::generate().or_fail()).or_fail();
        let authority = Self { issuer, dir: scratch::dir().or_fail() };
        std::fs::write(authority.file(), authority.issuer.pem()).or_fail();
        authority
    }

    /// For `SSL_CERT_FILE`.
    pub fn file(&self) -> PathBuf {
        self.dir.path().join("ca.pem")
    }

    /// It expires as `last_year` ends.
    pub fn issue(&self, name: &str, last_year: i32) -> Certificate {
        let (mut params, key) = (CertificateParams::new([name.to_owned()]).or_fail(), KeyPair::generate().or_fail());
        params.not_after = date_time_ymd(last_year + 1, 1, 1);
        let chain = vec![params.signed_by(&key, &self.issuer).or_fail().into()];
        let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
        let builder = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into());
        let config = builder
            .with_safe_default_protocol_versions()
            .or_fail()
            .with_no_client_auth()
            .with_single_cert(chain, key)
            .or_fail();
        Certificate { acceptor: Arc::new(config).into() }
    }
}

/// Ends TLS in front of a plain HTTP server, until it is dropped.
pub struct TlsProxy {
    port: u16,
    _task: JoinSet<()>,
}

impl TlsProxy {
    pub async fn start(certificate: Certificate, upstream_url: &str) -> Self {
        let upstream: SocketAddr = upstream_url.trim_start_matches("http://").parse().or_fail();
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.or_fail();
        let port = listener.local_addr().or_fail().port();
        let accept = async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                let handshake = certificate.acceptor.accept(stream);
                connections.spawn(async move {
                    tokio::io::copy_bidirectional(&mut handshake.await?, &mut TcpStream::connect(upstream).await?).await
                });
            }
        };
        Self { port, _task: [accept].into_iter().collect() }
    }

    /// The certificate must be for `localhost`.
    pub fn url(&self) -> String {
        format!("https://localhost:{}", self.port)
    }
}
