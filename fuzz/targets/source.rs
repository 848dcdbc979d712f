//! Any bytes as a ribo source. What the checker accepts must lower, and must be well typed: it may
//! fail when it runs, but not in a way that only ill-formed IR can. What the formatter accepts
//! must come out in a form that it leaves alone.

#![no_main]

use std::io;
use std::path::Path;

use ribo::{Error, Formatted, codes};
use ribo_frontend::{Options, Source};

const ROOT: &str = "main.ribo";

const ILL_FORMED: [&str; 6] = [
    codes::INTERNAL_ERROR,
    codes::INVALID_EXPRESSION,
    codes::MISSING_ARGUMENT,
    codes::SCOPE_UNREACHABLE,
    codes::TYPE_MISMATCH,
    codes::UNKNOWN_TYPE,
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = ribo_frontend::dump_ast(
        &Source::new(ROOT, String::from_utf8_lossy(bytes)),
        &Default::default(),
    );
    if let Ok(Formatted { after, .. }) = Formatted::new(ROOT, bytes) {
        let again = Formatted::new(ROOT, &after).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(again.after, after);
    }
    let read = |path: &Path| {
        (path == Path::new(ROOT)).then_some(bytes).ok_or(io::Error::from(io::ErrorKind::NotFound))
    };
    match ribo_frontend::compile(
        Path::new(ROOT),
        read,
        Options { exports: true, tests: true },
        &Default::default(),
    ) {
        Err(errors) => ribo_fuzz::render(&Error::Program(errors)),
        Ok(compiled) => {
            ribo_fuzz::render(&Error::Program(compiled.warnings));
            let code = ribo_fuzz::run(compiled.artifact);
            assert!(code.as_deref().is_none_or(|code| !ILL_FORMED.contains(&code)), "{code:?}");
        }
    }
});
