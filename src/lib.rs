//! The operator as a library.

#![warn(unused_crate_dependencies)]

pub mod api;
pub mod aws;
mod backoff;
pub mod cli;
pub mod clock;
pub mod cluster;
mod compat;
pub mod config;
pub mod controller;
pub mod document;
pub mod model;
pub mod operator;
pub mod plan;
mod probe;
#[cfg(test)]
mod simulation;
mod watch;
