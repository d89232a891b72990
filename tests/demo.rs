//! The entry point of `cargo demo`.

use clap::Parser;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    sandbox::demo::Demo::parse().run(&mut anstream::stdout()).await
}
