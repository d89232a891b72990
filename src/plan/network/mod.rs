//! The VPC and the subnets that the endpoint is in.

mod discovery;
mod subnets;
mod vpc;

pub(super) use self::subnets::choose_subnets;
pub(super) use self::vpc::{allowed_vpcs, choose_vpc};
