//! The compute IR on every tier.

#[cfg(feature = "jit")]
mod adaptive;
mod conformance;
mod differential;
mod limits;
