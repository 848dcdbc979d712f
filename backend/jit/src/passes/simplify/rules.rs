//! Peephole rules: algebraic identities, and reads of what was built in the same function.

use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use ribo_ir::Checked;
use ribo_runtime::code::Constant;
use ribo_runtime::operation::Operation;
use ribo_runtime::ssa::Var;
use ribo_runtime::value::object::{HOLE, Storage};
use ribo_runtime::value::{Kind, Text};

use super::Simplifier;
use crate::mir::{Codes, Conversion, FloatOp, IntOp, Op, Part, RecordTypeId, Ty};

const MAX_ROTATION_DEPTH: u32 = 2;

impl Simplifier<'_> {
    /// A simpler way to the value of an operation.
    pub(super) fn rewrite(&mut self, op: &Op, args: &[Var], ty: Ty) -> Option<Var> {
        match (op, args) {
            (&Op::Int(op), &[left, right]) => self.integer(op, left, right, ty),
            (&Op::Fits(op), &[left, right, result]) => self.fits(op, left, right, result),
            (&Op::Compare(code), &[left, right]) => self.comparison(code, left, right),
            (Op::Select, &[condition, if_true, if_false]) if ty == Ty::Bool => {
                match (self.function.bits(if_true), self.function.bits(if_false)) {
                    (_, Some(0)) => {
                        Some(self.compute(Op::Int(IntOp::And), &[condition, if_true], ty))
                    }
                    (Some(1), _) => {
                        Some(self.compute(Op::Int(IntOp::Or), &[condition, if_false], ty))
                    }
                    (Some(0), Some(1)) => Some(self.with_constant(IntOp::Xor, condition, 1)),
                    _ => None,
                }
            }
            (Op::TextConcat, &[left, right])
                if self.function.bits(left) == Some(Text::EMPTY_BITS)
                    && self.function.ty(right) == Ty::Text =>
            {
                Some(right)
            }
            (&Op::Float(op), &[left, right]) => self.float(op, left, right, ty),
            (Op::Len | Op::Stamp | Op::Load(_), &[whole, ..])
                if self.function.is_constant(whole) =>
            {
                self.constant_part(op, args, ty)
            }
            (&Op::Peek(read, slot), &[record]) => self.peek(read, slot, record, ty),
            (&Op::Convert(back), &[converted]) => match (self.definition(converted)?, back) {
                ((Op::Convert(Conversion::BitsToFloat), &[word]), Conversion::FloatToBits)
                | ((Op::Convert(Conversion::IntToBool), &[word]), Conversion::BoolToInt) => {
                    Some(word)
                }
                _ => None,
            },
            (&Op::Rows(width), &[len]) => {
                let (shorter, added) =
                    self.as_sum(len).filter(|sum| sum.1 % i64::from(width) == 0)?;
                let rows = self.earlier(op, &[shorter], ty)?;
                Some(self.with_constant(IntOp::Add, rows, added / i64::from(width)))
            }
            (Op::Len, &[array]) => self.length(array),
            (Op::Update(update), &[array, ref operands @ ..])
                if update.path.is_empty()
                    && update.replaced[..].starts_with(&[Part::Element; 2]) =>
            {
                self.changed_elements(array, operands)
            }
            (Op::KindOf | Op::Unbox | Op::Stamp | Op::Load(_), &[whole, ..]) => {
                self.part(op, whole, args.get(1).copied(), ty)
            }
            _ => None,
        }
    }

    fn integer(&mut self, op: IntOp, left: Var, right: Var, ty: Ty) -> Option<Var> {
        if op.commutes() && self.function.is_constant(left) {
            return Some(self.compute(Op::Int(op), &[right, left], ty));
        }
        if let (IntOp::Or | IntOp::Xor, Some((Op::Int(IntOp::And), &[a, mask]))) =
            (op, self.definition(left))
            && let Some((Op::Int(IntOp::And), &[b, other])) = self.definition(right)
            && mask == other
            && self.function.is_constant(mask)
        {
            let unmasked = self.compute(Op::Int(op), &[a, b], ty);
            return Some(self.compute(Op::Int(IntOp::And), &[unmasked, mask], ty));
        }
        let constant = self.function.bits(right)?;
        match (op, self.definition(left)) {
            (IntOp::And, _) if let Some(code) = self.encoded_again(left, constant) => Some(code),
            (IntOp::And, _) if constant >> 32 == 0 && ty == Ty::Int => {
                let low = self.with_short_rotations(left, MAX_ROTATION_DEPTH)?;
                Some(self.compute(Op::Int(op), &[low, right], ty))
            }
            // The end of a flat array is found without dividing its length first.
            (IntOp::Mul, _) => {
                let (rows, added) = self.as_sum(left).unwrap_or((left, 0));
                let (_, &[len]) = self
                    .definition(rows)
                    .filter(|it| matches!(it.0, &Op::Rows(width) if constant == width.into()))?
                else {
                    return None;
                };
                Some(self.with_constant(IntOp::Add, len, added.wrapping_mul(constant)))
            }
            (IntOp::Sub, _) => Some(self.with_constant(IntOp::Add, left, constant.wrapping_neg())),
            (IntOp::Xor, Some((&Op::Compare(code), &[a, b]))) => {
                Some(self.compute(Op::Compare(code.complement()), &[a, b], ty))
            }
            (IntOp::Add | IntOp::Xor, Some((&Op::Int(inner), &[base, other]))) if inner == op => {
                let both = self.function.evaluate(&Op::Int(op), &[other, right], ty)?;
                Some(self.compute(Op::Int(op), &[base, both], ty))
            }
            _ => None,
        }
    }

    /// If this is the stamp of a variant that was looked up by its code: the table, and that code.
    fn code_of(&self, stamp: Var) -> Option<(&Codes, Var)> {
        let (Op::Stamp, &[record]) = self.definition(stamp)? else { return None };
        let (Op::Variant(codes), &[code]) = self.definition(record)? else { return None };
        Some((codes, code))
    }

    /// Such a code, if masking `shifted` only finds it again.
    fn encoded_again(&self, shifted: Var, mask: i64) -> Option<Var> {
        let (stamp, shift) = match self.definition(shifted)? {
            (Op::Int(IntOp::UShr), &[stamp, shift]) => (stamp, self.function.bits(shift)?),
            _ => (shifted, 0),
        };
        let (codes, code) = self.code_of(stamp)?;
        (codes.shift_and_mask() == (shift, mask)).then_some(code)
    }

    /// A cheaper value with the same lower half, if this one combines rotations of 32 bits. The lower
    /// half of `x >> n | x << 32 - n` is that of `(x | x << 32) >> n`, whose first part they share.
    fn with_short_rotations(&mut self, value: Var, depth: u32) -> Option<Var> {
        let (&Op::Int(op @ (IntOp::Or | IntOp::Xor)), &[a, b]) = self.definition(value)? else {
            return None;
        };
        let shift = |var: Var| match self.definition(var)? {
            (&Op::Int(op), &[shifted, count]) => Some((op, shifted, self.function.bits(count)?)),
            _ => None,
        };
        for (right, left) in [(shift(a), shift(b)), (shift(b), shift(a))] {
            if let (Some((IntOp::Shr | IntOp::UShr, x, count @ 1..32)), Some(left)) = (right, left)
                && left == (IntOp::Shl, x, 32 - count)
            {
                let upper = self.with_constant(IntOp::Shl, x, 32);
                let doubled = self.compute(Op::Int(op), &[x, upper], Ty::Int);
                return Some(self.with_constant(IntOp::UShr, doubled, count));
            }
        }
        let depth = depth.checked_sub(1)?;
        let [new_a, new_b] = [a, b].map(|part| self.with_short_rotations(part, depth));
        new_a.or(new_b)?;
        Some(self.compute(Op::Int(op), &[new_a.unwrap_or(a), new_b.unwrap_or(b)], Ty::Int))
    }

    /// Follows the arithmetic that it checks: a constant goes to the right, and is added.
    fn fits(&mut self, op: Checked, left: Var, right: Var, result: Var) -> Option<Var> {
        let (op, left, right) = match op {
            Checked::Sub => {
                let negated = self.function.bits(right)?.checked_neg()?;
                (Checked::Add, left, self.function.int(negated))
            }
            _ if self.function.is_constant(left) => (op, right, left),
            _ => return None,
        };
        Some(self.compute(Op::Fits(op), &[left, right, result], Ty::Bool))
    }

    /// Only what gives the same bits.
    fn float(&mut self, op: FloatOp, left: Var, right: Var, ty: Ty) -> Option<Var> {
        let constant = |var: Var| self.function.bits(var).map(|bits| f64::from_bits(bits as u64));
        match (op, constant(left), constant(right)) {
            (FloatOp::Mul, Some(2.0), _) => {
                Some(self.compute(Op::Float(FloatOp::Add), &[right, right], ty))
            }
            (FloatOp::Mul, _, Some(2.0)) => {
                Some(self.compute(Op::Float(FloatOp::Add), &[left, left], ty))
            }
            (FloatOp::Div, _, Some(divisor))
                if divisor.to_bits() << 12 == 0
                    && divisor.is_normal()
                    && divisor.recip().is_normal() =>
            {
                let reciprocal = self.function.float(divisor.recip());
                Some(self.compute(Op::Float(FloatOp::Mul), &[left, reciprocal], ty))
            }
            _ => None,
        }
    }

    fn comparison(&mut self, code: IntCC, left: Var, right: Var) -> Option<Var> {
        if self.function.is_constant(left) && !self.function.is_constant(right) {
            return Some(self.compute(Op::Compare(code.swap_args()), &[right, left], Ty::Bool));
        }
        let (op, is_equality) = (Op::Compare(code), matches!(code, IntCC::Equal | IntCC::NotEqual));
        if is_equality && let Some((codes, own)) = self.code_of(left) {
            let other = match (self.function.bits(right), self.code_of(right)) {
                (Some(stamp), _) => {
                    let other = codes.of_stamp(stamp).unwrap_or(-1);
                    self.function.int(other)
                }
                (_, other) => other.filter(|it| it.0 == codes)?.1,
            };
            return Some(self.compute(op, &[own, other], Ty::Bool));
        }
        let constant = self.function.bits(right)?;
        if let Some(decided) = self.function.evaluate(&op, &[self.known(left), right], Ty::Bool) {
            return Some(decided);
        }
        match self.definition(left) {
            _ if is_equality && self.function.ty(left) == Ty::Bool => Some(self.with_constant(
                IntOp::Xor,
                left,
                i64::from((code == IntCC::Equal) != (constant != 0)),
            )),
            Some((Op::Select, &[condition, if_true, if_false]))
                if self.function.is_constant(if_true) && self.function.is_constant(if_false) =>
            {
                let [if_true, if_false] = [if_true, if_false]
                    .map(|choice| self.function.evaluate(&op, &[choice, right], Ty::Bool));
                Some(self.compute(Op::Select, &[condition, if_true?, if_false?], Ty::Bool))
            }
            Some((Op::Int(IntOp::Rem), &[dividend, divisor])) if is_equality && constant == 0 => {
                let divides = self.divides(
                    dividend,
                    self.function.bits(divisor).filter(|&divisor| divisor > 1)?,
                )?;
                Some(self.with_constant(IntOp::Xor, divides, i64::from(code == IntCC::NotEqual)))
            }
            _ => None,
        }
    }

    /// A test without a division, for a power of two or an odd divisor (Hacker's Delight, 10-17).
    fn divides(&mut self, dividend: Var, divisor: i64) -> Option<Var> {
        let (code, tested, limit) = if divisor.count_ones() == 1 {
            (IntCC::Equal, self.with_constant(IntOp::And, dividend, divisor - 1), 0)
        } else if divisor % 2 == 1 {
            // Each of Newton's steps doubles the correct bits of the inverse modulo 2^64.
            let inverse = (0..5).fold(divisor, |inverse, _| {
                inverse.wrapping_mul(2_i64.wrapping_sub(divisor.wrapping_mul(inverse)))
            });
            let (quotient, largest) =
                (self.with_constant(IntOp::Mul, dividend, inverse), i64::MAX / divisor);
            (
                IntCC::UnsignedLessThanOrEqual,
                self.with_constant(IntOp::Add, quotient, largest),
                2 * largest,
            )
        } else {
            return None;
        };
        let limit = self.function.int(limit);
        Some(self.compute(Op::Compare(code), &[tested, limit], Ty::Bool))
    }

    /// An update without the elements that it only writes back, as it does the other fields of a row.
    fn changed_elements(&mut self, array: Var, operands: &[Var]) -> Option<Var> {
        let (indices, values) = operands.split_at(operands.len() / 2);
        let is_changed = |&(&index, &value): &(&Var, &Var)| match self.definition(value) {
            Some((Op::Load(Part::Element), &[source, read])) => {
                self.number(source) != self.number(array) || read != index
            }
            _ => true,
        };
        let (kept, values): (Vec<Var>, Vec<Var>) =
            indices.iter().zip(values).filter(is_changed).unzip();
        if kept.len() == indices.len() || kept.is_empty() {
            return kept.is_empty().then_some(array);
        }
        let args = [&[array], &kept[..], &values].concat();
        let updated = self.compute(Op::update_elements(kept.len()), &args, Ty::Array);
        self.lengths[updated] = Some(self.length_origin(array));
        Some(updated)
    }

    /// Reads a constant array or record.
    fn constant_part(&mut self, read: &Op, args: &[Var], ty: Ty) -> Option<Var> {
        let part = match (read, self.function.object_of(self.tables, args[0])?) {
            (Op::Len, Constant::Array(elements)) => {
                return Some(self.function.int(elements.len() as i64));
            }
            (Op::Stamp, _) => return self.function.stamp_of_constant(self.tables, args[0]),
            (Op::Load(Part::Element), Constant::Array(elements)) => {
                elements.get(self.function.bits(args[1])? as usize)?
            }
            (&Op::Load(Part::Field(read, slot)), Constant::Record(class, fields))
                if self.tables[read].class == *class =>
            {
                &fields[slot as usize]
            }
            _ => return None,
        };
        self.function.part_of_constant(self.tables, part, ty)
    }

    fn length(&mut self, array: Var) -> Option<Var> {
        match self.definition(self.length_origin(array))? {
            (Op::ArrayOf(_), elements) => Some(self.function.int(elements.len() as i64)),
            (Op::Slice(_) | Op::Pop(_), &[_, from, to, ..]) => {
                Some(self.compute(Op::Int(IntOp::Sub), &[to, from], Ty::Int))
            }
            (Op::Push { .. }, &[shorter, _, ref values @ ..]) => {
                let len = self.earlier(&Op::Len, &[shorter], Ty::Int)?;
                Some(self.with_constant(IntOp::Add, len, values.len() as i64))
            }
            (Op::Runtime { operation, kinds, .. }, &[count, ..]) => {
                (matches!(**operation, Operation::Range | Operation::Repeat)
                    && kinds[0] == Some(Kind::Int))
                .then_some(count)
            }
            _ => None,
        }
    }

    /// Reads a part of something that was put together here.
    fn part(&mut self, read: &Op, whole: Var, index: Option<Var>, ty: Ty) -> Option<Var> {
        let (value, kind) = match (read, self.definition(whole)?) {
            (Op::KindOf, (&Op::Box(kind), _)) => return Some(self.function.int(kind as i64)),
            (Op::Stamp, (&Op::New(record_type), _)) => {
                return Some(self.function.int(self.tables[record_type].stamp.into()));
            }
            (Op::Stamp, (Op::OneOf(_), args)) => return Some(args[0]),
            _ if self.function.is_imperative => return None,
            (Op::Unbox, (&Op::Box(kind), args)) => (args[0], Some(kind)),
            (Op::Load(Part::Element), (&Op::ArrayOf(storage), elements)) => {
                let kind = if let Storage::Packed(kind) = storage { Some(kind) } else { None };
                (*elements.get(self.function.bits(index?)? as usize)?, kind)
            }
            (&Op::Load(Part::Field(read, slot)), (Op::New(record_type), fields)) => {
                self.field(read, slot, &[*record_type], fields)?
            }
            (&Op::Load(Part::Field(read, slot)), (Op::OneOf(record_types), args)) => {
                self.field(read, slot, record_types, &args[1..])?
            }
            _ => return None,
        };
        match kind {
            _ if self.function.ty(value) == ty => Some(value),
            Some(kind) if ty == Ty::Tagged => Some(self.compute(Op::Box(kind), &[value], ty)),
            // Only code that is never reached reads a value as another type.
            _ => None,
        }
    }

    /// A field that a record which was made here lacks may be any value of its type.
    fn peek(&mut self, read: RecordTypeId, slot: u32, record: Var, ty: Ty) -> Option<Var> {
        let field = Op::Load(Part::Field(read, slot));
        let (Op::New(_) | Op::OneOf(_), _) = self.definition(record)? else { return None };
        let any = |this: &mut Self| match ty {
            Ty::Record => record,
            Ty::Text => this.function.bits_of(ty, HOLE),
            _ => this.function.bits_of(ty, 0),
        };
        Some(self.part(&field, record, None, ty).unwrap_or_else(|| any(self)))
    }

    fn field(
        &self,
        read: RecordTypeId,
        slot: u32,
        record_types: &[RecordTypeId],
        mut fields: &[Var],
    ) -> Option<(Var, Option<Kind>)> {
        for record_type in record_types.iter().map(|&record_type| &self.tables[record_type]) {
            if record_type.stamp == self.tables[read].stamp
                && record_type.class == self.tables[read].class
            {
                return Some((fields[slot as usize], record_type.kinds[slot as usize]));
            }
            fields = &fields[record_type.kinds.len()..];
        }
        None
    }

    /// The variable and the constant that a value is the sum of.
    fn as_sum(&self, value: Var) -> Option<(Var, i64)> {
        let (Op::Int(IntOp::Add), &[base, added]) = self.definition(value)? else { return None };
        Some((base, self.function.bits(added)?))
    }

    fn with_constant(&mut self, op: IntOp, left: Var, constant: i64) -> Var {
        let ty = self.function.ty(left);
        let right = self.function.bits_of(ty, constant as u64);
        self.compute(Op::Int(op), &[left, right], ty)
    }
}
