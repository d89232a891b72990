//! How the demo looks.

use std::io::Write;

use anstyle::{AnsiColor, Style};

const HEADING: Style = Style::new().bold();
const COMMAND: Style = AnsiColor::Cyan.on_default();
const SUCCESS: Style = AnsiColor::Green.on_default().bold();
const ASIDE: Style = Style::new().dimmed();

pub struct Narrator<'a>(&'a mut dyn Write);

impl<'a> Narrator<'a> {
    pub fn new(out: &'a mut dyn Write) -> Self {
        Self(out)
    }

    pub fn heading(&mut self, text: &str) {
        self.line(&format!("\n{HEADING}{text}{HEADING:#}"));
    }

    pub fn command(&mut self, cluster: &str, text: &str) {
        self.line(&format!("  {ASIDE}{cluster} ${ASIDE:#} {COMMAND}{text}{COMMAND:#}"));
    }

    pub fn output(&mut self, text: &str) {
        text.lines().for_each(|line| self.line(&format!("  {line}")));
    }

    pub fn note(&mut self, text: &str) {
        self.line(&format!("  {ASIDE}·{ASIDE:#} {text}"));
    }

    pub fn success(&mut self, text: &str) {
        self.line(&format!("  {SUCCESS}✓{SUCCESS:#} {text}"));
    }

    fn line(&mut self, text: &str) {
        // A closed pipe, as after `| head`, is no reason to stop.
        let _ = writeln!(self.0, "{text}");
    }
}
