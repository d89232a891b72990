//! Crashes, faults and careless input leak nothing and lose nothing. `docs/design/guarantees.md` is the index.

mod api_server;
mod aws_errors;
mod bad_items;
mod bad_reads;
mod batch;
mod crash;
mod crash_point;
mod deletion;
mod identities;
mod index;
mod input;
mod limits;
mod lost_state;
mod new_endpoint;
mod provider;
mod replicas;
mod scenario;
mod stage;
mod tampering;
mod tenant;
