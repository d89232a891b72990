//! The operator as a library.

pub mod api;
pub mod cli;
pub mod config;
pub mod controller;
pub mod document;
pub mod operator;
