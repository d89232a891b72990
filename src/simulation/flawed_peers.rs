//! Peers that are retained, closed, suspended or dead, or that keep changing their name, cut off no one else.

use proptest::prelude::*;
use proptest::sample::select;
use sandbox::spec::Spec;
use serde_json::{Value, json};

use super::account::{Account, node_group};
use super::shared_vpc::vanish;
use super::world::Simulation;
use super::{CLUSTERS, Path, cases};
use crate::model::Source;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Flaw {
    Retained,
    Closed,
    Suspended,
    Dead,
}

fn apply(world: &mut Simulation, index: usize, path: Path, patch: &Value) {
    let Spec(manifest) = Spec(path.manifest()).with(patch.clone());
    world.note(format!("{} applies {patch}", CLUSTERS[index]));
    world.operators[index].set("spec", manifest);
}

fn leave(world: &mut Simulation, index: usize) {
    world.note(format!("{} leaves", CLUSTERS[index]));
    world.operators[index].delete();
}

fn introduce(world: &mut Simulation, index: usize, path: Path, flaw: Flaw) {
    match flaw {
        Flaw::Retained => {
            apply(world, index, path, &json!({"deletionPolicy": "Retain"}));
            leave(world, index);
        }
        Flaw::Closed => apply(world, index, path, &json!({"securityGroup": {"admitPeers": false}})),
        Flaw::Suspended => apply(world, index, path, &json!({"suspend": true})),
        Flaw::Dead => world.operators[index].restart_after(24 * 3600),
    }
}

fn join_in_turn(world: &mut Simulation, path: Path, members: usize) {
    for index in 0..members {
        apply(world, index, path, &json!({}));
        world.run_for(60);
    }
}

fn assert_connects(world: &Simulation, index: usize) {
    let connection = world.account().connection(CLUSTERS[index]).map(drop);
    world.check(connection.is_ok(), &format!("{} is cut off: {connection:?}", CLUSTERS[index]));
}

fn flaw() -> impl Strategy<Value = Flaw> {
    select(&[Flaw::Retained, Flaw::Closed, Flaw::Suspended, Flaw::Dead][..])
}

fn pause() -> impl Strategy<Value = i64> {
    select(&[0, 1, 3, 8, 12, 20, 45][..])
}

fn path() -> impl Strategy<Value = Path> {
    select(&[Path::PrivateDns, Path::Route53][..])
}

#[test]
fn a_standby_that_is_deleted_just_as_the_holder_drops_the_name_cleans_up_what_it_was_handed() {
    let mut world = Simulation::new(Account::new(), 0, 1);
    join_in_turn(&mut world, Path::Route53, 2);
    let renamed = json!({"customDns": {"route53PrivateHostedZone": {"record": {"hostname": "other"}}}});
    apply(&mut world, 0, Path::Route53, &renamed);
    world.run_for(3);
    leave(&mut world, 1);
    world.settle();
    world.remove_all();
    world.assert_account_is(&Account::new());
}

proptest! {
    #![proptest_config(cases(48))]

    #[test]
    fn the_name_passes_over_a_flawed_standby(path in path(), flaw in flaw(), pauses in [pause(), pause()], seed: u64, lag in 0..=2_i64) {
        let mut world = Simulation::new(Account::new(), seed, lag);
        join_in_turn(&mut world, path, 2);
        introduce(&mut world, 1, path, flaw);
        world.run_for(pauses[0]);
        apply(&mut world, 2, path, &json!({}));
        // The holder can pass over no one for a standby that it has yet to see.
        world.run_for(3 + pauses[1]);
        leave(&mut world, 0);
        world.settle();
        assert_connects(&world, 1);
        assert_connects(&world, 2);
    }

    #[test]
    fn a_closed_standby_leaves_a_destroyed_holders_name_to_another(path in path(), seed: u64, lag in 0..=2_i64) {
        let mut world = Simulation::new(Account::new(), seed, lag);
        join_in_turn(&mut world, path, 3);
        introduce(&mut world, 1, path, Flaw::Closed);
        world.run_for(20);
        vanish(&mut world, 0);
        world.settle();
        (1..3).for_each(|index| assert_connects(&world, index));
    }

    #[test]
    fn a_record_is_taken_from_a_neglected_holder(
        flaw in flaw().prop_filter("a closed holder means it", |flaw| *flaw != Flaw::Closed),
        pauses in [pause(), pause()],
        seed: u64,
        lag in 0..=2_i64,
    ) {
        let mut world = Simulation::new(Account::new(), seed, lag);
        join_in_turn(&mut world, Path::Route53, 1);
        introduce(&mut world, 0, Path::Route53, flaw);
        for (index, pause) in [1, 2].into_iter().zip(pauses) {
            world.run_for(pause);
            apply(&mut world, index, Path::Route53, &json!({}));
        }
        world.settle();
        (0..3).for_each(|index| assert_connects(&world, index));
    }

    #[test]
    fn what_is_retained_names_no_peers_group(path in path(), retained in 0..3_usize, seed: u64, lag in 0..=2_i64) {
        let mut world = Simulation::new(Account::new(), seed, lag);
        join_in_turn(&mut world, path, 3);
        introduce(&mut world, retained, path, Flaw::Retained);
        world.settle();
        (0..3).for_each(|index| assert_connects(&world, index));
        world.remove_all();
        let (own, account) = (Source::Group(node_group(CLUSTERS[retained])), world.account());
        let mut sources = account.rules().iter().map(|rule| &rule.permission.source);
        world.check(sources.all(|it| *it == own || matches!(it, Source::Cidr(_))), "a rule blocks a peer's uninstall");
    }

    #[test]
    fn edited_names_leave_no_record_behind(
        edits in prop::collection::vec((0..2_usize, select(&[Some("api"), Some("api"), Some("other"), Some(""), None][..]), pause()), 2..8),
        seed: u64,
        lag in 0..=2_i64,
    ) {
        let mut world = Simulation::new(Account::new(), seed, lag);
        join_in_turn(&mut world, Path::Route53, 2);
        let mut hostnames = [Some("api"); 2];
        for (index, hostname, pause) in edits {
            let record = json!({"route53PrivateHostedZone": {"record": {"hostname": hostname}}});
            match hostname {
                _ if hostnames[index].is_none() => continue,
                None => leave(&mut world, index),
                Some("") => apply(&mut world, index, Path::Route53, &json!({"customDns": null})),
                Some(_) => apply(&mut world, index, Path::Route53, &json!({"customDns": record})),
            }
            hostnames[index] = hostname;
            world.run_for(pause);
        }
        world.settle();
        let exists = world.account().record().is_some();
        world.check(exists == hostnames.contains(&Some("api")), &format!("the record exists: {exists}"));
        (0..2).filter(|index| hostnames[*index] == Some("api")).for_each(|index| assert_connects(&world, index));
        world.remove_all();
        world.assert_account_is(&Account::new());
    }
}
