//! moto, a model of AWS that others wrote.

use anyhow::Context;
use tempfile::TempDir;

use crate::port::Port;
use crate::process::{Process, log_tail};
use crate::wait::{self, OrFail};
use crate::{scratch, tools};

pub struct Moto {
    _server: Process,
    port: Port,
    _dir: TempDir,
}

impl Moto {
    pub async fn start() -> Self {
        let (dir, port) = (scratch::dir().or_fail(), Port::reserve().or_fail());
        let log = dir.path().join("moto.log");
        let mut command = Process::command(tools::MOTO.fetch().await.or_fail());
        command.args(["--host", "127.0.0.1", "--port", &port.address().port().to_string()]);
        command.env_clear().env("HOME", dir.path()).env("AWS_EC2_METADATA_DISABLED", "true");
        command.env("MOTO_EC2_LOAD_DEFAULT_AMIS", "false");
        let server = Process::spawn_logged(&mut command, &log).or_fail();
        let answer = wait::poll("moto to answer", async || port.get("/moto-api/").await).await;
        answer.with_context(|| log_tail(&log, 20)).or_fail();
        Self { _server: server, port, _dir: dir }
    }

    pub fn url(&self) -> String {
        self.port.url()
    }
}
