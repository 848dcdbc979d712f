//! Numbers, booleans and vectors of them.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value, types};
use ribo_runtime::ssa::Var;

use super::{Emitter, WORD, clif_types};
use crate::mir::{Bits, Conversion, FloatOp, IntOp, Op, Ty};

impl Emitter<'_> {
    pub(super) fn arithmetic(&mut self, op: &Op, args: &[Var], ty: Ty) -> Value {
        let values = self.all_words(args);
        let (a, b) = (values[0], values[values.len() - 1]);
        match (op, self.function.bits(args[args.len() - 1])) {
            (Op::Int(IntOp::Mul), Some(factor)) => return self.product(a, factor),
            // A move of 32 bits, where the mask would be read from memory.
            (Op::Int(IntOp::And), Some(0xffff_ffff)) if ty == Ty::Int => {
                let low = self.ins().ireduce(types::I32, a);
                return self.ins().uextend(WORD, low);
            }
            (Op::Int(IntOp::Sub), _) if self.function.bits(args[0]) == Some(-1) => {
                return self.ins().bnot(b);
            }
            // This is exact for a multiple of the width that has 32 bits.
            (&Op::Rows(width), _) if !width.is_power_of_two() => {
                let product = self.ins().imul_imm_s(a, (1_u64 << 32).div_ceil(width.into()) as i64);
                return self.ins().ushr_imm_u(product, 32);
            }
            (Op::Copy, Some(_)) => return a,
            // Cranelift would select a float with a branch.
            (Op::Select, _) if ty == Ty::Float => {
                let [if_true, if_false] =
                    [args[1], args[2]].map(|arg| match self.function.bits(arg) {
                        Some(bits) => self.clif.word(bits),
                        None => self.payload(arg),
                    });
                let bits = self.ins().select(a, if_true, if_false);
                return self.unbox(bits, ty);
            }
            (Op::Pair, _) => {
                let first = self.ins().scalar_to_vector(clif_types(ty)[0], a);
                return self.ins().insertlane(first, b, 1);
            }
            _ => {}
        }
        let ins = self.ins();
        match *op {
            Op::Int(IntOp::Add) => ins.iadd(a, b),
            Op::Int(IntOp::Sub) => ins.isub(a, b),
            Op::Int(IntOp::Mul) => ins.imul(a, b),
            Op::Int(IntOp::MulHigh) => ins.smulhi(a, b),
            Op::Int(IntOp::UMulHigh) => ins.umulhi(a, b),
            Op::Int(IntOp::Div) => ins.sdiv(a, b),
            Op::Int(IntOp::Rem) => ins.srem(a, b),
            Op::Int(IntOp::UDiv) => ins.udiv(a, b),
            Op::Int(IntOp::URem) => ins.urem(a, b),
            Op::Int(IntOp::And) => ins.band(a, b),
            Op::Int(IntOp::Or) => ins.bor(a, b),
            Op::Int(IntOp::Xor) => ins.bxor(a, b),
            Op::Int(IntOp::Shl) => ins.ishl(a, b),
            Op::Int(IntOp::Shr) => ins.sshr(a, b),
            Op::Int(IntOp::UShr) => ins.ushr(a, b),
            Op::Compare(condition) => ins.icmp(condition, a, b),
            Op::CountBits(Bits::Ones) => ins.popcnt(a),
            Op::CountBits(Bits::LeadingZeros) => ins.clz(a),
            Op::CountBits(Bits::TrailingZeros) => ins.ctz(a),
            Op::Float(FloatOp::Add) => ins.fadd(a, b),
            Op::Float(FloatOp::Sub) => ins.fsub(a, b),
            Op::Float(FloatOp::Mul) => ins.fmul(a, b),
            Op::Float(FloatOp::Div) => ins.fdiv(a, b),
            Op::Float(FloatOp::Abs) => ins.fabs(a),
            Op::Float(FloatOp::Sqrt) => ins.sqrt(a),
            Op::Float(FloatOp::Floor) => ins.floor(a),
            Op::Float(FloatOp::Ceil) => ins.ceil(a),
            Op::FloatCompare(condition) => ins.fcmp(condition, a, b),
            Op::Convert(Conversion::IntToFloat) => ins.fcvt_from_sint(types::F64, a),
            Op::Convert(Conversion::UIntToFloat) => ins.fcvt_from_uint(types::F64, a),
            Op::Convert(Conversion::FloatToInt) => ins.fcvt_to_sint_sat(WORD, a),
            Op::Convert(Conversion::FloatToUInt) => ins.fcvt_to_uint_sat(WORD, a),
            Op::Convert(Conversion::FloatToBits | Conversion::BitsToFloat) => {
                ins.bitcast(clif_types(ty)[0], MemFlagsData::new(), a)
            }
            Op::Convert(Conversion::ByteToInt | Conversion::BoolToInt) => ins.uextend(WORD, a),
            Op::Convert(Conversion::IntToBool) => ins.icmp_imm_u(IntCC::NotEqual, a, 0),
            Op::Rows(width) => ins.ushr_imm_u(a, i64::from(width.ilog2())),
            Op::Convert(Conversion::IntToByte) => ins.ireduce(types::I8, a),
            Op::Select => ins.select(a, values[1], b),
            Op::Splat => ins.splat(clif_types(ty)[0], a),
            // Cranelift has no copy, and looks through an addition of zero.
            Op::Copy => ins.bor_imm_u(a, 0),
            Op::Lane(lane) => ins.extractlane(a, lane),
            _ => unreachable!("only arithmetic is sent here"),
        }
    }

    /// Whether two lists of words, which are not empty, are equal. It takes no branch.
    pub(super) fn are_equal(&mut self, left: &[Value], right: &[Value]) -> Value {
        let mut differences = self.ins().bxor(left[0], right[0]);
        for (&left, &right) in left.iter().zip(right).skip(1) {
            let difference = self.ins().bxor(left, right);
            differences = self.ins().bor(differences, difference);
        }
        self.ins().icmp_imm_u(IntCC::Equal, differences, 0)
    }

    /// Where it can, it takes one shift, or one and the addition that fits the same instruction.
    pub(super) fn product(&mut self, value: Value, factor: i64) -> Value {
        let Some(power) = power_in(factor).filter(|_| factor != 1) else {
            return match factor {
                1 => value,
                -1 => self.ins().ineg(value),
                // A hash multiplies by one of these, and waits for the product at every turn.
                31 | 33 => {
                    let shifted = self.ins().ishl_imm_u(value, 5);
                    if factor == 31 {
                        self.ins().isub(shifted, value)
                    } else {
                        self.ins().iadd(shifted, value)
                    }
                }
                _ => self.ins().imul_imm_s(value, factor),
            };
        };
        let shifted = self.ins().ishl_imm_u(value, i64::from(power.trailing_zeros()));
        if power == factor { shifted } else { self.ins().iadd(value, shifted) }
    }
}

/// The power of two in a factor that needs no multiplication.
pub(super) fn power_in(factor: i64) -> Option<i64> {
    Some(if matches!(factor, 3 | 5 | 9) { factor - 1 } else { factor })
        .filter(|it| it.count_ones() == 1)
}
