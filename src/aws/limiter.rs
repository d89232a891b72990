//! Token buckets that mirror AWS's own, by account and action. They put new work first, and slow down when AWS
//! throttles us because others are using the account's budget.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use crate::config::{self, RateLimits};

/// The least share of its rate that a throttled bucket falls to.
const SLOWEST: f64 = 0.125;
/// The share of its rate that it regains each second.
const RECOVERY: f64 = 0.02;
/// Enough for a large zone's pages after a restart.
const DRIFT_BURST: f64 = 20.0;

/// Who goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    /// Someone is waiting for it.
    Urgent,
    Background,
    /// A check for drift. In Route53 these also stay within a budget of their own.
    Drift,
}

#[derive(Clone, Copy)]
struct Rate {
    per_second: f64,
    burst: f64,
}

/// Account, region and action.
type BucketKey = (String, String, &'static str);

#[derive(Default)]
pub(super) struct Limiter(Mutex<HashMap<BucketKey, Arc<Bucket>>>);

#[derive(Default)]
pub(super) struct Bucket {
    /// Fair, so urgent callers are served in order.
    queue: tokio::sync::Mutex<()>,
    /// Lets one other caller at a time into `queue`.
    side_queue: tokio::sync::Mutex<()>,
    level: Mutex<Option<Level>>,
}

#[derive(Clone, Copy)]
struct Level {
    tokens: f64,
    share: f64,
    at: Instant,
}

impl Limiter {
    pub async fn wait(
        &self,
        limits: &RateLimits,
        account_id: &str,
        region: &str,
        action: &'static str,
        lane: Lane,
    ) -> Arc<Bucket> {
        let bucket = |region: &str, name| {
            self.0.lock().entry((account_id.to_owned(), region.to_owned(), name)).or_default().clone()
        };
        let is_route53 = action.starts_with("route53:");
        if is_route53 && lane == Lane::Drift {
            let budget = Rate { per_second: limits.route53_drift_reads_per_second * limits.scale, burst: DRIFT_BURST };
            bucket("", "route53 drift").take(budget, Lane::Urgent).await;
        }
        let bucket = if is_route53 { bucket("", "route53") } else { bucket(region, action) };
        bucket.take(rate(limits, action), lane).await;
        bucket
    }
}

/// The defaults sit a little under AWS's, since calls do not arrive as evenly as they are sent.
fn rate(limits: &RateLimits, action: &str) -> Rate {
    let (configured, per_second, burst) = match action {
        "ec2:CreateVpcEndpoint" | "ec2:ModifyVpcEndpoint" | "ec2:DeleteVpcEndpoints" => {
            (limits.endpoint_writes, 0.295, 3.9)
        }
        "ec2:AcceptVpcEndpointConnections" => (config::Bucket::default(), 0.9, 8.0),
        _ if action.starts_with("route53:") => (limits.route53, 4.5, 4.0),
        _ if action.starts_with("ec2:Describe") => (limits.ec2_reads, 10.0, 50.0),
        _ => (limits.ec2_writes, 4.5, 40.0),
    };
    Rate {
        per_second: configured.per_second.unwrap_or(per_second) * limits.scale,
        burst: (configured.burst.map_or(burst, f64::from) * limits.scale).max(1.0),
    }
}

impl Bucket {
    async fn take(&self, rate: Rate, lane: Lane) {
        let _aside = if lane == Lane::Urgent { None } else { Some(self.side_queue.lock().await) };
        let _turn = self.queue.lock().await;
        while let Some(wait) = self.try_take(rate) {
            tokio::time::sleep(wait).await;
        }
    }

    /// Takes a token, or says how long until there is one.
    fn try_take(&self, rate: Rate) -> Option<Duration> {
        let now = Instant::now();
        let mut level = self.level.lock();
        let level = level.get_or_insert(Level { tokens: rate.burst, share: 1.0, at: now });
        let elapsed = now.duration_since(std::mem::replace(&mut level.at, now)).as_secs_f64();
        level.tokens = (level.tokens + elapsed * rate.per_second * level.share).min(rate.burst);
        level.share = (level.share + elapsed * RECOVERY).min(1.0);
        if level.tokens >= 1.0 {
            level.tokens -= 1.0;
            return None;
        }
        Some(Duration::from_secs_f64(((1.0 - level.tokens) / (rate.per_second * level.share)).clamp(0.001, 1.0)))
    }

    pub fn slow_down(&self) {
        if let Some(level) = self.level.lock().as_mut() {
            *level = Level { tokens: 0.0, share: (level.share / 2.0).max(SLOWEST), at: Instant::now() };
        }
    }
}
