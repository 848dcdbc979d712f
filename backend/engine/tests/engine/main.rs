//! The compute IR on every tier.

#[cfg(feature = "jit")]
mod adaptive;
mod checked;
mod conformance;
mod differential;
mod limits;
mod specification;
