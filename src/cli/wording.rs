//! Times, rules and records as a person reads them.

use crate::model::{Class, Failure, Groups, Permission, RecordSet, Source};
use crate::plan::marker_owner;

pub fn age(seconds: i64) -> String {
    match seconds {
        ..120 => format!("{}s", seconds.max(0)),
        120..7200 => format!("{}m", seconds / 60),
        7200..172_800 => format!("{}h", seconds / 3600),
        _ => format!("{}d", seconds / 86400),
    }
}

/// With the name of the group that it admits.
pub fn rule_text(permission: &Permission, groups: &Groups) -> String {
    match if let Source::Group(id) = &permission.source { groups.get(id) } else { None } {
        Some(group) => format!("{permission} ({})", group.name),
        None => permission.to_string(),
    }
}

/// All but the record's name.
pub fn record_text(set: &RecordSet) -> String {
    match (marker_owner(set), &set.alias, set.ttl) {
        (Some((cluster, object)), ..) => format!("TXT, owner {object} of cluster {cluster}"),
        (_, Some(alias), _) => format!("{} alias {}", set.kind, alias.target.trim_end_matches('.')),
        (.., Some(ttl)) => format!("{} {}, TTL {ttl}", set.kind, set.values.join(" ")),
        _ => format!("{} {}", set.kind, set.values.join(" ")),
    }
}

pub fn not_checked(failure: &Failure) -> String {
    match failure.class {
        Class::Denied => format!("not checked: your AWS identity may not call {}", failure.missing_action()),
        _ => format!("not checked: {} failed ({})", failure.action, failure.message.trim_end_matches('.')),
    }
}
