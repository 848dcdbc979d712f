use std::collections::BTreeSet;
use std::ops::Range;

use proptest::prelude::*;
use ribo_ir::program::ROOT;
use ribo_ir::text::{self, MAX_NESTING};
use ribo_ir::{Arithmetic, Artifact, Builder, Data, Entity, MAX_DATA_DEPTH, Node, Program};

use crate::{TOUR, generate, path_of, program};

/// Gives the text.
pub fn assert_reads_back(artifact: &Artifact) -> String {
    let printed = text::print(artifact).unwrap().text;
    let read = program(&printed);
    let content = |it: &Artifact| {
        let mut hashes: BTreeSet<_> = it.entities.keys().copied().collect();
        it.program.parts().for_each(|part| _ = hashes.remove(&part));
        let Program { root, signature, bindings, .. } = it.program.clone();
        (root, signature, bindings, hashes, it.functions().unwrap())
    };
    assert_eq!(content(&read), content(artifact), "{printed}");
    printed
}

#[test]
fn the_tour_prints_readably() {
    insta::assert_snapshot!(assert_reads_back(&program(TOUR)));
}

#[test]
fn a_byte_order_mark_and_carriage_returns_change_nothing() {
    let windows = format!("\u{feff}{}", TOUR.replace('\n', "\r\n"));
    assert_eq!(program(&windows).program.root, program(TOUR).program.root);
    assert_eq!(program("// a\rroot = 1; // b\r").program.root, program("root = 1;").program.root);
}

#[test]
fn characters_that_could_disguise_code_are_refused() {
    for (source, start) in [("root = 1; // a\u{2028}b", 14), ("root = \"a\u{202e}\";", 9)] {
        let error = text::parse("a.rir", source).unwrap_err();
        assert!(error.message.contains("invisible character U+202"), "{error}");
        assert_eq!(error.range, start..start + 3);
    }
}

#[test]
fn operators_bind_as_usual() {
    let root = |expression: &str| program(&format!("root = {expression};")).program.root;
    assert_eq!(root("a - b - c * d.e as int"), root("(a - b) - (c * ((d.e) as int))"));
    assert_eq!(root("not a < b and c or d"), root("((not (a < b)) and c) or d"));
    assert_eq!(root("f(a, b).0.1"), root("((f($1: b, $0: a)).0).1"));
}

#[test]
fn sharing_is_named_and_depth_is_cut() {
    for (levels, is_shared) in [(60, true), (20_000, false)] {
        let mut b = Builder::new();
        let one = b.literal(1);
        let root = (0..levels).fold(one, |inner, _| {
            b.arithmetic(Arithmetic::Sub, if is_shared { inner } else { one }, inner)
        });
        let printed = assert_reads_back(&b.finish(root).unwrap().artifact);
        assert!(printed.len() < levels * if is_shared { 40 } else { 500 }, "{}", printed.len());
    }
}

#[test]
fn wide_nodes_read_back() {
    let listed = |item: &str| {
        Vec::from_iter((0..10_000).map(|n| item.replace('?', &n.to_string()))).join(",")
    };
    let (bindings, numbers, fields) = (listed("x? = ?"), listed("?"), listed("k?: ?"));
    assert_reads_back(&program(&format!(
        "root = let {bindings} in f([{numbers}], {{{fields}}}, {numbers});"
    )));
}

#[test]
fn the_manuals_example_reads() {
    let example =
        include_str!("../../../docs/ir.md").split("```").find_map(|it| it.strip_prefix("rir"));
    assert_reads_back(&program(example.unwrap()));
}

#[test]
fn references_deep_inside_deep_data_read_back() {
    let mut artifact = Artifact::new(Program::new(generate::dangling()), []);
    for _ in 0..6 {
        let hash = Data::from(artifact.program.root);
        let data = (0..MAX_DATA_DEPTH).fold(hash, |inner, _| Data::Array(vec![inner]));
        artifact.program.root = artifact.insert(Entity::new("test/deep", data));
    }
    assert_reads_back(&artifact);
}

#[test]
fn pieces_lead_to_the_source_of_what_they_show() {
    // Printed text is its own source once it is read back, so each piece must be its own span.
    let artifact = program(&text::print(&program(TOUR)).unwrap().text);
    let (listing, spans) = (text::print(&artifact).unwrap(), artifact.spans().unwrap());
    let bare = |range: Range<usize>| listing.text[range].trim_matches(['(', ')']);
    let inline: Vec<_> =
        listing.pieces.iter().filter(|p| !bare(p.range.clone()).starts_with("&s")).collect();
    assert!(inline.len() > 100);
    for piece in inline {
        let span = spans.get(&piece.path, piece.occurrence).unwrap();
        assert_eq!(bare(span.range()), bare(piece.range.clone()), "{piece:?}");
    }
}

#[test]
fn chosen_paths_print_alone() {
    let artifact = program("fn a = @b; fn b = 1; root = @a;");
    let only = |chosen: &str| {
        text::print_paths(&artifact, |path| path == chosen, &Default::default()).unwrap().text
    };
    assert_eq!(only(path_of(&artifact, "a")), "fn a = @b;\n");
    assert_eq!(only(ROOT), "root = @a;\n");
}

#[test]
fn misnamed_code_prints_as_it_is() {
    let mut artifact = program("fn a = 1; root = @a;");
    let (path, two) = (path_of(&artifact, "a").to_owned(), Node::Literal(2.into()).to_entity());
    artifact.program.bindings.insert(path.clone(), two.hash());
    artifact.insert(two);
    let printed = text::print(&artifact).unwrap().text;
    assert!(printed.contains(&format!("bind \"{path}\" = 2;")), "{printed}");
    assert!(text::parse("test.rir", &printed).is_err());
}

#[test]
fn errors_name_their_cause_and_place() {
    let sources = [
        "",
        "1 + 2",
        "root = 1",
        "root = 1; root = 2;",
        "root = (1 + ;",
        "root = a < b < c;",
        "root = @missing(1);",
        "root = &later; def &later = 1;",
        "root = let tree = 1 in 2;",
        "root = f(a: 1, a: 2);",
        "root = [1, x];",
        "root = {a: 1, \"a\": 2};",
        "root = \"é\\q\";",
        "root = \"open;",
        "root = 18446744073709551616;",
        "root = -x;",
        "root = #12;",
        "root = 1 § 2;",
        "root = x as text;",
        "fn f = 1; fn f = 2; root = 0;",
        "fn f = [ref(@f)]; root = 0;",
        "bind \"a/../b\" = 1; root = 0;",
        "bind \"code/f\" = 1; root = 0;",
    ];
    let report = sources.map(|source| {
        let error = text::parse("test.rir", source).unwrap_err();
        let (before, marked) = (&source[..error.range.start], &source[error.range.clone()]);
        let (indent, marks) =
            (" ".repeat(before.chars().count()), "^".repeat(marked.chars().count().max(1)));
        format!("{source}\n{indent}{marks} {error}\n")
    });
    insta::assert_snapshot!(report.join("\n"));
}

#[test]
fn nesting_past_the_limit_is_refused() {
    for opening in ["(", "not ", "fn() => ", "[", "[ref(", "a + f("] {
        let source = format!("root = {}", opening.repeat(MAX_NESTING * 10));
        let error = text::parse("test.rir", &source).unwrap_err();
        assert!(error.message.contains("levels deep"), "{opening}: {error}");
    }
    let source = format!("signature () -> {}", "[".repeat(MAX_NESTING * 10));
    assert!(text::parse("test.rir", &source).unwrap_err().message.contains("levels deep"));
}

proptest! {
    #[test]
    fn any_entities_read_back(artifact in generate::artifact()) {
        assert_reads_back(&artifact);
    }

    #[test]
    fn an_error_in_damaged_text_has_a_place(start in 0..TOUR.len(), length in 0..20usize, new in ".{0,2}") {
        let source = format!("{}{new}{}", &TOUR[..start], &TOUR[TOUR.len().min(start + length)..]);
        match text::parse("test.rir", &source) {
            Ok(artifact) => drop(assert_reads_back(&artifact)),
            Err(error) => prop_assert!(source.get(error.range).is_some()),
        }
    }
}
