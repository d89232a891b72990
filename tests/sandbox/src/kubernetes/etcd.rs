//! Copies and wipes a control plane's objects in etcd, where no finalizer holds them and one request finds them all.
//!
//! The API server's caches see each deletion as they would any other.

use anyhow::{Result, ensure};
use k8s_openapi::ByteString;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::port::Port;

/// The API server makes these by itself, some of them after it is ready.
const SERVERS_OWN: &[&str] = &[
    "/apiregistration.k8s.io/",
    "/masterleases/",
    "/peerserverleases/",
    "/ranges/",
    "/servicecidrs/",
    "/ipaddresses/172.30.0.1/",
    "/default/kubernetes/",
    "/kube-system/",
    "/kube-public/",
    "/kube-node-lease/",
    "/namespaces/default/",
];
/// etcd's limit.
const OPERATIONS_AT_ONCE: usize = 128;

/// The last revision of etcd that belongs to no test.
pub struct Baseline(u64);

pub struct Contents(Vec<Entry>);

#[derive(Deserialize)]
struct Range {
    header: Header,
    #[serde(default)]
    kvs: Vec<Entry>,
}

#[derive(Deserialize)]
struct Header {
    revision: String,
}

#[derive(Deserialize, Serialize)]
struct Entry {
    key: ByteString,
    #[serde(default)]
    value: ByteString,
}

impl Contents {
    pub async fn read(etcd: &Port) -> Result<Self> {
        let mut entries = created_after(etcd, 0).await?.kvs;
        // Each server has its own leases, and its own `kubernetes` Service, whose uid tells clusters apart.
        let is_own = |key: &str| ["leases/", "/services/", "/ipaddresses/"].iter().any(|own| key.contains(own));
        entries.retain(|entry| !is_own(&String::from_utf8_lossy(&entry.key.0)));
        Ok(Self(entries))
    }

    pub async fn write(&self, etcd: &Port) -> Result<()> {
        transact(etcd, self.0.iter().map(|entry| json!({"request_put": entry})).collect()).await
    }
}

impl Baseline {
    pub async fn take(etcd: &Port) -> Result<Self> {
        Ok(Self(created_after(etcd, 0).await?.header.revision.parse()?))
    }

    /// Succeeds once there is nothing left to remove, so call it until it does.
    pub async fn restore(&self, etcd: &Port) -> Result<()> {
        let mut added = created_after(etcd, self.0).await?.kvs;
        added.retain(|entry| {
            !SERVERS_OWN.iter().any(|own| format!("{}/", String::from_utf8_lossy(&entry.key.0)).contains(own))
        });
        transact(etcd, added.iter().map(|entry| json!({"request_delete_range": {"key": entry.key}})).collect()).await?;
        ensure!(
            added.is_empty(),
            "{} objects were left, among them {}",
            added.len(),
            String::from_utf8_lossy(&added[0].key.0)
        );
        Ok(())
    }
}

async fn transact(etcd: &Port, operations: Vec<Value>) -> Result<()> {
    for operations in operations.chunks(OPERATIONS_AT_ONCE) {
        etcd.post::<Value>("/v3/kv/txn", &json!({"success": operations})).await?;
    }
    Ok(())
}

async fn created_after(etcd: &Port, revision: u64) -> Result<Range> {
    let [start, end] = ["/registry/", "/registry0"].map(|key| ByteString(key.into()));
    etcd.post("/v3/kv/range", &json!({"key": start, "range_end": end,  "min_create_revision": revision + 1})).await
}
