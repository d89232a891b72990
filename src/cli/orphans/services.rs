//! Endpoint services that have no object.

use std::collections::BTreeSet;

use kube::ResourceExt;

use super::search::{Orphan, orphan};
use crate::aws::Account;
use crate::cli::fleet::{Fleet, describe_failure, read};
use crate::model::{Answer, Class, Query, tags};
use crate::plan::naming;

pub const RESOURCE_TYPE: &str = "vpc_endpoint_service";

/// While the controller is off, a role that may not list them is no error: most installations never use the kind.
pub async fn find(
    fleet: &Fleet,
    account: &Account,
    cluster_ids: &BTreeSet<String>,
    namespace: Option<&str>,
) -> anyhow::Result<Vec<Orphan>> {
    let is_enabled = fleet.config.enable_vpc_endpoint_service_controller;
    let Some(objects) = fleet.list_other("VpcEndpointService").await? else {
        anyhow::ensure!(
            !is_enabled,
            "VpcEndpointServices cannot be listed; install the CRD, or get the right to list them"
        );
        return Ok(Vec::new());
    };
    let services = match read(account, Query::ServiceConfigurations).await {
        Ok(Answer::ServiceConfigurations(services)) => services,
        Err(failure) if is_enabled || failure.is_transient() || failure.class == Class::Credentials => {
            anyhow::bail!(describe_failure(&failure))
        }
        _ => return Ok(Vec::new()),
    };
    let keys: BTreeSet<String> =
        objects.iter().map(|it| naming::object_key(&it.namespace().unwrap_or_default(), &it.name_any())).collect();
    let found = services.iter().filter_map(|service| {
        let key = service.tags.get(tags::OBJECT).filter(|key| !keys.contains(*key))?;
        let is_ours = service.tags.by_operator() && cluster_ids.iter().any(|id| service.tags.is_owned_by(id));
        let is_in_scope = namespace.is_none_or(|namespace| key.split('/').next() == Some(namespace));
        (is_ours && is_in_scope && !service.state.is_going()).then(|| {
            orphan(account, RESOURCE_TYPE, &service.id, account.region(), Some(key.to_owned()), service.name.clone())
        })
    });
    Ok(found.collect())
}
