//! `EXECUTE`, as a function that holds no state of its own.
//!
//! It reads the code field before the token, and searches a table of the code that the program is
//! known to have tokens for. For any other, it asks the system, which checks the token and replies
//! with a function. The table is only a short cut: `DOES>` and `FORGET` rewrite the code field, so
//! an old table is slower but never wrong.

use indexmap::IndexSet;
use ribo_lower::{Expr, Function, Local};

use super::unit::Unit;
use super::value::{self, int, operate};
use super::{Version, operations};
use crate::code::DefinitionId;
use crate::memory::{CELL, DICTIONARY};
use crate::operator::Operator;

const MAX_TABLE: usize = 256;
/// A new table means lowering every word that executes again. After the first few, one is made
/// only when misses have cost about as much.
const FREE_TABLES: usize = 8;
const MISSES_A_TABLE: usize = 20_000;

#[derive(Default)]
pub(super) struct Tokens {
    /// The code that has lately been handed out or missed, oldest first.
    recent: IndexSet<DefinitionId, foldhash::fast::RandomState>,
    /// In order.
    table: Vec<DefinitionId>,
    is_outdated: bool,
    tables: usize,
    misses: usize,
}

impl Tokens {
    pub fn note(&mut self, code: DefinitionId) {
        self.is_outdated |= self.recent.insert(code);
        if self.recent.len() > MAX_TABLE {
            self.recent.shift_remove_index(0);
        }
    }

    pub fn note_miss(&mut self, code: DefinitionId) {
        self.misses += 1;
        self.note(code);
    }

    /// Makes a new table if that is worth while, and says whether it did.
    pub fn renew(&mut self) -> bool {
        let renews =
            self.is_outdated && (self.tables < FREE_TABLES || self.misses > MISSES_A_TABLE);
        if renews {
            self.table = self.recent.iter().copied().collect();
            self.table.sort_unstable();
            (self.is_outdated, self.tables, self.misses) = (false, self.tables + 1, 0);
        }
        renews
    }

    pub fn table(&self) -> &[DefinitionId] {
        &self.table
    }
}

/// The caller has made sure that there is a token on the stack.
pub(super) fn define(unit: &mut Unit, function: Function, table: &[DefinitionId]) {
    let [pointer, token, field] = ["stack", "token", "field"].map(|name| unit.module.local(name));
    let below = |local: Local| operate(Operator::Subtract, local.get(), int(CELL));
    let offset = operate(Operator::Subtract, token.get(), int(DICTIONARY.start));
    let has_field = operate(Operator::LessUnsigned, offset, int(DICTIONARY.len() as i64));
    let known = Expr::block(
        [Expr::let_(field, value::load(CELL, below(token)))],
        search(unit, table, field, pointer),
    );
    let statements =
        [Expr::let_(token, value::load(CELL, below(pointer))), Expr::if_then(has_field, known)];
    let unknown = value::call_resolved(operations::RESOLVE, token.get(), pointer);
    unit.module.define(function, [pointer], Expr::block(statements, unknown));
}

/// A binary search that returns what the word gives, or else goes on.
fn search(unit: &mut Unit, table: &[DefinitionId], field: Local, pointer: Local) -> Expr {
    let compare =
        |operator, code: DefinitionId| operate(operator, field.get(), int(code.code_field()));
    match *table {
        [] => Expr::unit(),
        [code] => {
            let call = unit.function(Version::Token(code)).call([pointer.get()]);
            Expr::if_then(compare(Operator::Equal, code), Expr::return_(call))
        }
        _ => {
            let (low, high) = table.split_at(table.len() / 2);
            let [low, rest] = [low, high].map(|half| search(unit, half, field, pointer));
            Expr::if_else(compare(Operator::Less, high[0]), low, rest)
        }
    }
}
