//! Any text as a Forth session, which goes on after an error as the prompt does.

#![no_main]

use std::io;

use ribo::Tier;
use ribo::forth::{Forth, Stream};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let forth = Forth { tier: Tier::Interp, limits: ribo_fuzz::LIMITS, ..Forth::default() };
    let mut terminal = Stream { input: &b"12 DUP\nword"[..], output: io::sink() };
    let report = forth.session("main.fth", &mut terminal, |session| {
        for line in String::from_utf8_lossy(bytes).lines() {
            session.interpret(line).inspect_err(ribo_fuzz::render).ok();
        }
        Ok(())
    });
    report.result.unwrap();
});
