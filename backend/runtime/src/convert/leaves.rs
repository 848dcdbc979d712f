//! A row of a stream as the list of its *leaves*.
//!
//! Native code takes a row in this form and puts its records together itself. The optimiser then
//! sees them being made, and removes those that the program only reads.
//!
//! ```text
//! Event(request: Request(path: "/a", status: 200), note: None)   =>   null, "/a", 200
//! ```

use super::{Optional, Product, Ty, TyKind};
use crate::value::Value;

/// How a value of some type becomes leaves.
pub enum Spread<'s> {
    /// Those of its fields, in the record's order.
    Record(&'s Product),
    /// One, which is what the option holds, or null.
    Nullable(&'s Optional),
    Whole,
}

pub(super) const MAX_SPREAD_DEPTH: usize = 3;
/// By depth, how many fields a record may have to be spread.
const MAX_FIELDS: [usize; MAX_SPREAD_DEPTH] = [32, 8, 4];

impl<'s> Ty<'s> {
    /// `depth` is the number of records around it.
    pub fn spread(self, depth: usize) -> Spread<'s> {
        let product = match self.kind {
            TyKind::Struct(product) | TyKind::Tuple(product) => product,
            TyKind::Scalar(scalar) => &scalar.product,
            TyKind::Option(it) if !self.part(it.inner).takes_null() => return Spread::Nullable(it),
            _ => return Spread::Whole,
        };
        let is_narrow = |most: &usize| product.fields.len() <= *most;
        if MAX_FIELDS.get(depth).is_some_and(is_narrow) {
            Spread::Record(product)
        } else {
            Spread::Whole
        }
    }

    /// Appends the leaves of a value that the converter has made for this type.
    pub(crate) fn push_leaves(self, value: &Value, depth: usize, leaves: &mut Vec<Value>) {
        match self.spread(depth) {
            Spread::Record(product) => {
                for (slot, field) in product.fields_by_slot().enumerate() {
                    self.part(field.ty).push_leaves(&value.part(slot), depth + 1, leaves);
                }
            }
            Spread::Nullable(_) => {
                let content = value.as_record().and_then(|option| option.fields().next());
                leaves.push(content.map_or(Value::NULL, |it| it.owned()));
            }
            Spread::Whole => leaves.push(value.clone()),
        }
    }
}
