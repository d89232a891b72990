//! No spec, status or config makes the plan panic, or touch what is not the object's.

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::Value;

use super::single_object::crowded_account;
use super::world::Simulation;
use super::{Path, cases};
use crate::api::{VpcEndpointSpec, VpcEndpointStatus, arbitrary};
use crate::config::{self, Config};
use crate::document;

/// A wholly random document is nearly always invalid, so each of its fields is taken only if the whole stays valid.
fn graft<T>(mut sound: Value, random: &Value, read: impl Fn(&Value) -> Option<T>) -> T {
    let mut places = vec![String::new()];
    while let Some(place) = places.pop() {
        for (key, value) in random.pointer(&place).and_then(Value::as_object).into_iter().flatten() {
            let mut grafted = sound.clone();
            let Some(parent) = grafted.pointer_mut(&place).and_then(Value::as_object_mut) else { continue };
            if parent.get(key).is_some_and(Value::is_object) {
                places.push(format!("{place}/{key}"));
                continue;
            }
            parent.insert(key.clone(), value.clone());
            if read(&grafted).is_some() {
                sound = grafted;
            }
        }
    }
    read(&sound).unwrap()
}

fn spec(path: Path, random: &Value) -> VpcEndpointSpec {
    let read = |value: &Value| {
        let spec: VpcEndpointSpec = serde_json::from_value(value.clone()).ok()?;
        let needs_no_secret =
            spec.access().is_ok_and(|access| access.credentials.is_none() && access.assume_role_arn.is_none());
        (spec.validate().is_ok() && needs_no_secret && spec.service_name.starts_with("com.")).then_some(spec)
    };
    graft(path.manifest(), random, read)
}

fn config(random: &Value) -> Config {
    let header = serde_json::json!({"apiVersion": "avo.openshift.io/v1alpha1", "kind": "AvoConfig"});
    graft(header, random, |value| config::parse(value.to_string().as_bytes()).config)
}

fn status(sound: &VpcEndpointStatus, random: &Value) -> VpcEndpointStatus {
    graft(serde_json::to_value(sound).unwrap(), random, |value| serde_json::from_value(value.clone()).ok())
}

fn path() -> impl Strategy<Value = Path> {
    select(&[Path::Route53, Path::PrivateDns][..])
}

proptest! {
    #![proptest_config(cases(64))]

    #[test]
    fn any_spec_and_config(
        path in path(),
        specs in prop::array::uniform2(arbitrary::endpoint_spec()),
        settings in arbitrary::conforming(&config::schema()),
    ) {
        let mut world = Simulation::new(crowded_account(), 0, 0);
        world.operators[0].config = config(&settings);
        for random in &specs {
            world.operators[0].set("spec", spec(path, random));
            world.run_for(25);
        }
        world.operators[0].delete();
        world.run_for(60);
        world.check(world.operators[0].object().is_none(), "the object cannot be deleted");
    }

    #[test]
    fn any_status(
        path in path(),
        random in arbitrary::conforming(&document::schema_of::<VpcEndpointStatus>()),
        is_deleted: bool,
    ) {
        let mut world = Simulation::new(crowded_account(), 0, 0);
        world.operators[0].set("spec", path.spec());
        world.run_for(25);
        let operator = &mut world.operators[0];
        operator.restart_after(0);
        operator.set("status", status(&operator.status(), &random));
        if is_deleted {
            operator.delete();
        }
        world.run_for(60);
        world.check(world.account().live_endpoints().count() <= 5, "a second endpoint was made");
    }
}
