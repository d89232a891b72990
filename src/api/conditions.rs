//! Editing a list of conditions so that it changes only when its meaning does.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};

pub const READY: &str = "Ready";
pub const STALLED: &str = "Stalled";

const MAX_MESSAGE_BYTES: usize = 2048;

/// A condition as of `now`, with its message cut to a readable length.
pub fn new(type_: &str, holds: bool, reason: &str, message: &str, generation: i64, now: Timestamp) -> Condition {
    // The API server keeps whole seconds; a finer time would look like a change on every pass.
    let now = Timestamp::from_second(now.as_second()).unwrap_or(now);
    Condition {
        type_: type_.to_owned(),
        status: if holds { "True" } else { "False" }.to_owned(),
        reason: reason.to_owned(),
        message: shortened(message, MAX_MESSAGE_BYTES),
        observed_generation: Some(generation),
        last_transition_time: Time(now),
    }
}

/// Adds or replaces a condition, keeping its `lastTransitionTime` if its status is the same.
pub fn set(conditions: &mut Vec<Condition>, mut condition: Condition) {
    match conditions.iter_mut().find(|existing| existing.type_ == condition.type_) {
        Some(existing) => {
            if existing.status == condition.status {
                condition.last_transition_time = existing.last_transition_time.clone();
            }
            *existing = condition;
        }
        None => conditions.push(condition),
    }
}

pub fn remove(conditions: &mut Vec<Condition>, type_: &str) {
    conditions.retain(|condition| condition.type_ != type_);
}

pub fn find<'a>(conditions: &'a [Condition], type_: &str) -> Option<&'a Condition> {
    conditions.iter().find(|condition| condition.type_ == type_)
}

pub fn is_true(conditions: &[Condition], type_: &str) -> bool {
    find(conditions, type_).is_some_and(|condition| condition.status == "True")
}

/// `text` in at most `max_bytes`, ending in an ellipsis if it was cut.
pub fn shortened(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    format!("{}...", &text[..text.floor_char_boundary(max_bytes.saturating_sub(3))])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ready(holds: bool, reason: &str, second: i64) -> Condition {
        new(READY, holds, reason, "", 1, Timestamp::new(second, 500).unwrap())
    }

    #[test]
    fn transition_time_moves_only_with_the_status() {
        let mut conditions = vec![ready(false, "Pending", 10)];
        set(&mut conditions, ready(false, "Denied", 20));
        assert_eq!(conditions, [ready(false, "Denied", 10)]);
        set(&mut conditions, ready(true, "Connected", 30));
        assert_eq!(conditions[0].last_transition_time.0, Timestamp::from_second(30).unwrap());
        remove(&mut conditions, READY);
        assert!(conditions.is_empty());
    }

    #[test]
    fn a_long_message_is_cut_between_characters() {
        assert_eq!(shortened("ééééé", 8), "éé...");
        assert!(new(READY, true, "R", &"é".repeat(9000), 1, Timestamp::UNIX_EPOCH).message.len() <= MAX_MESSAGE_BYTES);
    }
}
