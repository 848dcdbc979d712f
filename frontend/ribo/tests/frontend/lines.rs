//! What ends a line, and the invisible characters that could disguise code.

use std::path::Path;

use crate::{ROOT, check, files, rendered};

const ENDINGS: [&str; 2] = ["\r\n", "\r"];

#[test]
fn every_line_ending_gives_the_same_program() {
    let source = "// one\nfn main() {\n    // two\n    print(\"a\nb\"); /* c\n*/\n}\n";
    let bindings = |source: &str| {
        let compiled = ribo_frontend::compile(
            Path::new(ROOT),
            files(source),
            Default::default(),
            &Default::default(),
        );
        compiled.unwrap().artifact.program.bindings
    };
    for ending in ENDINGS {
        assert_eq!(bindings(&source.replace('\n', ending)), bindings(source), "{ending:?}");
    }
}

#[test]
fn every_line_ending_gives_the_same_diagnostics() {
    for source in [
        "// one\n\nfn main() {\n    print(x);\n}\n",
        "fn main() {\n    let a = 1\n    let b = a;\n    print(b)\n    (1, 2);\n}\n",
        "fn main() {\n    if true {\n        print(1);\n}\n\nfn f() {}\n",
        "fn main() {\n    # note\n    print(\"${1:5\n}\", y);\n}\n",
        "fn main() {\n    print(\"a);\n    print(\"b\");\n}\n",
    ] {
        let expected = rendered(&check(source));
        assert!(expected.contains("error"), "{source}");
        for ending in ENDINGS {
            assert_eq!(rendered(&check(&source.replace('\n', ending))), expected, "{ending:?}");
        }
    }
}

#[test]
fn characters_that_could_disguise_code_are_refused_by_name() {
    for (line, character, column) in [
        ("// a\u{2028}check();", "U+2028", 5),
        ("// a\u{2029}check();", "U+2029", 5),
        ("// a\u{85}check();", "U+0085", 5),
        ("// a\u{c}check();", "U+000C", 5),
        ("// a\u{202e}b", "U+202E", 5),
        ("/*\u{202e} } \u{2066}if ok\u{2069} \u{2066} only */", "U+202E", 3),
        ("/* \u{2067}a\n\u{2069} */", "U+2067", 4),
        ("print(\"user\u{2066}\u{202c}\");", "U+2066", 12),
        ("print(\"\u{202b}${1}\u{202c}\");", "U+202B", 8),
    ] {
        let report = rendered(&check(&format!("fn main() {{\n{line}\n}}")));
        let place = format!("main.ribo:2:{column} ");
        assert!(report.contains(character) && report.contains(&place), "{line:?}\n{report}");
    }
}

#[test]
fn right_to_left_writing_is_fine() {
    let source = "// \u{2067}שלום \u{202a}a\u{2069} \u{200f}\u{c}
        fn main() { print(\"\u{202b}مرحبا\u{202c} \u{2028} \\u{202e}\"); /* \u{2029} */ }";
    assert_eq!(check(source), []);
}
