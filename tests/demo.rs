//! The entry point of `cargo demo`.

use clap::Parser;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let (demo, mut out) = (sandbox::demo::Demo::parse(), anstream::stdout());
    tokio::select! {
        told = demo.run(&mut out) => told,
        interrupted = tokio::signal::ctrl_c() => Ok(interrupted?),
    }
}
