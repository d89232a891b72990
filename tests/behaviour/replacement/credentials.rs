//! As whom AWS is called: Secrets, roles, and the config's limits on both.

use std::time::Duration;

use sandbox::aws::{Aws, Calls, Subnet, Vpc};
use sandbox::spec::{Spec, tcp};
use sandbox::wait::eventually;
use sandbox::{A_WHILE, NAMESPACE, Sandbox};
use serde_json::json;

use super::OTHER_ACCOUNT;
use super::referents::{keys, secret, with_secret};

const SECRET: (&str, &str) = (NAMESPACE, "credentials");

/// Another account, and a spec for a VPC in it.
fn other_account(sandbox: &Sandbox) -> (Aws, Spec) {
    let aws = sandbox.aws.in_account(OTHER_ACCOUNT);
    let subnet = aws.add_subnet(Subnet::new(&aws.add_vpc(Vpc::default()).id, 'a'));
    let spec = sandbox.spec().with(json!({"vpc": {"autoDiscoverSubnets": false, "subnetIds": [subnet.id]}}));
    (aws, spec.security_group(json!({"useVpcCidr": true})))
}

#[tokio::test]
async fn a_rotated_secret_is_picked_up_and_a_lost_one_holds_the_finalizer() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let (aws, spec) = other_account(&sandbox);
    let before = aws.inventory();
    let (old, new) = (aws.add_user("old"), aws.add_user("new"));
    secret(&cluster, SECRET, keys(&old)).await;
    let (object, status) = cluster.create_ready("api", &with_secret(spec.route53(), SECRET)).await;
    assert_eq!(sandbox.endpoint(&status).place.account, OTHER_ACCOUNT);

    let rotated = secret(&cluster, SECRET, keys(&new)).await;
    aws.revoke_key(&old.access_key_id);
    aws.rules_of(&status.security_group_id)
        .iter()
        .filter(|rule| !rule.egress)
        .for_each(|rule| aws.delete_rule(&rule.id));
    eventually("the new key repairs the group", async || !sandbox.admitted(&status).is_empty()).await;

    rotated.delete().await;
    cluster.operator.restart().await;
    object.start_deleting().await;
    let blocked = object.condition("Ready", false, "CredentialsUnavailable").await;
    blocked.assert_mentions("Ready", SECRET.1);
    let failures = async || {
        cluster
            .operator
            .metrics()
            .await
            .value("vpce_cleanup_failure_total", &[("error_type", "AWSClientNotEstablished")])
    };
    eventually("the failure is counted", async || failures().await >= Some(1.0)).await;
    assert!(aws.endpoint(&status.vpc_endpoint_id).is_some());

    secret(&cluster, SECRET, keys(&new)).await;
    object.gone().await;
    assert_eq!(aws.inventory(), before);
    assert_eq!(aws.count(Calls::writes().by(&cluster.user.arn)), 0);
    let said = cluster.operator.log() + &json!(object.events().await).to_string();
    assert!(!said.contains(&old.secret_access_key) && !said.contains(&new.secret_access_key));
}

#[tokio::test]
async fn a_role_is_assumed_once_for_all_objects_and_again_before_it_expires() {
    let sandbox = Sandbox::new();
    let lifetime = Duration::from_secs(15);
    sandbox.aws.configure(|settings| settings.session_lifetime = lifetime);
    let (aws, spec) = other_account(&sandbox);
    let (hop, role) = (sandbox.aws.add_role("hop"), aws.add_role("links"));
    let cluster = sandbox.cluster("alpha").config(json!({"allowedRoleArns": [role]})).start().await;
    let mut data = keys(&aws.add_user("outranked"));
    data["role_arn"] = json!(hop);
    secret(&cluster, SECRET, data).await;

    let spec = with_secret(spec, SECRET).with(json!({"assumeRoleArn": role}));
    let ((object, _), _) = tokio::join!(cluster.create_ready("one", &spec), cluster.create_ready("two", &spec));
    let sessions = || aws.calls(Calls::to("AssumeRole").mentioning(&role));
    eventually("the first session is over", async || sessions()[0].at.elapsed() > lifetime).await;
    object.patch_spec(json!({"securityGroup": {"ingressRules": [tcp(8443)]}})).await;
    assert!(sandbox.admitted(&object.ready().await).contains(&("10.0.0.0/16".into(), 8443)));

    let sessions = sessions();
    assert!(sessions.len() > 1 && sessions.iter().all(|call| call.principal == hop), "{sessions:#?}");
    assert!(sessions.windows(2).all(|pair| pair[1].at - pair[0].at > lifetime / 3), "{sessions:#?}");
    assert_eq!(aws.count(Calls::writes().by(&role)), aws.count(Calls::writes()));
}

#[tokio::test]
async fn secrets_and_roles_outside_the_allow_lists_are_refused_until_the_config_lists_them() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let (aws, spec) = other_account(&sandbox);
    let (user, role) = (aws.add_user("links"), aws.add_role("links"));
    tokio::join!(cluster.create_namespace("tenant"), cluster.create_namespace("vault"));
    secret(&cluster, ("vault", "keys"), keys(&user)).await;
    secret(&cluster, ("tenant", "role"), json!({"role_arn": role})).await;

    let cases = [
        ("foreign-secret", with_secret(spec.clone(), ("vault", "keys")), "secretNamespaces"),
        ("role-in-secret", with_secret(spec.clone(), ("tenant", "role")), "allowedRoleArns"),
        ("role-in-spec", spec.with(json!({"assumeRoleArn": role})), "allowedRoleArns"),
    ];
    let mut objects = Vec::new();
    for (name, spec, fix) in cases {
        let object = cluster.apply(spec.manifest("tenant", name)).await;
        object.condition("Stalled", true, "ReferenceNotAllowed").await.assert_mentions("Ready", fix);
        objects.push(object);
    }
    sandbox.assert_no_writes_for(A_WHILE).await;
    assert_eq!(aws.count(Calls::to("AssumeRole")) + aws.count(Calls::all().in_account(OTHER_ACCOUNT)), 0);
    objects.pop().unwrap().delete().await;

    let lists = json!({"secretNamespaces": ["tenant", "vault"], "allowedRoleArns": [role.replace("links", "li*")]});
    cluster.operator.configure(lists).await;
    for object in objects {
        assert_eq!(sandbox.endpoint(&object.ready().await).place.account, OTHER_ACCOUNT);
    }
}

#[tokio::test]
async fn a_read_that_one_identity_is_denied_does_not_keep_the_next_waiting() {
    const READ: &str = "DescribeSecurityGroupRules";
    /// The pause after a fifth failure.
    const BACKOFF: Duration = Duration::from_secs(16);
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let (aws, spec) = other_account(&sandbox);
    let (weak, strong) = (aws.add_user("weak"), aws.add_user("strong"));
    aws.deny(&weak.arn, &format!("ec2:{READ}"));
    secret(&cluster, SECRET, keys(&weak)).await;
    secret(&cluster, (NAMESPACE, "strong"), keys(&strong)).await;
    cluster.create("denied", &with_secret(spec.clone(), SECRET)).await;
    let reads_by = |arn: &str| aws.calls(Calls::to(READ).by(arn));
    eventually("five denials", async || reads_by(&weak.arn).len() >= 5).await;

    cluster.create_ready("allowed", &with_secret(spec, (NAMESPACE, "strong"))).await;
    assert!(reads_by(&strong.arn)[0].at - reads_by(&weak.arn)[4].at < BACKOFF);
}
