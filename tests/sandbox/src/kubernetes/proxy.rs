//! Stands between an operator and its API server, to count its requests and to get in their way.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::response::Response;
use futures::{StreamExt, stream};
use http::{Method, header};
use parking_lot::Mutex;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::{oneshot, watch};
use tokio::task::JoinHandle;

use super::Access;
use crate::wait::OrFail;

/// A request that could change something.
#[derive(Clone, Debug)]
pub struct Write {
    pub method: Method,
    pub path: String,
    pub body: String,
}

impl Write {
    pub fn is_status(&self) -> bool {
        self.path.ends_with("/status")
    }

    /// Events and Lease renewals come at their own pace, so they are logged but never held.
    pub fn is_bookkeeping(&self) -> bool {
        self.path.split('/').any(|segment| matches!(segment, "events" | "leases"))
    }
}

/// Whether a held write has reached the API server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Before,
    After,
}

/// A write that is being held. Dropping it breaks the connection, which loses the request or the reply.
pub struct Held {
    pub write: Write,
    release: oneshot::Sender<()>,
}

impl Held {
    /// Lets it go on.
    pub fn release(self) {
        let _ = self.release.send(());
    }
}

/// How reads fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outage {
    /// Lists and watches of this resource get a 500, as when its conversion webhook is down.
    Kind(&'static str),
    /// Every watch opens, and then sends an error.
    WatchErrors,
    /// Every watch opens, and ends at once.
    EmptyWatches,
}

struct Trap {
    counts: Box<dyn Fn(&Write) -> bool + Send>,
    writes_to_pass: usize,
    moment: Moment,
    sprung: oneshot::Sender<Held>,
}

struct Shared {
    upstream: kube::Client,
    writes: Mutex<Vec<Write>>,
    forbidden: Mutex<Vec<String>>,
    requests: AtomicUsize,
    expiries: AtomicUsize,
    outage: Mutex<Option<Outage>>,
    trap: Mutex<Option<Trap>>,
    cut_off: watch::Sender<bool>,
    /// For each path that has been watched, whether it must be listed before it can be watched again.
    expired: Mutex<HashMap<String, bool>>,
}

pub struct Proxy {
    shared: Arc<Shared>,
    url: String,
    server: JoinHandle<()>,
}

impl Proxy {
    /// Serves plain HTTP on loopback, and forwards with the identity of `upstream`.
    pub async fn start(upstream: &Access) -> Self {
        let shared = Arc::new(Shared {
            upstream: upstream.client().await.or_fail(),
            writes: <_>::default(),
            forbidden: <_>::default(),
            requests: <_>::default(),
            expiries: <_>::default(),
            outage: <_>::default(),
            trap: <_>::default(),
            cut_off: watch::Sender::new(false),
            expired: <_>::default(),
        });
        let listener = TcpListener::bind("127.0.0.1:0").await.or_fail();
        let url = format!("http://{}", listener.local_addr().or_fail());
        let router = axum::Router::new().fallback(serve).with_state(shared.clone());
        let server = tokio::spawn(async { axum::serve(listener, router).await.or_fail() });
        Self { shared, url, server }
    }

    pub fn access(&self) -> Access {
        Access { url: self.url.clone(), certificate_authority: None, token: None }
    }

    pub fn writes(&self) -> Vec<Write> {
        self.shared.writes.lock().clone()
    }

    /// How many requests there have been, of any method.
    pub fn requests(&self) -> usize {
        self.shared.requests.load(Ordering::Relaxed)
    }

    /// Applies to requests from now on.
    pub fn set_outage(&self, outage: Option<Outage>) {
        *self.shared.outage.lock() = outage;
    }

    pub fn status_writes(&self) -> usize {
        self.shared.writes.lock().iter().filter(|write| write.is_status()).count()
    }

    /// The requests that RBAC refused.
    pub fn forbidden(&self) -> Vec<String> {
        self.shared.forbidden.lock().clone()
    }

    /// Like a network partition: requests hang and watches fall silent.
    pub fn cut_off(&self) {
        self.shared.cut_off.send_replace(true);
    }

    /// Ends the partition, and breaks every connection that it caught.
    pub fn reconnect(&self) {
        self.shared.cut_off.send_replace(false);
    }

    /// As after etcd's compaction: no watch can be resumed until its kind has been listed afresh.
    pub fn expire_watches(&self) {
        self.shared.expired.lock().values_mut().for_each(|expired| *expired = true);
    }

    /// How many watches have been told that they expired.
    pub fn expiries(&self) -> usize {
        self.shared.expiries.load(Ordering::Relaxed)
    }

    /// Holds the write that follows the next `writes_to_pass`, bookkeeping aside. Armed at once; resolves when it comes.
    pub fn hold_write(&self, writes_to_pass: usize, moment: Moment) -> impl Future<Output = Held> + use<> {
        self.hold_write_among(Box::new(|_| true), writes_to_pass, moment)
    }

    /// The same, among the writes that `counts` picks.
    pub fn hold_write_among(
        &self,
        counts: Box<dyn Fn(&Write) -> bool + Send>,
        writes_to_pass: usize,
        moment: Moment,
    ) -> impl Future<Output = Held> + use<> {
        let (sprung, held) = oneshot::channel();
        *self.shared.trap.lock() = Some(Trap { counts, writes_to_pass, moment, sprung });
        async { held.await.expect("the hold was replaced, or the proxy stopped") }
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn serve(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let mut cut_off = shared.cut_off.subscribe();
    let response = tokio::select! {
        biased;
        _ = cut_off.wait_for(|cut| *cut) => None,
        response = shared.forward(request) => response.ok(),
    };
    let response = response.unwrap_or_else(|| Response::new(Body::from_stream(stream::iter([broken()]))));
    response.map(|body| interruptible(body, cut_off))
}

fn is_watch(uri: &http::Uri) -> bool {
    uri.query().is_some_and(|query| query.contains("watch=true"))
}

fn broken() -> Result<axum::body::Bytes, axum::Error> {
    Err(axum::Error::new("the proxy broke the connection"))
}

fn interruptible(body: Body, cut_off: watch::Receiver<bool>) -> Body {
    Body::from_stream(stream::unfold((body.into_data_stream(), cut_off), |(mut chunks, mut cut_off)| async {
        tokio::select! {
            biased;
            () = async { drop(cut_off.wait_for(|cut| *cut).await) } => {}
            chunk = chunks.next() => return Some((chunk?, (chunks, cut_off))),
        }
        drop(cut_off.wait_for(|cut| !cut).await);
        Some((broken(), (chunks, cut_off)))
    }))
}

impl Shared {
    async fn forward(&self, request: Request) -> Result<Response> {
        let (mut head, body) = request.into_parts();
        let body = to_bytes(body, usize::MAX).await?;
        self.requests.fetch_add(1, Ordering::Relaxed);
        if let Some(failure) = (head.method == Method::GET).then(|| self.failure_of(&head.uri)).flatten() {
            return Ok(failure);
        }
        head.headers.remove(header::HOST);
        let summary = format!("{} {}", head.method, head.uri);
        let write = Write {
            method: head.method.clone(),
            path: head.uri.path().to_owned(),
            body: String::from_utf8_lossy(&body).into_owned(),
        };
        let mut trap = if head.method.is_safe() { None } else { self.record(&write) };
        hold(&mut trap, Moment::Before, &write).await?;
        let response = self.upstream.send(http::Request::from_parts(head, body.into())).await?;
        if response.status() == http::StatusCode::FORBIDDEN {
            self.forbidden.lock().push(summary);
        }
        hold(&mut trap, Moment::After, &write).await?;
        Ok(response.map(Body::new))
    }

    fn failure_of(&self, uri: &http::Uri) -> Option<Response> {
        let status = |code: u16, reason: &str, message: &str| json!({"kind": "Status", "status": "Failure", "reason": reason, "code": code, "message": message});
        let in_stream = |status| Response::new(format!("{}\n", json!({"type": "ERROR", "object": status})).into());
        match *self.outage.lock() {
            Some(Outage::Kind(resource)) if uri.path().ends_with(&format!("/{resource}")) => {
                let body = status(500, "InternalError", "conversion webhook failed: connection refused").to_string();
                Response::builder().status(500).body(body.into()).ok()
            }
            Some(Outage::WatchErrors) if is_watch(uri) => {
                Some(in_stream(status(500, "InternalError", "the watch failed")))
            }
            Some(Outage::EmptyWatches) if is_watch(uri) => Some(Response::new(Body::empty())),
            _ => self.is_expired_watch(uri).then(|| {
                self.expiries.fetch_add(1, Ordering::Relaxed);
                in_stream(status(410, "Expired", "too old resource version"))
            }),
        }
    }

    fn is_expired_watch(&self, uri: &http::Uri) -> bool {
        let mut expired = self.expired.lock();
        if is_watch(uri) {
            return *expired.entry(uri.path().to_owned()).or_default();
        }
        expired.remove(uri.path());
        false
    }

    /// Logs a write, and returns the trap if it is this one's.
    fn record(&self, write: &Write) -> Option<Trap> {
        self.writes.lock().push(write.clone());
        if write.is_bookkeeping() {
            return None;
        }
        self.trap.lock().take_if(|trap| {
            if !(trap.counts)(write) {
                return false;
            }
            let due = trap.writes_to_pass == 0;
            trap.writes_to_pass = trap.writes_to_pass.saturating_sub(1);
            due
        })
    }
}

async fn hold(trap: &mut Option<Trap>, now: Moment, write: &Write) -> Result<()> {
    let Some(trap) = trap.take_if(|trap| trap.moment == now) else { return Ok(()) };
    let (release, released) = oneshot::channel();
    if trap.sprung.send(Held { write: write.clone(), release }).is_ok() {
        released.await?;
    }
    Ok(())
}
