//! What the Go operator leaves in AWS and in Kubernetes.

use sandbox::aws::{self, Aws, Calls, Endpoint, EndpointState, Group, Inventory, Record, Rule, Service, Tags, Zone};
use sandbox::kubernetes::{Kubernetes, Object};
use sandbox::operator::Operator;
use sandbox::spec::Spec;
use sandbox::{Cluster, NAMESPACE, PORT};
use serde_json::{Value, json};

/// An endpoint and its group, and the status that names them.
#[derive(Clone)]
pub struct Leftover {
    aws: Aws,
    name: String,
    nodes: aws::Cluster,
    pub endpoint: Endpoint,
    pub status: Value,
}

fn tags(nodes: &aws::Cluster, ownership: &str, name: Option<&str>) -> Tags {
    let cluster = nodes.tag_key();
    let always = [("kubernetes.io/aws-vpce-operator", "managed"), ("red-hat-managed", "true"), (&cluster, ownership)];
    always.into_iter().chain(name.map(|name| ("Name", name))).map(|(key, value)| (key.into(), value.into())).collect()
}

/// A zone that the Go operator created.
pub fn made_zone(aws: &Aws, name: &str, vpc_id: &str) -> Zone {
    aws.add_zone(Zone::private(name, vpc_id).with_comment("Managed by aws-vpce-operator"))
}

impl Leftover {
    /// As it is created: no subnets, and the VPC's default group in place of its own.
    pub fn bare(aws: &Aws, nodes: &aws::Cluster, name: &str, service: &Service, state: EndpointState) -> Self {
        let (group_name, endpoint_name) = (format!("{}-{name}-sg", nodes.id), format!("{}-{name}-vpce", nodes.id));
        let group = Group::new(&nodes.vpc_id, &group_name).described("Managed by AWS VPCE Operator");
        let group = aws.add_group(Group { tags: tags(nodes, "owned", Some(&group_name)), ..group });
        let endpoint = Endpoint::new(&nodes.vpc_id, service).in_state(state);
        let endpoint = aws.add_endpoint(Endpoint { tags: tags(nodes, "owned", Some(&endpoint_name)), ..endpoint });
        let status = json!({
            "infraId": nodes.id,
            "vpcId": nodes.vpc_id,
            "securityGroupId": group.id,
            "vpcEndpointId": endpoint.id,
            "vpcEndpointServiceName": service.name,
            "status": state.as_str(),
            "conditions": [],
        });
        let mut leftover = Self { aws: aws.clone(), name: name.into(), nodes: nodes.clone(), endpoint, status };
        for source in &nodes.node_group_ids {
            leftover.add_rule(PORT, source);
        }
        leftover.note("AWSSecurityGroupReady", "True", "Validated");
        if state != EndpointState::Available {
            leftover.note("AWSVpcEndpointReady", "False", state.as_str());
        }
        leftover
    }

    pub fn complete(aws: &Aws, nodes: &aws::Cluster, name: &str, service: &Service) -> Self {
        let mut leftover = Self::bare(aws, nodes, name, service, EndpointState::Available);
        aws.edit_endpoint(&leftover.endpoint.id, |endpoint| {
            (endpoint.subnet_ids, endpoint.group_ids) = (nodes.subnet_ids.clone(), vec![leftover.group_id().into()]);
        });
        // New interfaces carry traffic once the endpoint has been available with them.
        aws.set_endpoint_state(&leftover.endpoint.id, EndpointState::Available);
        leftover.note("AWSVpcEndpointReady", "True", "available");
        leftover
    }

    pub fn with_private_dns(self, service: &Service) -> Self {
        self.aws
            .edit_endpoint(&self.endpoint.id, |endpoint| endpoint.private_dns_name.clone_from(&service.private_name));
        self
    }

    /// A zone that `domainName` selects is tagged as owned, whoever made it, and before there is a record.
    pub fn with_empty_zone(mut self, zone: &Zone) -> Self {
        self.aws.edit_tags(&zone.id, |present| present.extend(tags(&self.nodes, "owned", None)));
        self.status["hostedZoneId"] = json!(zone.id);
        self.note("AWSRoute53TagsReady", "True", "TagsVerified");
        self
    }

    pub fn with_zone_by_name(self, zone: &Zone, hostname: &str) -> Self {
        self.with_empty_zone(zone).with_record(zone, hostname, zone.id.clone())
    }

    /// A zone that `id` selects is stored with Route53's prefix.
    pub fn with_zone_by_id(self, zone: &Zone, hostname: &str) -> Self {
        self.with_record(zone, hostname, format!("/hostedzone/{}", zone.id))
    }

    fn with_record(mut self, zone: &Zone, hostname: &str, stored_id: String) -> Self {
        let name = format!("{hostname}.{}", zone.name);
        self.aws.put_record(&zone.id, Record::cname(&name, &self.endpoint.regional_name));
        (self.status["hostedZoneId"], self.status["resourceRecordSet"]) = (stored_id.into(), name.into());
        self.note("AWSRoute53RecordReady", "True", "Created");
        self
    }

    pub fn group_id(&self) -> &str {
        self.status["securityGroupId"].as_str().unwrap()
    }

    pub fn add_rule(&self, port: u16, source: &str) -> Rule {
        self.aws.add_rule(Rule { tags: tags(&self.nodes, "", None), ..Rule::ingress(self.group_id(), port, source) })
    }

    /// Its conditions have no `observedGeneration`, and often no message.
    pub fn note(&mut self, kind: &str, status: &str, reason: &str) {
        let since = "2024-01-01T00:00:00Z";
        let condition =
            json!({"type": kind, "status": status, "reason": reason, "message": "", "lastTransitionTime": since});
        let conditions = self.status["conditions"].as_array_mut().unwrap();
        conditions.retain(|earlier| earlier["type"] != kind);
        conditions.push(condition);
    }

    pub async fn store(&self, kube: &Kubernetes, spec: Spec) -> Object {
        self.store_in(kube, NAMESPACE, spec).await
    }

    /// Stores the object as a Go client does, with empty strings for a record that the spec leaves out.
    pub async fn store_in(&self, kube: &Kubernetes, namespace: &str, spec: Spec) -> Object {
        let empty = Spec(json!({})).hostname("").external_name_service("");
        let mut manifest = empty.with(spec.0).manifest(namespace, &self.name);
        manifest["metadata"]["finalizers"] = json!(["vpcendpoint.avo.openshift.io/finalizer"]);
        let object = kube.apply(manifest).await;
        object.patch_status(self.status.clone()).await;
        object
    }
}

/// Starts our operator with only the IAM and RBAC permissions that the Go operator had.
pub async fn start_in_its_place(aws: &Aws, cluster: &Cluster) -> Operator {
    aws.allow_as_existing_installation(&cluster.user.arn);
    cluster.apply_yaml(include_str!("existing-rbac.yaml")).await;
    let access = cluster.service_account(NAMESPACE, "existing").await;
    let operator = cluster
        .another_operator(|launch| {
            (launch.access, launch.config_map) = (Some(access), false);
            launch.config.as_object_mut().unwrap().remove("leaderElection");
            launch.env.insert("AWS_WEB_IDENTITY_TOKEN_FILE".into(), "/nonexistent/token".into());
        })
        .await;
    operator.start().await;
    operator
}

#[track_caller]
pub fn assert_only_tags_and_markers_added(aws: &Aws, before: &Inventory) {
    let mut changes = aws.inventory().without_tags().changes_since(&before.without_tags());
    changes.retain(|line| !(line.starts_with("+ record") && line.contains("heritage=external-dns")));
    assert_eq!(changes, [""; 0]);
    let harmless = ["CreateTags", "ChangeTagsForResource", "ChangeResourceRecordSets"];
    let others = aws.calls(Calls::writes().such_that(move |call| !harmless.contains(&call.action.as_str())));
    assert!(others.is_empty(), "it also tried {others:#?}");
}
