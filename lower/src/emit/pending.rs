//! Expression tree reconstruction, which WebAssembly compilers call register stackification.
//!
//! The values of a block wait on a stack. An instruction takes its operands, last to first, from the
//! top of that stack if it is their only user, so nothing runs out of order. What is left at the end of
//! the block becomes the bindings of one `let`.
//!
//! ```text
//! v1 = f(); v2 = g(); v3 = h(v1, v2)   =>   h(f(), g())
//! v1 = f(); v2 = g(); v3 = h(v2, v1)   =>   let t = f() in h(g(), t)
//! ```

use ribo_ir::Expr;

use crate::graph::{OpClass, Value};

/// Statements do not merge into an expression that is deeper than this, since operands cost depth.
pub(super) const MAX_NESTING: u32 = 24;

/// How far below the top a field read is looked for.
const MAX_OVERTAKEN: usize = 64;

/// An IR expression, with the most restrictive class of the operations in it.
#[derive(Clone, Copy)]
pub(super) struct Term {
    pub expr: Expr,
    pub class: OpClass,
    pub nesting: u32,
}

#[derive(Default)]
pub(super) struct Pending {
    /// Without a value, a term runs only for its effects.
    pub terms: Vec<(Option<Value>, Term)>,
}

impl Term {
    pub fn atom(expr: Expr) -> Term {
        Term { expr, class: OpClass::Scalar, nesting: 0 }
    }
}

impl Pending {
    /// The term of `value`, if it can run after all the others and is not too deep to be an operand.
    pub fn take(&mut self, value: Value) -> Option<Term> {
        for (overtaken, &(owner, term)) in self.terms.iter().rev().take(MAX_OVERTAKEN).enumerate() {
            if owner == Some(value) {
                let may_wait = overtaken == 0 || term.class <= OpClass::Projection;
                let position = self.terms.len() - 1 - overtaken;
                return (may_wait && term.nesting < MAX_NESTING)
                    .then(|| self.terms.remove(position).1);
            }
            // A read that waited for an update would keep the old value alive.
            if term.class > OpClass::Fallible {
                break;
            }
        }
        None
    }

    /// The last term, if it is that of `value`.
    pub fn take_last(&mut self, value: Option<Value>) -> Option<Term> {
        self.terms.pop_if(|(owner, _)| *owner == value).map(|(_, term)| term)
    }
}
