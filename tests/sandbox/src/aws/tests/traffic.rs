use super::*;

#[test]
fn a_gate_holds_a_write_before_or_after_it_is_applied() {
    for (moment, release, while_held, at_the_end) in [
        (Moment::BeforeApplying, false, 1, 1),
        (Moment::BeforeApplying, true, 1, 2),
        (Moment::AfterApplying, false, 2, 2),
    ] {
        let scene = Scene::new();
        let gate = scene.aws.hold(Calls::writes().nth(2), moment);
        scene.create_endpoint("").unwrap();
        std::thread::scope(|threads| {
            let caller = threads.spawn(|| scene.create_endpoint(""));
            assert_eq!(gate.wait(PATIENCE).unwrap().action, "CreateVpcEndpoint");
            assert_eq!(scene.aws.endpoints().len(), while_held);
            if release {
                gate.release()
            } else {
                gate.drop_call()
            }
            assert_eq!(caller.join().unwrap().is_ok(), release);
        });
        assert_eq!(scene.aws.endpoints().len(), at_the_end);
    }
}

#[test]
fn faults_strike_the_chosen_calls_and_are_logged() {
    let scene = Scene::new();
    scene.aws.inject(Calls::all().in_account("222222222222"), Fault::Hang);
    scene.aws.inject(Calls::writes().first(1), Fault::Throttle);
    let lost = scene.aws.inject(Calls::to("ec2:CreateVpcEndpoint").nth(2), Fault::LoseReply);
    assert_fails(scene.create_endpoint(""), "RequestLimitExceeded");
    assert_fails(scene.create_endpoint(""), "NoReply");
    scene.create_endpoint("").unwrap();
    assert_eq!((lost.hits(), scene.aws.endpoints().len()), (1, 2));
    let calls = scene.aws.calls(Calls::all().by(&scene.user.arn).at(scene.aws.url()));
    assert_eq!(calls.iter().map(Call::throttled).collect::<Vec<_>>(), [true, false, false]);
}

#[test]
fn creations_beyond_the_burst_are_throttled_and_others_can_drain_a_budget() {
    let scene = Scene::new();
    scene.aws.configure(|it| it.rate_limits = true);
    let passed = (0..20).take_while(|_| scene.create_endpoint("").is_ok()).count();
    assert!((4..20).contains(&passed), "{passed} passed");
    scene.send("GET /2013-04-01/hostedzone", "").unwrap();
    scene.aws.drain_budget("route53", 1.0);
    assert_fails(scene.send("GET /2013-04-01/hostedzone", ""), "Throttling");
}

#[test]
fn permissions_apply_to_dry_runs_too() {
    let scene = Scene::new();
    scene.aws.allow_as_existing_installation(&scene.user.arn);
    let revoke = || scene.ec2("RevokeSecurityGroupIngress", "DryRun=true");
    assert_fails(revoke(), "UnauthorizedOperation");
    scene.aws.allow(&scene.user.arn, "ec2:RevokeSecurityGroupIngress");
    assert_fails(revoke(), "DryRunOperation");
    scene.aws.deny(&scene.user.arn, "ec2:*");
    assert_fails(revoke(), "UnauthorizedOperation");
}

#[test]
fn an_assumed_role_sees_its_own_account_until_it_expires() {
    let scene = Scene::new();
    let other = scene.aws.in_account("222222222222");
    let (vpc, role) = (other.add_vpc(Vpc::default()), other.add_role("guest"));
    let describe_as_role = || {
        let reply = scene.ec2("AssumeRole", &format!("Version=2011-06-15&RoleArn={role}&RoleSessionName=test"))?;
        scene.send_as(
            &texts(&reply, "AccessKeyId")[0],
            &texts(&reply, "SessionToken")[0],
            "POST /",
            "Action=DescribeVpcs",
        )
    };
    assert_eq!(texts(&describe_as_role().unwrap(), "vpcId"), [vpc.id]);
    scene.aws.configure(|it| it.session_lifetime = Duration::ZERO);
    assert_fails(describe_as_role(), "RequestExpired");
    assert_fails(scene.send_as("UNKNOWN", "", "POST /", "Action=DescribeVpcs"), "AuthFailure");
}
