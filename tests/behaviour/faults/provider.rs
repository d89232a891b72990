//! A VpcEndpointService in the crash sweep.

use anyhow::{Context, Result, ensure};
use sandbox::Sandbox;
use sandbox::aws::{Inventory, Zone};
use sandbox::spec::Spec;
use sandbox::status::Status;
use serde_json::json;

use super::tenant::Tenant;

const DOMAIN: &str = "example.com";
const SERVICE: &str = "published";

pub async fn prepare(sandbox: &Sandbox, tenant: &mut Tenant) {
    sandbox.aws.add_zone(Zone::public(DOMAIN));
    tenant.become_provider(SERVICE).await;
}

pub fn first_spec(sandbox: &Sandbox) -> Spec {
    let dns = json!({"name": "one.example.com", "hostedZoneId": sandbox.aws.zone_named(DOMAIN).unwrap().id});
    Spec(
        json!({"serviceRef": {"name": SERVICE}, "allowedPrincipals": ["333333333333"], "privateDns": dns, "tags": {"old": "x"}}),
    )
}

pub fn edited(spec: Spec) -> Spec {
    let tags = json!({"old": null, "team": "data"});
    spec.with(json!({"allowedPrincipals": ["444444444444"], "privateDns": {"name": "two.example.com"}, "tags": tags}))
}

pub async fn has_one_service(
    sandbox: &Sandbox,
    tenant: &Tenant,
    Spec(spec): &Spec,
    untouched: &Inventory,
) -> Result<()> {
    let object = tenant.object.get().await;
    let status = Status::of(&object)?;
    let is_current = object["metadata"]["generation"] == status.observed_generation;
    ensure!(
        is_current && status.is_ready() && status.is_true("DomainVerified") && !status.is_true("Degraded"),
        "the status is {}",
        object["status"]
    );
    let service = sandbox.aws.service(&status.service_id).context("the service is not in AWS")?;
    let principal = format!("arn:aws-us-gov:iam::{}:root", spec["allowedPrincipals"][0].as_str().unwrap());
    let is_as_specified = service.private_name_verified
        && service.private_name.as_deref() == spec["privateDns"]["name"].as_str()
        && service.principals == Some([principal].into())
        && ["old", "team"].iter().all(|key| service.tag(key) == spec["tags"][key].as_str());
    ensure!(is_as_specified, "it is {service:?}");
    let changes = sandbox.aws.inventory().changes_since(untouched);
    ensure!(changes.len() == 3, "more than a service, a record and a marker differ:\n{}", changes.join("\n"));
    Ok(())
}
