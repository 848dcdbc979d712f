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

/// The same for each part of its patterns, where only warnings depend on the answer.
pub const MATCH_WORK_PER_PATTERN: usize = 500;

/// How many files one program may have, which also ends endless chains of imports.
pub const MODULES: usize = 10_000;

/// The longest source file, in bytes.
pub const SOURCE_BYTES: usize = 1 << 30;

/// The largest width or precision in a format specification, as in Rust.
pub const FORMAT_WIDTH: u32 = 65_535;

/// How many errors, and how many warnings, one run reports.
pub const DIAGNOSTICS: usize = 50;

// What the budget is charged, in bytes. `tests/frontend/budget` compares the charges with the
// memory that is really taken.

/// A token, with its share of the syntax tree and of the parser's stack.
pub const TOKEN_BYTES: usize = 128;
/// A typed expression or pattern, with the checks and uses that are noted for it.
pub const HIR_NODE_BYTES: usize = 160;
/// An item, apart from its name and its body.
pub const ITEM_BYTES: usize = 512;
/// A node of the toolkit's tree, apart from its names.
pub const TREE_NODE_BYTES: usize = 192;
/// What writing a token out again takes, for the formatter or an outline.
pub const PRINTED_TOKEN_BYTES: usize = 256;

/// Runs one level of a recursive walk, on a fresh piece of stack if this one is running out. The
/// margin also covers the walks over types, which [`TYPE_SIZE`] bounds.
pub fn recurse<T>(step: impl FnOnce() -> T) -> T {
    ribo_stack::with_room(1 << 20, step)
}
