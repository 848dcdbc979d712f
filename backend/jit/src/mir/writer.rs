//! Appends instructions to a block, computing at once those whose arguments are constants.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use ribo_ir::{Arithmetic, Checked};
use ribo_runtime::ssa::{Block, SiteId, Var};

use super::{Conversion, FloatOp, Function, Inst, IntOp, Op, Ty};

pub struct Writer<'a> {
    pub function: &'a mut Function,
    pub block: Block,
    pub site: SiteId,
}

impl Writer<'_> {
    pub fn push(&mut self, inst: Inst) {
        self.function.body.blocks[self.block].insts.push(inst);
    }

    pub fn value(&mut self, op: Op, args: &[Var], ty: Ty) -> Var {
        self.function.evaluate(&op, args, ty).unwrap_or_else(|| {
            let result = self.function.var(ty);
            self.push(Inst::new(op, args, &[result], self.site));
            result
        })
    }

    pub fn effect(&mut self, op: Op, args: &[Var]) {
        self.push(Inst::new(op, args, &[], self.site));
    }

    pub fn exit(&mut self, op: Op, args: &[Var], targets: &[Block]) {
        self.effect(op, args);
        self.function.body.blocks[self.block].targets = targets.into();
    }

    pub fn jump(&mut self, target: Block, args: &[Var]) {
        self.exit(Op::Jump, args, &[target]);
    }

    /// Ends the block, and returns new ones for true and for false.
    pub fn branch(&mut self, condition: Var) -> [Block; 2] {
        let targets = [(); 2].map(|()| self.function.body.add_block());
        self.exit(Op::Branch, &[condition], &targets);
        targets
    }

    /// Makes the instruction just written an exit that goes on after a failure. Writing continues
    /// where it succeeds, and the block for its failure is returned.
    pub fn catch(&mut self) -> Block {
        let [succeeded, failed] = [(); 2].map(|()| self.function.body.add_block());
        self.function.body.blocks[self.block].targets = [succeeded, failed].into();
        self.block = succeeded;
        failed
    }

    pub fn int(&mut self, op: IntOp, left: Var, right: Var) -> Var {
        self.value(Op::Int(op), &[left, right], self.function.ty(left))
    }

    pub fn int_with(&mut self, op: IntOp, left: Var, right: i64) -> Var {
        let right = self.function.bits_of(self.function.ty(left), right as u64);
        self.int(op, left, right)
    }

    /// The wrapped result of a sum, a difference or a product, and whether it is exact.
    pub fn checked(&mut self, op: Checked, left: Var, right: Var) -> (Var, Var) {
        let wrapping = match op.arithmetic() {
            Arithmetic::Add => IntOp::Add,
            Arithmetic::Sub => IntOp::Sub,
            _ => IntOp::Mul,
        };
        let result = self.int(wrapping, left, right);
        let fits = match op {
            Checked::USub => self.compare(IntCC::UnsignedGreaterThanOrEqual, left, right),
            _ => self.value(Op::Fits(op), &[left, right, result], Ty::Bool),
        };
        (result, fits)
    }

    pub fn compare(&mut self, condition: IntCC, left: Var, right: Var) -> Var {
        self.value(Op::Compare(condition), &[left, right], Ty::Bool)
    }

    pub fn compare_with(&mut self, condition: IntCC, left: Var, right: i64) -> Var {
        let right = self.function.bits_of(self.function.ty(left), right as u64);
        self.compare(condition, left, right)
    }

    pub fn not(&mut self, condition: Var) -> Var {
        self.int_with(IntOp::Xor, condition, 1)
    }

    pub fn charge(&mut self, steps: Var) {
        match self.function.bits(steps) {
            Some(0) => {}
            Some(steps) => self.effect(Op::Charge(steps as u64), &[]),
            None => self.effect(Op::ChargeBy, &[steps]),
        }
    }

    pub fn select(&mut self, condition: Var, if_true: Var, if_false: Var) -> Var {
        self.value(Op::Select, &[condition, if_true, if_false], self.function.ty(if_true))
    }
}

impl Function {
    /// The result of an operation, where its constant arguments decide it.
    pub fn evaluate(&mut self, op: &Op, args: &[Var], ty: Ty) -> Option<Var> {
        let known = |index: usize| self.bits(*args.get(index)?);
        let float = |index| known(index).map(|bits| f64::from_bits(bits as u64));
        let bits = match *op {
            Op::Select if args[1] == args[2] => return Some(args[1]),
            Op::Select => return Some(args[if known(0)? != 0 { 1 } else { 2 }]),
            Op::Int(IntOp::And | IntOp::Or) if args[0] == args[1] => return Some(args[0]),
            Op::Int(op) => match (op, known(0), known(1)) {
                (_, Some(left), Some(right)) => integer(op, left, right)?,
                (IntOp::Mul | IntOp::Div | IntOp::UDiv, _, Some(1)) => return Some(args[0]),
                (IntOp::Mul | IntOp::MulHigh | IntOp::UMulHigh | IntOp::And, _, Some(0))
                | (IntOp::Rem | IntOp::URem, _, Some(1)) => 0,
                (_, _, Some(0)) if !op.divides() => return Some(args[0]),
                (IntOp::And, _, Some(1)) if ty == Ty::Bool => return Some(args[0]),
                (IntOp::Or, _, Some(1)) if ty == Ty::Bool => 1,
                (_, Some(_), None) if op.commutes() => {
                    return self.evaluate(&Op::Int(op), &[args[1], args[0]], ty);
                }
                _ => return None,
            },
            Op::Fits(op) => match (op.arithmetic(), known(0), known(1)) {
                (_, Some(left), Some(right)) => op.apply(left, right).is_some().into(),
                (_, _, Some(0)) | (Arithmetic::Mul, _, Some(1)) => 1,
                _ => return None,
            },
            Op::Compare(condition) if args[0] == args[1] => compare(condition, 0, 0).into(),
            Op::Compare(condition) => compare(condition, known(0)?, known(1)?).into(),
            Op::FloatCompare(condition) => compare_floats(condition, float(0)?, float(1)?)?.into(),
            Op::Float(op) => match op {
                FloatOp::Add => float(0)? + float(1)?,
                FloatOp::Sub => float(0)? - float(1)?,
                FloatOp::Mul => float(0)? * float(1)?,
                FloatOp::Div => float(0)? / float(1)?,
                _ => return None,
            }
            .to_bits() as i64,
            Op::Convert(Conversion::IntToFloat) => (known(0)? as f64).to_bits() as i64,
            Op::Convert(Conversion::FloatToInt) => float(0)? as i64,
            Op::Convert(Conversion::FloatToBits | Conversion::BitsToFloat) => known(0)?,
            Op::Convert(Conversion::ByteToInt | Conversion::IntToByte | Conversion::BoolToInt) => {
                known(0)? & 0xff
            }
            Op::Convert(Conversion::IntToBool) => (known(0)? != 0).into(),
            Op::Rows(1) => return Some(args[0]),
            Op::Rows(width) => known(0)? / i64::from(width),
            Op::TextLen => known(0)? >> 1 & 0x7f,
            _ => return None,
        };
        Some(self.bits_of(ty, bits as u64))
    }
}

fn integer(op: IntOp, left: i64, right: i64) -> Option<i64> {
    Some(match op {
        IntOp::Add => left.wrapping_add(right),
        IntOp::Sub => left.wrapping_sub(right),
        IntOp::Mul => left.wrapping_mul(right),
        IntOp::MulHigh => ((i128::from(left) * i128::from(right)) >> 64) as i64,
        IntOp::UMulHigh => ((u128::from(left as u64) * u128::from(right as u64)) >> 64) as i64,
        IntOp::Div => left.checked_div(right)?,
        IntOp::Rem => left.checked_rem(right)?,
        IntOp::UDiv => (left as u64).checked_div(right as u64)? as i64,
        IntOp::URem => (left as u64).checked_rem(right as u64)? as i64,
        IntOp::And => left & right,
        IntOp::Or => left | right,
        IntOp::Xor => left ^ right,
        IntOp::Shl => left.wrapping_shl(right as u32),
        IntOp::Shr => left.wrapping_shr(right as u32),
        IntOp::UShr => (left as u64).wrapping_shr(right as u32) as i64,
    })
}

fn compare(condition: IntCC, left: i64, right: i64) -> bool {
    let (signed, unsigned) = (left.cmp(&right), (left as u64).cmp(&(right as u64)));
    match condition {
        IntCC::Equal => signed.is_eq(),
        IntCC::NotEqual => signed.is_ne(),
        IntCC::SignedLessThan => signed.is_lt(),
        IntCC::SignedLessThanOrEqual => signed.is_le(),
        IntCC::SignedGreaterThan => signed.is_gt(),
        IntCC::SignedGreaterThanOrEqual => signed.is_ge(),
        IntCC::UnsignedLessThan => unsigned.is_lt(),
        IntCC::UnsignedLessThanOrEqual => unsigned.is_le(),
        IntCC::UnsignedGreaterThan => unsigned.is_gt(),
        IntCC::UnsignedGreaterThanOrEqual => unsigned.is_ge(),
    }
}

fn compare_floats(condition: FloatCC, left: f64, right: f64) -> Option<bool> {
    Some(match condition {
        FloatCC::Equal => left == right,
        FloatCC::NotEqual => left != right,
        FloatCC::LessThan => left < right,
        FloatCC::LessThanOrEqual => left <= right,
        FloatCC::GreaterThan => left > right,
        FloatCC::GreaterThanOrEqual => left >= right,
        _ => return None,
    })
}
