//! Compiling is under the engine's limits on memory and time.

use std::sync::Arc;
use std::time::Duration;

use ribo::platform::InMemory;
use ribo::{Engine, Limits, Tuning, codes};

use crate::{code, compile};

const ORDINARY: &str = "pub fn total(n: Int) -> Int { range(n).sum() }";

#[test]
fn a_source_that_needs_too_much_memory_is_refused() {
    let engine = Engine::new().unwrap();
    let engine = engine.with_limits(Limits { memory: Some(1 << 20), ..Engine::DEFAULT_LIMITS });
    let uses = "if let T = t { print(1); }".repeat(200);
    let source =
        format!("const T: Text = \"{}\"; pub fn f(t: Text) {{ {uses} }}", "x".repeat(1 << 20));
    let error = engine.compile(&source).err().unwrap();
    assert_eq!(error.code(), Some(codes::MEMORY_EXHAUSTED));
    assert_eq!(error.diagnostics()[0].labels[0].source.name(), "script.ribo");
    assert_eq!(compile(&engine, ORDINARY).call::<i64>("total", &4).unwrap(), 6);
}

#[test]
fn a_program_of_any_kind_that_takes_too_long_is_refused() {
    let platform = Arc::new(InMemory { tick: Duration::from_secs(4), ..InMemory::default() });
    let hurried = Engine::new().unwrap().with_tuning(Tuning { platform, ..Tuning::default() });
    compile(&hurried, ORDINARY);

    let source: String =
        (0..1_000).map(|k| format!("pub fn f{k}(n: Int) -> Int {{ n / {k} }}")).collect();
    let script = compile(&Engine::new().unwrap(), &source);
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in [
        ("a.ribo", source.into_bytes()),
        ("a.rir", ribo::ir::text::print(script.artifact()).unwrap().text.into_bytes()),
        ("a.ribx", ribo::ir::bundle::encode(script.artifact()).unwrap()),
    ] {
        let path = folder.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(code(hurried.load(&path).map(drop)), codes::TIMEOUT, "{name}");
    }
}
