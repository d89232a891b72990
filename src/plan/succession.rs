//! Who holds a shared name next: an endpoint that serves every cluster, and that an operator still looks after.

use std::sync::Arc;

use jiff::SignedDuration;

use super::converge::Site;
use super::inventory::Inventory;
use super::memory::after;
use super::pass::Pass;
use super::problem::{Problem, Step};
use super::reach::Reach;
use crate::api::DnsPath;
use crate::model::{Endpoint, Pace, Query, State};

/// A running operator admits a peer well within this. One that has not is taken to be down.
const PATIENCE: SignedDuration = SignedDuration::from_secs(45);

/// What becomes of a name that no standby takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Departure {
    Delete,
    KeepRecords,
    /// The endpoint stays too, so a standby takes the name only if it also serves this cluster.
    Retain,
}

impl Departure {
    pub fn keeping_records_if(keep: bool) -> Self {
        if keep { Self::KeepRecords } else { Self::Delete }
    }
}

/// The standby to point a record at.
pub(super) fn successor<'a>(
    pass: &mut Pass<'_>,
    inventory: &'a Inventory,
    standbys: &[&'a Arc<Endpoint>],
    departure: Departure,
) -> Step<Option<&'a Arc<Endpoint>>> {
    let Some(first) = standbys.first() else { return Ok(None) };
    // A standby may have given the name up since the last listing.
    let noticed = pass.noticed("handing over");
    pass.endpoints(Pace::Fast.since(noticed))?;
    let is_retained = departure == Departure::Retain;
    if standbys.len() == 1 && !is_retained {
        return Ok(Some(*first).filter(|only| only.serves()));
    }

    let reach = Reach::of(pass, inventory, &first.vpc_id, Pace::Fast.since(noticed))?;
    let serving = || standbys.iter().copied().filter(|standby| standby.serves());
    let guests: Vec<_> = serving().chain(inventory.live().filter(|own| is_retained && own.serves())).collect();
    let faults = |host: &Endpoint| {
        let shut_out = guests.iter().filter(|guest| !reach.serves(host, guest)).count();
        (shut_out, !host.tags.is_managed(), host.refuses_peers())
    };
    let Some(best) = serving().min_by_key(|host| (faults(host), host.created)) else { return Ok(None) };
    let may_do_better = |host: &&Arc<Endpoint>| {
        let is_coming = host.state != State::PendingAcceptance && host.tags.is_managed() && !host.refuses_peers();
        is_coming && guests.iter().all(|guest| reach.could_serve(host, guest))
    };
    let (shut_out, is_unmanaged, refuses) = faults(best);
    if (shut_out > 0 || is_unmanaged || refuses)
        && standbys.iter().any(may_do_better)
        && !pass.has_come(after(noticed, PATIENCE))
    {
        return Err(Problem::progressing("Waiting for a standby to admit every cluster that uses the name"));
    }
    Ok(Some(best).filter(|_| !is_retained || (shut_out == 0 && !is_unmanaged)))
}

/// Whether a record's holder shuts this cluster out, and has no operator that would either mend that or stand by it.
pub(super) fn is_neglected(pass: &mut Pass<'_>, site: &Site<'_>, holder: &Endpoint) -> Step<bool> {
    let Ok(primary) = site.serving() else { return Ok(false) };
    // The Go operator would write its record back.
    if !holder.cooperates()
        || !holder.serves()
        || holder.policy != primary.policy
        || !site.wanted.spec.firewall.admit_peers
    {
        return Ok(false);
    }
    let reach = Reach::read(pass, site)?;
    if reach.serves(holder, primary) {
        return Ok(false);
    }
    let noticed = pass.noticed(format!("shut out by {}", holder.id));
    Ok(!holder.tags.is_managed() || (reach.could_serve(holder, primary) && pass.has_come(after(noticed, PATIENCE))))
}

/// Whether this endpoint may take a record from a neglected holder: no cluster would lose by it.
pub(super) fn may_take_over(
    pass: &mut Pass<'_>,
    site: &Site<'_>,
    holder: &Endpoint,
    users: &[&Arc<Endpoint>],
) -> Step<bool> {
    if !is_neglected(pass, site, holder)? {
        return Ok(false);
    }
    let noticed = pass.noticed(format!("taking over from {}", holder.id));
    let (reach, primary) =
        (Reach::of(pass, site.inventory, &site.vpc_id, Pace::Routine.since(noticed))?, site.serving()?);
    let mut served_now = users.iter().filter(|user| user.serves() && reach.serves(holder, user));
    Ok(served_now.all(|user| reach.serves(primary, user)))
}

/// Before claiming a free name that these endpoints want too: if we would shut one out, one that would not goes first.
pub(super) fn let_others_claim<'a>(
    pass: &mut Pass<'_>,
    site: &Site<'_>,
    primary: &Endpoint,
    rivals: impl Iterator<Item = &'a Arc<Endpoint>>,
) -> Step {
    let others = rivals.filter(|it| it.serves() || it.state == State::Pending);
    let others = others.filter(|it| it.service == primary.service && !it.is_leaving() && !site.inventory.owns(&it.id));
    let others: Vec<&Endpoint> = others.map(AsRef::as_ref).collect();
    if others.is_empty() {
        return Ok(());
    }
    let noticed = pass.noticed("others want the name");
    let reach = Reach::of(pass, site.inventory, &site.vpc_id, Pace::Routine.since(noticed))?;
    let serves_all = |host: &Endpoint| others.iter().chain([&primary]).all(|guest| reach.could_serve(host, guest));
    let better = others.iter().find(|other| other.tags.is_managed() && serves_all(other));
    // A private name cannot be taken back, so being about to admit a standby that already serves is not enough.
    let is_shut_out = |other: &&Endpoint| match site.path != DnsPath::Route53 && other.serves() {
        true => !reach.serves(primary, other),
        false => !reach.could_serve(primary, other),
    };
    match better.filter(|_| others.iter().any(is_shut_out)) {
        Some(better) if !pass.has_come(after(noticed, PATIENCE)) => {
            pass.watch(Query::Endpoints, Pace::Fast);
            Err(Problem::progressing(format!(
                "Leaving the name to {}, which can admit every cluster",
                better.describe()
            )))
        }
        _ => Ok(()),
    }
}
