//! Keeps the last good config up to date.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::core::v1::{ConfigMap, ObjectReference};
use kube::Api;
use kube::runtime::watcher;
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use super::Context;
use crate::api::field_error::summarize;
use crate::config::{CONFIG_MAP_NAME, Config, ConfigHandle, Source};
use crate::watch::{Update, Watch};

const RETRY: Duration = Duration::from_secs(1);
/// How often the ConfigMap is read where no watch tells of its changes, and where one does.
const POLL: Duration = Duration::from_secs(2);
const WATCHED_POLL: Duration = Duration::from_secs(10);
const FILE_POLL: Duration = Duration::from_millis(500);
const FORBIDDEN_POLL: Duration = Duration::from_secs(10);
/// A restarting API server refuses everyone until it has loaded its roles. That must not discard the ConfigMap.
const FORBIDDEN_GRACE: Duration = Duration::from_secs(30);

/// The writing end of a [`ConfigHandle`].
pub struct Follower {
    file: Option<PathBuf>,
    config: watch::Sender<Option<Arc<Config>>>,
}

#[derive(Clone, PartialEq)]
enum ConfigMapState {
    /// The API server has not answered yet, so nothing may be assumed.
    Unknown,
    /// It does not exist, or we may not read it.
    Unavailable,
    Present(Source),
}

impl Follower {
    pub fn new(file: Option<PathBuf>) -> (Self, ConfigHandle) {
        let (config, receiver) = watch::channel(None);
        (Self { file, config }, ConfigHandle(receiver))
    }

    /// Never returns.
    pub async fn run(self, ctx: Arc<Context>) {
        ctx.health
            .set_blocker("config", Some(format!("waiting for the API server to read ConfigMap {CONFIG_MAP_NAME}")));
        let (sender, receiver) = watch::channel(ConfigMapState::Unknown);
        tokio::join!(follow_config_map(&ctx, sender), self.publish(&ctx, receiver));
    }

    async fn publish(&self, ctx: &Context, mut config_map: watch::Receiver<ConfigMapState>) {
        let mut applied = None;
        loop {
            let state = config_map.borrow_and_update().clone();
            let polls_file = state == ConfigMapState::Unavailable && self.file.is_some();
            let source = match state {
                ConfigMapState::Unknown => None,
                ConfigMapState::Unavailable => Some(Source::from_file(self.file.as_deref())),
                ConfigMapState::Present(source) => Some(source),
            };
            if let Some(source) = source.filter(|source| applied.as_ref() != Some(source)) {
                self.apply(ctx, &source);
                applied = Some(source);
            }
            tokio::select! {
                _ = config_map.changed() => {}
                () = sleep(FILE_POLL), if polls_file => {}
            }
        }
    }

    fn apply(&self, ctx: &Context, source: &Source) {
        let reading = source.read();
        if !reading.warnings.is_empty() {
            warn(ctx, "UnknownConfigKey", &summarize(&reading.warnings));
            reading.warnings.iter().skip(3).take(50).for_each(|warning| tracing::warn!("{warning}"));
        }
        ctx.metrics.set_config_valid(reading.config.is_ok());
        match reading.config {
            Ok(config) => {
                tracing::info!(source = source.origin(), enablePrivateDns = config.enable_private_dns, "config loaded");
                ctx.health.set_blocker("config", None);
                ctx.metrics.set_private_dns_flag(config.enable_private_dns);
                if self.config.borrow().as_deref() != Some(&config) {
                    self.config.send_replace(Some(Arc::new(config)));
                }
            }
            Err(why) if self.config.borrow().is_some() => {
                warn(ctx, "InvalidConfig", &format!("{why}. The last good config stays in force"));
            }
            Err(why) => {
                warn(ctx, "InvalidConfig", &format!("{why}. Nothing is done until it is corrected"));
                ctx.health.set_blocker("config", Some(why));
            }
        }
    }
}

fn warn(ctx: &Context, reason: &str, message: &str) {
    tracing::warn!(reason, "{message}");
    let config_map = ObjectReference {
        api_version: Some("v1".to_owned()),
        kind: Some("ConfigMap".to_owned()),
        namespace: Some(ctx.namespace.clone()),
        name: Some(CONFIG_MAP_NAME.to_owned()),
        ..ObjectReference::default()
    };
    ctx.events.warning(config_map, reason, message);
}

/// Reads it whenever its watch says so. Where only `get` is allowed or the watch fails, this amounts to polling.
async fn follow_config_map(ctx: &Context, state: watch::Sender<ConfigMapState>) {
    let api: Api<ConfigMap> = Api::namespaced(ctx.kube.clone(), &ctx.namespace);
    let only_ours = watcher::Config::default().fields(&format!("metadata.name={CONFIG_MAP_NAME}"));
    let mut watch = Watch::new(api.clone(), only_ours, Some(ctx.metrics.watch_observer()));
    let set = |found: Option<ConfigMap>| {
        let found = found.map(Source::from_config_map);
        state.send_replace(found.map_or(ConfigMapState::Unavailable, ConfigMapState::Present));
    };
    let (mut forbidden_since, mut failing) = (None, false);
    loop {
        let mut pause = RETRY;
        let answer = api.get_opt(CONFIG_MAP_NAME).await;
        let was_failing = std::mem::replace(&mut failing, answer.is_err());
        match answer {
            Ok(found) => {
                forbidden_since = None;
                set(found);
                pause = if watch.is_healthy() { WATCHED_POLL } else { POLL };
            }
            Err(kube::Error::Api(status)) if status.code == 403 => {
                if forbidden_since.is_none() {
                    tracing::warn!("not allowed to read ConfigMap {CONFIG_MAP_NAME}; falling back on --config");
                }
                let since = *forbidden_since.get_or_insert_with(Instant::now);
                let was_read = matches!(*state.borrow(), ConfigMapState::Present(_));
                if !was_read || since.elapsed() > FORBIDDEN_GRACE {
                    set(None);
                    pause = FORBIDDEN_POLL;
                }
            }
            Err(_) if was_failing => {}
            Err(error) => tracing::warn!(%error, "cannot read ConfigMap {CONFIG_MAP_NAME}; retrying"),
        }
        let changed = async {
            while matches!(watch.next().await, Update::Event(watcher::Event::Init | watcher::Event::InitApply(_))) {}
        };
        let _ = tokio::time::timeout(pause, changed).await;
    }
}
