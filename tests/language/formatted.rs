//! The formatter's promises, on the repository's programs and on generated ones, with white space and
//! comments strewn between their tokens. `RIBO_CASES` and `RIBO_SEED` work as in `generated`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;
use ribo_frontend::Options;
use ribo_ir::Hash;
use walkdir::WalkDir;

use crate::generated;

const SHOWN_TO_USERS: [&str; 5] =
    ["examples", "benches/apps", "benches/data", "benches/programs", "frontend/ribo/src/library"];

const SPACES: &[&str] = &[" ", "\n", "\t", "   ", "\r\n", " \n    "];

/// Each `#` becomes a number of its own.
const COMMENTS: &[&str] = &[
    "\n\n\n",
    " // #\n",
    " // #  \r\n\r\n",
    "\n// #\n",
    "\n\n/// #\n// #\n\n",
    " /* # */ ",
    " /*#*//* # /* é */ */",
    " /* # */\n",
    " /* # */ // #\n",
    "\n/* # */ ",
    "\n/* # */\n",
    " /* #\n   more */ ",
    "\n  /* #\n\n   * more\n  */\n",
    " /* # is a comment that is long enough to push what follows it past the margin */ ",
];

#[derive(Clone, Debug)]
struct Program {
    path: PathBuf,
    text: String,
}

static PROGRAMS: LazyLock<Vec<Program>> = LazyLock::new(|| {
    let folders = SHOWN_TO_USERS.into_iter().chain(["tests/language/programs"]);
    let programs = folders.flat_map(files_in).flat_map(|Program { path, text }| {
        let parts = text.split("//---\n");
        Vec::from_iter(parts.map(|text| Program { path: path.clone(), text: text.to_owned() }))
    });
    programs.collect()
});

#[test]
fn the_examples_the_benchmarks_and_the_library_are_formatted() {
    for Program { path, text } in SHOWN_TO_USERS.into_iter().flat_map(files_in) {
        assert!(format(&text) == text, "{} is not formatted", path.display());
    }
}

#[test]
fn formatting_a_program_as_it_is_written_changes_no_hash() {
    let mut compiled = 0;
    for Program { path, text } in &*PROGRAMS {
        let (formatted, before) = (format(text), hashes(path, text));
        assert_eq!(format(&formatted), formatted);
        assert_eq!(hashes(path, &formatted), before, "{}", path.display());
        compiled += usize::from(before.is_some());
    }
    assert!(compiled > 50, "{compiled}");
}

#[test]
fn formatting_is_idempotent_and_keeps_comments_and_hashes() {
    let gaps = (any::<Index>(), select(COMMENTS));
    let cases = (programs(), prop::collection::vec(gaps, 0..150));
    let result = TestRunner::new(generated::config(60)).run(&cases, |(program, gaps)| {
        let mut pieces = Vec::from_iter(pieces(&program.text).map(str::to_owned));
        let places = Vec::from_iter((0..pieces.len()).filter(|&at| !pieces[at].trim().is_empty()));
        for (number, (at, gap)) in gaps.iter().enumerate() {
            pieces[*at.get(&places)].insert_str(0, &gap.replace('#', &number.to_string()));
        }
        let source = pieces.concat();
        let formatted = format(&source);
        prop_assert_eq!(comments(&formatted), comments(&source));
        let again = format(&formatted);
        prop_assert!(again == formatted, "{}", difference(&formatted, &again));
        prop_assert_eq!(hashes(&program.path, &formatted), hashes(&program.path, &program.text));
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
}

#[test]
fn spacing_makes_no_difference() {
    let cases = (programs(), prop::collection::vec(select(SPACES), 1..40));
    let result = TestRunner::new(generated::config(60)).run(&cases, |(program, spaces)| {
        let is_token = |piece: &&str| !piece.trim().is_empty() && !is_comment(piece);
        let tokens = Vec::from_iter(pieces(&program.text).filter(is_token));
        let spaced = tokens.iter().zip(spaces.iter().cycle()).flat_map(|(&it, &space)| [it, space]);
        let (plain, strewn) = (format(&tokens.join(" ")), format(&String::from_iter(spaced)));
        prop_assert!(plain == strewn, "{}", difference(&plain, &strewn));
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
}

fn programs() -> impl Strategy<Value = Program> {
    let generated = prop::collection::vec(any::<u8>(), 0..260)
        .prop_map(|it| Program { path: "generated.ribo".into(), text: generated::program(&it) });
    prop_oneof![2 => select(&PROGRAMS[..]), 1 => generated]
}

fn files_in(folder: &str) -> Vec<Program> {
    let entries = WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
    let paths = entries.sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let sources = paths.filter(|path| path.extension() == Some("ribo".as_ref()));
    let files = Vec::from_iter(
        sources.map(|path| Program { text: fs::read_to_string(&path).unwrap(), path }),
    );
    assert!(!files.is_empty(), "{folder}");
    files
}

fn format(text: &str) -> String {
    let formatted = ribo::Formatted::new("main.ribo", text);
    formatted.unwrap_or_else(|error| panic!("{error}\n{text}")).after
}

/// Those of the root and of every function. The library's files do not compile by themselves.
fn hashes(root: &Path, text: &str) -> Option<(Hash, BTreeMap<String, Hash>)> {
    let read = |path: &Path| if path == root { Ok(text.into()) } else { fs::read(path) };
    let mut options = Options::default();
    (options.exports, options.tests) = (true, true);
    let program =
        ribo_frontend::compile(root, read, options, &Default::default()).ok()?.artifact.program;
    Some((program.root, program.bindings))
}

fn difference(old: &str, new: &str) -> String {
    similar::TextDiff::from_lines(old, new).unified_diff().to_string()
}

/// The lines of each, which may be indented anew.
fn comments(text: &str) -> Vec<Vec<&str>> {
    let comments = pieces(text).filter(|piece| is_comment(piece));
    comments.map(|comment| comment.lines().map(str::trim).collect()).collect()
}

fn is_comment(piece: &str) -> bool {
    piece.starts_with("//") || piece.starts_with("/*")
}

/// Tokens, comments and single spaces, found without the lexer that the formatter relies on.
fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let piece;
        (piece, text) = text.split_at(piece_length(text)?);
        Some(piece)
    })
}

fn piece_length(text: &str) -> Option<usize> {
    const SIGNS: &str = "..= ++= <<= >>= +%= -%= *%= +% -% *% .. -> => == != <= >= && || ++ << >> += -= *= /= %= &= ^= |=";
    let first = text.chars().next()?;
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let word_end =
        |from: usize| text[from..].find(|c| !is_word(c)).map_or(text.len(), |n| from + n);
    let mut end = first.len_utf8();
    if text.starts_with("//") {
        end = text.find('\n').unwrap_or(text.len());
    } else if text.starts_with("/*") {
        end = 2;
        while !text[end..].starts_with("*/") {
            let rest = &text[end..];
            end += if rest.starts_with("/*") {
                piece_length(rest)?
            } else {
                rest.ceil_char_boundary(1)
            };
        }
        end += 2;
    } else if let Some((fence, _)) = text.strip_prefix('r').and_then(|rest| rest.split_once('"'))
        && fence.bytes().all(|byte| byte == b'#')
    {
        end = fence.len() + 2;
        end += text[end..].find(&format!("\"{fence}"))? + fence.len() + 1;
    } else if first == '\'' {
        // A label is a word that no second quote follows.
        end = if text.starts_with("'\\") {
            text[3..].find('\'')? + 3
        } else {
            word_end(text.ceil_char_boundary(2))
        };
        end += usize::from(text[end..].starts_with('\''));
    } else if first == '"' {
        let mut open_braces = 0;
        while open_braces > 0 || !text[end..].starts_with('"') {
            let rest = &text[end..];
            let (change, length) = match rest.as_bytes() {
                [b'\\', ..] => (0, 2),
                [b'$', b'{', ..] => (1, 2),
                [b'{', ..] if open_braces > 0 => (1, 1),
                [b'}', ..] if open_braces > 0 => (-1, 1),
                [b'"', ..] => (0, piece_length(rest)?),
                _ => (0, rest.ceil_char_boundary(1)),
            };
            (open_braces, end) = (open_braces + change, end + length);
        }
        end += 1;
    } else if is_word(first) {
        end = word_end(0);
        while first.is_ascii_digit()
            && let [.., last] = text.as_bytes()[..end]
            && let [sign, b'0'..=b'9', ..] = text.as_bytes()[end..]
            && matches!((last, sign), (_, b'.') | (b'e' | b'E', b'+' | b'-'))
        {
            end = word_end(end + 1);
        }
    } else if let Some(sign) = SIGNS.split(' ').find(|sign| text.starts_with(sign)) {
        end = sign.len();
    }
    Some(end)
}
