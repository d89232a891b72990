//! The tags on endpoints, groups and rules.

use std::collections::BTreeMap;

use super::converge::Site;
use super::pass::Pass;
use super::{Action, Purpose, ownership, peers};
use crate::api::DnsPath;
use crate::api::field_error::{FieldError, Invalid};
use crate::api::values::DnsName;
use crate::model::tags::{self, TagMap};
use crate::model::{Endpoint, Group, Pace, Tags};

const MAX_TAG_VALUE: usize = 256;
/// `Name`, the three that the Go operator sets too, the object and the DNS path.
const FIXED_TAGS: usize = 6;
/// An endpoint works without these, so they are left out where it has no room. The least needed comes first.
const OPTIONAL_TAGS: [&str; 5] =
    [tags::ADMISSION, tags::USES_PRIVATE_NAME, tags::OWNER, tags::INHERITED, tags::MIGRATING];

pub(super) fn tag(key: &str, value: impl ToString) -> (String, String) {
    (key.to_owned(), value.to_string())
}

/// What the Go operator put on everything, with the given value for the cluster's key.
pub(super) fn basic(pass: &Pass<'_>, cluster_value: &str) -> TagMap {
    let cluster_key = tags::cluster_key(&pass.subject.cluster_id);
    TagMap::from([
        tag(tags::OPERATOR, tags::MANAGED),
        tag(tags::RED_HAT_MANAGED, true),
        tag(&cluster_key, cluster_value),
    ])
}

/// What proves an endpoint or group to be this object's.
pub(super) fn ownership(pass: &Pass<'_>) -> TagMap {
    basic(pass, tags::OWNED).into_iter().chain([tag(tags::OBJECT, &pass.object_key)]).collect()
}

/// Fails if an endpoint cannot carry the users' tags and these names.
pub(crate) fn check_tag_count(users_tags: &TagMap, names: &[DnsName]) -> Result<(), FieldError> {
    let for_names = advertisement(names).len();
    let total = users_tags.len() + FIXED_TAGS + for_names;
    if total <= tags::LIMIT {
        return Ok(());
    }
    let problem = format!(
        "the endpoint would need {total} tags, and AWS allows {}: {} of yours, {FIXED_TAGS} of the operator's, and \
         {for_names} that list the hostnames",
        tags::LIMIT,
        users_tags.len()
    );
    let cure = "set fewer spec.tags, or fewer spec.customDns.route53PrivateHostedZone.record.additionalHostnames";
    Err(Invalid::new(problem, cure).at("spec.tags"))
}

/// Tells peers to hand the endpoint no name. `None` if they have been told.
pub(super) fn announce_leaving(endpoint: &Endpoint) -> Option<Action> {
    // One with no room for the tag stops listing its names, which has the same effect.
    let wanted = if endpoint.tags.can_take(tags::LEAVING) {
        TagMap::from([tag(tags::LEAVING, true)])
    } else {
        no_names(endpoint)
    };
    let tags = endpoint.tags.lacking(&wanted);
    (!tags.is_empty()).then(|| Action::Tag { ids: vec![endpoint.id.clone()], tags })
}

/// Emptied rather than deleted: existing installations may not delete tags.
fn no_names(endpoint: &Endpoint) -> TagMap {
    endpoint.tags.iter().filter(|(key, _)| key.starts_with(tags::NAMES)).map(|(key, _)| tag(key, "")).collect()
}

/// Leaves out optional tags until the rest fit beside those that are present, with room for the one that a deletion adds.
fn fitted(mut wanted: TagMap, present: &Tags) -> TagMap {
    for optional in OPTIONAL_TAGS.into_iter().filter(|key| present.get(key).is_none()) {
        if wanted.keys().filter(|key| present.get(key).is_none()).count() >= present.room() {
            wanted.remove(optional);
        }
    }
    wanted
}

/// The optional tags that must go for these to fit.
fn in_the_way(wanted: &TagMap, present: &Tags, room: usize) -> impl Iterator<Item = String> {
    let excess = wanted.keys().filter(|key| present.get(key).is_none()).count().saturating_sub(room);
    let optional: Vec<&str> = OPTIONAL_TAGS.into_iter().filter(|key| present.get(key).is_some()).collect();
    let enough = if excess <= optional.len() { excess } else { 0 };
    optional.into_iter().take(enough).map(String::from)
}

pub(super) fn for_new_group(pass: &mut Pass<'_>, site: &Site<'_>, name: &str) -> TagMap {
    let tags = described(pass, site, &Tags::default()).into_iter().chain([tag(tags::NAME, name)]).collect();
    to_write(pass, site, fitted(tags, &Tags::default()))
}

pub(super) fn for_new_rules(pass: &mut Pass<'_>, site: &Site<'_>, purpose: Purpose) -> TagMap {
    let mut tags = site.wanted.tags.clone();
    tags.extend(basic(pass, ""));
    tags.extend((purpose == Purpose::Peers).then(|| tag(tags::PEER, true)));
    to_write(pass, site, tags)
}

pub(super) fn for_new_endpoint(pass: &mut Pass<'_>, site: &Site<'_>, group: &Group) -> TagMap {
    let mut tags = described(pass, site, &Tags::default());
    tags.extend([tag(tags::NAME, endpoint_name(pass, site, group))]);
    tags.extend(advertisement(site.shared_names().unwrap_or_default()));
    to_write(pass, site, fitted(tags, &Tags::default()))
}

/// The users' tags, and ours over them.
fn described(pass: &Pass<'_>, site: &Site<'_>, present: &Tags) -> TagMap {
    let mut tags = site.wanted.tags.clone();
    tags.extend(ownership(pass));
    tags.extend(ownership::tag_for(pass, present));
    tags.extend([tag(tags::PRIVATE_DNS, pass.status.dns_path == Some(DnsPath::PrivateDns))]);
    tags
}

fn endpoint_name(pass: &Pass<'_>, site: &Site<'_>, group: &Group) -> String {
    let plain = pass.subject.plain_name("vpce");
    let is_taken =
        site.inventory.endpoints.named(&plain).any(|other| !other.state.is_going() && !site.inventory.owns(&other.id));
    if is_taken || group.name != pass.subject.plain_name("sg") { pass.subject.hashed_name("vpce") } else { plain }
}

fn advertisement(names: &[DnsName]) -> TagMap {
    let mut values: Vec<String> = Vec::new();
    for name in names {
        match values.last_mut().filter(|value| value.len() + 1 + name.as_str().len() <= MAX_TAG_VALUE) {
            Some(value) => *value = format!("{value} {name}"),
            None => values.push(name.to_string()),
        }
    }
    let key = |index| if index == 0 { tags::NAMES.to_owned() } else { format!("{}-{}", tags::NAMES, index + 1) };
    values.into_iter().enumerate().map(|(index, value)| (key(index), value)).collect()
}

/// Enters the users' keys among these in the ledger: only tags that we wrote are ever removed.
pub(super) fn to_write(pass: &mut Pass<'_>, site: &Site<'_>, tags: TagMap) -> TagMap {
    let recorded = &mut pass.ledger().tag_keys;
    recorded.extend(tags.keys().filter(|key| site.wanted.tags.contains_key(*key)).cloned());
    recorded.sort();
    recorded.dedup();
    tags
}

/// The keys that we wrote and that are no longer wanted, of those on a resource.
pub(super) fn dropped_keys(pass: &mut Pass<'_>, site: &Site<'_>, present: &Tags) -> Vec<String> {
    let ledger = &pass.status.managed;
    let recorded =
        ledger.tag_keys.iter().filter(|key| !(present.is_true(tags::ADOPTED) && ledger.adopted_tag_keys.contains(key)));
    let dropped: Vec<String> =
        recorded.filter(|key| !site.wanted.tags.contains_key(*key) && present.get(key).is_some()).cloned().collect();
    pass.has_dropped_tags |= !dropped.is_empty();
    dropped
}

/// `refuses_peers` is `None` while that is not known.
pub(super) fn converge(pass: &mut Pass<'_>, site: &Site<'_>, group: Option<&Group>, refuses_peers: Option<bool>) {
    let Some(group) = group.filter(|_| !pass.is_shared) else { return };
    // After lost status, the spec's tags on our own group are taken to be ours.
    let on_group = site.wanted.tags.iter().filter(|(key, value)| group.tags.get(key) == Some(value));
    to_write(pass, site, on_group.map(|(key, value)| tag(key, value)).collect());
    if let Some(primary) = &site.lineup.primary {
        let mut wanted = for_primary(pass, site, primary, group);
        if let Some(refuses) = refuses_peers.filter(|refuses| *refuses || primary.tags.get(tags::ADMISSION).is_some()) {
            wanted.extend([tag(tags::ADMISSION, if refuses { tags::REFUSED } else { tags::OPEN })]);
        }
        let uses_private_name = peers::uses_private_name_through_external_dns(pass, site, primary);
        if let Some(uses) = uses_private_name.filter(|uses| *uses || primary.tags.is_true(tags::USES_PRIVATE_NAME)) {
            wanted.extend([tag(tags::USES_PRIVATE_NAME, uses)]);
        }
        retag(pass, site, [(&primary.id, &primary.tags)], &wanted);
    }
    let wanted = described(pass, site, &group.tags).into_iter().chain([tag(tags::NAME, &group.name)]).collect();
    retag(pass, site, [(&group.id, &group.tags)], &wanted);

    let Ok(rules) = pass.rules(Pace::Routine) else { return };
    let ours = rules.of_group(&group.id).filter(|rule| rule.tags.by_operator() && !rule.is_placeholder());
    retag(pass, site, ours.map(|rule| (&rule.id, &rule.tags)), &site.wanted.tags);
    if !pass.has_dropped_tags && !pass.loading {
        pass.ledger().tag_keys.retain(|key| site.wanted.tags.contains_key(key));
    }
}

fn for_primary(pass: &Pass<'_>, site: &Site<'_>, primary: &Endpoint, group: &Group) -> TagMap {
    let mut wanted = described(pass, site, &primary.tags);
    if primary.tags.get(tags::NAME).is_none() {
        wanted.extend([tag(tags::NAME, endpoint_name(pass, site, group))]);
    }
    let names = if pass.status.dns_path == Some(DnsPath::PrivateDns) { Some(&[][..]) } else { site.shared_names() };
    if let Some(names) = names {
        wanted.extend(no_names(primary));
        wanted.extend(advertisement(names));
    }
    let is_migrating = site.is_migrating && pass.status.dns_path != Some(DnsPath::PrivateDns);
    let mut holders = site.inventory.endpoints.with_private_dns(&site.vpc_id, &primary.service);
    let needs_holder = is_migrating && holders.any(|holder| holder.state.is_live() && holder.id != primary.id);
    if needs_holder || primary.tags.is_true(tags::MIGRATING) {
        wanted.extend([tag(tags::MIGRATING, needs_holder)]);
    }
    if primary.is_leaving() {
        wanted.extend([tag(tags::LEAVING, false)]);
    }
    // So that differences stay held back even if status is lost.
    if pass.findings.holds_differences() {
        wanted.extend([tag(tags::INHERITED, true)]);
    } else if primary.tags.is_true(tags::INHERITED) && pass.status.managed.inherited.is_none() {
        wanted.extend([tag(tags::INHERITED, false)]);
    }
    wanted
}

/// Resources of one type that need the same change share a call.
fn retag<'a>(
    pass: &mut Pass<'_>,
    site: &Site<'_>,
    resources: impl IntoIterator<Item = (&'a String, &'a Tags)>,
    wanted: &TagMap,
) {
    let mut additions: BTreeMap<TagMap, Vec<String>> = BTreeMap::new();
    let mut removals: BTreeMap<Vec<String>, Vec<String>> = BTreeMap::new();
    for (id, present) in resources {
        let (added, mut dropped) = (fitted(present.lacking(wanted), present), dropped_keys(pass, site, present));
        dropped.extend(in_the_way(&added, present, present.room() + dropped.len()));
        additions.entry(added).or_default().push(id.clone());
        removals.entry(dropped).or_default().push(id.clone());
    }
    for (keys, ids) in removals.into_iter().filter(|(keys, _)| !keys.is_empty()) {
        pass.attempt_aside(Action::Untag { ids, keys });
    }
    for (tags, ids) in additions.into_iter().filter(|(tags, _)| !tags.is_empty()) {
        let tags = to_write(pass, site, tags);
        pass.attempt_aside(Action::Tag { ids, tags });
    }
}
