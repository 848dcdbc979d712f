//! Damages the test programs at random. The frontend must answer without a panic, and whatever it
//! accepts must be well typed: it may fail when it runs, but only in a way that ribo programs can.

use std::path::Path;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use ribo_engine::{Limits, Tier, codes};

use crate::{PROGRAMS, program, run};

const PROPER_FAILURES: [&str; 10] = [
    codes::BUDGET_EXHAUSTED,
    codes::CAST_OUT_OF_RANGE,
    codes::COUNT_OUT_OF_RANGE,
    codes::DEPTH_EXCEEDED,
    codes::DIVISION_BY_ZERO,
    codes::FAILED,
    codes::OVERFLOW,
    codes::INDEX_OUT_OF_RANGE,
    codes::MEMORY_EXHAUSTED,
    codes::NOT_FOUND,
];

/// Each program's words and punctuation marks, without its comments.
static PIECES: LazyLock<Vec<Vec<String>>> = LazyLock::new(|| {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let split = |name: &&str| {
        let text = std::fs::read_to_string(program(name)).unwrap();
        let code = text.lines().filter_map(|line| line.split("//").next());
        let characters: Vec<_> = code.flat_map(|line| line.chars().chain(['\n'])).collect();
        characters
            .chunk_by(|&a, &b| is_word(a) && is_word(b) || b.is_whitespace())
            .map(String::from_iter)
            .collect()
    };
    PROGRAMS.iter().map(split).collect()
});

fn compile_and_run(text: &str) {
    match ribo_frontend::compile(
        Path::new("mutant.ribo"),
        |_| Ok(text.to_owned()),
        Default::default(),
        &Default::default(),
    ) {
        Err(errors) => {
            assert!(errors.iter().all(|error| error.to_string().contains(".ribo:")), "{errors:?}")
        }
        Ok(compiled) => {
            let limits =
                Limits { steps: Some(200_000), memory: Some(64 << 20), ..Limits::default() };
            let (_, fault) = run::run(&compiled.artifact, Tier::Interp, limits);
            assert!(
                fault.as_ref().is_none_or(|fault| PROPER_FAILURES.contains(&fault.code())),
                "{fault:?} in\n{text}"
            );
        }
    }
}

proptest! {
    #[test]
    fn a_damaged_program_is_refused_or_well_typed(choice: Index, at: Index, from: Index, removed in 0..3_usize, inserted in 0..3_usize) {
        let original = choice.get(&PIECES);
        let (at, from) = (at.index(original.len() - 2), from.index(original.len() - 2));
        let pieces = [&original[..at], &original[from..from + inserted], &original[at + removed..]];
        compile_and_run(&pieces.concat().concat());
    }

    #[test]
    fn random_bytes_are_refused(bytes: Vec<u8>) {
        compile_and_run(&format!("fn main() {{ {} }}", String::from_utf8_lossy(&bytes)));
    }
}
