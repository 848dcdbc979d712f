//! A bet that some of an entry's integers are small and not negative.
//!
//! A loop that is entered at one of its turns has lost sight of the constants that it started from,
//! and with them of the ranges that make its divisions and bounds checks cheap. The bet brings those
//! back. It is checked with the shapes, and arguments that lose it earn an entry without one.

use ribo_runtime::ssa::Block;
use ribo_runtime::value::{Kind, Value};
use serde::{Deserialize, Serialize};

use crate::mir::{Function, IntOp, Op, Ty};

/// A bit for each argument that is an integer from 0 to [`LARGEST`].
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Naturals(u64);

const LARGEST: u64 = u32::MAX as u64;

impl Naturals {
    pub const NONE: Self = Self(0);

    pub fn among(args: &[Value]) -> Self {
        let bit = |(index, arg): (u32, &Value)| {
            u64::from(arg.kind() == Kind::Int && arg.bits() <= LARGEST) << index
        };
        Self((0..u64::BITS).zip(args).map(bit).sum())
    }

    #[inline]
    pub fn holds_for(self, args: &[Value]) -> bool {
        self == Self::NONE || self.0 & !Self::among(args).0 == 0
    }

    /// Masks these arguments of `entry`, which changes none of them and shows their range.
    pub fn tell(self, entry: &mut Function) {
        for mut inst in std::mem::take(&mut entry.body.blocks[Block::ENTRY].insts) {
            let is_natural = matches!(inst.op, Op::Argument(index) if self.has(index))
                && entry.ty(inst.results[0]) == Ty::Int;
            let mut masking = None;
            if is_natural {
                let mut mask = inst.clone();
                inst.results[0] = entry.var(Ty::Int);
                mask.op = Op::Int(IntOp::And);
                mask.args = [inst.results[0], entry.int(LARGEST as i64)].into_iter().collect();
                masking = Some(mask);
            }
            entry.body.blocks[Block::ENTRY].insts.extend([inst].into_iter().chain(masking));
        }
    }

    fn has(self, index: u32) -> bool {
        self.0.unbounded_shr(index) & 1 == 1
    }
}
