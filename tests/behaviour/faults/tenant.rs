//! A cluster that is only a namespace, so that many can share one API server.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use sandbox::aws::{self, Aws, Calls, Connection, Credentials, Probe};
use sandbox::kubernetes::{self, Kubernetes, Object};
use sandbox::operator::{Launch, Operator};
use sandbox::spec::Spec;
use sandbox::{API_VERSION, NAME, PORT, Sandbox};
use serde_json::{Value, json};

static NAMESPACES: AtomicUsize = AtomicUsize::new(0);

/// Nodes in a sandbox's VPC, an operator behind a proxy that serves one namespace, and one object there.
pub struct Tenant {
    pub operator: Operator,
    pub object: Object,
    pub nodes: aws::Cluster,
    pub user: Credentials,
    kind: &'static str,
    namespace: String,
    kube: Kubernetes,
    aws: Aws,
}

impl Tenant {
    pub async fn start(kube: &Kubernetes, sandbox: &Sandbox, id: &str, config: Value) -> Self {
        let namespace = format!("tenant-{}", NAMESPACES.fetch_add(1, Ordering::Relaxed));
        kube.create_namespace(&namespace).await;
        let aws = sandbox.aws.clone();
        aws.configure(|settings| settings.tick = Duration::from_millis(500));
        let (nodes, user) = (aws.add_cluster(&sandbox.vpc.id, id), aws.add_user(id));
        let mut launch = Launch::new(aws.url(), &user.access_key_id, &user.secret_access_key);
        launch.env.insert("POD_NAMESPACE".into(), namespace.clone());
        let operator = Operator::new(kube, Launch { config_map: false, proxied: true, ..launch }).await;
        // On the default `syncPeriod`, recovery cannot lean on drift checks.
        let own = json!({"cacheNamespace": namespace, "clusterId": id, "region": aws.region(), "syncPeriod": null});
        operator.configure(own).await;
        operator.configure(config).await;
        operator.start().await;
        let object = kube.object(API_VERSION, "VpcEndpoint", &namespace, "api");
        Self { operator, object, nodes, user, kind: "VpcEndpoint", namespace, kube: kube.clone(), aws }
    }

    /// Gives it a Service of this name, and makes its object a VpcEndpointService.
    pub async fn become_provider(&mut self, service: &str) {
        let load_balancer = aws::LoadBalancer::for_service(&self.nodes.id, &self.namespace, service);
        sandbox::load_balancer::ExposedService::new(&self.kube, &self.aws, (&self.namespace, service), load_balancer)
            .await;
        self.operator.configure(json!({crate::provider::SWITCH: true})).await;
        self.kind = crate::provider::KIND;
        self.object = self.kube.object(API_VERSION, self.kind, &self.namespace, self.object.name());
    }

    pub async fn apply(&self, spec: &Spec) {
        let mut manifest = spec.manifest(&self.namespace, self.object.name());
        manifest["kind"] = json!(self.kind);
        self.kube.apply(manifest).await;
    }

    pub fn service(&self, name: &str) -> Object {
        self.kube.object("v1", "Service", &self.namespace, name)
    }

    pub fn connection(&self) -> Connection {
        self.aws.can_connect(&self.nodes, NAME, PORT)
    }

    pub fn watch(&self) -> Probe {
        self.aws.watch(&self.nodes, NAME, PORT)
    }

    /// The operator's writes so far: to AWS, and to Kubernetes with Events and Leases left out.
    pub fn writes(&self) -> [Vec<Write>; 2] {
        let to_aws = self.aws.calls(Calls::writes().by(&self.user.arn)).into_iter();
        let to_kubernetes = self.operator.proxy().writes().into_iter().filter(|write| !write.is_bookkeeping());
        [
            to_aws.map(|call| Write::Aws(call.action)).collect(),
            to_kubernetes.map(|write| Write::Kubernetes(kind_of(&write))).collect(),
        ]
    }
}

/// A kind of write, such as `CreateTags` or `PATCH-status`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Write {
    Aws(String),
    Kubernetes(String),
}

pub fn kind_of(write: &kubernetes::Write) -> String {
    let resource = write.path.split('/').skip_while(|segment| *segment != "namespaces").nth(2).unwrap_or_default();
    format!("{}-{}", write.method, if write.is_status() { "status" } else { resource })
}
