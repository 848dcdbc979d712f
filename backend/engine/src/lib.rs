//! Runs the compute IR on the best tier.
