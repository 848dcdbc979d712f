//! Any text as a ribo source in an editor, which asks all that it can. The analysis must report what
//! the compiler does, and every range that it gives must be one that an editor can use.
//!
//! A backtick marks the cursor, which is otherwise at the end. What follows a line `---` is the
//! file that every import finds.

#![no_main]

use std::io;
use std::path::Path;

use ribo_frontend::Source;
use ribo_frontend::analysis::{self, Analysis, Edit, File};

const ROOT: &str = "main.ribo";

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (main, imported) = input.split_once("\n---\n").unwrap_or((input, ""));
    let (text, cursor) = (main.replacen('`', "", 1), main.find('`').unwrap_or(main.len()));
    let (root, budget) = (Path::new(ROOT), Default::default());
    let mut read = |path: &Path| -> io::Result<Vec<u8>> {
        Ok(if path == root { &text } else { imported }.into())
    };

    let analysis = Analysis::new(root, &mut read, &budget);
    let errors = Vec::from_iter(analysis.problems().iter().filter(|it| it.diagnostic.is_error()));
    let expected = ribo_frontend::check(root, read, &budget);
    assert_eq!(errors.is_empty(), !expected.iter().any(|it| it.is_error()));
    analysis.problems().iter().flat_map(|it| &it.fixes).for_each(|fix| check_edits(&fix.edits));
    if let Some(file) = analysis.file(root) {
        ask_about_file(file);
        ask_at(file, cursor);
    }

    let found = analysis::complete(root, root, cursor, &mut read, &budget);
    assert!(text.get(found.word).is_some());
    if let Some(call) = analysis::signature(root, root, cursor, &mut read, &budget) {
        assert!(call.params.into_iter().all(|it| call.description.code.get(it).is_some()));
    }
    for item in analysis::outline(&Source::new(ROOT, &*text), &budget) {
        for it in item.members.iter().chain([&item]) {
            assert!(it.range.start <= it.name_range.start && it.name_range.end <= it.range.end);
        }
    }
});

fn ask_about_file(file: File) {
    let (text, highlights) = (file.source().text(), file.highlights());
    assert!(highlights.is_sorted_by(|a, b| a.range.end <= b.range.start));
    for highlight in highlights {
        assert!(text.get(highlight.range.clone()).is_some());
        file.hover(highlight.range.start);
    }
    assert!(file.inferred_types(0..text.len()).iter().all(|it| text.is_char_boundary(it.0)));
    if file.problems().any(|problem| file.unknown(problem).is_some()) {
        check_edits(&file.importing("a").edits);
    }
}

fn ask_at(file: File, cursor: usize) {
    file.hover(cursor);
    file.test_at(cursor);
    file.compile_function(cursor, &Default::default());
    for place in file.definition(cursor).into_iter().chain(file.type_definitions(cursor)) {
        assert!(place.source.text().get(place.range.clone()).is_some());
        file.references(&place);
    }
    if let Ok(renaming) = file.renaming(cursor) {
        check_edits(&file.rename(&renaming, "fresh"));
    }
}

fn check_edits(edits: &[Edit]) {
    assert!(edits.iter().all(|it| it.place.source.text().get(it.place.range.clone()).is_some()));
    assert!(edits.is_sorted_by(|a, b| a.place.range.end <= b.place.range.start));
}
