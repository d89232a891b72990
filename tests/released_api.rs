//! Code that was written against the first release still builds. These are the items that have since moved.
#![allow(deprecated)]

use std::sync::Arc;
use std::time::Duration;

use aws_vpce_operator::api::VpcEndpoint;
use aws_vpce_operator::api::ledger::Aspect::{self, Zone};
use aws_vpce_operator::aws::{Account, ApiUrls, Aws, Identity, Keys, Surroundings};
use aws_vpce_operator::cluster::{Environment, Replica, Resolved, World};
use aws_vpce_operator::config::Follower;
use aws_vpce_operator::controller::{self, acceptance, endpoint, template};
use aws_vpce_operator::operator::mirror::{Availability, Change, Key, Mirror};
use aws_vpce_operator::operator::{Context, Metrics};
use aws_vpce_operator::plan::preview::Roster;
use aws_vpce_operator::plan::{self, Action, Cluster, Memory, Plan, Problem};
use kube::{Api, Client};

#[expect(dead_code, reason = "it only has to build")]
async fn signatures(kube: Client, environment: Environment, ctx: Arc<Context>, key: Key, object: VpcEndpoint, _: Keys) {
    let world: World = World::new(&kube, "operator", None, environment, Metrics::default()).await;
    world.follow(None, &|_| {}).await;
    let _: (bool, &Aws, ApiUrls, Option<String>) =
        (world.is_loaded(), &world.aws, Surroundings::api_urls(&*world.environment, ""), world.own_cluster_id());
    let Resolved { subject, .. } = world.resolve(&object, true).await.unwrap();
    let _: Result<Account, Problem> = world.connect("", &subject.credentials, "", Duration::ZERO).await;
    let _ = (world.own_region().await, world.vpc_owner("", &Action::DeleteGroup(String::new())).await);
    let _ = (world.aws.connect(&Identity::Default, "").await, world.around(&key).heading_for(""));
    world.objects.set_heading(&key, None);
    let _ = (world.objects.get(&key), world.objects.note_written(object));
    Roster::new(&world.objects.all().into_iter().collect(), world.services.all());

    let mut mirror: Mirror<VpcEndpoint, u8> = Mirror::new(Api::all(kube.clone()), Default::default(), |_| 0);
    let _: (Change, Availability, Option<&u8>) =
        (mirror.changed().await, mirror.availability(), mirror.objects().get(&key));
    Replica::<u8>::default().follow(Api::<VpcEndpoint>::all(kube), |_| 0, |_| {}).await;
    Follower::new(None).0.run(ctx.clone()).await;
    tokio::join!(endpoint::run(ctx.clone()), acceptance::run(ctx.clone()), template::run(ctx));
}

#[test]
fn renamed_items_answer_as_before() {
    assert_eq!(
        controller::ALL.iter().take(3).map(|it| it.name).collect::<Vec<_>>(),
        [endpoint::NAME, acceptance::NAME, template::NAME]
    );
    assert_eq!(Aspect::ROUTE53[0], Zone);
    let [.., acceptance]: [_; 3] = aws_vpce_operator::api::crds::all();
    assert_eq!(acceptance.kind(), "VpcEndpointAcceptance");
    let [one, other] = ["sg-1", "sg-2"].map(|id| Action::DeleteGroup(id.to_owned()));
    assert_ne!(one.key(), other.key());
    Memory::default().note_success(&one);
    let mut unplanned: Plan = plan::unplanned(&Default::default(), 1, Problem::progressing("wait"), Default::default());
    unplanned.status.vpc_id = "vpc-1".to_owned();
    assert_eq!(unplanned.heading_for(), Some("vpc-1"));
}
