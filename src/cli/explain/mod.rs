//! `explain`: the chain from a name to the rules, with the first broken link and its cure.

mod chain;
mod diagnosis;

use anyhow::{Context as _, bail};
use jiff::Timestamp;
use serde::Serialize;

use self::chain::{Health, Link};
use self::diagnosis::Diagnosis;
use super::examination::examine;
use super::flags::{Inquiry, Target};
use super::fleet::Fleet;
use super::output::{BAD, DOUBTFUL, FAINT, GOOD, Outcome, PLAIN, STRONG, paint};
use super::wording::age;
use crate::api::conditions;
use crate::plan::condition;
use crate::plan::preview::Horizon;

#[derive(clap::Args)]
pub struct Args {
    /// The VpcEndpoint, which may be written NAMESPACE/NAME
    name: String,
    #[command(flatten)]
    inquiry: Inquiry,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    namespace: String,
    name: String,
    /// By what AWS shows now, whatever the status says.
    ready: bool,
    /// Since when the status has said the same, if it does.
    since: Option<Timestamp>,
    chain: Link,
    broken: Option<Diagnosis>,
    notes: Vec<String>,
}

pub async fn run(target: &Target, args: &Args) -> anyhow::Result<Outcome> {
    let fleet = Fleet::load(target, &args.inquiry, None).await?;
    let keys = fleet.select(&args.inquiry.scope, Some(&args.name))?;
    if keys.len() > 1 {
        let namespaces: Vec<&str> = keys.iter().take(10).map(|(namespace, _)| namespace.as_str()).collect();
        bail!("{} namespaces have a {}; choose one with -n: {}", keys.len(), args.name, namespaces.join(", "));
    }
    let examined = examine(&fleet, keys, Horizon::Present).await?.pop();
    let examined = examined.context("the operator has finished with it; another finalizer delays its deletion")?;

    let broken = Diagnosis::of(&examined);
    let chain = chain::trace(&fleet, &examined, broken.as_ref()).await?;
    let stored = examined.object.status.as_ref().and_then(|it| conditions::find(&it.conditions, condition::READY));
    let agreeing = stored.filter(|stored| (stored.status == "True") == broken.is_none());
    let flags = examined.prospect.last.status.conditions.iter();
    let flags = flags.filter(|it| [condition::DEGRADED, condition::INHERITED].contains(&it.type_.as_str()));
    let behind = agreeing
        .is_none()
        .then(|| "The object's status does not say so yet; if this lasts, check that the operator runs".to_owned());
    let report = Report {
        namespace: examined.key.0.clone(),
        name: examined.key.1.clone(),
        ready: broken.is_none(),
        since: agreeing.map(|stored| stored.last_transition_time.0),
        notes: flags.map(|it| format!("{}: {}", it.reason, it.message)).chain(behind).collect(),
        chain,
        broken,
    };
    args.inquiry.output.print(&report, render)?;
    Ok(Outcome::fine_if(report.ready))
}

fn render(report: &Report) -> String {
    let title = paint(STRONG, format_args!("{}/{}", report.namespace, report.name));
    let verdict = if report.ready { paint(GOOD, "is ready") } else { paint(BAD, "is not ready") };
    let since = report.since.map(|since| format!(" (for {})", age(Timestamp::now().duration_since(since).as_secs())));
    let mut text = format!("{title} {verdict}{}\n\n", since.unwrap_or_default());
    draw(&report.chain, "", &mut text);
    if let Some(Diagnosis { link, reason, problem, cure }) = &report.broken {
        text +=
            &format!("\n{} {}\n", paint(BAD, "First broken link:"), paint(PLAIN, format_args!("{link} ({reason})")));
        text += &format!("  {}\n{} {}\n", paint(PLAIN, problem), paint(STRONG, "Cure:"), paint(PLAIN, cure));
    }
    report
        .notes
        .iter()
        .fold(text, |text, note| format!("{text}\n{} {}\n", paint(DOUBTFUL, "Note:"), paint(PLAIN, note)))
}

fn draw(link: &Link, indent: &str, text: &mut String) {
    let (style, mark, rest) = match link.health {
        Health::Ok => (GOOD, "✓", PLAIN),
        Health::Broken => (BAD, "✗", BAD),
        Health::Missing => (DOUBTFUL, "○", FAINT),
    };
    *text += &format!("{} {} {}\n", paint(style, mark), paint(STRONG, link.kind), paint(rest, &link.text));
    for (index, child) in link.children.iter().enumerate() {
        let (branch, beneath) =
            if index + 1 == link.children.len() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        *text += &format!("{indent}{branch}");
        draw(child, &format!("{indent}{beneath}"), text);
    }
}
