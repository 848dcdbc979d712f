//! Constant folding: computes operations on literals that cannot fail, and reads the fields of a record
//! that was just built. Anything more is the backend's job.
//!
//! ```text
//! 4 * 1024    =>   4096
//! (a, b).1    =>   b
//! [1, 2, 3]   =>   one literal
//! ```

use std::cmp::Ordering;

use ribo_ir::{Arithmetic, Comparison, Data, Logic, Numeric, VARIANT_FIELD, key_order};
use ribo_library::Library;

use super::Builder;
use crate::graph::{Op, Value};
use crate::primitives;

/// An array of literals is a literal, unless an element is larger or deeper than this. Otherwise a
/// chain of `let b = [a, a]` would double in size at every link.
const MAX_ELEMENT_SIZE: usize = 1024;
const MAX_ELEMENT_DEPTH: usize = 8;
/// One function may copy this many parts of literals for each of its nodes, and this many in any
/// case. Otherwise each element of `[a, a, a, …]` would cost all of `a`.
const COPIES_PER_NODE: usize = 2 * MAX_ELEMENT_DEPTH;
const FREE_COPIES: usize = 1 << 16;

impl Builder<'_, '_> {
    pub(super) fn fold(&mut self, op: &Op, operands: &[Value]) -> Option<Value> {
        if let Op::Field(name) = op {
            return self.known_field(operands[0], name);
        }
        let literal = |&operand: &Value| self.graph.as_literal(operand);
        let folded = match (op, operands) {
            (Op::Array, _) => self.literal_array(operands)?,
            (_, [operand]) => unary(op, literal(operand)?)?,
            (_, [left, right]) => binary(op, literal(left)?, literal(right)?)?,
            _ => return None,
        };
        Some(self.graph.literal(folded))
    }

    fn literal_array(&mut self, elements: &[Value]) -> Option<Data> {
        let mut parts = 0;
        for &element in elements {
            let mut room = MAX_ELEMENT_SIZE;
            fits(self.graph.as_literal(element)?, &mut room, MAX_ELEMENT_DEPTH).then_some(())?;
            parts += MAX_ELEMENT_SIZE - room;
            if self.folded_parts + parts > COPIES_PER_NODE * self.growth.nodes + FREE_COPIES {
                return None;
            }
        }
        self.folded_parts += parts;
        self.graph.budget().allocate(parts * size_of::<Data>());
        self.graph.budget().check().ok()?;
        let copies = elements.iter().map(|&element| self.graph.as_literal(element).cloned());
        copies.collect::<Option<_>>().map(Data::Array)
    }

    fn known_field(&mut self, record: Value, name: &str) -> Option<Value> {
        let built = self.graph.instruction(record)?;
        let position = match &built.op {
            Op::Construct(record) => {
                record.fields.binary_search_by(|field| key_order(field, name)).ok()?
            }
            Op::Variant(variant) if name == VARIANT_FIELD => {
                return Some(self.graph.literal(Data::from(&*variant.tag)));
            }
            Op::Variant(variant) => variant.part(name)?,
            _ => return None,
        };
        built.operands.get(position).copied()
    }
}

fn fits(data: &Data, room: &mut usize, depth: usize) -> bool {
    let size = if let Data::Text(text) = data { 1 + text.len() / 8 } else { 1 };
    let Some(left) = room.checked_sub(size) else { return false };
    *room = left;
    match data {
        Data::Array(elements) => {
            depth > 0 && elements.iter().all(|part| fits(part, room, depth - 1))
        }
        _ => true,
    }
}

fn unary(op: &Op, operand: &Data) -> Option<Data> {
    Some(match (op, operand) {
        (Op::Logic(Logic::Not), Data::Bool(value)) => Data::Bool(!value),
        (Op::Convert { from: Numeric::Int, .. }, Data::Int(value)) => Data::Float(*value as f64),
        (Op::Length, Data::Array(elements)) => Data::Int(elements.len() as i64),
        _ => return None,
    })
}

fn binary(op: &Op, left: &Data, right: &Data) -> Option<Data> {
    Some(match (op, left, right) {
        (Op::Arithmetic(op, Numeric::Int), &Data::Int(left), &Data::Int(right)) => {
            Data::Int(match op {
                Arithmetic::Add => left.wrapping_add(right),
                Arithmetic::Sub => left.wrapping_sub(right),
                Arithmetic::Mul => left.wrapping_mul(right),
                Arithmetic::Div => left.checked_div(right)?,
                Arithmetic::Mod => left.checked_rem(right)?,
            })
        }
        (Op::Checked(op), &Data::Int(left), &Data::Int(right)) => Data::Int(op.apply(left, right)?),
        (Op::Arithmetic(op, _), Data::Float(left), Data::Float(right)) => Data::Float(match op {
            Arithmetic::Add => left + right,
            Arithmetic::Sub => left - right,
            Arithmetic::Mul => left * right,
            Arithmetic::Div => left / right,
            Arithmetic::Mod => return None,
        }),
        (Op::Compare(test, Some(Numeric::Int) | None), Data::Int(left), Data::Int(right)) => {
            holds(*test, left.cmp(right))
        }
        (Op::Compare(test, None), Data::Text(left), Data::Text(right)) => {
            holds(*test, left.cmp(right))
        }
        (_, Data::Int(left), &Data::Int(count)) if *op == primitives::call(Library::ShiftLeft) => {
            Data::Int(left.wrapping_shl(count as u32))
        }
        _ => return None,
    })
}

fn holds(test: Comparison, order: Ordering) -> Data {
    Data::Bool(match test {
        Comparison::Eq => order.is_eq(),
        Comparison::Neq => order.is_ne(),
        Comparison::Lt => order.is_lt(),
        Comparison::Gt => order.is_gt(),
        Comparison::Lte => order.is_le(),
        Comparison::Gte => order.is_ge(),
    })
}
