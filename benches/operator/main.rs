//! `cargo bench`: the release binary between a real API server and a simulated AWS. See docs/design/performance.md.

mod account;
mod chart;
mod creation;
mod figures;
mod fleet;
mod hub;
mod rig;
mod soak;
mod table;
mod usage;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Context;
use clap::{Parser, ValueEnum};
use sandbox::kubernetes::Kinds;
use tokio::sync::{Barrier, Mutex};

use self::figures::{Column, Figures};
use self::rig::{Contender, Run, Track};

/// Measures the operator in the sandbox, alone or beside another. Exits with 1 if a figure misses its target.
#[derive(Parser)]
#[command(bin_name = "cargo bench --")]
struct Options {
    /// The scenarios to run [default: all]
    scenarios: Vec<Scenario>,
    /// Measure this build of the operator in place of the one just built
    #[arg(long, value_name = "BINARY")]
    ours: Option<PathBuf>,
    /// Also measure this operator. It must take its bind addresses from --config
    #[arg(long, value_name = "BINARY", requires = "other_crds")]
    other: Option<PathBuf>,
    /// The other operator's CRD files
    #[arg(long, value_name = "DIR", requires = "other")]
    other_crds: Option<PathBuf>,
    /// Measure this operator alone, or none
    #[arg(long, value_name = "OPERATOR")]
    only: Option<Only>,
    /// How long our fleets are watched at rest, to be scaled to an hour. 10 covers every read's period
    #[arg(long, value_name = "MINUTES", default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..=1440))]
    rest: u64,
    /// The same for the other operator. The Go operator visits each object every 15
    #[arg(long, value_name = "MINUTES", default_value_t = 15, value_parser = clap::value_parser!(u64).range(1..=1440))]
    other_rest: u64,
    /// How many objects the soak creates, edits and deletes
    #[arg(long, value_name = "COUNT", default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(2..))]
    cycles: u32,
    /// Add each figure to this JSON file, and report those that it already has too
    #[arg(long, value_name = "FILE")]
    figures: Option<PathBuf>,
    /// Where to write the chart
    #[arg(long, value_name = "FILE", default_value = concat!(env!("CARGO_TARGET_TMPDIR"), "/performance.svg"))]
    chart: PathBuf,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Only {
    Ours,
    Other,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Scenario {
    /// One private DNS endpoint
    PrivateDns,
    /// One Route53 endpoint with a Service
    Route53,
    /// The same, connected and then at rest
    EmptyAccount,
    /// The same, with `syncPeriod: 15m`, which is how often the Go operator checks
    SlowSync,
    /// One in an account with 2,000 groups and 300 endpoints of other teams in other VPCs
    BusyAccount,
    /// The same, with those groups in the cluster's own VPC
    BusyVpc,
    /// 24 Route53 endpoints at once
    Burst,
    /// 1,000 in one zone: taken over, at rest and restarted
    Fleet,
    /// The same with 5,000 (ours only)
    LargeFleet,
    /// 500 with a zone and an assumed role each (ours only)
    Hypershift,
    /// 20 services for 100 spokes, through zones (ours only)
    Hub,
    /// Thousands of short-lived objects, after the other scenarios (ours only)
    Soak,
}

impl Scenario {
    fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    /// The largest need settings that only our operator has, to be set up in reasonable time.
    fn suits(self, column: Column) -> bool {
        column == Column::Ours || !matches!(self, Self::LargeFleet | Self::Hypershift | Self::Hub | Self::Soak)
    }

    fn is_large(self) -> bool {
        matches!(self, Self::Fleet | Self::LargeFleet | Self::Hypershift | Self::Hub)
    }

    async fn measure(self, run: Run<'_>, options: &Options) {
        match self {
            Self::PrivateDns => creation::private_dns(&run).await,
            Self::Route53 => creation::route53(&run).await,
            Self::EmptyAccount | Self::SlowSync | Self::BusyAccount | Self::BusyVpc => {
                account::one_endpoint(&run).await
            }
            Self::Soak => soak::cycles(&run, options.cycles as usize).await,
            Self::Burst => creation::burst(&run).await,
            Self::Fleet => fleet::thousand(&run).await,
            Self::LargeFleet => fleet::five_thousand(&run).await,
            Self::Hub => hub::spokes(&run).await,
            Self::Hypershift => fleet::hypershift(&run).await,
        }
        run.say("done");
    }
}

impl Options {
    fn contenders(&self) -> anyhow::Result<Vec<Contender>> {
        let contender = |column, binary: &PathBuf, kinds, minutes| {
            let binary = binary.canonicalize().with_context(|| format!("cannot find {}", binary.display()))?;
            Ok(Contender { column, binary, kinds, rest: Duration::from_mins(minutes) })
        };
        let wanted = |operator| self.only.is_none_or(|only| only == operator);
        let built = PathBuf::from(env!("CARGO_BIN_EXE_aws-vpce-operator"));
        let ours = wanted(Only::Ours)
            .then(|| contender(Column::Ours, self.ours.as_ref().unwrap_or(&built), Kinds::default(), self.rest));
        let other = self.other.as_ref().filter(|_| wanted(Only::Other)).map(|binary| {
            let kinds = Kinds { crds: self.other_crds.clone(), ..Kinds::default() };
            contender(Column::Other, binary, kinds, self.other_rest)
        });
        ours.into_iter().chain(other).collect()
    }
}

#[tokio::main]
async fn main() -> anyhow::Result<ExitCode> {
    let options = Options::parse();
    let contenders = options.contenders()?;
    let scenarios = Scenario::value_variants()
        .iter()
        .filter(|scenario| options.scenarios.is_empty() || options.scenarios.contains(scenario));
    // The soak keeps the machine busy.
    let (soaks, runs): (Vec<(Scenario, &Contender)>, _) = scenarios
        .flat_map(|scenario| contenders.iter().map(|contender| (*scenario, contender)))
        .filter(|(scenario, contender)| scenario.suits(contender.column))
        .partition(|(scenario, _)| *scenario == Scenario::Soak);
    let track = Track {
        started: Instant::now(),
        figures: Figures::open(options.figures.clone())?,
        starting_line: Barrier::new(runs.len()),
        restarts: Mutex::new(()),
    };
    let measure =
        |(scenario, contender): (Scenario, _)| scenario.measure(Run { scenario, contender, track: &track }, &options);
    for stage in [runs, soaks] {
        futures::future::join_all(stage.into_iter().map(measure)).await;
    }

    let lines = table::lines(&track.figures);
    println!("\n{}", table::render(&lines));
    std::fs::write(&options.chart, chart::render(&lines))
        .with_context(|| format!("cannot write {}", options.chart.display()))?;
    println!("AWS was simulated. Hourly figures are scaled from the time watched. Chart: {}", options.chart.display());
    Ok(ExitCode::from(u8::from(lines.iter().any(table::Line::misses))))
}
