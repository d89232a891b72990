//! The methods of [`Aws`](super::Aws) that tests call. What they add or edit bypasses AWS's checks and the call log.

mod access;
mod cluster;
mod resources;
mod traffic;
