//! What every step of a VpcEndpoint's plan uses.
//!
//! A step is a function of the [`Context`], which it can only read, of its arguments, and of its own [`StatusPart`].
//! It returns an [`Outcome`].

mod context;
mod drift;
mod findings;
#[cfg(test)]
pub(super) mod fixture;
mod missing_service;
mod outcome;
mod reads;

pub(super) use self::context::Context;
pub(super) use self::drift::DriftPolicy;
pub(super) use self::findings::{Findings, Judgement};
pub(super) use self::outcome::{Draft, Outcome, StatusPart, status_part};
