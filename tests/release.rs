//! What `scripts/release` makes. It is apart from the other tests, since it needs root or user namespaces.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use sandbox::aws::Calls;
use sandbox::loopback::{Authority, TlsProxy};
use sandbox::process::{Output, Process};
use sandbox::tools::{HELM, Tool};
use sandbox::{NAME, Sandbox, repository, scratch};
use serde_json::Value;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const TOOLS: &[&str] =
    &["actionlint==1.7.12", "bubblewrap==0.11.1", "buildah==1.43.0", "netavark==1.17.2", "syft==1.44.0"];

/// Runs a line of shell at the repository's root, with the tools on the PATH and `$DIST` set.
async fn shell(dist: &Path, line: &str) -> Output {
    let (tool, helm) = (Tool::conda("buildah", TOOLS).fetch().await.unwrap(), HELM.fetch().await.unwrap());
    let [tools, helm] = [&tool, &helm].map(|program| program.parent().unwrap().display());
    let mut command = Process::command("bash");
    command.current_dir(repository()).args(["-euo", "pipefail", "-c", line]).env("DIST", dist).env("VERSION", VERSION);
    command.env("PATH", format!("{}:{tools}:{helm}", std::env::var("PATH").unwrap())).env_remove("TAG");
    // buildah looks for its policy file and netavark where a system package has them, and will not work without.
    let home = scratch::dir().unwrap();
    fs::create_dir(home.path().join(".config")).unwrap();
    symlink(format!("{tools}/../etc/containers"), home.path().join(".config/containers")).unwrap();
    command.env("HOME", home.path());
    command.env("CONTAINERS_HELPER_BINARY_DIR", format!("{tools}/../lib/podman"));
    Process::output(command.env("BUILT", env!("CARGO_BIN_EXE_aws-vpce-operator"))).await.unwrap()
}

#[tokio::test]
async fn the_workflow_is_sound_and_its_steps_make_what_can_be_installed() {
    let (dir, steps) = (scratch::dir().unwrap(), "scripts/release archive package chart sbom checksums");
    let run = async |line: &str| shell(dir.path(), line).await;
    run("actionlint .github/workflows/release.yaml").await.success();
    assert!(run("TAG=v0.0.0 scripts/release chart").await.stderr.contains("make them agree"));
    run(&format!("strip -o $DIST/binary $BUILT; BINARY=$DIST/binary IMAGE_REPOSITORY=example.test/vpce {steps}"))
        .await
        .success();

    assert_eq!(run("cd $DIST; sha256sum --check SHA256SUMS").await.success().lines().count(), 4);
    let plugin = run("cd $DIST; tar -xf *-linux-*.tar.gz; ./kubectl-vpce --version").await.success();
    assert_eq!(plugin, format!("kubectl-vpce {VERSION}\n"));
    assert!(run("helm template $DIST/*.tgz").await.success().contains(&format!("example.test/vpce:{VERSION}")));
    assert!(run("cat $DIST/*.spdx.json").await.success().contains("pkg:cargo/aws-sdk-ec2@"));
    unpack(dir.path(), "package").await;
    assert!(dir.path().join("root/package/manifest.yaml").is_file());
}

/// Unpacks an image's one layer into `root`, and returns its config.
async fn unpack(dist: &Path, image: &str) -> Value {
    shell(dist, &format!("cd $DIST; mkdir oci root; tar -xf *-{image}*.tar -C oci")).await.success();
    let path =
        |descriptor: &Value| dist.join("oci/blobs").join(descriptor["digest"].as_str().unwrap().replace(':', "/"));
    let read = |path| serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap();
    let manifest = read(path(&read(dist.join("oci/index.json"))["manifests"][0]));
    shell(dist, &format!("tar -xpf {} -C $DIST/root", path(&manifest["layers"][0]).display())).await.success();
    read(path(&manifest["config"]))["config"].take()
}

#[tokio::test]
async fn the_image_runs_read_only_and_unprivileged_and_calls_aws_over_tls() {
    let (dir, sandbox) = (scratch::dir().unwrap(), Sandbox::new());
    let dist = dir.path();
    shell(dist, "strip -o $DIST/binary $BUILT; BINARY=$DIST/binary scripts/release image").await.success();
    let config = unpack(dist, "image").await;
    assert_eq!(shell(dist, "find $DIST/root ! -perm -o+r -o -name sh").await.success(), "");

    // As the kubelet does: the hosts file, the chart's mount for a CA, and the pod's own files.
    let authority = Authority::generate("proxy");
    let aws = TlsProxy::start(authority.issue("localhost", 2099), sandbox.aws.url()).await;
    let (text, files) = (|value: &Value| value.as_str().unwrap().to_owned(), dist.parent().unwrap().display());
    let prepare = format!(
        "cd $DIST/root; mkdir -p proc .{files} etc/trusted-ca; cp {} etc/trusted-ca; echo 127.0.0.1 localhost > etc/hosts",
        authority.file().display()
    );
    shell(dist, &prepare).await.success();
    let (user, bwrap) = (text(&config["User"]), Tool::conda("bwrap", TOOLS).fetch().await.unwrap());
    let (uid, gid) = user.split_once(':').unwrap();
    let runtime = format!(
        "#!/bin/sh\nunset SSL_CERT_FILE\nexport {} SSL_CERT_DIR=/etc/ssl/certs:/etc/trusted-ca\n\
         exec {} --die-with-parent --unshare-user --uid {uid} --gid {gid} --cap-drop ALL --ro-bind {}/root / \
         --ro-bind {files} {files} --chdir / {} \"$@\"\n",
        text(&config["Env"][0]),
        bwrap.display(),
        dist.display(),
        text(&config["Entrypoint"][0]),
    );
    let script = dist.join("runtime");
    fs::write(&script, runtime).unwrap();
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();

    let builder = sandbox.cluster("alpha").launch(|launch| {
        launch.binary = script;
        launch.env.insert("AWS_ENDPOINT_URL".into(), aws.url());
    });
    let (cluster, before) = (builder.start().await, sandbox.aws.inventory());
    let (object, status) = cluster.create_ready("api", &sandbox.spec().route53()).await;
    cluster.assert_reaches(NAME, &status);
    object.delete().await;
    sandbox.assert_unchanged_since(&before);
    assert_eq!(sandbox.aws.count(Calls::all().such_that(|call| !call.host.starts_with("localhost:"))), 0);
    assert_ne!(uid, "0");
}
