//! Forth programs, from source text to output, on every tier.

mod cases;

use ribo::forth::{Forth, Stream};
use ribo::{Error, Tier};

/// What a program printed, or why it failed.
fn run_with(forth: &Forth, source: &str, input: &str) -> Result<String, Error> {
    let mut output = Vec::new();
    forth
        .run("test.fth", source, &mut Stream { input: input.as_bytes(), output: &mut output })
        .result?;
    Ok(String::from_utf8_lossy(&output).into())
}

fn on(tier: Tier) -> Forth {
    Forth { tier, ..Forth::default() }
}
