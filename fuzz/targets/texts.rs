//! Any three lines as a pattern, a text and a third operand, for the library's parsers. They may
//! refuse them, but what they give must keep the promises in `texts.ribo`.

#![no_main]

use std::sync::LazyLock;

use ribo::{Engine, Script, Tier, codes};

/// How a bad pattern, format or zone fails, and how too much work does.
const REFUSALS: [&str; 4] =
    [codes::FAILED, codes::OVERFLOW, codes::BUDGET_EXHAUSTED, codes::MEMORY_EXHAUSTED];

static SCRIPT: LazyLock<Script> = LazyLock::new(|| {
    let engine = Engine::new().unwrap().with_tier(Tier::Interp).with_limits(ribo_fuzz::LIMITS);
    engine.compile(include_str!("texts.ribo")).unwrap_or_else(|error| panic!("{error}"))
});

libfuzzer_sys::fuzz_target!(|input: &str| {
    let mut lines = input.splitn(3, '\n');
    let [pattern, text, other] = [(); 3].map(|()| lines.next().unwrap_or_default());
    for (name, _) in SCRIPT.functions() {
        match SCRIPT.call::<Vec<bool>>(name, (pattern, text, other)) {
            Ok(promises) => assert!(!promises.contains(&false), "{name}: {promises:?}"),
            Err(error) => {
                ribo_fuzz::render(&error);
                assert!(error.code().is_some_and(|code| REFUSALS.contains(&code)), "{error}");
            }
        }
    }
});
