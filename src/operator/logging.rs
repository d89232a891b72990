//! Logs, set up by the `--zap-*` flags that existing Deployments pass.

use std::io::IsTerminal;

use clap::ValueEnum;
use jiff::Timestamp;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::time::FormatTime;
use tracing_subscriber::prelude::*;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Logging")]
pub struct LogOptions {
    /// debug, info, warn, error, or a verbosity from 0 up [default: info]
    #[arg(long, value_name = "LEVEL", value_parser = level)]
    zap_log_level: Option<LevelFilter>,
    /// The log format [default: console on a terminal, else json]
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    zap_encoder: Option<Encoder>,
    /// Default to console logs at debug level
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    zap_devel: Option<bool>,
    /// Accepted and ignored: logs carry no stack traces
    #[arg(long, value_name = "LEVEL")]
    zap_stacktrace_level: Option<String>,
    /// The format of timestamps
    #[arg(long, value_name = "FORMAT", ignore_case = true, default_value = "rfc3339")]
    zap_time_encoding: TimeEncoding,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Encoder {
    Json,
    Console,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum TimeEncoding {
    Epoch,
    Millis,
    Nanos,
    Iso8601,
    Rfc3339,
    Rfc3339nano,
}

impl FormatTime for TimeEncoding {
    fn format_time(&self, out: &mut Writer<'_>) -> std::fmt::Result {
        let now = Timestamp::now();
        match self {
            Self::Epoch => write!(out, "{:.6}", now.as_duration().as_secs_f64()),
            Self::Millis => write!(out, "{}", now.as_millisecond()),
            Self::Nanos => write!(out, "{}", now.as_nanosecond()),
            Self::Iso8601 => write!(out, "{now:.3}"),
            Self::Rfc3339 => write!(out, "{now:.0}"),
            Self::Rfc3339nano => write!(out, "{now:.9}"),
        }
    }
}

fn level(text: &str) -> Result<LevelFilter, &'static str> {
    match (text.to_ascii_lowercase().as_str(), text.parse::<u32>()) {
        ("error" | "panic", _) => Ok(LevelFilter::ERROR),
        ("warn", _) => Ok(LevelFilter::WARN),
        ("info", _) | (_, Ok(0)) => Ok(LevelFilter::INFO),
        ("debug", _) | (_, Ok(1)) => Ok(LevelFilter::DEBUG),
        (_, Ok(_)) => Ok(LevelFilter::TRACE),
        _ => Err("use debug, info, warn, error or a number"),
    }
}

impl LogOptions {
    /// Sends the process's logs to standard error.
    pub fn init(&self) {
        let (devel, terminal) = (self.zap_devel.unwrap_or(false), std::io::stderr().is_terminal());
        let level = self.zap_log_level.unwrap_or(if devel { LevelFilter::DEBUG } else { LevelFilter::INFO });
        let format = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_timer(self.zap_time_encoding);
        let format = match self.zap_encoder.unwrap_or(if devel || terminal { Encoder::Console } else { Encoder::Json })
        {
            Encoder::Json => format.json().flatten_event(true).with_span_list(false).boxed(),
            Encoder::Console => {
                format.with_ansi(terminal && std::env::var_os("NO_COLOR").is_none()).with_target(false).boxed()
            }
        };
        // Only our own: the SDK and kube log request and response bodies, Secrets among them, some even as warnings.
        let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
        tracing_subscriber::registry().with(format).with(ours).init();
    }
}
