//! Definitions as the compiler leaves them: lists of instructions for two stacks.
//!
//! Code never changes once it is complete, and names other code directly. So nothing that is
//! defined, redefined or forgotten later can alter what it means.
//!
//! No jump enters a loop other than at its [`Op::Begin`], and each `Begin` has at most one jump
//! back to it. The control words ensure both, and the passes over code rely on them.

use std::ops::Index;
use std::rc::Rc;

use ribo_ir::Span;

use crate::effect::Inferred;
use crate::error::Problem;
use crate::operator::Operator;
use crate::service::Service;

pub(crate) struct Definition {
    pub name: Rc<str>,
    /// Where it starts: its name, or its `DOES>`. The system's own words have no place.
    pub head: Option<Span>,
    pub code: Vec<Instruction>,
    pub inferred: Inferred,
    /// Whether a word with this code pushes its address first, as after `DOES>`.
    pub takes_address: bool,
    /// Whether a use is a copy of the code: true of the system's short words without branches.
    pub is_macro: bool,
    /// Whether it, or anything that it calls, holds an `EXECUTE`.
    pub executes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct DefinitionId(u32);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction {
    pub op: Op,
    /// The system's own words have none, so a failure in one is reported where it is used.
    pub span: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Op {
    Literal(i64),
    /// `PICK` and `ROLL` with a known count, from 1.
    Pick(u8),
    Roll(u8),
    Drop,
    Depth,
    ToReturn,
    FromReturn,
    Binary(Operator),
    /// `( low high divisor -- quotient )`, unsigned.
    DivideWide,
    /// Of so many bytes.
    Fetch(i64),
    Store(i64),
    /// Takes a flag, and fails unless it is true.
    Ensure(Problem),
    Service(Service),
    Call(DefinitionId),
    Recurse,
    Execute,
    Exit,
    /// Takes a flag unless it is unconditional.
    Jump(When, Label),
    /// The target of jumps from before it.
    Join(Label),
    /// The target of a jump from after it.
    Begin(Label),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum When {
    Always,
    Zero,
    NonZero,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Label(pub u32);

/// Every definition of a run, forgotten or not.
#[derive(Default)]
pub(crate) struct Definitions(Vec<Rc<Definition>>);

impl Definitions {
    pub fn next_id(&self) -> DefinitionId {
        DefinitionId(self.0.len() as u32)
    }

    pub fn add(&mut self, definition: Definition) -> DefinitionId {
        let id = self.next_id();
        self.0.push(Rc::new(definition));
        id
    }

    pub fn with_number(&self, number: i64) -> Option<DefinitionId> {
        u32::try_from(number).ok().map(DefinitionId).filter(|&id| id < self.next_id())
    }

    pub fn ids(&self) -> impl Iterator<Item = DefinitionId> + use<> {
        (0..self.next_id().0).map(DefinitionId)
    }
}

impl Index<DefinitionId> for Definitions {
    type Output = Rc<Definition>;

    fn index(&self, id: DefinitionId) -> &Rc<Definition> {
        &self.0[id.0 as usize]
    }
}

impl DefinitionId {
    pub fn number(self) -> i64 {
        self.0.into()
    }

    /// What a word with this code holds in the cell before its address. Data is unlikely to.
    pub fn code_field(self) -> i64 {
        0x3739_4654_0000_0000 | self.number()
    }
}

impl Op {
    pub fn is_control(self) -> bool {
        matches!(self, Op::Exit | Op::Jump(..) | Op::Join(_) | Op::Begin(_) | Op::Recurse)
    }
}
