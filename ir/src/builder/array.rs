//! An array of computed elements, in nodes that every evaluator has.
//!
//! No node builds an array, and `assoc` is newer than the published peers. So `map` takes each
//! position to its element, by a binary search:
//!
//! ```text
//! [a]         map([0], fn($i) => a)
//! [a, b, c]   map(if 0 < 3 then [0, 1, 2], fn($i) => if $i < 1 then a else if $i < 2 then b else c)
//! ```
//!
//! The test around the positions is as deep as those of the search. A run that lacks that depth thus
//! fails before `map` starts, which would contain the failure.

use std::ops::Range;

use super::{Builder, Expr};
use crate::{Comparison, Data};

/// The parameter of the lambda, which no element may read.
pub const POSITION: &str = "$i";

/// The first of the `positions` for which the search takes its `else`.
pub fn middle(positions: &Range<usize>) -> usize {
    positions.start.midpoint(positions.end)
}

impl Builder {
    /// The array of `elements`, each of which is a literal or a variable.
    pub fn array(&mut self, elements: &[Expr]) -> Expr {
        let count = elements.len() as i64;
        let mut positions = self.literal(Data::array(0..count));
        if count == 0 {
            return positions;
        }
        if count > 1 {
            let zero = self.literal(0);
            let holds = self.is_below(zero, elements.len());
            positions = self.if_then(holds, positions);
        }
        let search = self.search(elements, 0..elements.len());
        let function = self.lambda([POSITION], search);
        self.map(positions, function)
    }

    fn search(&mut self, elements: &[Expr], positions: Range<usize>) -> Expr {
        if positions.len() == 1 {
            return elements[positions.start];
        }
        let (position, middle) = (self.variable(POSITION), middle(&positions));
        let is_low = self.is_below(position, middle);
        let low = self.search(elements, positions.start..middle);
        let high = self.search(elements, middle..positions.end);
        self.if_else(is_low, low, high)
    }

    fn is_below(&mut self, number: Expr, bound: usize) -> Expr {
        let bound = self.literal(bound as i64);
        self.compare(Comparison::Lt, number, bound)
    }
}
