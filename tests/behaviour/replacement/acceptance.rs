//! VpcEndpointAcceptance: accepts the connections that meet its criteria, and rejects none.

use std::time::Duration;

use sandbox::aws::{Aws, Calls, Endpoint, EndpointState, Fault, PROVIDER_ACCOUNT, Service, Vpc};
use sandbox::kubernetes::{Kubernetes, Object};
use sandbox::wait::{eventually, eventually_within};
use sandbox::{A_WHILE, Cluster, NAMESPACE, Sandbox};
use serde_json::{Value, json};

use super::OTHER_ACCOUNT;
use super::referents::manifest;

pub const SWITCH: &str = "enableVpcEndpointAcceptanceController";

/// A service that needs acceptance, in an account and a region that are not the cluster's.
pub struct Provider {
    aws: Aws,
    service: Service,
    role: String,
}

impl Provider {
    pub fn new(sandbox: &Sandbox) -> Self {
        let aws = sandbox.aws.in_account(PROVIDER_ACCOUNT).in_region("us-gov-west-1");
        let role = aws.add_role("acceptor");
        aws.allow_as_existing_installation(&role);
        Self { service: aws.add_service(Service::default().requiring_acceptance()), role, aws }
    }

    pub async fn acceptance(&self, kube: &Kubernetes, criteria: Value) -> Object {
        let (id, region) = (&self.service.id, self.aws.region());
        let spec = json!({"id": id, "region": region, "assumeRoleArn": self.role, "acceptanceCriteria": criteria});
        kube.apply(manifest("avo.openshift.io/v1alpha1", "VpcEndpointAcceptance", (NAMESPACE, "gate"), "spec", spec))
            .await
    }

    pub fn connect_from(&self, account: &str) -> String {
        let consumer = self.aws.in_account(account);
        let endpoint = Endpoint::new(&consumer.add_vpc(Vpc::default()).id, &self.service);
        consumer.add_endpoint(endpoint.in_state(EndpointState::PendingAcceptance)).id
    }

    pub fn is_waiting(&self, id: &str) -> bool {
        self.aws.endpoint(id).unwrap().state == EndpointState::PendingAcceptance
    }

    pub async fn accepts(&self, id: &str) {
        let is_available = || self.aws.endpoint(id).unwrap().state == EndpointState::Available;
        eventually("the connection is accepted", async || is_available()).await;
    }
}

async fn account(kube: &Kubernetes, namespace: &str, id: &str) {
    kube.create_namespace(namespace).await;
    let spec = json!({"awsAccountID": id});
    kube.apply(manifest("aws.managed.openshift.io/v1alpha1", "Account", (namespace, id), "spec", spec)).await;
}

async fn queue_is(cluster: &Cluster, length: Option<f64>) {
    let labels = [("name", "gate"), ("namespace", NAMESPACE)];
    let queue = async || cluster.operator.metrics().await.value("vpcendpointacceptance_queue", &labels);
    eventually(&format!("the queue's length is {length:?}"), async || queue().await == length).await;
}

#[tokio::test]
async fn only_listed_accounts_are_accepted_on_every_page_and_without_waiting_for_a_sync() {
    let sandbox = Sandbox::new();
    sandbox.aws.configure(|settings| settings.page_size = 2);
    let cluster = sandbox.cluster("alpha").default_config().config(json!({SWITCH: true})).start().await;
    let (provider, unrelated) = (Provider::new(&sandbox), Provider::new(&sandbox));
    account(&cluster, "accounts", OTHER_ACCOUNT).await;
    account(&cluster, "elsewhere", "333333333333").await;
    let (stranger, other_service) = (provider.connect_from("333333333333"), unrelated.connect_from(OTHER_ACCOUNT));
    let listed = [(); 5].map(|()| provider.connect_from(OTHER_ACCOUNT));
    let rejected = provider.connect_from(OTHER_ACCOUNT);
    sandbox.aws.reject(&rejected);

    let object = provider.acceptance(&cluster, json!({"awsAccountOperatorAccount": {"namespace": "accounts"}})).await;
    for id in &listed {
        provider.accepts(id).await;
    }
    object.ready().await;
    let late = provider.connect_from(OTHER_ACCOUNT);
    eventually_within(Duration::from_secs(40), "a new connection is accepted", async || !provider.is_waiting(&late))
        .await;
    queue_is(&cluster, Some(0.0)).await;
    assert!(provider.is_waiting(&stranger) && provider.is_waiting(&other_service));
    assert_eq!(sandbox.aws.endpoint(&rejected).unwrap().state, EndpointState::Rejected);

    account(&cluster, "accounts", "333333333333").await;
    provider.accepts(&stranger).await;
    queue_is(&cluster, Some(0.0)).await;
    object.delete().await;
    queue_is(&cluster, None).await;
}

#[tokio::test]
async fn it_follows_the_switch_and_reports_what_aws_would_not_accept() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").start().await;
    let provider = Provider::new(&sandbox);
    let first = provider.connect_from(OTHER_ACCOUNT);
    let object = provider.acceptance(&cluster, json!({"alwaysAccept": true})).await;
    sandbox.assert_no_writes_for(A_WHILE).await;

    let fault =
        sandbox.aws.inject(Calls::to("AcceptVpcEndpointConnections"), Fault::Unsuccessful("Unavailable".into()));
    cluster.operator.configure(json!({SWITCH: true})).await;
    object.condition("Ready", false, "Unsuccessful").await.assert_mentions("Ready", &first);
    fault.lift();
    provider.accepts(&first).await;
    object.ready().await;

    cluster.operator.configure(json!({SWITCH: false})).await;
    queue_is(&cluster, None).await;
    provider.connect_from(OTHER_ACCOUNT);
    sandbox.assert_no_writes_for(2 * A_WHILE).await;
}

#[tokio::test]
async fn accounts_can_be_listed_by_id() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.cluster("alpha").config(json!({SWITCH: true})).start().await;
    let provider = Provider::new(&sandbox);
    let (listed, stranger) = (provider.connect_from(OTHER_ACCOUNT), provider.connect_from("333333333333"));
    let object = provider.acceptance(&cluster, json!({"accountIds": [OTHER_ACCOUNT]})).await;
    provider.accepts(&listed).await;
    object.ready().await;
    assert!(provider.is_waiting(&stranger));
    object.patch_spec(json!({"acceptanceCriteria": {"accountIds": ["3333"]}})).await;
    object.stalled().await.assert_mentions("Stalled", "spec.acceptanceCriteria.accountIds[0]");
}
