//! `explain`: the chain from a name to the rules, with the first broken link and its fix.

mod chain;
mod diagnosis;
mod path;

use anyhow::{Context as _, bail};
use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use serde::Serialize;

use self::chain::Link;
use self::diagnosis::Diagnosis;
use super::examination::{examine, failed_call, reported_refusal};
use super::flags::{Inquiry, Target};
use super::fleet::Fleet;
use super::output::{BAD, DOUBTFUL, GOOD, Outcome, PLAIN, STRONG, paint};
use super::wording::age;
use crate::api::conditions;
use crate::controller::dry_run::DryRun;
use crate::model::Key;
use crate::plan::preview::Horizon;
use crate::plan::{condition, reason};

#[derive(clap::Args)]
pub struct Args {
    /// The object, which may be written NAMESPACE/NAME
    name: String,
    /// Its kind [default: VpcEndpoint, or any other if none has the name]
    #[arg(long)]
    kind: Option<String>,
    #[command(flatten)]
    inquiry: Inquiry,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    kind: String,
    namespace: String,
    name: String,
    /// Whether it is configured, by what AWS shows now and whatever the status says. A link can be broken even so.
    ready: bool,
    /// Since when the status has said the same, if it does.
    since: Option<Timestamp>,
    chain: Link,
    broken: Option<Diagnosis>,
    notes: Vec<String>,
}

pub async fn run(target: &Target, args: &Args) -> anyhow::Result<Outcome> {
    let fleet = Fleet::load(target, &args.inquiry, None).await?;
    let (scope, name) = (&args.inquiry.scope, Some(args.name.as_str()));
    let is_meant = |kind: &str| args.kind.as_ref().is_none_or(|meant| meant.eq_ignore_ascii_case(kind));
    let report = match fleet.select(scope, name) {
        Ok(keys) if is_meant("VpcEndpoint") => of_endpoint(&fleet, only(keys, |key| key)?).await?,
        endpoints => {
            let runs = fleet
                .plan_others(|kind| is_meant(&(kind.resource)().kind), &[], &|key| scope.selects(name, key))
                .await?;
            if runs.is_empty() && is_meant("VpcEndpoint") {
                endpoints?;
            }
            of_other(only(runs, |run| &run.key).with_context(|| format!("cannot explain {}", args.name))?)?
        }
    };
    args.inquiry.output.print(&report, render)?;
    Ok(Outcome::fine_if(report.broken.is_none()))
}

fn only<T>(mut found: Vec<T>, key: fn(&T) -> &Key) -> anyhow::Result<T> {
    if let [first, _, ..] = &found[..] {
        let namespaces: Vec<&str> = found.iter().take(10).map(|it| key(it).0.as_str()).collect();
        bail!(
            "{} namespaces have a {}; choose one with -n or --kind: {}",
            found.len(),
            key(first).1,
            namespaces.join(", ")
        );
    }
    found.pop().context("no object of that --kind has the name; `status` lists the objects and their kinds")
}

async fn of_endpoint(fleet: &Fleet, key: Key) -> anyhow::Result<Report> {
    let examined = examine(fleet, vec![key], Horizon::Present).await?.pop();
    let examined = examined.context("the operator has finished with it; another finalizer delays its deletion")?;
    let broken = Diagnosis::of(&examined);
    let chain = chain::trace(fleet, &examined, broken.as_ref()).await?;
    let stored = examined.object.status.as_ref().map_or(&[][..], |status| &status.conditions);
    Ok(Report::new(
        "VpcEndpoint".to_owned(),
        examined.key.clone(),
        chain,
        broken,
        &examined.prospect.last.status.conditions,
        stored,
    ))
}

fn of_other(run: DryRun) -> anyhow::Result<Report> {
    if let Some(error) = run.blocker.as_ref().and_then(failed_call) {
        bail!(error);
    }
    let link = |reason: &str| {
        let last = run.facts.last().filter(|_| reason != reason::INVALID_SPEC).map(|fact| fact.subject);
        (run.fact_to_blame)(reason).or(last).unwrap_or(chain::kind::SPEC)
    };
    let refusal = reported_refusal(&run.stored_conditions);
    let broken = run.blocker.as_ref().map(|blocker| Diagnosis::new(blocker, !run.changes.is_empty(), refusal, link));
    // Ready does not depend on every condition.
    let flaw =
        run.conditions.iter().find(|it| it.status == "False" && it.type_ != condition::READY).map(|it| Diagnosis {
            link: link(&it.reason),
            reason: it.reason.clone(),
            problem: it.message.clone(),
            cure: "do what that message says; the operator goes on trying".to_owned(),
        });
    let chain = chain::of_other(&run, broken.as_ref().or(flaw.as_ref()));
    let mut report = Report::new(run.kind, run.key, chain, broken, &run.conditions, &run.stored_conditions);
    report.broken = report.broken.or(flaw);
    report.notes.extend(run.warnings.iter().map(|it| format!("{}: {}", it.reason, it.message)));
    Ok(report)
}

impl Report {
    fn new(
        kind: String,
        (namespace, name): Key,
        chain: Link,
        broken: Option<Diagnosis>,
        planned: &[Condition],
        stored: &[Condition],
    ) -> Self {
        let agreeing =
            conditions::find(stored, condition::READY).filter(|stored| (stored.status == "True") == broken.is_none());
        let flags =
            planned.iter().filter(|it| [condition::DEGRADED, condition::INHERITED].contains(&it.type_.as_str()));
        let behind = agreeing
            .is_none()
            .then(|| "The object's status does not say so yet; if this lasts, check that the operator runs".to_owned());
        let notes = flags.map(|it| format!("{}: {}", it.reason, it.message)).chain(behind).collect();
        let since = agreeing.map(|stored| stored.last_transition_time.0);
        Self {
            kind,
            namespace,
            name,
            ready: broken.is_none(),
            since,
            notes,
            broken: broken.or_else(|| chain.diagnosis()),
            chain,
        }
    }
}

fn render(report: &Report) -> String {
    let title = paint(STRONG, format_args!("{}/{}", report.namespace, report.name));
    let verdict = if report.ready { paint(GOOD, "is ready") } else { paint(BAD, "is not ready") };
    let since = report.since.map(|since| format!(" (for {})", age(Timestamp::now().duration_since(since).as_secs())));
    let but = if report.ready && report.broken.is_some() {
        paint(BAD, ", but the path to it is broken")
    } else {
        String::new()
    };
    let mut text = format!("{title} {verdict}{}{but}\n\n", since.unwrap_or_default());
    draw(&report.chain, "", &mut text);
    if let Some(Diagnosis { link, reason, problem, cure }) = &report.broken {
        text +=
            &format!("\n{} {}\n", paint(BAD, "First broken link:"), paint(PLAIN, format_args!("{link} ({reason})")));
        text += &format!("  {}\n{} {}\n", paint(PLAIN, problem), paint(STRONG, "Fix:"), paint(PLAIN, cure));
    }
    report
        .notes
        .iter()
        .fold(text, |text, note| format!("{text}\n{} {}\n", paint(DOUBTFUL, "Note:"), paint(PLAIN, note)))
}

fn draw(link: &Link, indent: &str, text: &mut String) {
    *text += &link.health.line(link.kind, &link.text);
    for (index, child) in link.children.iter().enumerate() {
        let (branch, beneath) =
            if index + 1 == link.children.len() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        *text += &format!("{indent}{branch}");
        draw(child, &format!("{indent}{beneath}"), text);
    }
}
