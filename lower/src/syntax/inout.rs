//! Functions that change their arguments.
//!
//! The IR has only values, so such a function gives the new value of each `inout` parameter back
//! with its result, and the call stores those where the arguments came from:
//!
//! ```text
//! fn next(inout rng) { …; n }        fn next(rng) { …; (n, rng) }
//! let n = next(&game.rng);      =>   let t = next(game.rng); game.rng = t.1; let n = t.0;
//! ```
//!
//! The old value is dead during the call, so the callee updates it in place.

use super::Kind;
use crate::{Expr, Local, Place};

/// An argument of [`Expr::call_inout`].
#[derive(Clone)]
pub enum Argument {
    Value(Expr),
    /// No two places of one call may start from the same local.
    Inout(Place),
}

/// Whether a function with `inout` parameters has a result besides. Its callers must agree. Without
/// one, a single parameter comes back bare, and so needs no tuple.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Returns {
    Value,
    Nothing,
}

impl Expr {
    /// The body of a function whose parameters `changed` are `inout`. However it returns, it hands
    /// back their values.
    ///
    /// ```
    /// # use ribo_lower::{Argument, Binary, Expr, Module, Numeric, Returns};
    /// // fn bump(inout n) { n += 1; }    var count = 0; bump(&count); count
    /// let mut module = Module::new();
    /// let (bump, n, count) = (module.declare("bump"), module.local("n"), module.local("count"));
    /// let add = Expr::update(n, Binary::Add(Numeric::Int), Expr::int(1));
    /// module.define(bump, [n], Expr::inout_body([n], Returns::Nothing, add));
    /// let call = bump.get().call_inout([Argument::Inout(count.into())], Returns::Nothing);
    /// # module.finish(Expr::block([Expr::let_(count, Expr::int(0)), call], count.get()), None).unwrap();
    /// ```
    pub fn inout_body(
        changed: impl IntoIterator<Item = Local>,
        returns: Returns,
        body: Expr,
    ) -> Expr {
        Expr::new(Kind::InoutBody { changed: changed.into_iter().collect(), returns, body })
    }

    /// Calls a function that has an [`inout_body`](Expr::inout_body). The values and the places'
    /// keys run from left to right. Only then are the places read.
    pub fn call_inout(self, args: impl IntoIterator<Item = Argument>, returns: Returns) -> Expr {
        Expr::new(Kind::InoutCall { callee: self, args: args.into_iter().collect(), returns })
    }
}

impl Argument {
    pub(crate) fn place(&self) -> Option<&Place> {
        if let Argument::Inout(place) = self { Some(place) } else { None }
    }
}
