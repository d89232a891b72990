//! `check`: validates files offline.

mod manifest;
mod object;
mod policies;

use std::path::{Path, PathBuf};

use serde::Serialize;

pub(super) use self::policies::Policies;
use super::flags::Target;
use super::output::{BAD, DOUBTFUL, GOOD, Outcome, Output, PLAIN, STRONG, count, paint};
use crate::api::values::identifiers;
use crate::config::Config;
use crate::document::{self, Diagnostic, Severity};
use crate::operator::client::operator_namespace;

#[derive(clap::Args)]
pub struct Args {
    /// YAML or JSON files with objects, an AvoConfig, or a ConfigMap that holds one; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// With --config: the namespace of objects that name none
    #[arg(short, long, value_parser = identifiers::label)]
    namespace: Option<String>,
    /// With --config: the operator's namespace, which "*" does not match [default: openshift-aws-vpce-operator]
    #[arg(long, value_name = "NAMESPACE", value_parser = identifiers::label)]
    operator_namespace: Option<String>,
    #[command(flatten)]
    output: Output,
}

#[derive(Default, Serialize)]
struct Report {
    /// Objects and configs.
    checked: usize,
    /// Objects of other groups.
    skipped: usize,
    errors: usize,
    warnings: usize,
    findings: Vec<Finding>,
}

#[derive(Serialize)]
struct Finding {
    file: String,
    #[serde(flatten)]
    diagnostic: Diagnostic,
}

pub fn run(target: &Target, args: &Args) -> anyhow::Result<Outcome> {
    let config = target.config_file()?.map(read_config).transpose()?.unwrap_or_default();
    let operator_namespace = args.operator_namespace.clone().unwrap_or_else(operator_namespace);
    let mut policies = Policies::new(config, operator_namespace, args.namespace.clone());
    let mut report = Report::default();
    let mut unreadable = Vec::new();
    for path in &args.files {
        match file(path, &mut policies) {
            Ok(checked) => report.add(path, checked),
            Err(error) => unreadable.push(format!("cannot read {}: {error}", path.display())),
        }
    }
    if unreadable.len() < args.files.len() {
        args.output.print(&report, render)?;
    }
    anyhow::ensure!(unreadable.is_empty(), unreadable.join("; "));
    Ok(Outcome::fine_if(report.errors == 0 && !(args.strict && report.warnings > 0)))
}

/// An AvoConfig, or the ConfigMap that holds one.
fn read_config(path: &Path) -> anyhow::Result<Config> {
    let name = path.display();
    let mut file =
        file(path, &mut Policies::default()).map_err(|error| anyhow::anyhow!("cannot read {name}: {error}"))?;
    match (file.configs.pop(), file.diagnostics.iter().find(|diagnostic| diagnostic.is_error())) {
        (Some(config), _) if file.configs.is_empty() => Ok(config),
        (_, Some(error)) => anyhow::bail!("--config: {name}:{}: {}", error.line, error.message()),
        _ => anyhow::bail!("--config: {name} must hold exactly one AvoConfig, or one ConfigMap with it"),
    }
}

pub(super) fn file(path: &Path, policies: &mut Policies) -> std::io::Result<manifest::Checked> {
    let bytes =
        if path == "-" { manifest::LIMITS.read(std::io::stdin()) } else { document::read_file(path, manifest::LIMITS) };
    Ok(manifest::check(&bytes?, policies))
}

impl Report {
    fn add(&mut self, path: &Path, file: manifest::Checked) {
        self.checked += file.checked;
        self.skipped += file.skipped;
        for diagnostic in file.diagnostics {
            *if diagnostic.is_error() { &mut self.errors } else { &mut self.warnings } += 1;
            self.findings.push(Finding { file: path.display().to_string(), diagnostic });
        }
    }
}

fn render(report: &Report) -> String {
    let lines = report.findings.iter().map(|Finding { file, diagnostic }| {
        let severity = match diagnostic.severity {
            Severity::Error => paint(BAD, "error:"),
            Severity::Warning => paint(DOUBTFUL, "warning:"),
        };
        let place = paint(STRONG, format_args!("{file}:{}:", diagnostic.line));
        format!("{place} {severity} {}\n", paint(PLAIN, diagnostic.message()))
    });
    let skipped = if report.skipped == 0 { String::new() } else { format!(", {} skipped", report.skipped) };
    let errors = paint(if report.errors == 0 { GOOD } else { BAD }, count(report.errors, "error"));
    let summary = format!(
        "{} checked{skipped}: {errors}, {}\n",
        count(report.checked, "document"),
        count(report.warnings, "warning")
    );
    lines.chain([summary]).collect()
}
