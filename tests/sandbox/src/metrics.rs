//! One scrape of the operator's metrics.

use std::collections::BTreeSet;

const PREFIX: &str = "aws_vpce_operator_";

#[derive(Debug)]
pub struct Metrics {
    pub text: String,
}

impl Metrics {
    /// The sum of the series called `aws_vpce_operator_<name>` that have these labels; `None` if there are none.
    pub fn value(&self, name: &str, labels: &[(&str, &str)]) -> Option<f64> {
        let has = |present: &str, (key, value): &(&str, &str)| present.contains(&format!(",{key}=\"{value}\""));
        self.samples()
            .filter(|(series, _, _)| series.strip_prefix(PREFIX) == Some(name))
            .filter(|(_, present, _)| labels.iter().all(|label| has(&format!(",{present}"), label)))
            .map(|(_, _, value)| value)
            .reduce(|sum, value| sum + value)
    }

    /// The full name of every series.
    pub fn names(&self) -> BTreeSet<&str> {
        self.samples().map(|(name, _, _)| name).collect()
    }

    fn samples(&self) -> impl Iterator<Item = (&str, &str, f64)> {
        self.text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| {
            let (series, value) = line.rsplit_once(' ')?;
            let (name, labels) = series.split_once('{').unwrap_or((series, ""));
            Some((name, labels, value.parse().ok()?))
        })
    }
}
