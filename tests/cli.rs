//! The commands that need no cluster, through the real binary.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;

const BINARY: &str = env!("CARGO_BIN_EXE_aws-vpce-operator");

const ENDPOINT: &str = "\
apiVersion: avo.openshift.io/v1alpha2
kind: VpcEndpoint
metadata: {name: db}
spec:
  serviceName: com.amazonaws.us-east-1.ssm
  securityGroup:
    ingressRules:
      - {protocol: TCP, fromPort: 443, toPort: 443}
  vpc: {autoDiscoverSubnets: true}
";

/// The exit code, and standard output followed by standard error.
fn run_as(name: &str, args: &[&str], input: &str) -> (i32, String) {
    let mut command = Command::new(BINARY);
    command.arg0(name).args(args).env_clear().env("KUBECONFIG", "no-such-kubeconfig");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn run(args: &[&str]) -> (i32, String) {
    run_as("aws-vpce-operator", args, "")
}

fn check(input: &str) -> (i32, String) {
    run_as("aws-vpce-operator", &["check", "-"], input)
}

#[track_caller]
fn assert_refused(input: &str, expected: &str) {
    let (code, output) = check(input);
    assert!(code == 1 && output.contains(expected), "exit code {code}: {output}");
}

#[test]
fn check_accepts_good_objects_and_skips_other_groups() {
    let input = format!("\u{feff}---\n{ENDPOINT}---\n---\napiVersion: ec2.example.test/v1\nkind: VpcEndpoint\n")
        .replace('\n', "\r\n");
    assert_eq!(check(&input), (0, "1 document checked, 1 skipped: 0 errors, 0 warnings\n".to_owned()));
}

#[test]
fn check_names_the_line_and_the_nearest_field() {
    let expected = "-:20: error: spec.enablePrivateDNS: is not a known field; did you mean `enablePrivateDns`?";
    assert_refused(&format!("{ENDPOINT}---\n{ENDPOINT}  enablePrivateDNS: true\n"), expected);
}

#[test]
fn check_applies_the_schema_the_admission_rules_and_the_operators_own() {
    assert_refused(&format!("{ENDPOINT}  suspend: \"true\"\n"), "-:10: error: spec.suspend: ");
    assert_refused(&format!("{ENDPOINT}  deletionPolicy: Keep\n"), "use Delete or Retain");
    assert_refused(
        &format!("{ENDPOINT}  region: us-east-2\n"),
        "-:10: error: spec.region: excludes vpc.autoDiscoverSubnets",
    );
    assert_refused(&format!("{ENDPOINT}  tags: {{Name: mine}}\n"), "-:10: error: spec.tags: \"Name\"");
    assert_refused(&ENDPOINT.replace("TCP", "http"), "-:8: error: spec.securityGroup.ingressRules[0].protocol: ");
    assert_refused(&ENDPOINT.replace("v1alpha2", "v1"), "use avo.openshift.io/v1alpha2");
    assert_refused(&ENDPOINT.replace("VpcEndpoint", "VPCEndpoint"), "did you mean `VpcEndpoint`?");
    assert_refused(&ENDPOINT.replace("db", "DB"), "-:3: error: metadata.name: ");
}

#[test]
fn check_looks_inside_lists_and_config_maps() {
    let input = "\
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: avo-config}
    data:
      avo_config.yaml: |
        apiVersion: avo.openshift.io/v1alpha1
        kind: AvoConfig
        enablePrivateDn: true
";
    assert_refused(input, "-:11: error: enablePrivateDn: is not a known field; did you mean `enablePrivateDns`?");
    assert_refused(&input.replace("ConfigMap", "configmap"), "-:5: error: kind: ");
    assert_refused(&input.replace("avo_config", "config"), "data.avo_config.yaml: holds no text");
}

#[test]
fn check_refuses_a_config_of_the_wrong_kind_and_broken_yaml() {
    assert_refused("apiVersion: example.test/v1\nkind: Settings\nenablePrivateDns: true\n", "-:2: error: kind: ");
    assert_refused("kind: AvoConfig\nregion: [a\n", "not valid YAML");
    assert_refused(&ENDPOINT.replace("serviceName: ", "serviceName:\u{a0}"), "-:5: error: a no-break space");
    assert_refused(&format!("```yaml\n{ENDPOINT}```\n"), "-:1: error: a Markdown fence");
}

#[test]
fn warnings_fail_only_when_strict_and_json_has_the_same_findings() {
    let input = ENDPOINT.replace("{autoDiscoverSubnets: true}", "{}\n  region: us-east-1");
    assert_eq!(check(&input).0, 0);
    let (code, output) = run_as("aws-vpce-operator", &["check", "--strict", "-o", "json", "-"], &input);
    let report: Value = serde_json::from_str(&output).unwrap();
    let finding = &report["findings"][0];
    assert_eq!((code, &finding["field"], &finding["line"]), (1, &"spec.vpc".into(), &9.into()));
}

#[test]
fn a_command_that_cannot_work_exits_with_2() {
    for args in [
        &["check", "no-such-file"][..],
        &["status", "--kubeconfig", "no-such-file"],
        &["-kubeconfig=no-such-file", "status"],
    ] {
        let (code, output) = run(args);
        assert!(code == 2 && output.contains("no-such-file"), "{output}");
    }
}

#[test]
fn crds_prints_the_shipped_files() {
    let (code, output) = run(&["crds"]);
    assert_eq!(code, 0);
    for plural in ["vpcendpoints", "vpcendpointtemplates", "vpcendpointacceptances", "vpcendpointservices"] {
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("crds/avo.openshift.io_{plural}.yaml"));
        assert!(output.contains(&std::fs::read_to_string(file).unwrap()), "{plural}");
    }
}

#[test]
fn as_a_kubectl_plugin_it_shows_help_and_runs_no_operator() {
    let (code, output) = run_as("/bin/kubectl-vpce", &[], "");
    assert!(code == 2 && output.contains("Usage: kubectl vpce") && !output.contains("--zap"), "{output}");
}

#[test]
fn completions_name_the_commands() {
    let (code, output) = run(&["completions", "bash"]);
    assert!(code == 0 && output.contains("--all-namespaces"), "{output}");
}

#[test]
fn plan_refuses_a_bad_file_before_it_looks_for_a_cluster() {
    let config = "apiVersion: avo.openshift.io/v1alpha1\nkind: AvoConfig\n";
    let cases = [
        (format!("{config}enablePrivateDNS: true\n"), "-:3: enablePrivateDNS"),
        (format!("{config}---\n{config}"), "second config"),
        ("apiVersion: v1\nkind: Secret\n".to_owned(), "nothing to plan"),
        (ENDPOINT.to_owned(), "cannot find a cluster"),
    ];
    for (input, expected) in cases {
        let (code, output) = run_as("aws-vpce-operator", &["plan", "-f", "-"], &input);
        assert!(code == 2 && output.contains(expected), "exit code {code}: {output}");
    }
}

#[test]
fn check_refuses_alias_bombs() {
    let levels: String = (1..9).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9))).collect();
    let long_text = format!("a0: &a0 {}\nb: [{}]\n", "x".repeat(100_000), "*a0,".repeat(9000));
    let many_objects = format!("a0: &a0 [{}]\nb: [{}]\n", "{a: {b: c}},".repeat(100), "*a0,".repeat(1000));
    for bomb in [format!("a0: &a0 [x]\n{levels}"), long_text, many_objects] {
        assert_refused(&format!("{ENDPOINT}{bomb}"), "the YAML is too complex");
    }
    let shared = "&rule {protocol: tcp, fromPort: 1, toPort: 1}\n      - *rule";
    assert_eq!(check(&ENDPOINT.replace("{protocol: TCP, fromPort: 443, toPort: 443}", shared)).0, 0);
}

#[test]
fn check_caps_its_findings_and_still_finds_an_error_behind_many_warnings() {
    let unknown: String = (0..5000).map(|n| format!("  unknown{n}: 1\n")).collect();
    let doubtful =
        format!("{}---\n", ENDPOINT.replace("{autoDiscoverSubnets: true}", "{}\n  region: us-east-1")).repeat(300);
    for input in [format!("{ENDPOINT}{unknown}"), format!("{doubtful}{ENDPOINT}  unknown: 1\n")] {
        let (code, output) = check(&input);
        assert!(code == 1 && output.lines().count() < 210, "exit code {code}, {} lines", output.lines().count());
        assert!(output.contains("no more findings are shown") && output.contains("is not a known field"), "{output}");
    }
}
