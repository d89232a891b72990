//! What happens only after minutes of waiting.

use jiff::Timestamp;
use serde_json::json;

use super::Path;
use super::account::Account;
use super::world::Simulation;
use crate::api::conditions;
use crate::plan::{Action, condition, reason};

#[test]
fn a_write_that_has_no_effect_is_repeated_ever_less_often() {
    let mut world = Simulation::new(Account::new(), 0, 0);
    world.operators[0].set("spec", Path::PrivateDns.manifest());
    world.settle();
    let is_tagging = |action: &Action| matches!(action, Action::Tag { ids, .. } if ids[0].starts_with("vpce-"));
    world.aws.lock().ignores = Some(is_tagging);
    world.operators[0]
        .set("spec", sandbox::spec::Spec(Path::PrivateDns.manifest()).with(json!({"tags": {"a": "b"}})).0);
    world.run_for(2 * 3600);

    let times: Vec<Timestamp> =
        world.aws.lock().calls.iter().filter(|call| is_tagging(&call.2)).map(|call| call.0).collect();
    let minutes: Vec<i64> = times.windows(2).map(|pair| pair[1].duration_since(pair[0]).as_mins()).collect();
    assert_eq!(minutes, [0, 1, 2, 4, 8, 16, 30, 30]);
    let status = world.operators[0].status();
    assert_eq!(conditions::find(&status.conditions, condition::DEGRADED).unwrap().reason, reason::WRITE_HAD_NO_EFFECT);
    assert!(world.is_ready(0));
}
