//! What a whole artifact holds: its functions, their hashes and their spans.

use std::collections::BTreeMap;

use ribo_ir::MemoryRepository;
use ribo_lower::{Artifact, Expr, Function, Module, Role, Span};

use crate::harness::program;
use crate::shorthand::*;

fn triangle(module: &mut Module, name: &str, offset: u32) -> Function {
    let (function, [n, i, total]) = (module.declare(name), locals(module, ["n", "i", "total"]));
    let span = Span { file: 0, start: offset, end: offset + 1 };
    let each = count_to(module, i, n, increase(total, i).at(span));
    module.define(function, [n], Expr::block([let_(total, 0), each], total.get()));
    function
}

fn paths(artifact: &Artifact) -> BTreeMap<String, String> {
    artifact
        .functions()
        .unwrap()
        .into_iter()
        .map(|(path, function)| (function.name, path))
        .collect()
}

#[test]
fn only_what_the_root_and_the_exports_reach_is_lowered() {
    let mut module = Module::new();
    let [used, exported, _] =
        ["used", "exported", "unused"].map(|name| triangle(&mut module, name, 0));
    module.declare("never defined");
    module.export(exported, Role::Exported, None);
    let artifact = module.finish(used.get(), None).unwrap();

    let (paths, functions) = (paths(&artifact), artifact.functions().unwrap());
    assert!(paths.keys().eq(["exported", "exported.loop1", "used", "used.loop1"]));
    assert_eq!(functions[&paths["exported"]].role, Role::Exported);
    assert_eq!(functions[&paths["used.loop1"]].owner.as_ref(), Some(&paths["used"]));
    ribo_ir::code::check(&artifact.program.bindings, &artifact).unwrap();
}

#[test]
fn an_unrelated_edit_changes_no_hash() {
    let lower = |neighbours: u32| {
        let mut module = Module::new();
        for index in 0..neighbours {
            let neighbour = triangle(&mut module, &format!("neighbour{index}"), index);
            module.export(neighbour, Role::Exported, None);
        }
        let kept = triangle(&mut module, "kept", 100 * neighbours);
        paths(&module.finish(kept.get(), None).unwrap())
    };
    let (before, after) = (lower(0), lower(3));
    assert_eq!(before.len(), 2);
    assert!(before.iter().all(|(name, path)| after[name] == *path));
}

#[test]
fn a_failure_leads_back_to_its_span_and_its_calls() {
    let span = |start| Span { file: 0, start, end: start + 1 };
    let failing = program(["n"], |module, [n]| {
        let [inner, invert] = ["inner", "invert"].map(|name| module.declare(name));
        let i = module.local("i");
        module.define_inline(invert, [n], div(1, n).at(span(90)));
        let each = count_to(module, i, n, print(invert.call([sub(1, i)]).at(span(10))));
        module.define(inner, [n], Expr::block([each.at(span(20))], print(n)));
        add(inner.call([n.get()]).at(span(30)), 1).at(span(40))
    });
    let spans = failing.artifact.spans().unwrap();
    for run in failing.run_in(MemoryRepository::default, &[5.into()]) {
        let fault = run.result.unwrap_err();
        let starts = fault.trace().iter().map(|site| spans.get(&site.path, site.occurrence));
        assert_eq!(starts.collect::<Vec<_>>(), [10, 20, 30].map(|start| Some(span(start))));
    }
}
