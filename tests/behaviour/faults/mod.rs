//! Crashes, faults and careless input leak nothing and lose nothing. `docs/guarantees.md` is the index.

mod batch;
mod crash;
mod tenant;
