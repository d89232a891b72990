use std::time::Instant;

use super::capital_id;
use super::error::{Error, refuse};
use super::iam::{Identity, Session, not_allowed};
use super::request::{Reply, Request};
use super::world::World;
use super::xml::{Xml, timestamp, xml};

pub(super) const VERSION: &str = "2011-06-15";
pub(super) const NAMESPACE: &str = "https://sts.amazonaws.com/doc/2011-06-15/";

pub(super) fn answer(world: &mut World, request: &Request) -> Reply {
    let call = request.call;
    match call.action.as_str() {
        "GetCallerIdentity" => {
            Ok(xml().text("Arn", caller_arn(request)).text("UserId", "AIDASANDBOX").text("Account", &call.account))
        }
        "AssumeRole" => assume_role(world, request),
        "AssumeRoleWithWebIdentity" => {
            request.params.require("WebIdentityToken")?;
            Ok(assume_role(world, request)?.text("Audience", "openshift"))
        }
        other => refuse!("InvalidAction", "Could not find operation {other} for version {VERSION}"),
    }
}

fn caller_arn(request: &Request) -> String {
    let arn = &request.call.principal;
    if arn.contains(":role/") { session_arn(arn, "session") } else { arn.clone() }
}

fn session_arn(role_arn: &str, session_name: &str) -> String {
    format!("{}/{session_name}", role_arn.replacen(":iam:", ":sts:", 1).replacen(":role/", ":assumed-role/", 1))
}

fn assume_role(world: &mut World, request: &Request) -> Reply {
    let (role, name) = (request.params.require("RoleArn")?, request.params.require("RoleSessionName")?);
    if !(2..=64).contains(&name.len()) || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_+=,.@-".contains(c)) {
        refuse!(
            "ValidationError",
            "Value '{name}' at 'roleSessionName' failed to satisfy constraint: [\\w+=,.@-]{{2,64}}"
        );
    }
    let account =
        world.iam.roles.get(role).ok_or_else(|| Error::denied(request.call, &not_allowed("sts:AssumeRole")))?;
    let lifetime = world.settings.session_lifetime;
    let token = capital_id("dummy", 64);
    let session = Session { token: token.clone(), expires: Instant::now() + lifetime };
    let key = world.iam.issue(Identity { account: account.clone(), arn: role.into(), session: Some(session) });
    let credentials = xml()
        .text("AccessKeyId", key.access_key_id)
        .text("SecretAccessKey", key.secret_access_key)
        .text("SessionToken", token)
        .text("Expiration", timestamp(jiff::Timestamp::now() + lifetime));
    let user = xml().text("AssumedRoleId", format!("AROASANDBOX:{name}")).text("Arn", session_arn(role, name));
    Ok(xml().node("Credentials", credentials).node("AssumedRoleUser", user))
}

/// Elastic Load Balancing answers in the same form.
pub(super) fn document(action: &str, request_id: &str, namespace: &str, result: Xml) -> String {
    let body =
        xml().node(&format!("{action}Result"), result).node("ResponseMetadata", xml().text("RequestId", request_id));
    body.into_document(&format!("{action}Response"), Some(namespace))
}
