//! Runs ribo programs on every tier: those in `programs/`, and the samples in the manual.
//!
//! A program states its outcome in comments. Each `//> text` is the next line that it prints, and
//! `//! code` or `//! code: part of the message` marks the line at which it fails. A line `//---`
//! separates programs in one file.

mod aliases;
mod allocations;
mod counted_rows;
#[cfg(feature = "jit")]
mod crossings;
mod formatted;
mod generated;
mod manual;
mod matches;
mod mutations;
mod overflows;
mod rows;
mod run;
mod spilled;
mod states;
mod templates;

use std::path::{Path, PathBuf};

fn program(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/language/programs").join(name)
}

fn verify_file(name: &str) {
    let path = program(name);
    for text in std::fs::read_to_string(&path).unwrap().split("//---\n") {
        assert!(text.contains("//>") || text.contains("//!"), "{name} expects nothing");
        run::verify(&path, text, |other| std::fs::read_to_string(other));
    }
}

macro_rules! programs {
    ($($name:ident),+) => {
        const PROGRAMS: &[&str] = &[$(concat!(stringify!($name), ".ribo")),+];

        $(#[test]
        fn $name() {
            verify_file(concat!(stringify!($name), ".ribo"));
        })+
    };
}

programs! {
    arrays, assignment, characters, closures, collections, control, dates, decimals, dicts, early_release, equality, failures,
    floats, forms, groups, in_place, in_place_forms, inout, integers, items, json, methods, numbers, options,
    order, ordering, overflow, patterns, predicated, regexes, scanning, showing, sorting, streams, tail_calls, text_parts, texts, unsigned
}

#[test]
fn modules() {
    verify_file("modules/main.ribo");
    verify_file("modules/items.ribo");
}

#[test]
fn every_program_is_listed() {
    for entry in std::fs::read_dir(program("")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        assert!(name == "modules" || PROGRAMS.contains(&&*name), "{name} is never run");
    }
}

/// Past a number of variants, the JIT no longer tells them apart.
#[test]
fn an_enum_of_many_variants_is_built_and_matched() {
    let each = |arm: fn(usize) -> String| (1..600).map(arm).collect::<String>();
    let source = format!(
        "enum E {{ V0, {} }}
        fn make(i: Int) -> E {{ match i {{ {} _ => V0 }} }}
        fn read(e: E) -> Int {{ match e {{ {} V0 => -1 }} }}
        fn main() {{ print([0, 1, 513, 599].map(make).map(read)); }} //> [-1, 2, 1026, 1198]",
        each(|k| format!("V{k}(Int), ")),
        each(|k| format!("{k} => V{k}(i), ")),
        each(|k| format!("V{k}(x) => x + {k}, ")),
    );
    run::verify(Path::new("many.ribo"), &source, |other| std::fs::read_to_string(other));
}
