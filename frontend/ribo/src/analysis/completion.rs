//! What may be written at a cursor, in a file or at a prompt.

use std::ops::Range;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use ribo_budget::Budget;

use super::{Analysis, Description, Kind, Read};
use crate::check::index::{Candidate, Expectation, Index, Target};

#[derive(Default)]
pub struct Completions {
    /// The word at the cursor, which a completion replaces.
    pub word: Range<usize>,
    /// Those that the word abbreviates as far as the cursor, the likeliest first.
    pub items: Vec<Completion>,
    /// Whether there are more, which a longer word would find.
    pub is_cut_short: bool,
    /// In the path of an `import`, the folders before the word. Their files are the caller's to list.
    pub module_folder: Option<PathBuf>,
}

pub struct Completion {
    pub name: String,
    pub kind: Kind,
    pub description: Option<Description>,
    /// What must follow the name, and is not there yet.
    pub suffix: Option<&'static str>,
}

impl Completion {
    pub fn plain(name: String, kind: Kind) -> Self {
        Self { name, kind, description: None, suffix: None }
    }
}

/// Nobody reads more of them, and describing thousands takes longer than finding them.
const MOST_NAMES: usize = 200;

const ITEM_KEYWORDS: &[&str] =
    &["cell", "const", "enum", "extern", "fn", "import", "input", "pub", "struct", "test", "type"];
const BODY_KEYWORDS: &[&str] = &[
    "break", "continue", "else", "false", "for", "if", "let", "loop", "match", "return", "true",
    "var", "while",
];

/// For `offset` in the file `path`, which is `root` or one of its imports.
pub fn complete(
    root: &Path,
    path: &Path,
    offset: usize,
    read: &mut Read,
    budget: &Budget,
) -> Completions {
    let analysis = Analysis::focused(root, path, offset, read, budget);
    let index = &analysis.index;
    let (Some(file), Some(cursor)) = (analysis.file(path), &index.cursor) else {
        return Completions::default();
    };
    let word = cursor.word.start as usize..cursor.word.end as usize;
    let typed = &file.source().text()[word.start..cursor.offset as usize];
    let mut found = Vec::from_iter(distinct(index).filter(|it| is_abbreviation(typed, &it.name)));
    found.sort_by_cached_key(|&it| {
        let distance = match it.target {
            Some(Target::Local(..) | Target::Field(..) | Target::TypeParameter(..)) | None => 0,
            Some(target) => {
                1 + u8::from(
                    analysis.declaration(target).is_none_or(|it| analysis.is_in_library(it)),
                )
            }
        };
        (!it.name.starts_with(typed), !it.fits, distance, &it.name)
    });
    let is_cut_short = found.len() > MOST_NAMES;
    let lacks_colon = matches!(index.expectation, Some(Expectation::FieldName))
        && !file.source().text()[word.end..].trim_start().starts_with(':');
    let named = found.into_iter().take(MOST_NAMES).map(|it| Completion {
        name: it.name.clone(),
        kind: match it.target {
            Some(target) => analysis.kind(target),
            None if it.name.starts_with(char::is_numeric) => Kind::Field,
            None => Kind::Function,
        },
        description: it.target.and_then(|target| file.describe(target)),
        suffix: lacks_colon.then_some(": "),
    });
    let keywords = keywords(index).filter(|it| is_abbreviation(typed, it));
    let keywords = keywords.map(|it| Completion::plain(it.into(), Kind::Keyword));
    let module_folder = match &index.expectation {
        Some(Expectation::Module(folder)) => Some(folder.clone()),
        _ => None,
    };
    Completions { word, items: named.chain(keywords).collect(), is_cut_short, module_folder }
}

/// Whether the letters of `typed` stand in `name` in that order, in either case.
pub fn is_abbreviation(typed: &str, name: &str) -> bool {
    let mut letters = name.chars().flat_map(char::to_lowercase);
    typed.chars().flat_map(char::to_lowercase).all(|wanted| letters.any(|it| it == wanted))
}

pub fn names_at_prompt(index: &Index) -> Vec<String> {
    distinct(index).map(|it| &*it.name).chain(keywords(index)).map(str::to_owned).collect()
}

/// The first candidate of each name, which hides the others. A field hides no method.
fn distinct(index: &Index) -> impl Iterator<Item = &Candidate> {
    let mut seen = HashSet::default();
    let is_field = |it: &Candidate| matches!(it.target, Some(Target::Field(..)));
    // The parser's own names are no words.
    let words = index.candidates.iter().filter(|it| it.name.starts_with(|c: char| !c.is_control()));
    words.filter(move |it| seen.insert((&it.name, is_field(it))))
}

fn keywords<'a>(index: &Index) -> impl Iterator<Item = &'a str> + use<'a> {
    let starts_item = index.cursor.as_ref().is_some_and(|cursor| cursor.starts_item);
    let is_value = matches!(index.expectation, Some(Expectation::Value));
    let lists = [starts_item.then_some(ITEM_KEYWORDS), is_value.then_some(BODY_KEYWORDS)];
    lists.into_iter().flatten().flatten().copied()
}
