//! `check`: validates files offline.

mod manifest;
mod object;

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::output::{BAD, DOUBTFUL, GOOD, Outcome, Output, PLAIN, STRONG, count, paint};
use crate::document::{self, Diagnostic, Severity};

#[derive(clap::Args)]
pub struct Args {
    /// YAML or JSON files with objects, an AvoConfig, or a ConfigMap that holds one; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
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

pub fn run(args: &Args) -> anyhow::Result<Outcome> {
    let mut report = Report::default();
    let mut unreadable = Vec::new();
    for path in &args.files {
        match file(path) {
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

pub(super) fn file(path: &Path) -> std::io::Result<manifest::Checked> {
    let bytes =
        if path == "-" { manifest::LIMITS.read(std::io::stdin()) } else { document::read_file(path, manifest::LIMITS) };
    Ok(manifest::check(&bytes?))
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
