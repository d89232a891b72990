//! A listener on each address of each endpoint that carries traffic.

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use tokio::net::{TcpSocket, TcpStream};
use tokio::task::JoinSet;

use super::Shared;

const FOLLOWING: Duration = Duration::from_millis(40);

/// What happens to a connection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Listener {
    #[default]
    Accepts,
    Refuses,
    /// Its packets get no answer.
    Drops,
}

pub(super) async fn follow_endpoints(shared: Arc<Shared>) {
    let mut running: BTreeMap<IpAddr, (Listener, JoinSet<io::Result<()>>)> = BTreeMap::new();
    loop {
        let wanted = wanted(&shared);
        // One that has ended could not bind, since the one before it was still closing.
        running.retain(|address, (listener, task)| {
            wanted.get(address) == Some(listener) && task.try_join_next().is_none()
        });
        for (address, listener) in wanted {
            running
                .entry(address)
                .or_insert_with(|| (listener, [listen(shared.clone(), address, listener)].into_iter().collect()));
        }
        tokio::time::sleep(FOLLOWING).await;
    }
}

fn wanted(shared: &Shared) -> BTreeMap<IpAddr, Listener> {
    let chosen = shared.state.lock().listeners.clone();
    let endpoints = shared.aws.endpoints().into_iter().filter(|endpoint| endpoint.vpc_id == shared.vpc_id);
    let serving = endpoints.flat_map(|endpoint| endpoint.interfaces).filter(|interface| interface.in_service);
    let listeners = serving.flat_map(|interface| {
        let zone = interface.availability_zone.chars().last().unwrap_or_default();
        let listener = chosen.get(&zone).copied().unwrap_or_default();
        interface.addresses.into_iter().map(move |address| (address, listener))
    });
    listeners.filter(|(_, listener)| *listener != Listener::Refuses).collect()
}

async fn listen(shared: Arc<Shared>, ip: IpAddr, listener: Listener) -> io::Result<()> {
    let (address, socket) = (SocketAddr::new(ip, shared.port.address().port()), TcpSocket::new_v4()?);
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    if listener == Listener::Drops {
        // Linux drops a SYN while the queue of connections to accept is full.
        let (_socket, _queued) = (socket.listen(0)?, TcpStream::connect(address).await?);
        return std::future::pending().await;
    }
    let socket = socket.listen(128)?;
    loop {
        let (stream, _) = socket.accept().await?;
        let mut state = shared.state.lock();
        *state.connections.entry(ip).or_default() += 1;
        if let Some(certificate) = &state.certificate {
            tokio::spawn(certificate.acceptor.accept(stream));
        }
    }
}
