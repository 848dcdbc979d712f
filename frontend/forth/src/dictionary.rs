//! Names, and the words that they stand for.
//!
//! A word is known by its address, which is also its execution token. Headers are kept here, out
//! of the program's reach; in memory a word has only a code field, in the cell before its address.

use std::rc::Rc;

use foldhash::HashMap;

use crate::code::DefinitionId;
use crate::service::Usage;

/// What `CONTEXT` holds for `FORTH`. Any other vocabulary is known by its word's address.
pub(crate) const FORTH: i64 = 1;
/// Holds the words that only the system uses. No search reaches it.
const PRIVATE: i64 = i64::MIN;

#[derive(Clone)]
pub(crate) struct Word {
    pub name: Rc<[u8]>,
    pub vocabulary: i64,
    /// What `HERE` was before it.
    pub start: i64,
    pub address: i64,
    /// `None` until its definition is complete.
    pub code: Option<DefinitionId>,
    pub usage: Usage,
}

#[derive(Default)]
pub(crate) struct Dictionary {
    /// In order of address.
    words: Vec<Word>,
    /// The positions of the words that can be found, oldest first.
    visible: HashMap<Key, Vec<usize>>,
}

type Key = (i64, Vec<u8>);

impl Dictionary {
    /// Adds a word that cannot be found yet. Its address is above all others.
    pub fn add(&mut self, word: Word) {
        self.words.push(word);
    }

    /// Gives the word at `address` its code, and lets it be found if it has a name.
    pub fn complete(&mut self, address: i64, code: DefinitionId) {
        let Some(position) = self.position(address) else { return };
        let word = &mut self.words[position];
        if word.code.replace(code).is_none() && !word.name.is_empty() {
            self.visible.entry(key(word.vocabulary, &word.name)).or_default().push(position);
        }
    }

    /// Searches `vocabulary`, then `FORTH`.
    pub fn find(&self, vocabulary: i64, name: &[u8]) -> Option<&Word> {
        let mut key = key(vocabulary, name);
        let newest = |key: &Key| self.visible.get(key)?.last().copied();
        let position = newest(&key).filter(|_| vocabulary != PRIVATE).or_else(|| {
            key.0 = FORTH;
            newest(&key)
        });
        position.map(|position| &self.words[position])
    }

    /// The address of one of the system's own words, whatever the program has redefined.
    pub fn core(&self, name: &str) -> i64 {
        let oldest = |vocabulary| self.visible.get(&key(vocabulary, name.as_bytes()))?.first();
        let position = oldest(PRIVATE).or_else(|| oldest(FORTH));
        self.words[*position.expect("the system defines it")].address
    }

    /// Hides the words so far whose names are in brackets.
    pub fn seal(&mut self) {
        for word in &mut self.words {
            if let [b'(', .., b')'] = *word.name
                && let Some(positions) = self.visible.remove(&key(FORTH, &word.name))
            {
                word.vocabulary = PRIVATE;
                self.visible.insert(key(PRIVATE, &word.name), positions);
            }
        }
    }

    pub fn at(&self, address: i64) -> Option<&Word> {
        self.position(address).map(|position| &self.words[position])
    }

    pub fn at_mut(&mut self, address: i64) -> Option<&mut Word> {
        self.position(address).map(|position| &mut self.words[position])
    }

    pub fn words(&self) -> &[Word] {
        &self.words
    }

    /// Removes the words from `address` on, and gives them.
    pub fn forget(&mut self, address: i64) -> Vec<Word> {
        let kept = self.words.partition_point(|word| word.address < address);
        (kept..self.words.len()).rev().for_each(|position| self.hide(position));
        self.words.split_off(kept)
    }

    fn hide(&mut self, position: usize) {
        let word = &self.words[position];
        if let Some(positions) = self.visible.get_mut(&key(word.vocabulary, &word.name))
            && let Some(index) = positions.iter().rposition(|&other| other == position)
        {
            positions.remove(index);
        }
    }

    fn position(&self, address: i64) -> Option<usize> {
        self.words.binary_search_by_key(&address, |word| word.address).ok()
    }
}

fn key(vocabulary: i64, name: &[u8]) -> Key {
    (vocabulary, name.to_ascii_uppercase())
}
