//! Temporary directories that go even if this process is killed.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use anyhow::Result;
use parking_lot::Mutex;
use tempfile::TempDir;

/// The pause lets the servers that write there die first.
const JANITOR: &str = r#"read -r _; sleep 1; rm -rf "$1""#;

static ROOT: Mutex<Option<(PathBuf, Child)>> = Mutex::new(None);

pub fn dir() -> Result<TempDir> {
    let mut root = ROOT.lock();
    let (path, _janitor) = match &mut *root {
        Some(root) => root,
        empty => empty.insert(create_root()?),
    };
    Ok(tempfile::tempdir_in(path)?)
}

fn create_root() -> Result<(PathBuf, Child)> {
    let path = TempDir::with_prefix("vpce-sandbox-")?.keep();
    let mut janitor = Command::new("/bin/sh");
    janitor.args(["-c", JANITOR, "sh"]).arg(&path).process_group(0);
    Ok((path, janitor.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?))
}
