//! The one way to AWS, beneath the limiter and the batcher. The SDK is one transport, and the simulation another.

use std::time::Duration;

use aws_credential_types::Credentials;
use futures::future::BoxFuture;

use super::{Permit, Session};
use crate::aws::limiter::Lane;
use crate::model::{Answer, Call, Failure, Filters, Query};
use crate::plan::{Action, Receipt};

pub type Reply<'a, T> = BoxFuture<'a, Result<T, Failure>>;

pub trait Transport: Send + Sync {
    fn default_region(&self) -> BoxFuture<'_, Option<String>>;

    /// New credentials, and the time until they should be renewed.
    fn credentials<'a>(&'a self, session: &'a Session) -> Reply<'a, (Credentials, Duration)>;

    /// The account's id, and the caller's ARN if that was given.
    fn identify<'a>(&'a self, session: &'a Session) -> Reply<'a, (String, Option<String>)>;

    /// `notes` are the transport's own, kept from one round of a read to the next.
    fn read<'a>(
        &'a self,
        from: Reading<'a>,
        query: &'a Query,
        filters: &'a Filters,
        notes: &'a mut Notes,
    ) -> Reply<'a, Answer>;

    /// Makes one call for all of these, which are of one variant. Only what [`Session::write`] batches has more than one.
    fn write<'a>(&'a self, permit: Permit<'a>, actions: &'a [Action]) -> Reply<'a, Receipt>;
}

pub type Notes = Option<String>;

/// As whom a read is made, and how urgently.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub session: &'a Session,
    pub lane: Lane,
    pub expects_denial: bool,
}

impl<'a> Reading<'a> {
    /// Waits for the account's rate limit.
    pub async fn permit(self, call: Call) -> Result<Permit<'a>, Failure> {
        let mut permit = self.session.permit(call, self.lane).await?;
        permit.expects_denial = self.expects_denial;
        Ok(permit)
    }
}
