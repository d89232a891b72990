//! The watch cache: a local copy of the objects of a kind that may be absent, forbidden, or installed later.

pub(crate) mod cache;
pub(crate) mod stream;

pub(crate) use self::cache::Cache;
pub(crate) use self::stream::{Observer, Update, Watch};

/// A page is in memory whole while it is read, and the API server lets one object have 1.5 MB.
pub(crate) const PAGE_SIZE: u32 = 20;
