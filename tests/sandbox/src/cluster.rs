//! One cluster: its nodes in the simulated VPC, its API server and its operator.

use std::ops::Deref;
use std::time::Duration;

use anyhow::anyhow;
use serde_json::{Value, json};

use crate::aws::{self, Aws, Connection, Credentials, Probe};
use crate::kubernetes::{ControlPlane, Kinds, Kubernetes, Object};
use crate::operator::{Launch, Operator};
use crate::spec::Spec;
use crate::status::Status;
use crate::wait::eventually_ok;
use crate::{API_VERSION, NAMESPACE, PORT};

pub struct ClusterBuilder {
    aws: Aws,
    nodes: aws::Cluster,
    user: Credentials,
    launch: Launch,
    private: Option<Kinds>,
    has_node_objects: bool,
}

impl ClusterBuilder {
    /// For nodes that [`Sandbox::cluster`](crate::Sandbox::cluster) cannot install: in another VPC, region or account.
    pub fn new(aws: &Aws, nodes: aws::Cluster) -> Self {
        let user = aws.add_user(&nodes.id);
        let launch = Launch::new(aws.url(), &user.access_key_id, &user.secret_access_key);
        Self { aws: aws.clone(), nodes, user, launch, private: None, has_node_objects: true }
    }

    /// Merges into the operator's config.
    pub fn config(self, patch: Value) -> Self {
        self.launch(|launch| json_patch::merge(&mut launch.config, &patch))
    }

    /// Drops all config so far, the settings that make tests quick included.
    pub fn default_config(self) -> Self {
        self.launch(|launch| launch.config = json!({}))
    }

    /// Turns the operator's `enablePrivateDns` on.
    pub fn private_dns(self) -> Self {
        self.config(json!({"enablePrivateDns": true}))
    }

    /// Keeps the config in the `--config` file alone, which leaves the ConfigMap to the test.
    pub fn config_file_only(self) -> Self {
        self.launch(|launch| launch.config_map = false)
    }

    /// Puts a [`Proxy`](crate::kubernetes::Proxy) between the operator and the API server.
    pub fn proxied(self) -> Self {
        self.launch(|launch| launch.proxied = true)
    }

    pub fn launch(mut self, edit: impl FnOnce(&mut Launch)) -> Self {
        edit(&mut self.launch);
        self
    }

    /// A control plane of its own, which the test may restart or give other CRDs.
    pub fn private_control_plane(mut self, kinds: Kinds) -> Self {
        self.private = Some(kinds);
        self
    }

    /// Registers no Node, which leaves the operator only names and tags, and the Nodes that the test adds.
    pub fn without_node_objects(self) -> Self {
        Self { has_node_objects: false, ..self }
    }

    /// Everything but starting the operator.
    pub async fn prepare(self) -> Cluster {
        let kube = match &self.private {
            Some(kinds) => ControlPlane::private(kinds).await,
            None => ControlPlane::pooled().await,
        };
        kube.create_namespace(NAMESPACE).await;
        if self.private.is_none_or(|kinds| kinds.openshift) {
            describe_to_openshift(&kube, &self.nodes).await;
        }
        let operator = Operator::new(&kube, self.launch).await;
        let cluster = Cluster { operator, kube, nodes: self.nodes, user: self.user, aws: self.aws };
        let places = cluster.nodes.subnet_ids.iter().zip(cluster.nodes.node_group_ids.iter().cycle());
        for (subnet_id, group_id) in places.filter(|_| self.has_node_objects) {
            cluster.add_node(subnet_id, &[group_id]).await;
        }
        cluster
    }

    pub async fn start(self) -> Cluster {
        let cluster = self.prepare().await;
        cluster.operator.start().await;
        cluster
    }
}

async fn describe_to_openshift(kube: &Kubernetes, nodes: &aws::Cluster) {
    let singleton = |kind: &str, part: &str, content: Value| json!({"apiVersion": "config.openshift.io/v1", "kind": kind, "metadata": {"name": "cluster"}, part: content});
    let platform = json!({"type": "AWS", "aws": {"region": nodes.place.region}});
    let status = json!({"infrastructureName": nodes.id, "platformStatus": platform});
    kube.apply(singleton("Infrastructure", "status", status)).await;
    kube.apply(singleton("DNS", "spec", json!({"baseDomain": nodes.base_domain}))).await;
}

/// Dereferences to its [`Kubernetes`] API. In a failing test it prints its objects and its operator's log.
pub struct Cluster {
    // First, so that it has ended before the control plane goes to another test.
    pub operator: Operator,
    pub kube: ControlPlane,
    pub nodes: aws::Cluster,
    /// The operator's identity in AWS.
    pub user: Credentials,
    aws: Aws,
}

impl Cluster {
    pub fn id(&self) -> &str {
        &self.nodes.id
    }

    /// Applies a VpcEndpoint in the operator's namespace.
    pub async fn create(&self, name: &str, spec: &Spec) -> Object {
        self.apply(spec.manifest(NAMESPACE, name)).await
    }

    /// Applies a VpcEndpoint and waits until it is Ready.
    pub async fn create_ready(&self, name: &str, spec: &Spec) -> (Object, Status) {
        let object = self.create(name, spec).await;
        let status = object.ready().await;
        (object, status)
    }

    /// Launches an instance, and registers it as a Node that is named as its id.
    pub async fn add_node(&self, subnet_id: &str, group_ids: &[&String]) -> Object {
        let id = self.aws.add_instance(&self.nodes, subnet_id, group_ids).id;
        let zone = self.aws.subnet(subnet_id).expect("no such subnet").availability_zone();
        let spec = json!({"providerID": format!("aws:///{zone}/{id}")});
        self.apply(json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": id}, "spec": spec})).await
    }

    pub async fn remove_node(&self, node: Object) {
        self.aws.terminate_instance(node.name());
        node.delete().await;
    }

    pub fn service(&self, name: &str) -> Object {
        self.object("v1", "Service", NAMESPACE, name)
    }

    pub fn infrastructure(&self) -> Object {
        self.cluster_object("config.openshift.io/v1", "Infrastructure", "cluster")
    }

    /// Sets the operator's `enablePrivateDns`, and allows the moment that an edit may take to apply.
    pub async fn set_private_dns_flag(&self, on: bool) {
        self.operator.configure(json!({"enablePrivateDns": on})).await;
        tokio::time::sleep(Duration::from_secs(3)).await;
    }

    /// Prepares a further operator, launched like the first but for `edit`. Drop it before the cluster.
    pub async fn another_operator(&self, edit: impl FnOnce(&mut Launch)) -> Operator {
        let mut launch = self.operator.launch();
        edit(&mut launch);
        Operator::new(&self.kube, launch).await
    }

    /// Which endpoint the nodes reach by this name on [`PORT`] just now, or why none.
    pub fn connection(&self, name: &str) -> Connection {
        self.aws.can_connect(&self.nodes, name, PORT)
    }

    /// Asserts that just now this name takes the nodes to the endpoint in `status`.
    #[track_caller]
    pub fn assert_reaches(&self, name: &str, status: &Status) {
        assert_eq!(self.connection(name).as_ref(), Ok(&status.vpc_endpoint_id), "{} connecting to {name}", self.id());
    }

    /// Waits until this name takes the nodes to the endpoint in `status`.
    pub async fn reaches(&self, name: &str, status: &Status) {
        let wanted = &status.vpc_endpoint_id;
        eventually_ok(&format!("{} to reach {wanted} as {name}", self.id()), async || match self.connection(name) {
            Ok(reached) if reached == *wanted => Ok(()),
            other => Err(anyhow!("{other:?}")),
        })
        .await;
    }

    /// Records from now on every change in whether the nodes can connect to this name.
    pub fn watch(&self, name: &str) -> Probe {
        self.aws.watch(&self.nodes, name, PORT)
    }

    /// The test's runtime is unwinding, so this takes a thread and a client of its own.
    fn describe_objects(&self) -> anyhow::Result<String> {
        let access = self.admin();
        let listing = async move {
            let request = http::Request::get(format!("/apis/{API_VERSION}/vpcendpoints")).body(Vec::new())?;
            let list: Value = access.client().await?.request(request).await?;
            let items = list["items"].as_array().into_iter().flatten();
            let statuses: Vec<_> = items.map(|item| (&item["metadata"]["name"], &item["status"])).collect();
            Ok(serde_yaml::to_string(&statuses)?)
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        std::thread::spawn(move || runtime.block_on(listing)).join().map_err(|_| anyhow!("the listing panicked"))?
    }
}

impl Deref for Cluster {
    type Target = Kubernetes;

    fn deref(&self) -> &Kubernetes {
        &self.kube
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let objects = self.describe_objects().unwrap_or_else(|error| error.to_string());
            eprintln!("=== cluster {}\n{objects}", self.id());
        }
    }
}
