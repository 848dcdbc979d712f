//! Compiles the compute IR to native code.
//!
//! ```text
//! resolved form ─ specialise ─► MIR ─ passes ─► MIR ─ emit ─► CLIF ─ Cranelift ─► image ─ load ─► code
//! ```
//!
//! The IR is untyped, so code is made for the *shapes* of the arguments that it is first entered
//! with, and for all that those reach. Inference is sound, so nothing is ever deoptimised: other
//! arguments get another entry, up to a cap, past which one general entry serves them all.

mod compile;
mod emit;
mod entries;
mod image;
mod listing;
mod mir;
mod native;
mod passes;
mod shape;
mod specialise;
mod speculation;
mod target;

pub use compile::Counts;
pub use entries::{Effort, Jit, Ready};
pub use listing::{Listing, Trace};
use ribo_runtime::Limits;
use serde::Serialize;
pub use shape::{Domain, Values, are_small};

/// Which limits the code enforces. Without any, it only guards the stack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Mode {
    /// Also for a timeout, since the clock is read when fuel runs out.
    pub counts_steps: bool,
    pub limits_depth: bool,
}

impl From<Limits> for Mode {
    fn from(limits: Limits) -> Self {
        Self {
            counts_steps: limits.steps.is_some() || limits.timeout.is_some(),
            limits_depth: limits.depth.is_some(),
        }
    }
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("these types have no sequences of unknown length")
}
