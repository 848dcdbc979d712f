//! `ribo fmt`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use ribo::{Diagnostic, Error, Formatted, Kind};
use ribo_diagnostics::lines;
use similar::TextDiff;

use crate::context::Context;
use crate::files::{replace, sources};
use crate::options::{Resources, explained};

const STANDARD_INPUT: &str = "<stdin>";

/// The most lines, and characters in a line, that `--check` shows of a file.
const DIFF_LINES: usize = 20;
const DIFF_WIDTH: usize = 160;

#[derive(Args)]
#[command(after_help = "Example:\n  ribo fmt src")]
pub struct Fmt {
    /// Sources, or folders to search for .ribo files; `-` formats standard input to standard output
    /// [default: the current folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Write nothing: show the first change to each file, and fail if there is any
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    resources: Resources,
}

impl Fmt {
    pub fn execute(self, context: &mut Context) -> Result<(), Error> {
        let terminal = &mut context.terminal;
        let (streams, paths): (Vec<_>, Vec<_>) = self.paths.into_iter().partition(|it| it == "-");
        let mut files = match paths.is_empty() && !streams.is_empty() {
            true => Vec::new(),
            false => sources::find(&paths)?,
        };
        files.extend(streams.into_iter().next());
        if files.is_empty() {
            terminal.report(&[Diagnostic::warning("there is no .ribo file to format")]);
        }

        let (limits, mut unformatted) = (self.resources.for_kind(Kind::Source), 0);
        for path in &files {
            let is_stream = path == "-";
            let name = if is_stream { Path::new(STANDARD_INPUT) } else { path };
            let formatted = match is_stream {
                true => Formatted::within(STANDARD_INPUT, io::stdin().lock(), limits),
                false => Formatted::of_file_within(path, limits),
            };
            match formatted.map_err(explained) {
                Err(error) => terminal.report(&error.diagnostics()),
                Ok(formatted) if is_stream && !self.check => {
                    terminal.out.write_all(formatted.after.as_bytes()).map_err(Error::Output)?;
                }
                Ok(formatted) if !formatted.is_changed() => {}
                Ok(formatted) if self.check => {
                    unformatted += 1;
                    terminal.print(first_change(name, &formatted))?;
                }
                Ok(formatted) => {
                    if let Err(error) = replace::contents(path, formatted.after.as_bytes()) {
                        let message = format!("cannot write {}: {error}", path.display());
                        terminal.report(&[Diagnostic::error(message)]);
                    }
                }
            }
        }
        let files = match unformatted {
            0 => return Ok(()),
            1 => "1 file is".to_owned(),
            count => format!("{count} files are"),
        };
        Err(Diagnostic::error(format!("{files} not formatted")).with_help("run `ribo fmt`").into())
    }
}

/// `file:line`, and the start of a diff from there.
fn first_change(name: &Path, Formatted { before, after }: &Formatted) -> String {
    let before = before.trim_start_matches('\u{feff}');
    let same = lines::lines(before).zip(after.lines()).take_while(|(old, new)| old == new).count();
    // A diff is quadratic, so it gets little more than can be shown.
    let [old, new] = [before, after]
        .map(|text| Vec::from_iter(lines::lines(text).skip(same).take(10 * DIFF_LINES)));
    let diff = TextDiff::from_slices(&old, &new);
    let Some(hunk) = diff.grouped_ops(1).into_iter().next() else {
        return format!("{}: only its line endings or its byte order mark differ", name.display());
    };
    let mut changes = hunk.iter().flat_map(|op| diff.iter_changes(op));
    let mut shown = format!("{}:{}:", name.display(), same + 1);
    for change in changes.by_ref().take(DIFF_LINES) {
        let line = change.value();
        let cut = if line.chars().nth(DIFF_WIDTH).is_some() { "…" } else { "" };
        shown += &format!("\n{}{line:.DIFF_WIDTH$}{cut}", change.tag());
    }
    shown + if changes.next().is_some() { "\n…" } else { "" }
}
