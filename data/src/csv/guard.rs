//! Keeps a spreadsheet from taking a text for a formula, by a leading apostrophe that the reader
//! takes off again. A text that only looks as if it had that guard gets one too.
//!
//! | Text | `=1+1` | `+49 30 1` | `-12.50` | `'=1+1` | `'tis` |
//! |---|---|---|---|---|---|
//! | Cell | `'=1+1` | `'+49 30 1` | `-12.50` | `''=1+1` | `'tis` |

pub const GUARD: char = '\'';

pub fn is_needed(text: &str) -> bool {
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let is_plain_number = |rest: &str| rest.splitn(2, '.').all(is_digits);
    starts_formula(text) && !text.strip_prefix('-').is_some_and(is_plain_number)
}

#[inline(always)]
pub fn remove(cell: &str) -> &str {
    match cell.strip_prefix(GUARD) {
        Some(text) if starts_formula(text) => text,
        _ => cell,
    }
}

/// In an optional column an empty cell is `None`. So there each `Some` around nothing is a guard:
/// `Some("")` and `Some(None)` are `'`, which a spreadsheet shows as an empty text. A text of only
/// apostrophes gets those guards too.
pub fn is_only_guards(text: &str) -> bool {
    text.chars().all(|character| character == GUARD)
}

fn starts_formula(text: &str) -> bool {
    text.trim_start_matches(GUARD).starts_with(['=', '+', '-', '@', '\t', '\r'])
}
