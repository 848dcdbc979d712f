//! Building records and arrays, and reading fields.

use foldhash::HashMap;

use super::{Builder, Flow};
use crate::graph::{Op, Value, Values};
use crate::syntax::Name;
use crate::{Expr, Problem, Record};

/// The expression for an array grows deeper with its elements, so a long one is joined from pieces.
const MAX_PIECE: usize = 16;

impl<'m> Builder<'_, 'm> {
    pub(super) fn record(
        &mut self,
        record: &Record,
        fields: &'m [(Name, Expr)],
        base: Option<&'m Expr>,
    ) -> Flow<Value> {
        let values = self.values(fields.iter().map(|(_, value)| value))?;
        let base = base.map(|base| self.value(base)).transpose()?;
        let given: HashMap<_, _> = fields.iter().map(|(name, _)| name).zip(values).collect();
        self.construct(record, fields.len(), |name| given.get(name).copied(), base)
    }

    /// A record of the `count` fields that are `given`, and for the rest those of `base`.
    pub(super) fn construct(
        &mut self,
        record: &Record,
        count: usize,
        given: impl Fn(&Name) -> Option<Value>,
        base: Option<Value>,
    ) -> Flow<Value> {
        self.check_size()?;
        let mut used = 0;
        let operands = record.fields.iter().map(|name| {
            given(name).inspect(|_| used += 1).or_else(|| Some(self.field(base?, name)))
        });
        match operands.collect::<Option<Values>>() {
            Some(operands) if used == count => {
                Ok(self.emit(Op::Construct(record.clone()), &operands))
            }
            _ => self.refuse(Problem::Fields(record.entity_type.to_string())),
        }
    }

    pub(super) fn field(&mut self, record: Value, name: &Name) -> Value {
        self.emit(Op::Field(name.clone()), &[record])
    }

    pub(super) fn array(&mut self, elements: &[Value]) -> Value {
        if let Some(literal) = self.fold(&Op::Array, elements) {
            return literal;
        }
        if elements.len() <= MAX_PIECE {
            return self.emit(Op::Array, elements);
        }
        let pieces: Vec<_> = elements.chunks(MAX_PIECE).map(|piece| self.array(piece)).collect();
        let pieces = self.array(&pieces);
        self.emit(Op::Flatten, &[pieces])
    }
}
