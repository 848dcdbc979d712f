//! Analyses that passes share. They read a function and change nothing.

pub mod alias;
pub mod counters;
pub mod drains;
pub mod escape;
pub mod induction;
pub mod interval;
pub mod updates;
