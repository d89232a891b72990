//! Getting and caching an identity's credentials.

use std::time::{Duration, SystemTime};

use aws_config::Region;
use aws_config::ecs::EcsCredentialsProvider;
use aws_config::environment::EnvironmentVariableCredentialsProvider;
use aws_config::imds::credentials::ImdsCredentialsProvider;
use aws_config::meta::credentials::CredentialsProviderChain;
use aws_config::profile::ProfileFileCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;
use tokio::time::Instant;

use super::session::Session;
use crate::api::OPERATOR_NAME;
use crate::backoff::Backoff;
use crate::model::{Class, Failure, Identity};

const DEFAULT_CHAIN: &str = "loading AWS credentials";
const ASSUME_ROLE: &str = "sts:AssumeRole";
const ASSUME_WITH_TOKEN: &str = "sts:AssumeRoleWithWebIdentity";
/// Credentials with no end may still be rotated in a file.
const REREAD: Duration = Duration::from_secs(300);
const LONGEST_MARGIN: Duration = Duration::from_secs(300);
const BACKOFF: Backoff = Backoff::doubling(Duration::from_secs(1), Duration::from_secs(30));

/// A result that many wait for and one fetches. A failure is kept for a while too, so that they do not all retry.
pub(super) struct Cached<T>(tokio::sync::Mutex<Option<Entry<T>>>);

struct Entry<T> {
    result: Result<T, Failure>,
    until: Instant,
    failures: u32,
}

impl<T> Default for Cached<T> {
    fn default() -> Self {
        Self(tokio::sync::Mutex::new(None))
    }
}

impl<T: Clone> Cached<T> {
    /// `fetch` also says how long its value lasts.
    pub async fn get<F: Future<Output = Result<(T, Duration), Failure>>>(
        &self,
        fetch: impl FnOnce() -> F,
    ) -> Result<T, Failure> {
        let mut entry = self.0.lock().await;
        if let Some(entry) = entry.as_ref().filter(|entry| Instant::now() < entry.until) {
            return entry.result.clone();
        }
        let failures = entry.as_ref().map_or(1, |entry| entry.failures.saturating_add(1));
        let (result, life, failures) = match Box::pin(fetch()).await {
            Ok((value, life)) => (Ok(value), life, 0),
            Err(failure) => (Err(failure), BACKOFF.after(failures), failures),
        };
        entry.insert(Entry { result, until: Instant::now() + life, failures }).result.clone()
    }

    /// Whether [`Self::get`] would succeed without waiting.
    pub fn is_at_hand(&self) -> bool {
        self.0
            .try_lock()
            .is_ok_and(|entry| entry.as_ref().is_some_and(|entry| entry.result.is_ok() && Instant::now() < entry.until))
    }

    /// Drops a value that turned out to be bad.
    pub fn expire(&self) {
        if let Ok(mut entry) = self.0.try_lock() {
            entry.take_if(|entry| entry.result.is_ok());
        }
    }
}

/// New credentials, and the time until they should be renewed.
pub(super) async fn fetch(session: &Session) -> Result<(Credentials, Duration), Failure> {
    let credentials = match (&session.identity, &session.parent) {
        (Identity::Keys(keys), _) => {
            Credentials::new(&keys.access_key_id, &keys.secret_access_key, keys.session_token.clone(), None, "Secret")
        }
        (Identity::Role { arn, .. }, Some(parent)) => {
            let request =
                |sts: aws_sdk_sts::Client| sts.assume_role().role_arn(arn).role_session_name(OPERATOR_NAME).send();
            temporary(ASSUME_ROLE, parent.ask_sts(ASSUME_ROLE, request).await?.credentials)?
        }
        _ => from_default_chain(session).await?,
    };
    let left = credentials.expiry().map(|expiry| expiry.duration_since(SystemTime::now()).unwrap_or_default());
    let life = left.map_or(REREAD, |left| (left - LONGEST_MARGIN.min(left / 3)).max(Duration::from_secs(1)));
    Ok((credentials, life))
}

/// The SDK's chain, but for web identity. The SDK fails on a token file with no role, which existing Deployments set,
/// and would not send its call to an overridden STS address.
async fn from_default_chain(session: &Session) -> Result<Credentials, Failure> {
    if let Ok(credentials) = EnvironmentVariableCredentialsProvider::new().provide_credentials().await {
        return Ok(credentials);
    }
    let variable =
        |name| std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
    if let (Some(arn), Some(path)) = (variable("AWS_ROLE_ARN"), variable("AWS_WEB_IDENTITY_TOKEN_FILE")) {
        let unreadable =
            |error| Failure::new(Class::Credentials, ASSUME_WITH_TOKEN, format!("cannot read {path}: {error}"));
        let token = tokio::fs::read_to_string(&path).await.map_err(unreadable)?;
        let name = variable("AWS_ROLE_SESSION_NAME").unwrap_or_else(|| OPERATOR_NAME.to_owned());
        let call = session.unsigned(ASSUME_WITH_TOKEN);
        let request = call
            .sts(false)
            .assume_role_with_web_identity()
            .role_arn(arn)
            .role_session_name(name)
            .web_identity_token(token.trim());
        return temporary(ASSUME_WITH_TOKEN, call.send(request.send()).await?.credentials);
    }
    let config = ProviderConfig::without_region().with_region(Some(Region::new(session.region.clone())));
    let chain = CredentialsProviderChain::first_try(
        "Profile",
        ProfileFileCredentialsProvider::builder().configure(&config).build(),
    )
    .or_else("EcsContainer", EcsCredentialsProvider::builder().configure(&config).build())
    .or_else("Ec2InstanceMetadata", ImdsCredentialsProvider::builder().configure(&config).build());
    // Only the outermost error: those beneath it can quote a credentials file.
    chain
        .provide_credentials()
        .await
        .map_err(|error| Failure::new(Class::Credentials, DEFAULT_CHAIN, error.to_string()))
}

fn temporary(action: &'static str, issued: Option<aws_sdk_sts::types::Credentials>) -> Result<Credentials, Failure> {
    let issued = issued.ok_or_else(|| Failure::new(Class::Unavailable, action, "the reply has no credentials"))?;
    let expiry = SystemTime::try_from(issued.expiration).ok();
    Ok(Credentials::new(issued.access_key_id, issued.secret_access_key, Some(issued.session_token), expiry, "Sts"))
}
