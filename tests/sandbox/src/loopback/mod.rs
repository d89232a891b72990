//! Real packets for a simulated VPC that lies in 127.0.0.0/8: its name server, and listeners on its endpoints' addresses.

mod listeners;
mod name_server;
mod tls;

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::net::UdpSocket;
use tokio::task::JoinSet;

pub use self::listeners::Listener;
pub use self::tls::{Authority, Certificate, TlsProxy};
use crate::Sandbox;
use crate::aws::Aws;
use crate::port::Port;
use crate::wait::OrFail;

/// It runs on the caller's runtime, until it is dropped.
pub struct Network {
    shared: Arc<Shared>,
    name_server: SocketAddr,
    _tasks: JoinSet<()>,
}

struct Shared {
    aws: Aws,
    vpc_id: String,
    /// Other sandboxes have the same addresses, so the port is this one's alone.
    port: Port,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    answers: BTreeMap<String, Vec<IpAddr>>,
    queries: usize,
    /// By the zone's letter. The others accept.
    listeners: BTreeMap<char, Listener>,
    certificate: Option<Certificate>,
    connections: BTreeMap<IpAddr, usize>,
}

impl Network {
    pub async fn start(sandbox: &Sandbox) -> Self {
        assert!(sandbox.vpc.cidrs.iter().all(|block| block.addr().is_loopback()), "use Sandbox::on_loopback");
        let (aws, vpc_id) = (sandbox.aws.clone(), sandbox.vpc.id.clone());
        let shared = Arc::new(Shared { aws, vpc_id, port: Port::reserve().or_fail(), state: Mutex::default() });
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).await.or_fail();
        let (name_server, mut tasks) = (socket.local_addr().or_fail(), JoinSet::new());
        tasks.spawn(name_server::serve(socket, shared.clone()));
        tasks.spawn(listeners::follow_endpoints(shared.clone()));
        Self { shared, name_server, _tasks: tasks }
    }

    /// For the config's `probeResolver`.
    pub fn name_server(&self) -> String {
        self.name_server.to_string()
    }

    /// The port that every endpoint's service listens on.
    pub fn port(&self) -> u16 {
        self.shared.port.address().port()
    }

    /// Answers for a name in place of the VPC's resolver. With no address, the name does not exist.
    pub fn override_name(&self, name: &str, addresses: &[IpAddr]) {
        self.shared.state.lock().answers.insert(name.into(), addresses.into());
    }

    pub fn restore_names(&self) {
        self.shared.state.lock().answers.clear();
    }

    /// How many queries for IPv4 addresses the name server has had.
    pub fn queries(&self) -> usize {
        self.shared.state.lock().queries
    }

    pub fn set_listener(&self, zone: char, listener: Listener) {
        self.shared.state.lock().listeners.insert(zone, listener);
    }

    /// Without one, a listener closes each connection at once.
    pub fn set_certificate(&self, certificate: Certificate) {
        self.shared.state.lock().certificate = Some(certificate);
    }

    /// How many connections each address has accepted.
    pub fn connections(&self) -> BTreeMap<IpAddr, usize> {
        self.shared.state.lock().connections.clone()
    }
}
