//! Many working connections at once, as the Go operator would have left them. AWS allows 0.3 creations a second, so
//! they are put straight into the simulator and the API server.

use std::time::{Duration, Instant};

use futures::{StreamExt, stream};
use kube::Api;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, Patch};
use serde_json::{Value, json};

use crate::aws::{Calls, Endpoint, Group, Record, Rule, Service, Tags, Zone};
use crate::spec::Spec;
use crate::wait::{OrFail, eventually_within};
use crate::{Cluster, NAMESPACE, PORT, Sandbox, ZONE};

const WRITERS: usize = 8;
/// A zone holds 10,000 records, and each member has two.
const MEMBERS_PER_ZONE: usize = 2500;
const LONGEST_TAKEOVER: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// One namespace, and one hosted zone for as many as fit.
    OneZone,
    /// As under HyperShift: a namespace, a hosted zone and an assumed role for each endpoint.
    ZoneEach,
}

/// A VpcEndpoint on the Route53 path, with an ExternalName Service.
pub struct Member {
    pub namespace: String,
    pub name: String,
    pub zone: Zone,
    pub endpoint: Endpoint,
    role_arn: Option<String>,
}

impl Sandbox {
    /// A spec like a member's: `<name>.<zone>`, and a Service called `name`.
    pub fn member_spec(&self, name: &str, zone: &str) -> Spec {
        self.spec().zone(json!({"domainName": zone})).hostname(name).external_name_service(name)
    }

    /// Every other member has an endpoint service to itself. The rest share the sandbox's.
    pub async fn seed_fleet(&self, cluster: &Cluster, shape: Shape, size: usize) -> Vec<Member> {
        self.aws.edit_vpc(&self.vpc.id, |vpc| vpc.endpoint_quota += size);
        let mut shared_zone = (shape == Shape::OneZone)
            .then(|| self.aws.zone_named(ZONE).unwrap_or_else(|| self.seed_zone(cluster, ZONE)));
        let mut members = Vec::new();
        for index in 0..size {
            if shape == Shape::OneZone && index > 0 && index.is_multiple_of(MEMBERS_PER_ZONE) {
                shared_zone = Some(self.seed_zone(cluster, &format!("from-{index}.example.net")));
            }
            members.push(self.seed_member(cluster, index, &shared_zone));
        }
        stream::iter(&members).for_each_concurrent(WRITERS, |member| self.store(cluster, member)).await;
        members
    }

    /// Waits until neither AWS nor any status has been written to for `period`. Returns when the last write was seen.
    pub async fn fleet_settles(&self, cluster: &Cluster, period: Duration) -> Instant {
        let (mut writes, mut changed) = ((0, 0), Instant::now());
        eventually_within(LONGEST_TAKEOVER, "the fleet to settle", async || {
            tokio::time::sleep(period / 10).await;
            let now = (self.aws.count(Calls::writes()), cluster.status_writes().await);
            if std::mem::replace(&mut writes, now) != now {
                changed = Instant::now();
            }
            changed.elapsed() > period
        })
        .await;
        changed
    }

    fn seed_zone(&self, cluster: &Cluster, name: &str) -> Zone {
        let zone = Zone::private(name, &self.vpc.id).with_comment("Managed by aws-vpce-operator");
        self.aws.add_zone(Zone { tags: tags(cluster, "owned"), ..zone })
    }

    fn seed_member(&self, cluster: &Cluster, index: usize, shared_zone: &Option<Zone>) -> Member {
        let (aws, name) = (&self.aws, format!("member-{index:04}"));
        let named = |kind: &str| format!("{}-{name}-{kind}", cluster.id());
        let group = Group::new(&self.vpc.id, &named("sg")).described("Managed by AWS VPCE Operator");
        let group = aws.add_group(Group { tags: tags(cluster, "owned"), ..group }.tagged("Name", &named("sg")));
        for nodes in &cluster.nodes.node_group_ids {
            aws.add_rule(Rule { tags: tags(cluster, ""), ..Rule::ingress(&group.id, PORT, nodes) });
        }
        let service = if index.is_multiple_of(2) { self.service.clone() } else { aws.add_service(Service::default()) };
        let endpoint =
            Endpoint::new(&self.vpc.id, &service).in_subnets(&cluster.nodes.subnet_ids).with_groups(&[&group.id]);
        let endpoint = Endpoint { tags: tags(cluster, "owned"), ..endpoint }.tagged("Name", &named("vpce"));
        let member = Member {
            namespace: if shared_zone.is_some() { NAMESPACE.into() } else { name.clone() },
            zone: shared_zone.clone().unwrap_or_else(|| self.seed_zone(cluster, &format!("{name}.hypershift.local"))),
            endpoint: aws.add_endpoint(endpoint),
            role_arn: shared_zone.is_none().then(|| aws.add_role(&name)),
            name,
        };
        aws.put_record(&member.zone.id, Record::cname(&member.dns_name(), &member.endpoint.regional_name));
        member
    }

    async fn store(&self, cluster: &Cluster, member: &Member) {
        let Member { namespace, name, .. } = member;
        let mut spec =
            self.member_spec(name, &member.zone.name).with(json!({"serviceName": member.endpoint.service_name}));
        if let Some(arn) = &member.role_arn {
            cluster.create_namespace(namespace).await;
            let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": {"role_arn": arn}});
            create(cluster, NAMESPACE, secret).await;
            spec = spec.with(json!({"awsCredentialOverrideRef": {"name": name, "namespace": NAMESPACE}}));
        }
        let mut manifest = spec.manifest(namespace, name);
        manifest["metadata"]["finalizers"] = json!(["vpcendpoint.avo.openshift.io/finalizer"]);
        let (api, object) = create(cluster, namespace, manifest).await;
        api.patch_status(name, &<_>::default(), &Patch::Merge(json!({"status": member.status(cluster)})))
            .await
            .or_fail();
        let owner = json!({
            "apiVersion": crate::API_VERSION, "kind": "VpcEndpoint", "name": name, "uid": object.metadata.uid,
            "controller": true, "blockOwnerDeletion": true,
        });
        let service = json!({
            "apiVersion": "v1", "kind": "Service", "metadata": {"name": name, "ownerReferences": [owner]},
            "spec": {"type": "ExternalName", "externalName": member.dns_name()},
        });
        create(cluster, namespace, service).await;
    }
}

impl Member {
    pub fn dns_name(&self) -> String {
        format!("{}.{}", self.name, self.zone.name)
    }

    pub fn group_id(&self) -> &str {
        &self.endpoint.group_ids[0]
    }

    fn status(&self, cluster: &Cluster) -> Value {
        let since = jiff::Timestamp::now().strftime("%FT%TZ").to_string();
        let conditions = [
            ("AWSSecurityGroupReady", "Validated"),
            ("AWSVpcEndpointReady", "available"),
            ("AWSRoute53RecordReady", "Created"),
            ("ExternalNameServiceReady", "Created"),
        ]
        .map(|(kind, reason)| {
            json!({"type": kind, "status": "True", "reason": reason, "message": "", "lastTransitionTime": since})
        });
        json!({
            "status": "available",
            "infraId": cluster.id(),
            "vpcId": self.endpoint.vpc_id,
            "securityGroupId": self.group_id(),
            "vpcEndpointId": self.endpoint.id,
            "vpcEndpointServiceName": self.endpoint.service_name,
            "hostedZoneId": self.zone.id,
            "resourceRecordSet": self.dns_name(),
            "conditions": conditions,
        })
    }
}

fn tags(cluster: &Cluster, ownership: &str) -> Tags {
    let pairs = [
        ("kubernetes.io/aws-vpce-operator", "managed"),
        ("red-hat-managed", "true"),
        (&cluster.nodes.tag_key(), ownership),
    ];
    pairs.into_iter().map(|(key, value)| (key.into(), value.into())).collect()
}

/// Unlike applying, this takes one request.
async fn create(cluster: &Cluster, namespace: &str, manifest: Value) -> (Api<DynamicObject>, DynamicObject) {
    let object: DynamicObject = serde_json::from_value(manifest).or_fail();
    let kind = GroupVersionKind::try_from(object.types.as_ref().expect("a manifest has a kind")).or_fail();
    let api = Api::namespaced_with(cluster.client(), namespace, &ApiResource::from_gvk(&kind));
    let created = api.create(&<_>::default(), &object).await.or_fail();
    (api, created)
}
