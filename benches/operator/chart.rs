//! The main figures as an SVG: ours beside the other operator's, or else beside the target.

use crate::figures::Figure::{self, *};
use crate::table::Line;

const CHARTED: [Figure; 8] =
    [Connect, Calls, AllConnected, HourlyCalls, HourlyCpu, PeakMemory, AllChecked, RestartCalls];
const WIDTH: usize = 820;
const TOP: usize = 64;
const ROW_HEIGHT: usize = 42;
const BARS_LEFT: usize = 270;
const LONGEST_BAR: f64 = 460.0;
const OURS: &str = "#0b6bcb";
const REFERENCE: &str = "#b4bcc6";

pub fn render(lines: &[Line]) -> String {
    let has_other = lines.iter().any(|line| line.other.is_some());
    let pair = |line: &Line| line.ours.flatten().zip(if has_other { line.other.flatten() } else { line.target });
    let charted = lines.iter().filter(|line| CHARTED.contains(&line.figure));
    let rows: Vec<String> = charted
        .filter_map(|line| Some((line, pair(line)?)))
        .enumerate()
        .map(|(index, (line, pair))| row(TOP + index * ROW_HEIGHT, line, pair))
        .collect();
    let height = TOP + rows.len() * ROW_HEIGHT + 8;
    let reference = if has_other { "the other operator" } else { "the target" };
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12" fill="#1f2328">
<title>This operator beside {reference}, against a simulated AWS</title>
<rect width="{WIDTH}" height="{height}" fill="#fff"/>
<text x="16" y="24" font-size="14" font-weight="bold">Against a simulated AWS. Shorter is better; each pair has its own scale.</text>
{}{}{}</svg>
"##,
        bar(BARS_LEFT, 36, 13.0, OURS, "this operator"),
        bar(BARS_LEFT + 120, 36, 13.0, REFERENCE, reference),
        rows.concat(),
    )
}

fn row(top: usize, line: &Line, (ours, reference): (f64, f64)) -> String {
    let draw = |top, value: f64, colour| {
        let length = (LONGEST_BAR * value / ours.max(reference)).max(1.0);
        bar(BARS_LEFT, top, length, colour, &line.figure.show(Some(value)))
    };
    format!(
        "<text x=\"16\" y=\"{}\" font-weight=\"bold\">{}</text><text x=\"16\" y=\"{}\">{}</text>\n{}{}",
        top + 11,
        line.work,
        top + 26,
        line.figure.label(),
        draw(top, ours, OURS),
        draw(top + 15, reference, REFERENCE),
    )
}

fn bar(left: usize, top: usize, length: f64, colour: &str, label: &str) -> String {
    format!(
        "<rect x=\"{left}\" y=\"{top}\" width=\"{length:.1}\" height=\"13\" fill=\"{colour}\"/>\
         <text x=\"{:.1}\" y=\"{}\">{label}</text>\n",
        left as f64 + length + 6.0,
        top + 11,
    )
}
