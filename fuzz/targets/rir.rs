//! Any text as text IR. What reads must print, read back to the same hashes, and go into a bundle.

#![no_main]

use ribo_ir::{Artifact, bundle, text};

libfuzzer_sys::fuzz_target!(|source: &str| {
    let artifact = match text::parse("main.rir", source) {
        Ok(artifact) => artifact,
        Err(error) => return assert!(source.get(error.range).is_some()),
    };
    let printed = text::print(&artifact).unwrap().text;
    let again = text::parse("main.rir", &printed).unwrap_or_else(|it| panic!("{it}:\n{printed}"));
    let meaning = |it: &Artifact| {
        let ribo_ir::Program { root, signature, bindings, .. } = it.program.clone();
        (root, signature, bindings, it.functions().unwrap())
    };
    assert_eq!(meaning(&again), meaning(&artifact), "{printed}");
    if let Ok(bytes) = bundle::encode(&artifact) {
        assert_eq!(bundle::decode(&bytes).unwrap().program, artifact.program);
    }
    ribo_fuzz::run(artifact);
});
