//! AWS's default rate limits, as token buckets.

use std::collections::HashMap;
use std::time::Instant;

use super::{Call, Place};

#[derive(Default)]
pub(super) struct Limits(HashMap<(Place, String), Bucket>);

struct Bucket {
    tokens: f64,
    counted_at: Instant,
    /// The share of the refill that others take.
    drained: f64,
}

/// The burst, and the refill a second.
fn quota(budget: &str) -> (f64, f64) {
    match budget {
        "route53" => (5.0, 5.0),
        "CreateVpcEndpoint" | "ModifyVpcEndpoint" | "DeleteVpcEndpoints" => (4.0, 0.3),
        "AcceptVpcEndpointConnections" | "RejectVpcEndpointConnections" => (10.0, 1.0),
        "CreateTags" | "DeleteTags" => (100.0, 10.0),
        "elasticloadbalancing" => (40.0, 10.0),
        _ if budget.contains("ServiceConfiguration") && !budget.starts_with("Describe") => (10.0, 1.0),
        _ if budget.starts_with("Describe") => (100.0, 20.0),
        _ => (50.0, 5.0),
    }
}

impl Limits {
    pub fn admit(&mut self, call: &Call) -> bool {
        let budget = match call.service {
            "sts" => return true,
            "ec2" => &call.action,
            whole_service => whole_service,
        };
        let bucket = self.refilled(&Place::new(&call.account, &call.region), budget);
        let admitted = bucket.tokens >= 1.0;
        bucket.tokens -= f64::from(admitted);
        admitted
    }

    pub fn drain(&mut self, place: &Place, budget: &str, share: f64) {
        let bucket = self.refilled(place, budget.trim_start_matches("ec2:"));
        bucket.drained = share.clamp(0.0, 1.0);
        if share > 0.0 {
            bucket.tokens = 0.0;
        }
    }

    fn refilled(&mut self, place: &Place, budget: &str) -> &mut Bucket {
        let (burst, refill) = quota(budget);
        let region = if budget == "route53" { "" } else { &place.region };
        let now = Instant::now();
        let full = Bucket { tokens: burst, counted_at: now, drained: 0.0 };
        let bucket = self.0.entry((Place::new(&place.account, region), budget.into())).or_insert(full);
        let gained = (now - bucket.counted_at).as_secs_f64() * refill * (1.0 - bucket.drained);
        bucket.tokens = burst.min(bucket.tokens + gained);
        bucket.counted_at = now;
        bucket
    }
}
