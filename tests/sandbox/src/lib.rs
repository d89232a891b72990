//! The sandbox.

pub mod aws;
