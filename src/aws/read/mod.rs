//! Answers a query by calling AWS. A listing is whole or it is a failure: a part would make things look gone.

mod ec2;
mod ec2_types;
mod parse_cache;
mod route53;

use std::sync::Arc;

pub(super) use ec2_types::{endpoint, rule};
pub(super) use parse_cache::ParseCache;

use super::limiter::Lane;
use super::session::Session;
use crate::model::{Answer, Class, Failure, Filters, Query};

/// A listing that goes on longer than this is going in circles.
const MAX_PAGES: usize = 10_000;

type Read<T = Answer> = Result<T, Failure>;

pub(super) fn is_route53(query: &Query) -> bool {
    matches!(query, Query::VpcZones(_) | Query::Zone(_) | Query::ZoneTags(_) | Query::Records(_) | Query::RecordCounts)
}

pub(super) async fn fetch(
    session: &Session,
    query: &Query,
    filters: &Filters,
    lane: Lane,
    cache: &mut Arc<ParseCache>,
) -> Read {
    let answer = match query {
        Query::Endpoints => ec2::endpoints(session, filters, lane, cache).await,
        Query::Groups => ec2::groups(session, filters, lane, cache).await,
        Query::Rules => ec2::rules(session, filters, lane, cache).await,
        Query::Subnets => ec2::subnets(session, filters, lane, cache).await,
        Query::Vpcs => ec2::vpcs(session, filters, lane, cache).await,
        Query::Service { name, region } => ec2::service(session, lane, name, region.as_deref()).await,
        Query::Addresses(interface_ids) => ec2::addresses(session, lane, interface_ids).await,
        Query::MayRevoke { group_id, rule_id } => ec2::may_revoke(session, lane, group_id, rule_id).await,
        Query::Instances(ids) => ec2::instances(session, lane, ids).await,
        Query::PendingConnections => ec2::pending_connections(session, lane).await,
        Query::VpcZones(vpc_id) => route53::vpc_zones(session, lane, vpc_id).await,
        Query::Zone(id) => route53::zone(session, lane, id).await,
        Query::ZoneTags(id) => route53::zone_tags(session, lane, id).await,
        Query::Records(id) => route53::records(session, lane, id).await,
        Query::RecordCounts => route53::record_counts(session, lane).await,
    };
    match answer {
        Err(failure) if failure.class == Class::Gone && is_route53(query) => Ok(Answer::Missing),
        answer => answer,
    }
}

/// Follows a cursor to the end. A page may be empty and still have one.
async fn paged<Cursor, Item, Page>(action: &'static str, page: impl Fn(Option<Cursor>) -> Page) -> Read<Vec<Item>>
where
    Page: Future<Output = Read<(Vec<Item>, Option<Cursor>)>>,
{
    let (mut items, mut cursor) = (Vec::new(), None);
    for _ in 0..MAX_PAGES {
        let (mut found, next) = page(cursor).await?;
        items.append(&mut found);
        cursor = next;
        if cursor.is_none() {
            return Ok(items);
        }
    }
    Err(Failure::new(Class::Unavailable, action, "the listing does not end"))
}

fn token(next: Option<String>) -> Option<String> {
    next.filter(|token| !token.is_empty())
}
