//! What a load balancer controller does for a Service. None runs in the sandbox.

use serde_json::json;

use crate::aws::{Aws, LoadBalancer};
use crate::kubernetes::{Kubernetes, Object};
use crate::wait::eventually_ok;

pub struct ExposedService {
    pub object: Object,
    pub load_balancer: LoadBalancer,
    aws: Aws,
}

impl ExposedService {
    /// Creates a Service of type LoadBalancer on port 443, with the controller's finalizer and this load balancer.
    pub async fn new(
        kube: &Kubernetes,
        aws: &Aws,
        (namespace, name): (&str, &str),
        load_balancer: LoadBalancer,
    ) -> Self {
        let metadata = json!({"namespace": namespace, "name": name, "finalizers": ["service.k8s.aws/resources"]});
        let spec =
            json!({"type": "LoadBalancer", "ports": [{"port": crate::PORT}], "allocateLoadBalancerNodePorts": false});
        let object =
            kube.apply(json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec})).await;
        let service = Self { object, load_balancer: aws.add_load_balancer(load_balancer), aws: aws.clone() };
        service.set_hostname(&service.load_balancer.hostname).await;
        service
    }

    pub async fn set_hostname(&self, hostname: &str) {
        self.object.patch_status(json!({"loadBalancer": {"ingress": [{"hostname": hostname}]}})).await;
    }

    /// For a Service that is being deleted: deletes the load balancer once AWS allows it, and then lets the Service go.
    pub async fn finish_deleting(&self) {
        let delete = async || self.aws.delete_load_balancer(&self.load_balancer.id).map_err(anyhow::Error::msg);
        eventually_ok("the load balancer to be free", delete).await;
        self.object.patch(json!({"metadata": {"finalizers": null}})).await;
    }
}
