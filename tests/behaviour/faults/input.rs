//! Input as people type it means what the clean form means, and what is unclear or too large is refused by name.

use sandbox::aws::{Calls, Fault, Subnet, Vpc, Zone};
use sandbox::spec::{Spec, tcp};
use sandbox::wait::eventually;
use sandbox::{A_WHILE, Cluster, NAME, NAMESPACE, Sandbox};
use serde_json::{Value, json};

async fn put_secret(cluster: &Cluster, name: &str, data: Value) -> Value {
    cluster.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data})).await;
    json!({"awsCredentialOverrideRef": {"name": name, "namespace": NAMESPACE}})
}

/// Asserts that neither AWS nor Kubernetes is written to over several drift checks.
async fn assert_no_rewrite_loop(sandbox: &Sandbox, cluster: &Cluster) {
    sandbox.settles_for(A_WHILE).await;
    let writes = || cluster.operator.proxy().writes().iter().filter(|write| !write.is_bookkeeping()).count();
    let before = writes();
    sandbox.assert_no_writes_for(A_WHILE).await;
    assert_eq!(writes(), before, "Kubernetes is being rewritten");
}

#[tokio::test]
async fn a_spec_as_typed_equals_the_clean_one_and_is_not_rewritten() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").proxied().start().await;
    let zone = sandbox.aws.add_zone(Zone::private("given.test", &sandbox.vpc.id)).id;
    let before = sandbox.aws.inventory();
    let specs = |[tcp, udp, all, cidr, host, domain, zone_id]: [&str; 7]| {
        let rules = json!([
            {"protocol": tcp, "fromPort": 443, "toPort": 443},
            {"protocol": "tcp", "fromPort": 443, "toPort": 443},
            {"protocol": udp, "fromPort": 53, "toPort": 53, "cidrIp": cidr},
            {"protocol": all, "fromPort": 0, "toPort": 65535, "cidrIp": cidr},
        ]);
        let spec = sandbox.spec().security_group(json!({"ingressRules": rules})).hostname(host);
        [("named", spec.clone().zone(json!({"domainName": domain}))), ("given", spec.zone(json!({"id": zone_id})))]
    };

    let mut objects = Vec::new();
    let typed = specs(["TCP", "17", "all", "10.0.1.7/16", "DB", "Data.Test.", &format!("/hostedzone/{zone}")]);
    for ((name, spec), record) in typed.into_iter().zip(["db.data.test", "db.given.test"]) {
        let (object, status) = cluster.create_ready(name, &spec).await;
        assert_eq!(status.resource_record_set, record);
        cluster.assert_reaches(record, &status);
        assert_eq!(sandbox.admitted(&status).len(), cluster.nodes.node_group_ids.len() + 2);
        objects.push(object);
    }
    assert_no_rewrite_loop(&sandbox, &cluster).await;

    sandbox.aws.clear_calls();
    for (name, spec) in specs(["tcp", "udp", "-1", "10.0.0.0/16", "db", "data.test", &zone]) {
        cluster.create_ready(name, &spec).await;
    }
    assert_eq!(sandbox.aws.count(Calls::writes()), 0, "the clean form means something else");
    futures::future::join_all(objects.iter().map(|object| object.delete())).await;
    sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn a_config_and_a_secret_work_as_editors_and_shells_leave_them() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").config_file_only().prepare().await;
    let text = format!("\u{feff}# ours\n---\n{}enablePrivateDns: \"true\" # at last\n", cluster.operator.config_text());
    cluster.operator.write_config_map(&text.replace('\n', "\r\n")).await;
    cluster.operator.start().await;
    let user = sandbox.aws.add_user("team");
    let (id, key) = (format!("{}\n", user.access_key_id), format!("{}\r\n", user.secret_access_key));
    let reference = put_secret(&cluster, "keys", json!({"aws_access_key_id": id, "aws_secret_access_key": key})).await;

    let (_, status) = cluster.create_ready("api", &sandbox.spec().private_dns().with(reference)).await;
    assert_eq!(status.dns_path, "PrivateDns");
    assert_eq!(sandbox.aws.count(Calls::writes().by(&user.arn)), sandbox.aws.count(Calls::writes()));

    let role = sandbox.aws.add_role("team");
    let reference = put_secret(&cluster, "role", json!({"role_arn": format!("{role}\n")})).await;
    cluster.create_ready("by-role", &sandbox.spec().with(reference)).await;
    assert_eq!(sandbox.aws.count(Calls::to("CreateVpcEndpoint").by(&role)), 1);
}

#[tokio::test]
async fn what_is_unclear_or_too_large_is_refused_with_the_field() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let spec = || sandbox.spec();
    let rules = |rules: Value| spec().security_group(json!({"ingressRules": rules}));
    let many = |count: u16, item: fn(u16) -> Value| (1..=count).map(item).collect::<Value>();

    let tags: serde_json::Map<_, _> = (0..51).map(|n| (format!("key{n}"), json!("value"))).collect();
    let subnets = json!({"autoDiscoverSubnets": false, "subnetIds": many(65, |n| json!(format!("subnet-{n:017}")))});
    let hostnames = json!({"record": {"additionalHostnames": many(101, |n| json!(format!("host{n}")))}});
    for (spec, field) in [
        (rules(many(501, tcp)), "ingressRules"),
        (spec().with(json!({"vpc": subnets})), "subnetIds"),
        (spec().route53().zone(hostnames), "additionalHostnames"),
        (spec().with(json!({"tags": tags})), "tags"),
        (spec().with(json!({"policyDocument": " ".repeat(20481)})), "policyDocument"),
    ] {
        let refusal = cluster.try_apply(spec.manifest(NAMESPACE, "large")).await.err();
        let refusal = refusal.unwrap_or_else(|| panic!("too many {field} were admitted")).to_string();
        assert!(refusal.contains(field), "the refusal should name {field}: {refusal:.300}");
    }

    let unclear: [(Spec, &str); 6] = [
        (rules(json!([{"protocol": "https", "fromPort": 443, "toPort": 443}])), "protocol"),
        (rules(json!([{"protocol": "tcp", "fromPort": 443, "toPort": 80}])), "fromPort"),
        (rules(json!([{"protocol": "tcp", "fromPort": 1, "toPort": 1, "cidrIp": "10.0.0.0/33"}])), "cidrIp"),
        (spec().route53().hostname("my db"), "hostname"),
        (spec().route53().zone(json!({"domainName": "https://data.test/"})), "domainName"),
        (spec().with(json!({"policyDocument": "{\"Statement\": ["})), "policyDocument"),
    ];
    for (spec, field) in unclear {
        match cluster.try_apply(spec.manifest(NAMESPACE, &field.to_lowercase())).await {
            Ok(object) => object.stalled().await.assert_mentions("Stalled", field),
            Err(refusal) => assert!(refusal.to_string().contains(field), "the refusal should name {field}: {refusal}"),
        }
    }
}

#[tokio::test]
async fn the_longest_names_work_and_stay_apart() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").proxied().start().await;
    let before = sandbox.aws.inventory();
    let mut made = Vec::new();
    for last in ["a", "b"] {
        let spec = sandbox.spec().route53().hostname(last).external_name_service(last);
        let (object, status) = cluster.create_ready(&format!("{}{last}", "n".repeat(252)), &spec).await;
        cluster.assert_reaches(&status.resource_record_set, &status);
        object.event("Created").await;
        made.push((object, status));
    }
    assert_ne!(made[0].1.security_group_id, made[1].1.security_group_id);
    assert_no_rewrite_loop(&sandbox, &cluster).await;

    let (object, status) = &made[1];
    object.patch_status(Value::Null).await;
    assert_eq!(object.ready().await.vpc_endpoint_id, status.vpc_endpoint_id);
    made[0].0.delete().await;
    cluster.assert_reaches(&status.resource_record_set, status);
    object.delete().await;
    sandbox.assert_unchanged_since(&before);
}

#[tokio::test]
async fn wildcards_in_a_tag_value_match_only_themselves() {
    let sandbox = Sandbox::new();
    let aws = &sandbox.aws;
    let cluster = sandbox.cluster("alpha").start().await;
    for (subnet, value) in cluster.nodes.subnet_ids.iter().zip(["a*?", "abc", "a*c"]) {
        aws.tag(subnet, "tier", value);
    }
    let other = aws.add_vpc(Vpc::default()).id;
    aws.add_subnet(Subnet::new(&other, 'a').tagged("kubernetes.io/role/internal-elb", "1"));
    aws.tag(&other, "pool", "blue");

    let text = "*?\\ <b>&\"é\"";
    let spec = json!({"vpc": {"subnetTags": [{"key": "tier", "value": "a*?"}]}, "tags": {"note": text}});
    let (_, status) = cluster.create_ready("subnets", &sandbox.spec().with(spec)).await;
    assert_eq!(status.subnet_ids, cluster.nodes.subnet_ids[..1]);
    assert_eq!(sandbox.endpoint(&status).tags["note"], text);

    for (name, value) in [("star", "b*"), ("mark", "blu?")] {
        let spec = sandbox.spec().with(json!({"vpc": {"tags": [{"key": "pool", "value": value}]}}));
        cluster.create(name, &spec).await.stalled().await.assert_mentions("Stalled", "vpc.tags");
    }
    assert_eq!(aws.endpoints().len(), 1);
}

#[tokio::test]
async fn secrets_reach_no_log_status_event_or_metric() {
    const PASSWORD: &str = "correct-horse-battery";
    let sandbox = Sandbox::new();
    let verbose = |launch: &mut sandbox::operator::Launch| launch.args.push("--zap-log-level=10".into());
    let cluster = sandbox.cluster("alpha").private_dns().launch(verbose).start().await;
    let user = sandbox.aws.add_user("team");
    let keys = |id: &str, key: &str| json!({"aws_access_key_id": id, "aws_secret_access_key": key});

    let reference = put_secret(&cluster, "good", keys(&user.access_key_id, &user.secret_access_key)).await;
    let (good, status) = cluster.create_ready("good", &sandbox.spec().private_dns().with(reference)).await;
    cluster.assert_reaches(NAME, &status);
    for (name, data) in [
        ("swapped", keys(&user.secret_access_key, &user.access_key_id)),
        ("misplaced", json!({"role_arn": PASSWORD})),
        ("unknown", keys("SANDBOXUNKNOWN", PASSWORD)),
    ] {
        let spec = sandbox.spec().with(put_secret(&cluster, name, data).await);
        cluster.create(name, &spec).await.condition("Ready", false, "CredentialsUnavailable").await;
    }
    // As AWS does, when it quotes the request that it could not verify.
    let quoting = Fault::Error("SignatureDoesNotMatch".into(), format!("x-amz-security-token:{PASSWORD}"));
    sandbox.aws.inject(Calls::all(), quoting);
    good.condition("Degraded", true, "CredentialsUnavailable").await;

    let url = sandbox.aws.url().replace("://", &format!("://me:{PASSWORD}@"));
    cluster.operator.configure(json!({"serviceEndpoints": [{"name": "ec2", "url": url}]})).await;
    eventually("the config is refused", async || cluster.operator.log().contains("serviceEndpoints")).await;

    let objects = json!([cluster.list(sandbox::API_VERSION, "VpcEndpoint").await, cluster.list("v1", "Event").await]);
    let token = cluster.admin().token.unwrap();
    for text in [cluster.operator.log(), objects.to_string(), cluster.operator.metrics().await.text] {
        for secret in [PASSWORD, &user.secret_access_key, &cluster.user.secret_access_key, &token] {
            assert_eq!(text.lines().find(|line| line.contains(secret)), None);
        }
    }
}
