//! Range speculation for on-stack replacement: code may assume that some integer arguments are from
//! 0 to 2^32 - 1.
//!
//! A loop that is compiled midway no longer sees the constants that it started from, and so lacks
//! the ranges that make its divisions and bounds checks cheap. The assumption restores them. It is
//! checked at each entry, with the shapes, and arguments that break it get an entry without it.

use ribo_runtime::ssa::Block;
use ribo_runtime::value::{Kind, Value};
use serde::{Deserialize, Serialize};

use crate::mir::{Function, Inst, IntOp, Op, Ty};

/// A bit for each of the first 64 arguments that is an integer from 0 to [`LARGEST`].
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RangeSpeculation(u64);

const LARGEST: u64 = u32::MAX as u64;

impl RangeSpeculation {
    pub const NONE: Self = Self(0);

    pub fn holding_for(args: &[Value]) -> Self {
        let bit = |(index, arg): (u32, &Value)| {
            u64::from(arg.kind() == Kind::Int && arg.bits() <= LARGEST) << index
        };
        Self((0..u64::BITS).zip(args).map(bit).sum())
    }

    #[inline]
    pub fn holds_for(self, args: &[Value]) -> bool {
        self == Self::NONE || Self::holding_for(args).0 & self.0 == self.0
    }

    /// Masks these arguments of `entry`, which changes none of them and shows their range.
    pub fn mask_arguments(self, entry: &mut Function) {
        let mut insts = Vec::new();
        for inst in std::mem::take(&mut entry.body.blocks[Block::ENTRY].insts) {
            match inst.op {
                Op::Argument(index) if self.has(index) && entry.ty(inst.results[0]) == Ty::Int => {
                    let (given, mask) = (entry.var(Ty::Int), entry.int(LARGEST as i64));
                    insts.push(Inst::new(inst.op, &[], &[given], inst.site));
                    insts.push(Inst::new(
                        Op::Int(IntOp::And),
                        &[given, mask],
                        &inst.results,
                        inst.site,
                    ));
                }
                _ => insts.push(inst),
            }
        }
        entry.body.blocks[Block::ENTRY].insts = insts;
    }

    fn has(self, index: u32) -> bool {
        self.0.unbounded_shr(index) & 1 == 1
    }
}
