//! The compute IR on every tier.

#[cfg(feature = "jit")]
mod adaptive;
mod checked;
mod conformance;
mod differential;
mod evaluator;
mod limits;
mod specification;
