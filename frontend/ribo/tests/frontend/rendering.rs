//! How diagnostics are drawn, whatever they point at.

use ribo_frontend::{Diagnostic, Source};

use crate::{check, rendered};

#[test]
fn columns_count_characters_after_a_byte_order_mark() {
    let report =
        rendered(&check("\u{feff}fn main() { print(\"größe\" ++ x); }\r\nfn f() { y }\r\n"));
    assert!(report.contains("main.ribo:1:30") && report.contains("main.ribo:2:10"), "{report}");
}

#[test]
fn a_long_line_is_cut_and_keeps_its_true_column() {
    let padding = "1 + ".repeat(2_000);
    let report = rendered(&check(&format!("fn main() {{ print({padding}x + {padding}1); }}")));
    assert!(report.contains("main.ribo:1:8019"), "{report}");
    insta::assert_snapshot!(report);
}

#[test]
fn a_failure_shows_its_code_and_places_in_several_files() {
    let [inner, outer] =
        [("a.ribo", "\n1 / n"), ("b.ribo", "a.f(0)")].map(|(name, text)| Source::new(name, text));
    let failure = Diagnostic::error("division by zero").with_code("division_by_zero");
    let failure = failure.with_label(&inner, 1..6, "").with_label(&outer, 0..6, "called here");
    insta::assert_snapshot!(failure.with_note("in `f`\ncalled by `main`").with_help("check `n`"));
}

#[test]
fn colour_is_optional_and_never_comes_from_the_input() {
    let source = Source::new("a\u{1b}[31m", "\u{1b}[2J");
    let diagnostic =
        Diagnostic::warning("\u{1b}[1m").with_label(&source, 0..1, "\u{1b}").with_help("\u{1b}");
    assert!(!diagnostic.render(false).contains('\u{1b}'));
    assert!(diagnostic.render(true).contains("\u{1b}[33m"));
}

#[test]
fn any_range_can_be_drawn() {
    for text in ["", "\u{feff}", "\u{feff}é\r\n\n\u{2028}b\r", "\n"] {
        let source = Source::new("file", text);
        for (start, end) in (0..16).flat_map(|start| (0..16).map(move |end| (start, end))) {
            let diagnostic = Diagnostic::error("bad").with_label(&source, start..end, "first");
            let report = diagnostic.with_label(&source, end..start, "second").to_string();
            assert!(report.contains(&source.location(start)), "{text:?} {start}..{end}\n{report}");
        }
    }
}

#[test]
fn a_diagnostic_needs_no_place() {
    assert_eq!(
        Diagnostic::error("no luck").with_help("try again").to_string(),
        "error: no luck\n  help: try again\n"
    );
}
