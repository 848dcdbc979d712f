//! A function as the interpreter runs it: register-based bytecode over a frame of slots.
//!
//! A slot owns its value. The last use of a variable moves it, and a variable that dies unused is
//! cleared at once, so that a reference count of one really means that nothing else can see the
//! value.

use std::cell::Cell;

use ribo_ir::{Arithmetic, Checked, Comparison};

use super::early_release::{Case, Tag};
use cranelift_entity::PrimaryMap;

use crate::code::Callee;
use crate::fault::Site;
use crate::operation::Operation;
use crate::ssa::SiteId;
use crate::value::{Borrowed, ClassId, LayoutWord};

pub(super) struct Bytecode {
    pub(super) instructions: Vec<Instruction>,
    pub(super) constants: Vec<Borrowed<'static>>,
    /// The arguments arrive in the first slots.
    pub(super) frame_size: usize,
    pub(super) sites: PrimaryMap<SiteId, Site>,
}

pub(super) struct Instruction {
    /// Charged before the opcode.
    pub(super) cost: u32,
    /// Where the result goes.
    pub(super) to: Slot,
    pub(super) site: SiteId,
    pub(super) opcode: Opcode,
}

pub(super) type Slot = u32;
pub(super) type Operands = Box<[Operand]>;

#[derive(Clone, Copy)]
pub(super) enum Operand {
    Copy(Slot),
    Move(Slot),
    Constant(u32),
}

/// The common operations have opcodes of their own, only to avoid the overhead of the general `Do`.
pub(super) enum Opcode {
    Clear(Box<[Slot]>),
    ChargeEach(Operand),
    Depth(u32),
    Force(Operand),
    Arithmetic {
        op: Arithmetic,
        unsigned: bool,
        left: Operand,
        right: Operand,
    },
    Checked(Checked, Operand, Operand),
    Compare {
        op: Comparison,
        unsigned: bool,
        left: Operand,
        right: Operand,
    },
    Construct(ClassId, Operands),
    /// A read of a field, an element or a dict's value, which takes it if it is the `last`.
    Project {
        operation: Box<Operation>,
        args: Operands,
        last: bool,
        cached_slot: Cell<Option<(LayoutWord, u32)>>,
    },
    Do(Box<Operation>, Operands),
    /// On a contained failure it goes on at `catch`.
    Call {
        callee: Callee,
        level: u32,
        args: Operands,
        catch: Option<u32>,
        /// What to do if the callee announces its result.
        cases: Box<[Case<Opcode>]>,
    },
    /// Tells the caller that the result will be this variant.
    Announce(Tag),
    /// Whether a length is above the limit.
    Exceeds(Operand, u64),
    TailCall(Callee, Operands),
    Contain,
    Jump {
        args: Operands,
        params: Box<[Slot]>,
        target: u32,
    },
    /// Goes on at `otherwise` if the value is false.
    Branch {
        condition: Operand,
        otherwise: u32,
    },
    Return(Operand),
}
