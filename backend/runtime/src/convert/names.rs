//! Matches the names in data with the names in a type.
//!
//! A key matches a field *exactly* if it is spelled the same, and *loosely* if it has the same
//! letters and digits: `Mass (g)` is `mass_g`. An exact match wins over loose ones, wherever it
//! stands among the keys. Without one, two loose matches are an error.

use foldhash::HashMap;
use ribo_diagnostics::wording::{list, quoted};
use smallvec::{SmallVec, smallvec};
use unicode_normalization::UnicodeNormalization;

use super::{ConvertError, Converted};
use crate::value::same_bytes;

/// The names of a struct's fields, or of an enum's variants, each with its position.
#[derive(Default)]
pub struct Names {
    all: Vec<Box<str>>,
    exact: HashMap<Box<str>, usize>,
    folded: HashMap<Box<[u8]>, SmallVec<[usize; 1]>>,
    /// The most bytes in a folded name.
    longest: usize,
    /// By the [`hint_slot`] of a key: the one position that it may match, plus one.
    hints: Vec<u8>,
    /// The key that holds a variant's name, which matches none of its fields.
    pub(super) tag: Option<String>,
}

/// What a key is to a struct, if no other key matches the same field.
pub enum Lookup {
    Field(usize),
    Ignored,
    /// It matches several fields loosely.
    Doubtful,
}

const NO_HINT: u8 = 0;
const SEVERAL_HINTS: u8 = u8::MAX;
const HINT_SLOTS: usize = 128;

/// A small hash of a name's first and last character, if folding only changes their case.
#[inline(always)]
fn hint_slot(name: &[u8]) -> Option<usize> {
    let (&first, &last) = name.first().zip(name.last())?;
    // An accent may follow its letter as a character of its own.
    let is_plain = first.is_ascii_alphanumeric()
        && last.is_ascii_alphanumeric()
        && name.get(1).is_none_or(u8::is_ascii);
    is_plain.then(|| (usize::from(first | 0x20) * 37 + usize::from(last | 0x20)) % HINT_SLOTS)
}

/// The letters and digits of a name, in one case and in Unicode's form NFKC.
pub fn fold(name: &str) -> impl Iterator<Item = char> {
    // By way of upper case, `ß` meets `SS` and the final sigma meets the other one.
    let caseless = name.nfkc().flat_map(char::to_uppercase).flat_map(char::to_lowercase);
    caseless.filter(|character| character.is_alphanumeric())
}

impl Names {
    pub fn new<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        Self::with_exact(names.into_iter().map(|name| (name, false)))
    }

    /// Each name comes with whether it matches only exactly.
    pub(super) fn with_exact<'a>(names: impl IntoIterator<Item = (&'a str, bool)>) -> Self {
        let mut new = Self::default();
        for (position, (name, is_exact)) in names.into_iter().enumerate() {
            new.all.push(name.into());
            new.exact.entry(name.into()).or_insert(position);
            let folded = String::from_iter(fold(name)).into_bytes();
            new.longest = new.longest.max(folded.len());
            new.hints.resize(HINT_SLOTS, NO_HINT);
            let own = u8::try_from(position + 1).unwrap_or(SEVERAL_HINTS);
            let ends = [folded.first(), folded.last()].map(|end| end.copied().unwrap_or_default());
            for slot in [name.as_bytes(), &ends].into_iter().filter_map(hint_slot) {
                let hint = &mut new.hints[slot];
                *hint = if [NO_HINT, own].contains(hint) { own } else { SEVERAL_HINTS };
            }
            if !folded.is_empty() && !is_exact {
                new.folded.entry(folded.into()).or_default().push(position);
            }
        }
        new
    }

    pub(super) fn has_repeats(&self) -> bool {
        self.exact.len() < self.all.len()
    }

    fn find_exact(&self, key: &str) -> Option<usize> {
        self.exact.get(key).copied()
    }

    /// The name that `key` matches exactly, or else the only one that it matches loosely.
    pub fn find(&self, key: &str) -> Option<usize> {
        self.find_exact(key).or_else(|| match self.loose(key) {
            &[position] => Some(position),
            _ => None,
        })
    }

    /// Most keys are settled by their first and last character and one comparison.
    #[inline(always)]
    pub fn lookup(&self, key: &str) -> Lookup {
        let is_key = |name: &str| same_bytes(name.as_bytes(), key.as_bytes());
        match hint_slot(key.as_bytes()).and_then(|slot| self.hints.get(slot)) {
            Some(&NO_HINT) => Lookup::Ignored,
            Some(&hint) if self.all.get(usize::from(hint) - 1).is_some_and(|it| is_key(it)) => {
                Lookup::Field(usize::from(hint) - 1)
            }
            _ => self.search(key),
        }
    }

    #[inline(never)]
    fn search(&self, key: &str) -> Lookup {
        match self.find_exact(key) {
            Some(position) => Lookup::Field(position),
            None if self.tag.as_deref() == Some(key) => Lookup::Ignored,
            None => match *self.loose(key) {
                [] => Lookup::Ignored,
                [position] => Lookup::Field(position),
                _ => Lookup::Doubtful,
            },
        }
    }

    /// As [`Names::find`]. But a variant's name is a value, and a sign at either end is a part of
    /// it: `A-` and `C++` are not the variants `A` and `C`.
    #[inline]
    pub fn find_variant(&self, name: &str) -> Option<usize> {
        let is_sign = |c: char| c == '−' || c.is_ascii_punctuation() && !"_.()[]".contains(c);
        self.find_exact(name).or_else(|| {
            let name = name.trim();
            self.find(name).filter(|_| !name.starts_with(is_sign) && !name.ends_with(is_sign))
        })
    }

    /// The names that fold as `key` does.
    fn loose(&self, key: &str) -> &[usize] {
        let mut folded = SmallVec::<[u8; 64]>::new();
        if key.is_ascii() {
            let letters = key.bytes().filter(u8::is_ascii_alphanumeric);
            folded.extend(letters.map(|byte| byte.to_ascii_lowercase()).take(self.longest + 1));
        } else {
            for character in fold(key).take(self.longest + 1) {
                folded.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            }
        }
        self.folded.get(&folded[..]).map_or(&[], |positions| positions)
    }
}

/// Matches the keys of one object, or the columns of one header, as they come.
pub struct Matcher<'n> {
    names: &'n Names,
    /// For each name.
    found: SmallVec<[Found; 32]>,
    /// The name after the last exact match. Keys are mostly in declared order, which spares a lookup.
    expected: usize,
    exact_matches: usize,
    /// For messages, the keys that were not exact, each followed by [`END`].
    other_keys: SmallVec<[u8; 128]>,
}

#[derive(Clone, Copy, PartialEq)]
enum Found {
    Nothing,
    Loose,
    Ambiguous,
    Exact,
}

/// A byte that no text holds.
const END: u8 = 0xff;
/// Keys that match nothing are kept for suggestions only while they take fewer bytes than this.
const MAX_UNUSED_BYTES: usize = 1 << 14;

impl<'n> Matcher<'n> {
    #[inline]
    pub fn new(names: &'n Names) -> Self {
        let found = smallvec![Found::Nothing; names.all.len()];
        Self { names, found, expected: 0, exact_matches: 0, other_keys: SmallVec::new() }
    }

    /// The position of the name that `key` is the best match for so far. If a position comes a
    /// second time, the new key replaces the earlier one.
    #[inline(always)]
    pub fn offer(&mut self, key: &str) -> Converted<Option<usize>> {
        let position = match self.names.all.get(self.expected) {
            Some(name) if **name == *key => self.expected,
            _ => match self.names.find_exact(key) {
                Some(position) => position,
                None => return Ok(self.offer_loose(key)),
            },
        };
        if std::mem::replace(&mut self.found[position], Found::Exact) == Found::Exact {
            return Err(ConvertError::new("it is given twice").in_field(key));
        }
        (self.expected, self.exact_matches) = (position + 1, self.exact_matches + 1);
        Ok(Some(position))
    }

    fn offer_loose(&mut self, key: &str) -> Option<usize> {
        if self.names.tag.as_deref() == Some(key) {
            return None;
        }
        let (candidates, mut taken) = (self.names.loose(key), None);
        let mut is_kept = self.other_keys.len() + key.len() < MAX_UNUSED_BYTES;
        for &position in candidates {
            self.found[position] = match self.found[position] {
                Found::Nothing if candidates.len() == 1 => {
                    taken = Some(position);
                    Found::Loose
                }
                Found::Nothing | Found::Loose => Found::Ambiguous,
                Found::Ambiguous | Found::Exact => continue,
            };
            is_kept = true;
        }
        if is_kept {
            self.other_keys.extend_from_slice(key.as_bytes());
            self.other_keys.push(END);
        }
        taken
    }

    #[inline]
    pub(super) fn is_all_exact(&self) -> bool {
        self.exact_matches == self.names.all.len()
    }

    #[inline]
    pub fn is_exact(&self, position: usize) -> bool {
        self.found[position] == Found::Exact
    }

    #[inline]
    pub fn is_missing(&self, position: usize) -> bool {
        self.found[position] == Found::Nothing
    }

    /// After the last key: refuses a name whose match is in doubt. `noun` is "key" or "column".
    #[inline]
    pub fn check(&self, position: usize, noun: &str) -> Converted<()> {
        match self.found[position] {
            Found::Ambiguous => Err(self.ambiguity(position, noun)),
            _ => Ok(()),
        }
    }

    #[cold]
    fn ambiguity(&self, position: usize, noun: &str) -> ConvertError {
        let name = &self.names.all[position];
        let mut keys = self.other_keys().filter(|key| self.names.loose(key).contains(&position));
        let first = keys.next().unwrap_or_default();
        let message = match keys.next() {
            Some(second) if second == first => "it is given twice".to_owned(),
            Some(second) => {
                format!("the {noun}s {} and {} both match it", quoted(first), quoted(second))
            }
            None => {
                let alike = self.names.loose(first).iter().map(|&it| quoted(&self.names.all[it]));
                format!("the {noun} {} could be {}", quoted(first), list(alike, "or"))
            }
        };
        let help = format!("a {noun} that is spelled exactly {} would win", quoted(name));
        ConvertError::new(message).in_field(name).with_help(help)
    }

    /// Of the keys that match nothing, the one most like the name at `position`, and how alike they
    /// are, from 0 to 1.
    pub fn nearest_unused(&self, position: usize) -> Option<(&str, f64)> {
        let start = |name| String::from_iter(fold(name).take(64));
        let unused = self.other_keys().filter(|key| !key.is_empty());
        let mut unused = unused.filter(|key| self.names.loose(key).is_empty()).peekable();
        unused.peek()?;
        let name = start(&self.names.all[position]);
        let scored = unused.map(|key| (key, strsim::jaro_winkler(&name, &start(key))));
        scored.reduce(|best, next| if next.1 > best.1 { next } else { best })
    }

    fn other_keys(&self) -> impl Iterator<Item = &str> {
        self.other_keys.split(|&byte| byte == END).filter_map(|key| str::from_utf8(key).ok())
    }
}
