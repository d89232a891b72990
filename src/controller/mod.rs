//! The controllers: one driver, and for each kind a reconciler that gives it what is particular to that kind.

pub mod acceptance;
mod driver;
pub(crate) mod dry_run;
pub mod endpoint;
mod endpoint_service;
mod reconciler;
mod shared;
pub mod template;

#[cfg(test)]
pub(crate) use self::driver::run_with;
pub(crate) use self::reconciler::Reconciler;
pub(crate) use self::shared::Dependencies;

macro_rules! register {
    ($endpoint:ty; $($other:ty),*) => {
        /// What the operator runs.
        pub const ALL: &[crate::operator::Controller] = &[driver::controller::<$endpoint>(), $(driver::controller::<$other>()),*];
        /// The kinds besides VpcEndpoint, for the commands.
        pub(crate) const OTHER_KINDS: &[dry_run::OtherKind] = &[$(dry_run::OtherKind::of::<$other>()),*];
    };
}

register!(endpoint::EndpointReconciler; acceptance::AcceptanceReconciler, template::TemplateReconciler, endpoint_service::ServiceReconciler);
