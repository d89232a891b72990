//! Printing: text with colour on a terminal, or JSON.

use std::fmt::Display;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const LOSS: Style = AnsiColor::Red.on_default();
pub const FAINT: Style = Style::new().dimmed();
pub const STRONG: Style = Style::new().bold();
pub const PLAIN: Style = Style::new();

/// What a command found, which decides the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Fine,
    NeedsAttention,
}

impl Outcome {
    pub fn fine_if(all_is_well: bool) -> Self {
        if all_is_well { Self::Fine } else { Self::NeedsAttention }
    }
}

/// The result of one check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    /// The cause.
    Broken,
    /// Not there or not working, for a cause elsewhere.
    Missing,
    /// It works, or may, and is worth a look.
    Warning,
    Unchecked,
}

impl Health {
    /// One line: the mark, what was checked, and what was found.
    pub fn line(self, subject: &str, text: &str) -> String {
        let (style, mark, rest) = match self {
            Self::Ok => (GOOD, "✓", PLAIN),
            Self::Broken => (BAD, "✗", BAD),
            Self::Missing => (DOUBTFUL, "○", FAINT),
            Self::Warning => (DOUBTFUL, "!", PLAIN),
            Self::Unchecked => (DOUBTFUL, "?", FAINT),
        };
        format!("{} {} {}\n", paint(style, mark), paint(STRONG, subject), paint(rest, text))
    }
}

#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Output {
    /// How to print the result
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Output {
    /// Prints `report` as JSON, or as what `text` makes of it.
    pub fn print<R: Serialize>(self, report: &R, text: impl FnOnce(&R) -> String) -> anyhow::Result<()> {
        match self.output {
            Format::Text => print(&text(report))?,
            Format::Json => print(&format!("{}\n", serde_json::to_string_pretty(report)?))?,
        }
        Ok(())
    }
}

/// Styles are dropped unless standard output is a terminal. A reader that has left, as `head` does, is no error.
pub fn print(text: &str) -> io::Result<()> {
    match anstream::stdout().lock().write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

pub fn print_error(error: &anyhow::Error) {
    // Many errors repeat their cause in their own message.
    let mut message = error.to_string();
    for cause in error.chain().skip(1) {
        let cause = match cause.downcast_ref::<kube::Error>() {
            Some(kube::Error::Api(status)) => status.message.clone(),
            _ => cause.to_string(),
        };
        if !message.contains(&cause) && !cause.contains(message.rsplit(": ").next().unwrap_or_default()) {
            message = format!("{message}: {cause}");
        }
    }
    anstream::eprintln!("{} {}", paint(BAD, "error:"), paint(PLAIN, message));
}

pub fn warn(message: &str) {
    anstream::eprintln!("{} {}", paint(DOUBTFUL, "warning:"), paint(PLAIN, message));
}

/// One line of styled text. Control characters are blanked, so that nobody's text can drive the terminal.
pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{}{style:#}", text.to_string().replace(char::is_control, " "))
}

/// Aligned columns, as kubectl prints them.
pub fn table<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [(Style, String); N]>) -> String {
    let rows: Vec<_> = [headings.map(|heading| (STRONG, heading.to_owned()))].into_iter().chain(rows).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].1.chars().count()).max().unwrap_or_default();
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |row: &[(Style, String); N]| {
        let cells = row
            .iter()
            .zip(widths)
            .map(|((style, text), width)| paint(*style, text) + &" ".repeat(width + 3 - text.chars().count()));
        format!("{}\n", cells.collect::<String>().trim_end())
    };
    rows.iter().map(line).collect()
}

/// `1 error`, `2 errors`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
