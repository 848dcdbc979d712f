//! The frontend from source text to diagnostics. What programs do when they run is tested in the
//! root package, under `tests/language`.

mod api;
mod budget;
mod declarations;
mod format;
mod hints;
mod inout;
mod limits;
mod lines;
mod modules;
mod names;
mod patterns;
mod rendering;
mod streams;
mod syntax;
mod types;
mod warnings;

use std::io;
use std::path::Path;

use ribo_frontend::Diagnostic;

const ROOT: &str = "main.ribo";

/// Reads from a text that starts with the root file. A line `--- name` starts another file.
fn files(text: &str) -> impl FnMut(&Path) -> io::Result<String> {
    let mut parts = text.split("\n--- ");
    let root = parts.next().map(|root| (ROOT, root));
    let files: Vec<_> =
        root.into_iter().chain(parts.filter_map(|part| part.split_once('\n'))).collect();
    move |path| {
        let file = files.iter().find(|(name, _)| Path::new(name) == path);
        file.map(|(_, text)| (*text).to_owned()).ok_or(io::ErrorKind::NotFound.into())
    }
}

fn check(text: &str) -> Vec<Diagnostic> {
    ribo_frontend::check(Path::new(ROOT), files(text), &Default::default())
}

fn rendered(diagnostics: &[Diagnostic]) -> String {
    diagnostics.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n")
}

/// Makes a test of each source, whose snapshot shows it above its diagnostics.
macro_rules! snapshots {
    ($($name:ident: $source:expr,)+) => {$(
        #[test]
        fn $name() {
            let source = $source.trim_start_matches('\n');
            let diagnostics = $crate::check(source);
            assert!(!diagnostics.is_empty(), "the source was accepted");
            let report = format!("{source}\n----\n{}", $crate::rendered(&diagnostics));
            insta::with_settings!({ omit_expression => true }, { insta::assert_snapshot!(report) });
        }
    )+};
}

use snapshots;
