//! The crash sweep: every scenario, broken at each of its writes in each way.
//!
//! The points come from the writes of a clean run, so a new call is covered by itself. `cargo test` runs a seeded
//! sample. `cargo crash-sweep` runs them all, and `CRASH_POINTS=<part of a name> cargo crash-sweep` those that match.

use std::time::Duration;

use sandbox::kubernetes::{ControlPlane, Kubernetes};
use serde_json::json;

use super::batch::run_all;
use super::crash_point::{Failure, Point};
use super::scenario::Scenario;
use super::stage::{self, Stage};
use super::tenant::Tenant;

const SEED: u64 = 7;
/// Runs in which a point's write may fail to come.
const TRIES: usize = 3;
/// How long a write may come after all looks done.
const STRAGGLERS: Duration = Duration::from_secs(6);

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_crash_at_any_write_leaks_nothing_and_loses_nothing() {
    let kube = ControlPlane::pooled().await;
    let filter = std::env::var("CRASH_POINTS").ok();
    let mut scenarios = Scenario::all();
    if let Some(named) = scenarios.iter().find(|it| filter.as_ref().is_some_and(|text| text.contains(&it.to_string())))
    {
        scenarios = vec![*named];
    }

    let clean_runs = scenarios.iter().map(|&scenario| (format!("{scenario}/clean"), points_of(&kube, scenario)));
    let by_scenario = run_all(clean_runs.collect()).await;
    let points: Vec<Point> = match &filter {
        Some(text) => by_scenario.into_iter().flatten().filter(|point| point.to_string().contains(text)).collect(),
        None => by_scenario.into_iter().enumerate().map(|(turn, points)| draw(turn, points)).collect(),
    };
    assert!(!points.is_empty(), "no crash point has {filter:?} in its name");

    let run = async |point| {
        for _ in 0..TRIES {
            if crash_at(&kube, point).await {
                return true;
            }
        }
        false
    };
    let reached = run_all(points.iter().map(|point| (point.to_string(), run(point))).collect()).await;
    let missed: Vec<_> =
        points.iter().zip(reached).filter(|(_, reached)| !reached).map(|(it, _)| it.to_string()).collect();
    eprintln!("{} runs passed; in {} of them the write did not come: {missed:#?}", points.len(), missed.len());
    assert!(
        points.iter().all(|point| !point.is_certain || !missed.contains(&point.to_string())),
        "a point was never reached"
    );
}

/// One point of a scenario. The failures take turns, so that the sample has them all.
fn draw(turn: usize, mut points: Vec<Point>) -> Point {
    let failures: Vec<Failure> =
        Failure::ALL.into_iter().filter(|failure| points.iter().any(|it| it.failure == *failure)).collect();
    points.retain(|point| point.is_certain && point.failure == failures[turn % failures.len()]);
    points.swap_remove(fastrand::Rng::with_seed(SEED + turn as u64).usize(..points.len()))
}

async fn points_of(kube: &Kubernetes, scenario: Scenario) -> Vec<Point> {
    let stage = Stage::set(kube, scenario).await;
    let earlier: Vec<_> = stage.tenants.iter().map(Tenant::writes).collect();
    stage.act().await;
    stage.reaches_its_end().await;
    stage.falls_quiet(STRAGGLERS).await;
    let points = Point::all_since(&stage, &earlier);
    assert!(!points.is_empty(), "{scenario} wrote nothing");
    stage.tear_down().await;
    points
}

/// Returns whether the write came. Either way the run must end well.
async fn crash_at(kube: &Kubernetes, point: &Point) -> bool {
    let mut stage = Stage::set(kube, point.scenario).await;
    let trap = point.arm(&stage);
    stage.act().await;
    let held = tokio::select! {
        held = trap => Some(held),
        () = async { stage.reaches_its_end().await; tokio::time::sleep(STRAGGLERS).await } => None,
    };
    let was_reached = held.is_some();
    if let Some(held) = held {
        if point.failure != Failure::LoseReply {
            stage.tenants[point.victim].operator.kill();
        }
        held.break_connection();
        while_down(&mut stage, point).await;
    }
    stage.reaches_its_end().await;
    // A duplicate that the read lag hid would show by now.
    stage.falls_quiet(2 * stage::READ_LAG).await;
    stage.reaches_its_end().await;
    stage.tear_down().await;
    was_reached
}

async fn while_down(stage: &mut Stage, point: &Point) {
    match point.failure {
        Failure::LoseReply => return,
        Failure::KillBefore | Failure::KillAfter => {}
        Failure::KillThenDelete => stage.delete(point.victim).await,
        Failure::KillThenFlip => {
            let flag = json!({"enablePrivateDns": !point.scenario.flag()});
            stage.tenants[point.victim].operator.configure(flag).await;
            stage.allow_for_flip();
        }
    }
    stage.tenants[point.victim].operator.start().await;
}
