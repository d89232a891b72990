use std::time::Duration;

use proptest::prelude::*;

use super::*;
use crate::api::arbitrary;
use crate::api::values::DnsName;

const HEADER: &str = "apiVersion: avo.openshift.io/v1alpha1\nkind: AvoConfig\n";

fn config(body: &str) -> Config {
    let parsed = parse(format!("{HEADER}{body}").as_bytes());
    assert_eq!(parsed.diagnostics, []);
    parsed.config.unwrap()
}

fn refusal(text: &str) -> String {
    let parsed = parse(text.as_bytes());
    assert_eq!(parsed.config, None, "{text}");
    parsed.diagnostics[0].to_string()
}

#[test]
fn a_config_as_people_save_it_equals_the_clean_one() {
    let clean = format!("{HEADER}enablePrivateDns: true\n");
    let expected = Config { enable_private_dns: true, ..Config::default() };
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}# ours\n---\n{clean}---\n# end\n"),
        clean.replace("true", "\"True\" # on"),
        format!("{clean}region: \"\"\nmetrics:\n"),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let parsed = parse(&bytes);
        assert_eq!((parsed.config, parsed.diagnostics), (Some(expected.clone()), Vec::new()));
    }
}

#[test]
fn controller_runtimes_keys_load() {
    let config = config(
        "syncPeriod: 1h30m\ncacheNamespace: team\ngracefulShutDown: 30s\ncontroller: {groupKindConcurrency: {a: 1}}\n\
         webhook: {port: 9443}\nmetrics: {bindAddress: \"0\"}\n\
         health: {healthProbeBindAddress: \":9\", readinessEndpointName: readyz, livenessEndpointName: healthz}\n\
         leaderElection: {leaderElect: false, resourceLock: leases, resourceName: a.b, leaseDuration: 137s}\n",
    );
    assert_eq!(config.sync_period, Duration::from_secs(5400));
    assert_eq!(config.metrics.bind_address, Some(BindAddress::Disabled));
    assert_eq!(config.health.health_probe_bind_address, Some(BindAddress::AllInterfaces(9)));
    assert_eq!(config.leader_election.leader_elect, Some(false));
}

#[test]
fn an_unknown_key_is_a_warning_with_the_nearest_known_one() {
    let parsed = parse(format!("{HEADER}\nenablePrivateDNS: true\n").as_bytes());
    assert_eq!(parsed.config, Some(Config::default()));
    let expected = "line 4: enablePrivateDNS: is not a known field; did you mean `enablePrivateDns`?";
    assert_eq!(parsed.diagnostics[0].to_string(), expected);
}

#[test]
fn an_error_names_the_line_and_the_field() {
    for (body, start) in [
        ("enablePrivateDns: maybe", "line 3: enablePrivateDns: "),
        ("syncPeriod: 5 minutes", "line 3: syncPeriod: \"5 minutes\" is not a duration"),
        ("namespacePolicies: [{services: ['*']}]", "line 3: namespacePolicies[0].namespaces: is empty"),
        ("namespacePolicies: [{namespaces: [a], maxEndpoint: 1}]", "line 3: namespacePolicies[0].maxEndpoint: "),
        ("namespacePolicies: [{namespaces: [Team_A]}]", "line 3: namespacePolicies[0].namespaces[0]: "),
        ("namespacePolicies: [{namespaces: [a], services: [sqs]}]", "line 3: namespacePolicies[0].services[0]: "),
        ("namespacePolicies: [{namespaces: [a], domains: ['{ns}.test']}]", "line 3: namespacePolicies[0].domains[0]: "),
        ("namespacePolicies: [{namespaces: [a], cidrs: [10.0.0.0/33]}]", "line 3: namespacePolicies[0].cidrs: "),
        ("syncPeriod: 0s", "line 3: syncPeriod: "),
        ("rateLimits:\n  route53:\n    burst: 0", "line 5: rateLimits.route53.burst: is too small"),
        ("leaderElection: {renewDeadline: 20s}", "line 3: leaderElection: "),
        ("serviceEndpoints:\n- {name: s3, url: 'https://a.test'}", "line 4: serviceEndpoints[0]: \"s3\""),
        ("region: us-east-1\nregion: us-east-2", "line 4: not valid YAML"),
        ("---\nregion: us-east-1", "line 4: a second document"),
    ] {
        let message = refusal(&format!("{HEADER}{body}\n"));
        assert!(message.starts_with(start), "{message}");
    }
    assert!(refusal("kind: ControllerManagerConfig").contains("not AvoConfig"));
    assert!(refusal("# nothing\n").contains("empty"));
}

#[test]
fn oversized_input_is_refused() {
    let laughs: String = (1..10).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9))).collect();
    let nested = format!("webhook: {}{}", "[".repeat(5000), "]".repeat(5000));
    for body in [format!("a0: &a0 x\n{laughs}"), nested, format!("webhook: {}{}", "[".repeat(20), "]".repeat(20))] {
        let message = refusal(&format!("{HEADER}{body}"));
        assert!(message.contains("too complex"), "{message}");
    }
    assert!(refusal(&format!("{HEADER}#{}", "x".repeat(LIMITS.bytes))).contains("larger than 256 KiB"));
}

#[test]
fn service_endpoints_are_https_or_loopback_and_never_echoed() {
    let checked = |url| ServiceEndpoint::new(AwsService::Ec2, url).map(|endpoint| endpoint.url);
    assert_eq!(checked("HTTPS://EC2.example.test/").unwrap(), "https://ec2.example.test");
    assert_eq!(checked("http://127.0.0.1:4566").unwrap(), "http://127.0.0.1:4566");
    for url in [
        "http://ec2.example.test",
        "https://a.test/path",
        "https://me:hunter2@a.test",
        "a.test",
        "http://localhost.a.test",
    ] {
        assert!(!checked(url).unwrap_err().to_string().contains("hunter2"));
    }
}

#[test]
fn roles_domains_and_secrets_are_limited_as_listed() {
    let role = |name| format!("arn:aws:iam::111122223333:role/{name}");
    let open = Config::default();
    assert!(!open.allows_role(&role("a")) && open.allows_name(&DnsName::from_aws("any.test")));
    assert!(open.allows_secret_in("team", "team", "avo") && !open.allows_secret_in("other", "team", "avo"));
    let limited = config(
        "allowedRoleArns: ['arn:aws:iam::*:role/vpce-?']\ndomainFilters: [Data.Test.]\nsecretNamespaces: [other]",
    );
    assert!(limited.allows_role(&role("vpce-1")));
    assert!(!limited.allows_role(&role("vpce-12")) && !limited.allows_role(&role("admin")));
    assert!(
        limited.allows_name(&DnsName::from_aws("db.data.test"))
            && !limited.allows_name(&DnsName::from_aws("mydata.test"))
    );
    assert!(limited.allows_secret_in("other", "team", "avo") && !limited.allows_secret_in("team", "team", "avo"));
}

#[test]
fn the_first_policy_that_matches_applies() {
    let config =
        config("namespacePolicies:\n- {namespaces: [team-*], domains: ['{namespace}.Test.']}\n- {namespaces: ['*']}");
    let named = |namespace| config.policy_for(namespace, "avo").map(|policy| policy.to_string());
    assert_eq!(named("team-a").unwrap(), "namespacePolicies[0] (for team-*)");
    assert_eq!((named("other").unwrap().as_str(), named("avo")), ("namespacePolicies[1] (for *)", None));

    let allows = |name| config.policy_for("team-a", "avo").unwrap().allows_name(&DnsName::from_aws(name));
    assert_eq!(["team-a.test", "*.team-a.test", "my-team-a.test", "*.test"].map(allows), [true, true, false, false]);
}

proptest! {
    #![proptest_config(arbitrary::seeded())]

    #[test]
    fn any_text_gives_a_config_or_an_error(mut written in arbitrary::conforming(&schema()), damage in arbitrary::damage()) {
        written["apiVersion"] = "avo.openshift.io/v1alpha1".into();
        written["kind"] = "AvoConfig".into();
        let parsed = parse(&damage.apply(serde_yaml::to_string(&written).unwrap().into_bytes()));
        prop_assert_eq!(parsed.config.is_none(), parsed.diagnostics.iter().any(|diagnostic| diagnostic.is_error()));
    }
}
