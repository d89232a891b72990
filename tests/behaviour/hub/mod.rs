//! One set of endpoints for many VPCs.

mod profiles;
mod rules;
mod zones;

use sandbox::aws::{Calls, Fault, Moment, Profile, Service};
use sandbox::kubernetes::Object;
use sandbox::spec::Spec;
use sandbox::wait::eventually;
use sandbox::{Cluster, Sandbox};
use serde_json::json;

use crate::options::becomes;

const STS: &str = "sts.us-gov-east-1.amazonaws.com";

async fn start(sandbox: &Sandbox) -> Cluster {
    sandbox
        .cluster("hub")
        .private_dns()
        .config(json!({"allowedRoleArns": [sandbox::spokes::ROLES]}))
        .proxied()
        .start()
        .await
}

#[tokio::test]
async fn a_spoke_loses_the_name_before_it_loses_its_rule_and_holds_up_no_other() {
    let leave = async |call: &str| {
        let sandbox = Sandbox::new();
        let (aws, spoke, cluster) = (&sandbox.aws, sandbox.add_spoke(1), start(&sandbox).await);
        aws.add_service(Service::aws("sts"));
        let (joined, left) = if call == "DisassociateResourceFromProfile" {
            let id = aws.add_profile(Profile::new(&spoke.vpc_id, &[])).id;
            (json!({"enablePrivateDns": true, "profileIds": [id]}), json!({"profileIds": null}))
        } else {
            [json!([spoke.entry()]), json!([])]
                .map(|it| json!({"customDns": {"serviceZones": {"associatedVpcs": it}}}))
                .into()
        };
        let (for_spokes, local) = ("10.0.0.0/8", "10.0.200.0/24");
        let from = |block| json!({"fromPort": 443, "cidrIp": block});
        let rules = json!({"ingressRules": [{"fromPort": 443}, from(for_spokes), from(local)], "egressRules": [from(for_spokes)]});
        let (object, status) =
            cluster.create_ready("sts", &Spec::of_hub("sts").with(joined).security_group(rules)).await;
        let dropped = async || {
            let rules = aws.rules_of(&status.security_group_id).into_iter().map(|rule| rule.source.to_string());
            rules.filter(|source| [for_spokes, local].contains(&source.as_str())).collect::<Vec<_>>()
        };
        assert_eq!(dropped().await.len(), 3);

        let outage = aws.inject(Calls::to(call), Fault::ServerError);
        object
            .patch_spec(Spec(left).security_group(json!({"ingressRules": [{"fromPort": 443}], "egressRules": []})).0)
            .await;
        eventually(call, async || outage.hits() > 0).await;
        becomes([for_spokes], dropped).await;
        tokio::time::sleep(sandbox::A_WHILE).await;
        assert!(aws.can_connect_from(&spoke.vpc_id, STS).is_ok());
        outage.lift();
        eventually("the rule to go", async || dropped().await.is_empty()).await;
    };
    tokio::join!(leave("DisassociateResourceFromProfile"), leave("DisassociateVPCFromHostedZone"));
}

/// Kills the operator just after AWS has taken this call, which `cause` leads to, and loses the object's status.
async fn crash_at(sandbox: &Sandbox, cluster: &Cluster, action: &str, cause: impl Future<Output = Object>) -> Object {
    let gate = sandbox.aws.hold(Calls::to(action).first(1), Moment::AfterApplying);
    let object = cause.await;
    eventually(action, async || gate.held().is_some()).await;
    cluster.operator.kill();
    drop(gate);
    object.patch_status(json!(null)).await;
    object
}
