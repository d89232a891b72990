//! Opening one connection, with a TLS handshake if asked. No data is sent.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::sync::OnceCell;
use tokio::time::{Instant, timeout};
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::client::Resumption;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::ServerName;
use tokio_rustls::rustls::{self, CertificateError, ClientConfig, RootCertStore};
use x509_cert::der::Decode;

use crate::plan::reason;

#[derive(Default)]
pub(super) struct Dialer {
    /// Made at the first handshake, since the system's certificates take memory.
    tls: OnceCell<TlsConnector>,
}

pub(super) struct Attempt {
    pub address: SocketAddr,
    pub result: Result<Connected, Failed>,
}

pub(super) struct Connected {
    pub duration: Duration,
    pub certificate_expiry: Option<Timestamp>,
}

pub(super) struct Failed {
    pub reason: &'static str,
    pub cause: String,
}

impl Dialer {
    /// Connects to the first of an interface's addresses whose family the pod has.
    pub async fn connect(&self, addresses: &[IpAddr], port: u16, tls_name: Option<&str>, limit: Duration) -> Attempt {
        let mut last = (SocketAddr::from((Ipv4Addr::UNSPECIFIED, port)), ErrorKind::AddrNotAvailable.into());
        for address in addresses.iter().map(|address| SocketAddr::new(*address, port)) {
            let started = Instant::now();
            match timeout(limit, TcpStream::connect(address)).await.unwrap_or(Err(ErrorKind::TimedOut.into())) {
                Ok(stream) => {
                    let connected = Connected { duration: started.elapsed(), certificate_expiry: None };
                    let result = match tls_name {
                        Some(name) => self.shake_hands(stream, name, connected, limit).await,
                        None => Ok(connected),
                    };
                    return Attempt { address, result };
                }
                Err(error) => last = (address, error),
            }
            if !matches!(last.1.kind(), ErrorKind::NetworkUnreachable | ErrorKind::AddrNotAvailable) {
                break;
            }
        }
        Attempt { address: last.0, result: Err(connection_failure(&last.1)) }
    }

    async fn shake_hands(
        &self,
        stream: TcpStream,
        name: &str,
        tcp: Connected,
        limit: Duration,
    ) -> Result<Connected, Failed> {
        let failed = |cause| Failed {
            reason: reason::TLS_FAILED,
            cause: format!("the handshake for {name} failed, since {cause}"),
        };
        let server = ServerName::try_from(name.to_owned())
            .map_err(|_| failed("no certificate can have that name".to_owned()))?;
        let connector = self.tls.get_or_try_init(connector).await.map_err(|error| failed(error.to_string()))?;
        let started = Instant::now();
        let mut stream = match timeout(limit, connector.connect(server, stream)).await {
            Ok(stream) => stream.map_err(|error| failed(handshake_failure(&error)))?,
            Err(_) => return Err(failed("the server did not answer in time".to_owned())),
        };
        let duration = tcp.duration + started.elapsed();
        let certificate_expiry = stream.get_ref().1.peer_certificates().and_then(|chain| expiry(chain.first()?));
        let _ = timeout(limit, stream.shutdown()).await;
        Ok(Connected { duration, certificate_expiry })
    }
}

async fn connector() -> Result<TlsConnector, rustls::Error> {
    let trusted = tokio::task::spawn_blocking(|| rustls_native_certs::load_native_certs().certs).await;
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(trusted.unwrap_or_default());
    let builder = ClientConfig::builder_with_provider(aws_lc_rs::default_provider().into());
    let mut config = builder.with_safe_default_protocol_versions()?.with_root_certificates(roots).with_no_client_auth();
    // A resumed session would not show the certificate that the server has now.
    config.resumption = Resumption::disabled();
    Ok(Arc::new(config).into())
}

fn expiry(certificate: &[u8]) -> Option<Timestamp> {
    let certificate = x509_cert::Certificate::from_der(certificate).ok()?;
    Timestamp::UNIX_EPOCH.checked_add(certificate.tbs_certificate().validity().not_after.to_unix_duration()).ok()
}

fn connection_failure(error: &io::Error) -> Failed {
    let (reason, cause) = match error.kind() {
        ErrorKind::ConnectionRefused | ErrorKind::ConnectionReset => {
            (reason::REFUSED, "the connection was refused".to_owned())
        }
        ErrorKind::TimedOut => (reason::TIMED_OUT, "the connection timed out".to_owned()),
        _ => (reason::TIMED_OUT, format!("no packet got there ({error})")),
    };
    Failed { reason, cause }
}

fn handshake_failure(error: &io::Error) -> String {
    let Some(rustls::Error::InvalidCertificate(fault)) = error.get_ref().and_then(|inner| inner.downcast_ref()) else {
        return format!("the server did not complete it ({error})");
    };
    match fault {
        CertificateError::Expired | CertificateError::ExpiredContext { .. } => "its certificate has expired",
        CertificateError::NotValidYet | CertificateError::NotValidYetContext { .. } => {
            "its certificate is not valid yet"
        }
        CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. } => {
            "its certificate is for another name"
        }
        CertificateError::UnknownIssuer => "the operator does not trust its certificate's issuer",
        other => return format!("its certificate is invalid ({other})"),
    }
    .to_owned()
}
