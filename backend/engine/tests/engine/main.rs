//! The compute IR on every tier.

mod conformance;
