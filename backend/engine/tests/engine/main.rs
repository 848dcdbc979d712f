//! The compute IR on every tier.

mod conformance;
mod differential;
mod limits;
