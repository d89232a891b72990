//! `plan`: what the operator would change, all the way to the end state.

mod changes;
mod files;
mod text;

use std::path::PathBuf;

use serde::Serialize;

use self::changes::{Change, Operation};
use self::files::Proposal;
use super::examination::{Examined, examine};
use super::flags::{Inquiry, Target};
use super::fleet::Fleet;
use super::output::{Outcome, warn};
use super::status::role;
use crate::api::{DnsPath, conditions};
use crate::plan::preview::Horizon;
use crate::plan::{self, condition};

#[derive(clap::Args)]
pub struct Args {
    /// Only the VpcEndpoints of this name, which may be written NAMESPACE/NAME
    name: Option<String>,
    /// Plan as if these VpcEndpoints, or this AvoConfig or its ConfigMap, were applied; - is standard input
    #[arg(short, long = "filename", value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    inquiry: Inquiry,
}

#[derive(Serialize)]
struct Report {
    items: Vec<Item>,
    summary: Summary,
}

#[derive(Serialize)]
struct Summary {
    create: usize,
    update: usize,
    delete: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Item {
    namespace: String,
    name: String,
    /// Why it may have work to do, other than drift.
    occasion: Option<&'static str>,
    account_id: Option<String>,
    region: Option<String>,
    changes: Vec<Change>,
    end: End,
    notes: Vec<Note>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct End {
    state: EndState,
    reason: String,
    message: String,
    dns_path: Option<DnsPath>,
    dns_names: Vec<String>,
    role: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
enum EndState {
    Ready,
    Deleted,
    Blocked,
    /// This command could not read what the plan needs.
    Unknown,
}

#[derive(Serialize)]
struct Note {
    reason: String,
    message: String,
}

pub async fn run(target: &Target, args: &Args) -> anyhow::Result<Outcome> {
    let mut proposal = Proposal::read(&args.files)?;
    let config = proposal.config.take();
    let concerns_all = args.files.is_empty() || config.is_some();
    let mut fleet = Fleet::load(target, &args.inquiry, config).await?;
    if !fleet.config.enable_vpc_endpoint_controller {
        warn("enableVpcEndpointController is false, so the operator does none of this until it is true");
    }
    let proposed = proposal.apply_to(&mut fleet, &args.inquiry.scope)?;
    let mut keys = fleet.select(&args.inquiry.scope, args.name.as_deref())?;
    keys.retain(|key| concerns_all || args.name.is_some() || proposed.contains_key(key));

    let examined = examine(&fleet, keys, Horizon::EndState).await?;
    let report =
        Report::new(examined.iter().map(|it| Item::new(it, proposed.get(&it.key).copied().flatten())).collect());
    args.inquiry.output.print(&report, text::render)?;
    let unknown = report.items.iter().filter(|item| item.end.state == EndState::Unknown).count();
    anyhow::ensure!(unknown == 0, "the plan is incomplete: {unknown} of {} could not be read", report.items.len());
    Ok(Outcome::fine_if(report.items.iter().all(Item::is_at_rest)))
}

impl Report {
    fn new(items: Vec<Item>) -> Self {
        let count = |wanted| items.iter().flat_map(|item| &item.changes).filter(|it| it.operation == wanted).count();
        let [create, update, delete] = [Operation::Create, Operation::Update, Operation::Delete].map(count);
        Self { items, summary: Summary { create, update, delete } }
    }
}

impl Item {
    fn new(examined: &Examined, proposed: Option<&'static str>) -> Self {
        let Examined { key: (namespace, name), object, account, prospect, .. } = examined;
        let is_takeover = object.status.as_ref().is_some_and(plan::left_by_go_operator);
        let occasion = [examined.is_deleted().then_some("being deleted"), proposed, is_takeover.then_some("takeover")];
        Self {
            namespace: namespace.clone(),
            name: name.clone(),
            occasion: occasion.into_iter().flatten().next(),
            account_id: account.as_ref().map(|account| account.id().to_owned()),
            region: account.as_ref().map(|account| account.region().to_owned()),
            changes: prospect.steps.iter().flat_map(|step| changes::of(step, &prospect.groups)).collect(),
            end: End::new(examined),
            notes: notes(examined),
        }
    }

    fn is_at_rest(&self) -> bool {
        self.changes.is_empty() && self.end.state == EndState::Ready
    }
}

impl End {
    fn new(examined: &Examined) -> Self {
        let last = &examined.prospect.last;
        let ready = conditions::find(&last.status.conditions, condition::READY);
        let (state, reason, message) = match (&examined.error, &last.blocker) {
            (Some(error), _) => (EndState::Unknown, "", error.as_str()),
            _ if last.removed => (EndState::Deleted, "", "The finalizer is removed, and the object goes"),
            (_, Some(blocker)) => (EndState::Blocked, &*blocker.reason, blocker.message.as_str()),
            _ => (EndState::Ready, ready.map_or("", |it| &it.reason), ready.map_or("", |it| &it.message)),
        };
        let status = Some(&last.status).filter(|_| !last.removed);
        Self {
            state,
            reason: reason.to_owned(),
            message: message.to_owned(),
            dns_path: status.and_then(|status| status.dns_path),
            dns_names: status.map(|status| status.dns_names.clone()).unwrap_or_default(),
            role: status.and_then(role),
        }
    }
}

/// What is amiss without blocking the object, and what the operator knows that a plan cannot.
fn notes(examined: &Examined) -> Vec<Note> {
    let last = &examined.prospect.last;
    let remarkable = last.status.conditions.iter().filter(|it| match it.type_.as_str() {
        condition::DEGRADED | condition::INHERITED => true,
        condition::PRIVATE_DNS => it.status == "False" && last.blocker.is_none(),
        _ => false,
    });
    let foreseen = remarkable.map(|it| Note { reason: it.reason.clone(), message: it.message.clone() });
    let foreseen = foreseen
        .chain(last.warnings.iter().map(|it| Note { reason: it.reason.to_string(), message: it.message.clone() }));
    let reported = examined.reported_refusal().filter(|_| !examined.prospect.steps.is_empty()).map(|it| Note {
        reason: it.reason.clone(),
        message: format!("This plan assumes that every write succeeds, but the operator reports: {}", it.message),
    });
    foreseen.filter(|_| examined.error.is_none() && !last.removed).chain(reported).collect()
}
