//! The metrics and health servers.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::routing::get;
use http::StatusCode;
use http::header::CONTENT_TYPE;
use tokio::net::TcpListener;

use super::Context;
use crate::config::BindAddress;

type Shared = State<Arc<Context>>;

pub(super) async fn metrics(ctx: Arc<Context>, address: BindAddress) {
    let scrape =
        async |ctx: Shared| ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], ctx.metrics.encode());
    serve("metrics", Router::new().route("/metrics", get(scrape)).with_state(ctx), &address).await;
}

pub(super) async fn health(ctx: Arc<Context>, address: BindAddress) {
    let router = Router::new()
        .route("/healthz", get(async |ctx: Shared| verdict(&ctx.health.liveness_failures())))
        .route("/readyz", get(async |ctx: Shared| verdict(&ctx.health.readiness_failures())));
    serve("health", router.with_state(ctx), &address).await;
}

fn verdict(failures: &[String]) -> (StatusCode, String) {
    match failures {
        [] => (StatusCode::OK, "ok".to_owned()),
        _ => (StatusCode::SERVICE_UNAVAILABLE, failures.join("\n")),
    }
}

/// A port that is taken is retried: connections matter more than the servers do.
async fn serve(server: &str, router: Router, address: &BindAddress) {
    while let Err(error) = listen(server, router.clone(), address).await {
        tracing::error!(server, ?address, %error, "cannot listen; retrying");
        tokio::time::sleep(Duration::from_secs(5)).await;
    }
}

async fn listen(server: &str, router: Router, address: &BindAddress) -> io::Result<()> {
    let listener = match *address {
        BindAddress::Disabled => return Ok(()),
        // The first serves both families; the second is for hosts without IPv6.
        BindAddress::AllInterfaces(port) => {
            let either: [SocketAddr; 2] = [(Ipv6Addr::UNSPECIFIED, port).into(), (Ipv4Addr::UNSPECIFIED, port).into()];
            TcpListener::bind(&either[..]).await?
        }
        BindAddress::Host(ref host, port) => TcpListener::bind((host.as_str(), port)).await?,
    };
    tracing::info!(server, address = %listener.local_addr()?, "listening");
    axum::serve(listener, router).await
}
