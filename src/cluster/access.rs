//! As whom AWS is called for an object, within what the config allows.

use std::time::Duration;

use super::World;
use super::secrets::Age;
use crate::api::endpoint::SecretReference;
use crate::api::ledger::UsedCredentials;
use crate::aws::{Account, Identity, Surroundings};
use crate::model::{Class, Failure};
use crate::plan::{Action, Problem, reason};

const OVERRIDE_FIELD: &str = "spec.awsCredentialOverrideRef";
const ASSOCIATION_FIELD: &str = "spec.customDns.route53PrivateHostedZone.associatedVpcs[].credentialsSecretRef";
/// How old a Secret may be when someone is waiting on the object.
pub(super) const FRESH: Duration = Duration::from_secs(1);

impl World {
    /// `max_age` bounds how long ago a Secret was read.
    pub async fn connect(
        &self,
        namespace: &str,
        credentials: &UsedCredentials,
        region: &str,
        max_age: Duration,
    ) -> Result<Account, Problem> {
        self.connect_as(namespace, credentials, region, Age::AtMost(max_age)).await
    }

    pub(super) async fn connect_as(
        &self,
        namespace: &str,
        credentials: &UsedCredentials,
        region: &str,
        age: Age,
    ) -> Result<Account, Problem> {
        let mut identity = match &credentials.secret {
            secret if secret.name.is_empty() => Identity::Default,
            secret => self.identity_in(secret, namespace, OVERRIDE_FIELD, age).await?,
        };
        if !credentials.role_arn.is_empty() && !credentials.role_ignored {
            self.check_role(&credentials.role_arn, "spec.assumeRoleArn")?;
            identity = identity.assuming(&credentials.role_arn);
        }
        self.aws.connect(&identity, region).await.map_err(|failure| Problem::from(&failure))
    }

    /// Whom an association is made or undone as. `None` for other actions.
    pub async fn vpc_owner(&self, namespace: &str, action: &Action) -> Result<Option<Account>, Failure> {
        let (Action::Associate(link) | Action::Disassociate(link)) = action else { return Ok(None) };
        let age = if matches!(action, Action::Disassociate(_)) { Age::LastGood(FRESH) } else { Age::AtMost(FRESH) };
        match self.identity_in(&link.secret, namespace, ASSOCIATION_FIELD, age).await {
            Ok(identity) => self.aws.connect(&identity, &link.region).await.map(Some),
            // The zone's owner may undo an association too.
            Err(_) if matches!(action, Action::Disassociate(_)) => Ok(None),
            Err(problem) => Err(Failure::new(Class::Invalid, "reading credentials", problem.message)),
        }
    }

    async fn identity_in(
        &self,
        secret: &SecretReference,
        object_namespace: &str,
        field: &str,
        age: Age,
    ) -> Result<Identity, Problem> {
        let namespace = if secret.namespace.is_empty() { object_namespace } else { &secret.namespace };
        if !self.environment.config().allows_secret_in(namespace, object_namespace, &self.operator_namespace) {
            let message = format!(
                "{field}: Secrets in namespace {namespace} may not be used; move the Secret, or add the namespace to the config's secretNamespaces"
            );
            return Err(Problem::stalled(reason::REFERENCE_NOT_ALLOWED, message));
        }
        let identity = self.secrets.identity((namespace.to_owned(), secret.name.clone()), age).await;
        let identity =
            identity.map_err(|problem| Problem { message: format!("{field}: {}", problem.message), ..problem })?;
        // A role is assumed with the operator's own rights, so whoever can write a Secret must not choose it freely.
        if let (Identity::Role { arn, .. }, false) = (&identity, namespace == self.operator_namespace) {
            self.check_role(arn, field)?;
        }
        Ok(identity)
    }

    fn check_role(&self, arn: &str, field: &str) -> Result<(), Problem> {
        if self.environment.config().allows_role(arn) {
            return Ok(());
        }
        Err(Problem::stalled(
            reason::REFERENCE_NOT_ALLOWED,
            format!("{field}: the role {arn} may not be used; add it to the config's allowedRoleArns"),
        ))
    }
}
