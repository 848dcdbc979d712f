//! Compiles the compute IR to native code.
//!
//! ```text
//! resolved form ─ specialise ─► MIR ─ passes ─► MIR ─ emit ─► CLIF ─ Cranelift ─► image ─ load ─► code
//! ```
//!
//! The IR is untyped, so code is made for the *shapes* of the arguments that it is first entered
//! with, and for all that those reach. Inference is sound, so nothing is ever deoptimised: other
//! arguments get another entry, up to a cap, past which one general entry serves them all.
//!
//! Each module uses only those above it in this table. To add a pass, see `passes/mod.rs`.
//!
//! | Module | Job |
//! |---|---|
//! | `encoding` | Bytes for the cache |
//! | `target` | The processor, and the guard around Cranelift |
//! | `shape` | The abstract domain of the inference |
//! | `mir` | The optimiser's typed SSA form |
//! | `specialise` | From the resolved form to the MIR, inferring shapes |
//! | `passes` | The optimiser |
//! | `speculation` | What code for a running loop assumes about its integers |
//! | `image` | Relocatable machine code |
//! | `native` | Loading and entering code, and the helpers that it calls |
//! | `emit` | From the MIR to Cranelift's IR |
//! | `compile`, `listing` | An image, or text for people, from the MIR |
//! | `entries` | [`Jit`]: finding or making the code for a call |

mod compile;
mod emit;
mod encoding;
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
pub use entries::{CompileJob, CompileQueue, Effort, Jit, Ready};
pub use listing::{Frequency, Listing, Mark, Trace};
pub use shape::{Domain, Values, are_small};

#[expect(unsafe_code, reason = "this crate works on values")]
// SAFETY: values go only to native code and back to the evaluation that called it.
const HEAP: ribo_runtime::HeapAccess = unsafe { ribo_runtime::HeapAccess::new() };
