//! The intrinsics of `ribo/memory`. The MIR has tested the addresses.

use cranelift_codegen::ir::{InstBuilder, Value};
use ribo_runtime::ssa::Var;

use super::{Emitter, MEMORY, UNALIGNED, WORD};
use crate::mir::Op::{self, MemoryLoad, MemoryStarts, MemoryStore};
use crate::native::Context;

impl Emitter<'_> {
    pub(super) fn linear_memory(&mut self, op: &Op, args: &[Var]) -> Option<Value> {
        // The memory neither moves nor changes size while native code runs.
        let (context, fixed) = (self.clif.context(), MEMORY.with_readonly().with_can_move());
        if let &MemoryStarts(width) = op {
            return Some(self.ins().load(
                WORD,
                fixed,
                context,
                Context::MEMORY_STARTS + if width == 1 { 0 } else { 8 },
            ));
        }
        let (base, values) =
            (self.ins().load(WORD, fixed, context, Context::MEMORY), self.all_words(args));
        let address = self.ins().iadd(base, values[0]);
        match op {
            MemoryLoad(1) => return Some(self.ins().uload8(WORD, UNALIGNED, address, 0)),
            MemoryLoad(_) => return Some(self.ins().load(WORD, UNALIGNED, address, 0)),
            MemoryStore(1) => self.ins().istore8(UNALIGNED, values[1], address, 0),
            _ => self.ins().store(UNALIGNED, values[1], address, 0),
        };
        None
    }
}
