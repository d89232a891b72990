//! The Go operator takes no Lease, so no replica leads while a pod of it exists.

use k8s_openapi::api::core::v1::Pod;
use kube::{Api, ResourceExt};
use tokio::sync::watch;

use super::Context;
use crate::api::OPERATOR_NAME;
use crate::model::Availability;
use crate::watch::Cache;

/// Both operators' pods have the label `name`. Only this one's manifests add this label.
const OWN_LABEL: &str = "app.kubernetes.io/name";

/// A pod that has the operator's name and has not ended. One that is being deleted may still be acting.
#[derive(Clone, PartialEq)]
struct OperatorPod {
    has_own_label: bool,
    template_hash: Option<String>,
}

/// Keeps `is_gone` up to date. Never returns.
pub(super) async fn follow(ctx: &Context, is_gone: watch::Sender<bool>) {
    let own_name = std::env::var("POD_NAME").or_else(|_| std::env::var("HOSTNAME")).unwrap_or_default();
    let pods = Cache::<Option<OperatorPod>>::default().observed_by(ctx.metrics.watch_observer());
    let reported = std::cell::RefCell::new(None);
    let changed = || {
        // Where only the image was changed, this operator's own pods lack the label too.
        let own = pods.get(&ctx.namespace, &own_name).flatten();
        let is_other = |pod: &OperatorPod| !pod.has_own_label && own.as_ref() != Some(pod);
        let other =
            pods.all().into_iter().find(|(_, pod)| pod.as_ref().is_some_and(is_other)).map(|((_, name), _)| name);
        let news = match (&other, pods.availability()) {
            (_, Availability::Forbidden) => {
                Some("may not list Pods, so cannot check that the Go operator has stopped".to_owned())
            }
            (Some(name), _) => Some(format!("pod {name} may be the Go operator; doing nothing until it is gone")),
            _ => None,
        };
        if reported.replace(news.clone()) != news {
            news.inspect(|news| tracing::warn!("{news}"));
        }
        match pods.availability() {
            // What was last known stands.
            Availability::Unknown | Availability::Failing => {}
            Availability::Listed => drop(is_gone.send_replace(other.is_none())),
            Availability::Forbidden | Availability::KindAbsent => drop(is_gone.send_replace(true)),
        }
    };
    pods.follow(Api::<Pod>::namespaced(ctx.kube.clone(), &ctx.namespace), slim, |_| changed()).await;
}

fn slim(pod: Pod) -> Option<OperatorPod> {
    let label = |key: &str| pod.labels().get(key).map(String::as_str);
    let has_ended =
        matches!(pod.status.as_ref().and_then(|status| status.phase.as_deref()), Some("Succeeded" | "Failed"));
    (label("name") == Some(OPERATOR_NAME) && !has_ended).then(|| OperatorPod {
        has_own_label: label(OWN_LABEL) == Some(OPERATOR_NAME),
        template_hash: label("pod-template-hash").map(String::from),
    })
}
