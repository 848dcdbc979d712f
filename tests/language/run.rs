//! Compiles and runs one program, and compares what happens with what its comments say.

use std::io;
use std::path::Path;

use ribo_engine::{Entry, Fault, Grants, Limits, Runner, Setting, Tier};
use ribo_frontend::{Options, Source};
use ribo_ir::program::{Overlay, Role};
use ribo_ir::{Artifact, MemoryRepository};

pub fn verify(path: &Path, text: &str, read_import: impl Fn(&Path) -> io::Result<String>) {
    let read = |file: &Path| if file == path { Ok(text.to_owned()) } else { read_import(file) };
    let compiled = ribo_frontend::compile(
        path,
        read,
        Options { exports: false, tests: true },
        &Default::default(),
    );
    let diagnostics = compiled.as_ref().map_or_else(|errors| errors, |compiled| &compiled.warnings);
    assert!(
        diagnostics.is_empty(),
        "{}",
        diagnostics.iter().map(ToString::to_string).collect::<String>()
    );
    let artifact = compiled.unwrap().artifact;

    let expected: Vec<_> =
        text.lines().filter_map(|line| Some(line.split_once("//> ")?.1)).collect();
    let failure = (1..)
        .zip(text.lines())
        .find_map(|(number, line)| Some((number, line.split_once("//! ")?.1)));
    for tier in Tier::ALL {
        let (output, fault) = run(&artifact, tier, Limits::default());
        for (index, (found, expected)) in output.lines().zip(&expected).enumerate() {
            assert_eq!(found, *expected, "line {} of the output on {tier:?}", index + 1);
        }
        match (fault, failure) {
            (None, None) => {}
            (Some(fault), Some((line, failure))) => {
                let (code, message) = failure.split_once(": ").unwrap_or((failure, ""));
                let found =
                    (fault.code(), fault.message().contains(message), line_of(&fault, &artifact));
                assert_eq!(found, (code, true, Some(line)), "{fault:?} on {tier:?} in\n{text}");
            }
            (fault, _) => panic!("expected {failure:?}, but got {fault:?} on {tier:?} in\n{text}"),
        }
        assert_eq!(output.lines().count(), expected.len(), "on {tier:?}:\n{output}");
    }
}

/// Runs `main`, if it takes no arguments, and the tests. Gives the output and the first failure.
pub fn run(artifact: &Artifact, tier: Tier, limits: Limits) -> (String, Option<Fault>) {
    let program = &artifact.program;
    let main = program.signature.iter().filter(|signature| signature.parameters.is_empty());
    let tests = artifact
        .functions()
        .unwrap()
        .into_iter()
        .filter(|(_, function)| function.role == Role::Test);
    let tests = tests
        .map(|(path, _)| Entry { path: (*path).into(), ..Entry::call(program.bindings[&path], 0) });
    let entries: Vec<_> = main.map(|_| Entry::call(program.root, 0)).chain(tests).collect();

    let roots = entries.iter().map(|entry| entry.expression).collect();
    let setting = Setting::new(roots, Grants::all_paths());
    let mut runner = Runner::new(setting, tier, None);
    let repository = Overlay::new(artifact.clone(), MemoryRepository::default());
    let mut output = String::new();
    let mut evaluate =
        |entry| runner.evaluate(&repository, &mut output, limits, entry, &[]).result.err();
    let fault = entries.iter().find_map(&mut evaluate);
    (output, fault)
}

/// The line of the innermost place in the trace that has one.
fn line_of(fault: &Fault, artifact: &Artifact) -> Option<usize> {
    let spans = artifact.spans().unwrap();
    let span = fault.trace().iter().find_map(|site| spans.get(&site.path, site.occurrence))?;
    let source = artifact.sources().unwrap().swap_remove(span.file as usize);
    Some(Source::new(source.name, source.text).position(span.start as usize).0)
}
