//! The optional fields: each converges when edited, then rests, and leaves nothing behind when removed.

mod admission;
mod adoption;
mod api_addresses;
mod attributes;
mod cluster_name;
mod cluster_service;
mod defaults;
mod external_dns;
mod gateway;
mod lifecycle;
mod records;
mod tags;
mod zonal;

use std::fmt::Debug;

use sandbox::aws::{Calls, Inventory, Service, Vpc};
use sandbox::kubernetes::Object;
use sandbox::status::Status;
use sandbox::wait::eventually_ok;
use sandbox::{A_WHILE, Sandbox, ZONE};
use serde_json::{Value, json};

const CONSENT: &str = "avo.openshift.io/adoptable";

/// A VPC and a service that both have IPv6. The service takes policies too.
fn dual_stack_sandbox() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.vpc = sandbox.aws.add_vpc(Vpc::default().with_cidr("2001:db8::/56"));
    sandbox.service = sandbox.aws.add_service(Service::default().with_ipv6().with_policy_support());
    sandbox
}

/// Waits until `look` finds what is expected.
pub async fn becomes<T: PartialEq<U> + Debug, U: Debug>(expected: U, mut look: impl AsyncFnMut() -> T) {
    eventually_ok(&format!("{expected:?}"), async || {
        let found = look().await;
        anyhow::ensure!(found == expected, "found {found:?}");
        Ok(())
    })
    .await;
}

/// A zone's records as sorted `<name within the zone> <type>`, with `@` for the apex.
fn records_in(sandbox: &Sandbox, status: &Status) -> Vec<String> {
    let relative = |name: &str| name.strip_suffix(&format!(".{ZONE}")).unwrap_or("@").to_owned();
    let records = sandbox.aws.records(status.zone_id());
    let mut lines: Vec<_> =
        records.iter().map(|record| format!("{} {}", relative(&record.name), record.kind)).collect();
    lines.sort();
    lines
}

async fn edit_record(object: &Object, record: Value) {
    object.patch_spec(json!({"customDns": {"route53PrivateHostedZone": {"record": record}}})).await;
}

async fn assert_at_rest(sandbox: &Sandbox, object: &Object) {
    object.ready().await;
    sandbox.settles_for(A_WHILE).await;
    let status = object.ready().await;
    assert_eq!(status.condition("Degraded"), None);
}

async fn assert_rests_and_leaves_nothing(sandbox: &Sandbox, object: &Object, before: &Inventory) {
    assert_at_rest(sandbox, object).await;
    object.delete().await;
    sandbox.assert_unchanged_since(before);
}

#[track_caller]
fn assert_never_replaced(sandbox: &Sandbox) {
    assert_eq!(sandbox.aws.count(Calls::to("CreateVpcEndpoint")), 1, "the endpoint was replaced");
}
