//! Names and texts, stored once each and compared as numbers.

use std::ops::Index;

use indexmap::IndexSet;

#[derive(Default)]
pub struct Symbols(IndexSet<Box<str>, foldhash::fast::RandomState>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(u32);

impl Symbols {
    pub fn intern(&mut self, text: &str) -> Symbol {
        let index = self.0.get_index_of(text).unwrap_or_else(|| self.0.insert_full(text.into()).0);
        Symbol(index as u32)
    }

    pub fn find(&self, text: &str) -> Option<Symbol> {
        self.0.get_index_of(text).map(|index| Symbol(index as u32))
    }

    /// Types, variants and constants start with a capital; nothing else does.
    pub fn is_capitalised(&self, symbol: Symbol) -> bool {
        self[symbol].starts_with(char::is_uppercase)
    }
}

impl Index<Symbol> for Symbols {
    type Output = str;

    fn index(&self, symbol: Symbol) -> &str {
        &self.0[symbol.0 as usize]
    }
}
