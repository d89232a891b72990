//! Two clusters in one VPC reach one service by one name, and the name's holder leaves.

use super::{PRIVATE_DNS_EXAMPLE, PRIVATE_NAME, Stage};

pub async fn tell(stage: &mut Stage<'_>) {
    stage.say.heading("Starting two clusters in one VPC, in a simulated AWS account");
    let blue = stage.start_cluster("blue").await;
    let green = stage.start_cluster("green").await;
    let before = stage.sandbox.aws.inventory();

    stage.say.heading("1. blue comes first, and holds the name");
    let holder = stage.apply(&blue, PRIVATE_DNS_EXAMPLE).await.ready().await;
    stage.show_connection(&blue, PRIVATE_NAME, 443);
    let blues_connection = blue.watch(PRIVATE_NAME);

    stage.say.heading("2. green applies the same object, but AWS lets only one endpoint in a VPC hold a name");
    let greens_object = stage.apply(&green, PRIVATE_DNS_EXAMPLE).await;
    let standby = greens_object.ready().await;
    standby.assert_has("PrivateDnsReady", true, "Standby");
    let named = &standby.name_holder;
    stage.say.note(&format!("green's endpoint {} is on standby", standby.vpc_endpoint_id));
    stage.say.note(&format!("its status names the holder: {}, of {}", named.vpc_endpoint_id, named.cluster_id));
    let admitted = stage.sandbox.admitted(&holder).into_iter().filter_map(|(id, _)| stage.sandbox.aws.group(&id));
    let mut admitted: Vec<_> = admitted.map(|group| group.name).collect();
    admitted.sort();
    stage.say.note(&format!("blue's security group now admits {}", admitted.join(", ")));
    stage.show_connection(&green, PRIVATE_NAME, 443);
    assert_eq!(blues_connection.outages(), [""; 0]);
    stage.say.success("blue never lost its connection");
    stage.kubectl(&green, &["get", "vpce"]).await;
    if stage.keep {
        return stage.hand_over(&[&blue, &green]).await;
    }

    stage.say.heading("3. blue leaves, and green claims the name");
    let greens_connection = green.watch(PRIVATE_NAME);
    stage.kubectl(&blue, &["delete", "vpce", "goalert"]).await;
    greens_object.condition("PrivateDnsReady", true, "Enabled").await;
    green.reaches(PRIVATE_NAME, &standby).await;
    stage.show_connection(&green, PRIVATE_NAME, 443);
    let history = greens_connection.history();
    let gaps = history.windows(2).filter(|pair| pair[0].1.is_err()).map(|pair| pair[1].0 - pair[0].0);
    let gap = gaps.sum::<std::time::Duration>().as_secs_f32();
    stage.say.note(&format!("the name was away for {gap:.1} s: AWS must free it before another endpoint can claim it"));

    stage.say.heading("4. green leaves too");
    stage.kubectl(&green, &["delete", "vpce", "goalert"]).await;
    stage.show_account_as_it_was(&before);
}
