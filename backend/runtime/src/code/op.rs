//! The instructions of the resolved form.

use cranelift_entity::PrimaryMap;

use super::{Constant, FuncId};
use crate::fault::Site;
use crate::operation::Operation;
use crate::ssa::{Body, Inst, Projections, SiteId, SlotUse, Var};
use ribo_library::Library;

pub struct Resolved {
    pub body: Body<Op>,
    pub sites: PrimaryMap<SiteId, Site>,
}

/// A *level* is a depth below that of the function's body.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Constant(Constant),
    Charge(u32),
    /// `(count)`: charges a step for each.
    ChargeEach,
    /// Fails unless this level is within the depth limit.
    Depth(u32),
    Do(Operation),
    /// As an exit with two targets, it goes to the second on a failure that can be contained.
    Call {
        callee: Callee,
        level: u32,
    },
    /// The error value for the failure that was just caught.
    Contain,
    /// `(length)`: whether a builtin's loop of so many iterations is to run as a [`Callee::Loop`].
    /// Either answer gives the same outcome, and only an interpreter that may change tier says yes.
    IsLongLoop,

    Jump,
    /// `(value)`: to the first target if it is true, else to the second.
    Branch,
    Return,
    TailCall(Callee),
    /// Follows an operation that always fails.
    Unreachable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    /// `(captures…, arguments…)`
    Known(FuncId),
    /// A pure function of nothing, whose value and cost may be remembered.
    Once(FuncId),
    /// As `Known`, for a [`super::Definition::Loop`]. It is no call of the program's, so no trace
    /// shows it.
    Loop(FuncId),
    /// `(closure, arguments…)`, where the arguments are known to fit.
    Closure,
}

impl Op {
    /// Whether it may be left out when its result is unused.
    pub fn is_removable(&self) -> bool {
        matches!(
            self,
            Self::Constant(_)
                | Self::Do(
                    Operation::Construct(_)
                        | Operation::ArrayOf
                        | Operation::Bind(_)
                        | Operation::Lookup(_)
                )
        )
    }
}

impl Projections for Op {
    fn is_function(&self) -> bool {
        match self {
            Self::Do(operation) => !operation.has_effect(),
            other => matches!(other, Self::Constant(_)),
        }
    }

    fn is_projection(&self) -> bool {
        matches!(
            self,
            Self::Do(
                Operation::Field(_)
                    | Operation::Index
                    | Operation::Element
                    | Operation::Library(Library::DictAt)
            )
        )
    }

    fn reads_element(&self) -> bool {
        matches!(self, Self::Do(Operation::Index | Operation::Element))
    }

    fn may_update(&self, index: usize) -> bool {
        match self {
            Self::Call { .. } | Self::TailCall(_) => true,
            Self::Do(operation) => {
                index == 0 && (self.is_projection() || operation.updates_first())
            }
            _ => false,
        }
    }

    fn slot_use(user: &Inst<Self>, read: &Inst<Self>, same: &dyn Fn(Var, Var) -> bool) -> SlotUse {
        use Library::{DictAt, DictContains, DictInsert, DictLen};
        let (Self::Do(using), Self::Do(reading)) = (&user.op, &read.op) else {
            return SlotUse::Reads;
        };
        match (reading, using) {
            (_, Operation::Force) | (Operation::Index | Operation::Element, Operation::Length) => {
                SlotUse::Ignores
            }
            (Operation::Field(read), Operation::Field(other)) if read != other => SlotUse::Ignores,
            (Operation::Library(DictAt), Operation::Library(DictContains | DictLen)) => {
                SlotUse::Ignores
            }
            (Operation::Index, Operation::Assoc)
            | (Operation::Library(DictAt), Operation::Library(DictInsert)) => {
                if same(user.args[1], read.args[1]) {
                    SlotUse::Ignores
                } else {
                    SlotUse::Propagates
                }
            }
            _ => SlotUse::Reads,
        }
    }
}
