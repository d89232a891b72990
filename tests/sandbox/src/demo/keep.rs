//! `--keep`: the sandbox stays up, with a file that points a shell at it.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::Result;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{UnixListener, UnixStream};

use super::Stage;
use super::world::World;
use crate::aws::Service;
use crate::{Cluster, scratch, tools};

const AWS_SERVICES: &str = "autoscaling ec2 ec2messages ecr.api ecr.dkr eks eks-auth elasticfilesystem elasticloadbalancing \
    events kinesis-streams kms lambda logs monitoring rds secretsmanager sns sqs ssm ssmmessages sts xray";

/// Any of these would lead a command past the sandbox, to a real account.
const UNSET: &str = "for name in $(env | sed -n 's/^\\(AWS_[A-Za-z0-9_]*\\)=.*/\\1/p'); do unset \"$name\"; done\nunset POD_NAMESPACE\n";

/// Returns only if it fails.
pub(super) async fn serve(stage: &mut Stage<'_>, clusters: &[&Cluster]) -> Result<()> {
    let (aws, dir) = (stage.sandbox.aws.clone(), scratch::dir()?);
    let dynamodb = Service { has_gateway: true, ..Service::aws("dynamodb") };
    for service in AWS_SERVICES.split_whitespace().map(Service::aws).chain([Service::s3(), dynamodb]) {
        aws.add_service(service);
    }
    let approving = aws.add_service(Service::with_id("vpce-svc-22222222222222222").requiring_acceptance());
    let unverified = Service::with_id("vpce-svc-33333333333333333").with_private_name("new.example.com").unverified();
    let unverified = aws.add_service(unverified);
    aws.configure(|settings| settings.invents_services = true);

    let (bin, binary) = (dir.path(), fs::canonicalize(clusters[0].operator.launch().binary)?);
    symlink(tools::KUBECTL.fetch().await?, bin.join("kubectl"))?;
    ["aws-vpce-operator", "kubectl-vpce"].iter().try_for_each(|name| symlink(&binary, bin.join(name)))?;
    fs::write(bin.join("world"), include_str!("world.py"))?;
    fs::set_permissions(bin.join("world"), fs::Permissions::from_mode(0o755))?;
    let listener = UnixListener::bind(bin.join("socket"))?;

    let say = &mut stage.say;
    say.heading("The sandbox is yours. In another terminal:");
    for cluster in clusters {
        let aside = if clusters.len() > 1 { format!("   # for cluster {}", cluster.id()) } else { String::new() };
        say.output(&format!("source {}{aside}", write_environment(bin, cluster, aws.url(), aws.region())?.display()));
    }
    say.heading("That shell then reaches only the sandbox. Try:");
    say.output(
        "kubectl vpce status\n\
         kubectl vpce explain goalert\n\
         kubectl vpce plan -f config/recipes/private-eks.yaml\n\
         kubectl edit configmap avo-config   # flip enablePrivateDns\n\
         world --help                        # accept a connection, delete a record, deny an action, break a zone\n\
         tail \"$OPERATOR_LOG\"",
    );
    say.heading(&format!(
        "Any full service name exists, and AWS's common short ones. A probe needs port {}.",
        stage.network.port()
    ));
    say.output(&format!("{}  waits for `world accept`", approving.name));
    say.output(&format!("{}  has its private name after `world verify`", unverified.name));
    say.heading("Ctrl-C stops it all.");

    let world = World { aws: &aws, network: &stage.network, clusters };
    loop {
        // A client that goes away is no reason to stop.
        let _ = answer(&world, listener.accept().await?.0).await;
    }
}

async fn answer(world: &World<'_>, mut client: UnixStream) -> Result<()> {
    let mut request = Vec::new();
    client.read_to_end(&mut request).await?;
    Ok(client.write_all(&serde_json::to_vec(&world.answer(serde_json::from_slice(&request)?))?).await?)
}

fn write_environment(bin: &Path, cluster: &Cluster, aws_url: &str, region: &str) -> Result<PathBuf> {
    let quoted = |text: &str| format!("'{}'", text.replace('\'', r"'\''"));
    let variables = [
        ("KUBECONFIG", &*cluster.kubeconfig().display().to_string()),
        ("OPERATOR_LOG", &cluster.operator.log_file().display().to_string()),
        ("AWS_ENDPOINT_URL", aws_url),
        ("AWS_REGION", region),
        ("AWS_ACCESS_KEY_ID", &cluster.user.access_key_id),
        ("AWS_SECRET_ACCESS_KEY", &cluster.user.secret_access_key),
        ("AWS_CONFIG_FILE", "/dev/null"),
        ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null"),
        ("AWS_EC2_METADATA_DISABLED", "true"),
        ("NO_PROXY", "127.0.0.1"),
    ]
    .map(|(name, value)| format!("export {name}={}\n", quoted(value)));
    let file = bin.join(format!("{}.env", cluster.id()));
    fs::write(
        &file,
        format!("{UNSET}{}export PATH={}:\"$PATH\"\n", variables.concat(), quoted(&bin.display().to_string())),
    )?;
    Ok(file)
}
