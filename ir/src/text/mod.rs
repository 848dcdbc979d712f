//! The text form of the IR (`.rir`), described in `docs/ir.md`.
//!
//! Any artifact prints, in text that is linear in its entities, and reads back to the same hashes.
//! A node has its own syntax only if that syntax says all that its entity does; anything else is
//! written as a raw `entity`.
//!
//! ```
//! let artifact = ribo_ir::text::parse("double.rir", "fn double(x) = x * 2; root = @double(x: 21);")?;
//! let listing = ribo_ir::text::print(&artifact)?;
//! assert_eq!(listing.text, "fn double = fn(x) => x * 2;\n\nroot = @double(x: 21);\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod parse;
mod print;
mod syntax;

pub use parse::{MAX_NESTING, ParseError, parse, parse_within};
pub use print::{Listing, Piece, print, print_paths, print_within};
