//! What the targets do with a program that was accepted.

use std::io;

use ribo::language::Built;
use ribo::{Error, Kind, Limits, Program, Run, Store, Tier};
use ribo_ir::Artifact;
use ribo_ir::program::Type;

/// Low enough that an endless program does not hold the fuzzer up.
pub const LIMITS: Limits =
    Limits { steps: Some(20_000), depth: None, memory: Some(16 << 20), timeout: None };

/// Interprets the program as `ribo run` would, and gives the code of its failure.
pub fn run(artifact: Artifact) -> Option<String> {
    let parameters = artifact.program.signature.iter().flat_map(|it| &it.parameters);
    let arguments = Vec::from_iter(parameters.map(|(_, ty)| sample(ty).to_owned()));
    let run = Run { tier: Tier::Interp, limits: LIMITS, ..Run::new(Kind::Source) };
    let built = Built { artifact, warnings: Vec::new() };
    let result = Program::install(Kind::Bundle, built, &Store::in_memory().unwrap())
        .and_then(|program| run.execute(&program, &arguments, &mut io::sink()).result);
    let error = result.err()?;
    render(&error);
    error.code().map(str::to_owned)
}

/// Messages stay short whatever the input.
pub fn render(error: &Error) {
    for diagnostic in error.diagnostics() {
        let text = diagnostic.to_string();
        assert!(text.chars().count() < 10_000, "{text}");
    }
}

fn sample(ty: &Type) -> &'static str {
    match ty {
        Type::Bool => "true",
        Type::Array(_) | Type::Set(_) | Type::Stream(_) => "[]",
        Type::Dict(..) | Type::Named(..) => "{}",
        _ => "3",
    }
}
