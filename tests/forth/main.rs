//! Forth programs, from source text to output, on every tier.

mod cases;
mod command;
mod errors;
mod generated;
mod later_words;
mod lowering_limits;
mod words;

use ribo::forth::{Forth, Stream};
use ribo::{Error, Tier};

/// What a program printed, or why it failed.
fn run_with(forth: &Forth, source: &str, input: &str) -> Result<String, Error> {
    let mut output = Vec::new();
    let mut terminal = Stream { input: input.as_bytes(), output: &mut output };
    forth.run("test.fth", source, &mut terminal).result?;
    Ok(String::from_utf8_lossy(&output).into())
}

fn on(tier: Tier) -> Forth {
    Forth { tier, ..Forth::default() }
}

/// What a program printed, or the code of its error.
fn outcome(forth: &Forth, source: &str) -> Result<String, String> {
    run_with(forth, source, "").map_err(|error| match error {
        Error::Failed(failure) => failure.fault.code().to_owned(),
        other => other.to_string(),
    })
}

#[track_caller]
fn prints(source: &str, expected: &str) {
    for tier in Tier::ALL {
        match run_with(&on(tier), source, "") {
            Ok(output) => assert_eq!(output, expected, "on {tier:?}"),
            Err(error) => panic!("on {tier:?}: {error}"),
        }
    }
}

#[track_caller]
fn fails(source: &str, code: &str) {
    for tier in Tier::ALL {
        assert_eq!(outcome(&on(tier), source), Err(code.into()), "on {tier:?}: {source:.200}");
    }
}
