//! The operator as a library.

pub mod api;
pub mod aws;
pub mod cli;
pub mod clock;
pub mod cluster;
pub mod config;
pub mod controller;
pub mod document;
pub mod model;
pub mod operator;
pub mod plan;
