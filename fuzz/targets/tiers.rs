//! The bytes as the choices of the engine's generator of programs, on which the tiers must agree.

#![no_main]

#[path = "../../backend/engine/tests/engine/differential/compare.rs"]
mod compare;
#[path = "../../backend/engine/tests/engine/differential/generate.rs"]
mod generate;

libfuzzer_sys::fuzz_target!(|input: (bool, Option<u8>, u64, &[u8])| {
    let (is_metered, depth, cut, choices) = input;
    let depth = depth.map(|depth| u64::from(depth % 16));
    compare::compare(&generate::generate(choices), is_metered, depth, cut)
        .unwrap_or_else(|difference| panic!("{difference}"));
});
