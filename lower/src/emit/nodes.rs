//! Instruction selection: the IR node, or the fixed group of nodes, for each operation.
//!
//! Some nodes do not mean what a language expects, and this is where that is made up for:
//!
//! ```text
//! a / b    =>   ((a - a % b) / b) as int, since the IR's division gives a float unless it is exact
//! [x, y]   =>   a `map` from positions to elements, since no node builds an array
//! push     =>   concat(assoc(assoc([null, null], 0, array), 1, assoc([null], 0, x)))
//! ```

use ribo_ir::{Arithmetic, Data, Expr, Logic, Numeric, VARIANT_FIELD, key_order};
use smallvec::SmallVec;

use super::pending::{Pending, Term};
use super::{Emitter, names};
use crate::Reply;
use crate::graph::{Callee, Instruction, Op, OpClass, Value};

type Exprs = SmallVec<[Expr; 4]>;

/// The most restrictive class, and the deepest nesting, among some operands.
#[derive(Clone, Copy)]
pub(super) struct OperandSummary {
    class: OpClass,
    pub nesting: u32,
}

impl Emitter<'_, '_, '_> {
    pub(super) fn instruction(&mut self, instruction: &Instruction, pending: &mut Pending) -> Term {
        let Instruction { op, operands, class, span } = instruction;
        self.output.ir.at(*span);
        let (expr, summary) = match op {
            Op::Call(Callee::Loop(header)) => return self.call_target(*header, operands, pending),
            Op::Dispatch(handler) => {
                let (args, summary) = self.named_operands(&handler.params, operands, pending);
                let reply = self.output.ir.dispatch(handler.path, handler.operation, args);
                match handler.reply {
                    Reply::Value => (self.output.ir.field(reply, "value"), summary),
                    Reply::Entity => (reply, summary),
                }
            }
            Op::Array if !operands.iter().any(|&element| self.is_record(element)) => {
                let (elements, summary) = self.operands(operands, pending);
                // The search for an element is two levels deeper than an operand.
                let summary = OperandSummary { nesting: summary.nesting + 2, ..summary };
                (self.output.ir.array(&elements), summary)
            }
            _ => {
                let (operands, summary) = self.operands(operands, pending);
                (self.node(op, &operands), summary)
            }
        };
        Term { expr, class: summary.class.max(*class), nesting: summary.nesting + 1 }
    }

    /// Other evaluators flatten a record that a lambda captures, and the older ones have no arrays
    /// of records at all. So an array of records is left to `assoc`.
    fn is_record(&self, value: Value) -> bool {
        let op = self.graph.instruction(value).map(|instruction| &instruction.op);
        matches!(op, Some(Op::Construct(_) | Op::Variant(_)))
    }

    /// Operands that run in this order.
    fn operands(&mut self, values: &[Value], pending: &mut Pending) -> (Exprs, OperandSummary) {
        let mut summary = OperandSummary { class: OpClass::Scalar, nesting: 0 };
        let mut exprs = Exprs::with_capacity(values.len());
        for &value in values.iter().rev() {
            let term = self.operand(value, pending);
            summary.class = summary.class.max(term.class);
            summary.nesting = summary.nesting.max(term.nesting);
            exprs.push(term.expr);
        }
        exprs.reverse();
        (exprs, summary)
    }

    /// Operands that run in the key order of their names. Those that were written in another order
    /// stay bound before.
    pub(super) fn named_operands<'n>(
        &mut self,
        names: &'n [impl AsRef<str>],
        values: &[Value],
        pending: &mut Pending,
    ) -> (Vec<(&'n str, Expr)>, OperandSummary) {
        let mut named: Vec<_> = names.iter().map(AsRef::as_ref).zip(values).collect();
        named.sort_by(|a, b| key_order(a.0, b.0));
        let values: SmallVec<[Value; 8]> = named.iter().map(|(_, value)| **value).collect();
        let (exprs, summary) = self.operands(&values, pending);
        (named.into_iter().map(|(name, _)| name).zip(exprs).collect(), summary)
    }

    fn node(&mut self, op: &Op, operands: &[Expr]) -> Expr {
        let ir = &mut self.output.ir;
        match (op, operands) {
            (Op::Function(item) | Op::Constant(item), []) => {
                self.output.import(*item).unwrap_or_else(|| {
                    let id = self.output.item(*item);
                    self.output.ir.function(id)
                })
            }
            (Op::Arithmetic(op, of), &[left, right]) => self.arithmetic(*op, *of, left, right),
            (Op::Checked(op), &[left, right]) => ir.checked(*op, left, right),
            (Op::Compare(order, of), &[left, right]) => {
                let left = self.read_as(of.unwrap_or(Numeric::Int), left);
                self.output.ir.compare(*order, left, right)
            }
            (Op::Logic(Logic::And), &[left, right]) => ir.and(left, right),
            (Op::Logic(Logic::Or), &[left, right]) => ir.or(left, right),
            (Op::Logic(Logic::Not), &[operand]) => ir.not(operand),
            (Op::Convert { to: Numeric::UInt, .. }, &[float]) => {
                let unsigned = ir.cast(float, Numeric::UInt);
                ir.cast(unsigned, Numeric::Int)
            }
            (Op::Convert { from, to }, &[operand]) => {
                let operand = self.read_as(*from, operand);
                self.output.ir.cast(operand, *to)
            }
            (Op::Field(name), &[record]) => ir.field(record, &**name),
            (Op::Construct(record), _) => {
                let fields = record.fields.iter().map(|name| &**name).zip(operands.iter().copied());
                ir.construct(&*record.entity_type, fields)
            }
            (Op::Variant(variant), _) => {
                let tag =
                    (VARIANT_FIELD.to_owned(), self.output.literal(&Data::from(&*variant.tag)));
                let payload = operands
                    .iter()
                    .enumerate()
                    .map(|(at, part)| (variant.field(at).to_string(), *part));
                self.output.ir.construct(&*variant.entity_type, payload.chain([tag]))
            }
            (Op::Index, &[array, index]) => ir.index(array, index),
            (Op::Length, &[array]) => ir.length(array),
            (Op::Assoc, &[array, index, value]) => ir.assoc(array, index, value),
            (Op::Range, &[count]) => ir.range(count),
            (Op::Flatten, &[arrays]) => ir.concat(arrays),
            (Op::WriteTree, &[path, value]) => ir.store(path, value),
            (Op::Array, _) => self.array(operands),
            (Op::JoinArrays, &[left, right]) => self.join(left, right),
            (Op::Push, &[array, value]) => {
                let single = self.array(&[value]);
                self.join(array, single)
            }
            (Op::Repeat, &[value, count]) => {
                let (indices, constant) = (ir.range(count), ir.lambda([names::UNUSED], value));
                ir.map(indices, constant)
            }
            (Op::Map(routine), &[array]) => {
                let element = self.names.of(self.graph, self.graph[routine.entry].params[0]);
                let body = self.body(routine.entry, Pending::default());
                let lambda = self.output.ir.lambda([&*element], body);
                self.output.ir.map(array, lambda)
            }
            (Op::Closure(routine), []) => self.function(*routine),
            (Op::Call(Callee::Function(item)), args) => {
                let function = self.output.import(*item).unwrap_or_else(|| {
                    let id = self.output.item(*item);
                    self.output.lookup(id)
                });
                self.apply(function, args)
            }
            (Op::Call(Callee::Value), [function, args @ ..]) => self.apply(*function, args),
            (Op::ReadTree(path), []) => {
                let reader = self.output.reader(path);
                self.apply(reader, &[])
            }
            _ => unreachable!("the builder gives each operation its operands"),
        }
    }

    fn apply(&mut self, function: Expr, args: &[Expr]) -> Expr {
        self.output.ir.apply(function, (0..).map(names::parameter).zip(args.iter().copied()))
    }

    /// The IR's `div` gives a float unless it is exact, so the remainder is taken off first.
    fn arithmetic(&mut self, op: Arithmetic, of: Numeric, left: Expr, right: Expr) -> Expr {
        if op != Arithmetic::Div || of == Numeric::Float {
            let left = self.read_as(of, left);
            return self.output.ir.arithmetic(op, left, right);
        }
        let remainder = self.arithmetic(Arithmetic::Mod, of, left, right);
        let multiple = self.output.ir.arithmetic(Arithmetic::Sub, left, remainder);
        let multiple = self.read_as(of, multiple);
        let quotient = self.output.ir.arithmetic(Arithmetic::Div, multiple, right);
        self.output.ir.cast(quotient, Numeric::Int)
    }

    /// An operation is unsigned only if one of its operands is itself a cast to uint.
    fn read_as(&mut self, of: Numeric, operand: Expr) -> Expr {
        if of == Numeric::UInt { self.output.ir.cast(operand, of) } else { operand }
    }

    /// Puts the elements into a literal array of nulls. None of them may be able to fail.
    fn array(&mut self, elements: &[Expr]) -> Expr {
        let blank = self.output.literal(&Data::Array(vec![Data::Null; elements.len()]));
        elements.iter().zip(0..).fold(blank, |array, (&element, index)| {
            let index = self.output.literal(&Data::Int(index));
            self.output.ir.assoc(array, index, element)
        })
    }

    fn join(&mut self, left: Expr, right: Expr) -> Expr {
        let both = self.array(&[left, right]);
        self.output.ir.concat(both)
    }
}
