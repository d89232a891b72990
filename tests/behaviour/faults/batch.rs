//! Many runs at once, each failing alone.

use std::panic::AssertUnwindSafe;
use std::time::Instant;

use futures::{FutureExt, StreamExt, stream};

/// Runs mostly wait, so many fit on few cores. `RUNS_AT_ONCE` overrides it.
fn runs_at_once() -> usize {
    std::env::var("RUNS_AT_ONCE").ok().and_then(|count| count.parse().ok()).unwrap_or(24)
}

/// Returns what each run gave, in the order given, or panics with the names of all that failed.
pub async fn run_all<T>(runs: Vec<(String, impl Future<Output = T>)>) -> Vec<T> {
    let total = runs.len();
    let mut finishing = stream::iter(runs.into_iter().enumerate())
        .map(async |(place, (name, run))| {
            let start = Instant::now();
            (place, name, AssertUnwindSafe(run).catch_unwind().await, start.elapsed())
        })
        .buffer_unordered(runs_at_once());
    let (mut passed, mut failed) = (Vec::new(), Vec::new());
    while let Some((place, name, result, took)) = finishing.next().await {
        let verdict = if result.is_ok() { "ok" } else { "FAILED" };
        eprintln!("[{}/{total}] {name} ... {verdict} in {took:.0?}", passed.len() + failed.len() + 1);
        match result {
            Ok(value) => passed.push((place, value)),
            Err(_) => failed.push(name),
        }
    }
    assert!(failed.is_empty(), "{} of {total} runs failed:\n{}", failed.len(), failed.join("\n"));
    passed.sort_by_key(|(place, _)| *place);
    passed.into_iter().map(|(_, value)| value).collect()
}
