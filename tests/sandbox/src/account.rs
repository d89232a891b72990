//! The simulated account that a test's clusters share.

use std::time::Duration;

use crate::aws::{Aws, Calls, Endpoint, Group, Inventory, Service, Vpc};
use crate::cluster::ClusterBuilder;
use crate::spec::Spec;
use crate::status::Status;
use crate::wait::{OrFail, consistently, eventually_ok};

/// Long enough for two passes at the tests' `syncPeriod`.
pub const A_WHILE: Duration = Duration::from_secs(5);

pub struct Sandbox {
    pub aws: Aws,
    pub vpc: Vpc,
    /// Needs no acceptance, and has [`NAME`](crate::NAME) as its verified private DNS name.
    pub service: Service,
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}

impl Sandbox {
    pub fn new() -> Self {
        Self::in_vpc(Vpc::default())
    }

    /// Its VPC lies in 127.0.0.0/8, so that a probe may dial its endpoints. See [`crate::loopback`].
    pub fn on_loopback() -> Self {
        Self::in_vpc(Vpc::new("127.77.0.0/16"))
    }

    fn in_vpc(vpc: Vpc) -> Self {
        let aws = Aws::start().or_fail();
        let service = aws.add_service(Service::default().with_private_name(crate::NAME));
        Self { vpc: aws.add_vpc(vpc), service, aws }
    }

    /// Installs a cluster in the VPC. The builder then gives it an API server and an operator.
    pub fn cluster(&self, id: &str) -> ClusterBuilder {
        ClusterBuilder::new(&self.aws, self.aws.add_cluster(&self.vpc.id, id))
    }

    /// The least spec for [`Sandbox::service`].
    pub fn spec(&self) -> Spec {
        Spec::new(&self.service.name)
    }

    /// The endpoint that a status names, as AWS has it now.
    #[track_caller]
    pub fn endpoint(&self, status: &Status) -> Endpoint {
        self.aws.endpoint(&status.vpc_endpoint_id).expect("the endpoint in the status is not in AWS")
    }

    #[track_caller]
    pub fn group(&self, status: &Status) -> Group {
        self.aws.group(&status.security_group_id).expect("the group in the status is not in AWS")
    }

    /// The ingress rules of the group that a status names, as sorted `(source, from port)`.
    pub fn admitted(&self, status: &Status) -> Vec<(String, i32)> {
        let rules = self.aws.rules_of(&status.security_group_id).into_iter().filter(|rule| !rule.egress);
        let mut admitted: Vec<_> = rules.map(|rule| (rule.source.to_string(), rule.ports.0)).collect();
        admitted.sort();
        admitted
    }

    #[track_caller]
    pub fn assert_unchanged_since(&self, earlier: &Inventory) {
        let changes = self.aws.inventory().changes_since(earlier);
        assert!(changes.is_empty(), "the account has changed:\n{}", changes.join("\n"));
    }

    pub async fn returns_to(&self, earlier: &Inventory) {
        eventually_ok("the account to be as it was", async || {
            let changes = self.aws.inventory().changes_since(earlier);
            anyhow::ensure!(changes.is_empty(), "it differs by:\n{}", changes.join("\n"));
            Ok(())
        })
        .await;
    }

    /// Asserts that no one asks AWS for a change during `period`.
    pub async fn assert_no_writes_for(&self, period: Duration) {
        let before = self.aws.count(Calls::writes());
        consistently(period, "nothing is written to AWS", async || self.aws.count(Calls::writes()) == before).await;
    }

    /// Waits for a whole `period` in which no one asks AWS for a change.
    pub async fn settles_for(&self, period: Duration) {
        let start = std::time::Instant::now();
        eventually_ok("the writes to AWS to end", async || {
            let last = self.aws.calls(Calls::writes()).pop();
            let quiet_since = last.as_ref().map_or(start, |call| call.at.max(start));
            anyhow::ensure!(quiet_since.elapsed() > period, "the last was {last:?}");
            Ok(())
        })
        .await;
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let notable = self.aws.calls(Calls::all().such_that(|call| call.is_write || call.error_code().is_some()));
            eprintln!("--- the last AWS writes and errors");
            for call in &notable[notable.len().saturating_sub(25)..] {
                eprintln!("{:.1?} ago, {}: {:.500}", call.at.elapsed(), call.principal, call.to_string());
            }
            eprintln!("--- the account\n{}", self.aws.inventory().without_tags());
        }
    }
}
