//! The limits on source programs. `docs/limits.md` lists them; a refusal names the one it hit.

/// How deeply expressions, patterns and types may nest. A chain of operators, method calls or
/// `else if`s nests once for each link.
pub const NESTING: u32 = 10_000;

/// How many parts a type may have when written out in full.
pub const TYPE_SIZE: u32 = 1_000;

/// How many type parameters one item may have.
pub const TYPE_PARAMETERS: usize = 255;

/// How many pattern comparisons may go into deciding that one `match` is exhaustive.
pub const MATCH_WORK: usize = 20_000_000;

/// How many files one program may have, which also ends endless chains of imports.
pub const MODULES: usize = 10_000;

/// The longest source file, in bytes.
pub const SOURCE_BYTES: usize = 1 << 30;

/// The largest width or precision in a format specification, as in Rust.
pub const FORMAT_WIDTH: u32 = 65_535;

/// How many errors, and how many warnings, one run reports.
pub const DIAGNOSTICS: usize = 50;

/// Runs one level of a recursive walk, on a fresh piece of stack if this one is running out. The
/// margin also covers the walks over types, which [`TYPE_SIZE`] bounds.
pub fn recurse<T>(step: impl FnOnce() -> T) -> T {
    ribo_stack::with_room(1 << 20, step)
}
