//! The instructions of the MIR, and what the passes need to know about each.

use std::sync::Arc;

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use ribo_ir::{Checked, Numeric};
use ribo_library::Library;
use ribo_runtime::operation::Operation;
use ribo_runtime::ssa::{Projections, SlotUse, Var};
use ribo_runtime::value::object::{MAX_SMALL, Storage};
use ribo_runtime::value::{Class, Kind};
use serde::{Deserialize, Serialize};

use super::{Codes, FunctionId, Inst, RecordTypeId};

/// The kind of each operand, or `None` where it is tagged.
pub type OperandKinds = Arc<[Option<Kind>]>;

/// An instruction that can fail leaves the function at once, releasing nothing. Only as an exit
/// with two targets does it go on after a failure, and only after one that can be contained.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Int(IntOp),
    /// `(left, right, wrapped result)`: whether that result is the exact one. Never of a division.
    Fits(Checked),
    Compare(IntCC),
    CountBits(Bits),
    Float(FloatOp),
    FloatCompare(FloatCC),
    /// A total function of numbers from the library, which no instruction computes.
    Math(Library),
    Convert(Conversion),
    /// `(condition, if true, if false)`. After `sink` it is only of values that are not counted.
    Select,
    /// A vector with the value in each lane.
    Splat,
    /// A vector of two lanes.
    Pair,
    Lane(u8),
    /// The same value, in a register of its own.
    Copy,

    Box(Kind),
    KindOf,
    Unbox,

    /// `(array)`
    Len,
    /// `(length)`: how many rows of this width a flat array of that length has.
    Rows(u8),
    /// `(record)`: the stamp of its class, a 32-bit hash that serves as its type tag.
    Stamp,
    /// `(parent, index?)`, which must have that part.
    Load(Part),
    /// A `Load` that gives an owned reference: it is moved out of a unique parent, and otherwise
    /// retained.
    Take(Part),
    New(RecordTypeId),
    /// `(stamp, the fields of each record type…)`: a `New` of the record type that has the stamp.
    OneOf(Arc<[RecordTypeId]>),
    /// `(record)`: a `Load` of this field if the record has this type, and otherwise a placeholder.
    Peek(RecordTypeId, u32),
    /// `(code)`: the variant without fields that has this code.
    Variant(Arc<Codes>),
    ArrayOf(Storage),
    /// `(root, an index for each element that is on the path or is replaced…, new values…)`
    Update(Arc<Update>),
    /// `(array, expected length, values…)`. For a flat array the values are words of any type. The
    /// same goes for `ArrayOf`.
    Push {
        storage: Storage,
        sharing: Sharing,
    },
    /// `([], length)`: an empty array with room for so many elements.
    Reserve(Storage),
    /// `(array, from, to)`. The range is known to be within it.
    Slice(Storage),
    Flat(FlatOp),

    TextLen,
    /// `(text, index)`, which is known to be in range.
    TextByte,
    /// `(text)`: the address of its bytes, which holds while the text does.
    TextStart,
    /// `(such an address, index)`: as `TextByte`.
    ByteAt,
    TextEqual,
    /// -1, 0 or 1.
    TextOrder,
    /// `(text, parts…)`, where a part is a text, or a signed integer to be written in digits.
    TextConcat,
    /// `(dict, key…)`: the entry's slot, or else the complement of the key's hash, which is negative.
    DictFind(Key),
    /// `(dict, result of DictFind, key…, value)`, where the key is [`Key::Of`] a kind or [`Key::Flat`].
    DictPut {
        key: Key,
        value: Kind,
    },

    /// The number of addresses at which an access of so many bytes lies within the linear memory.
    MemoryStarts(u8),
    /// `(address)`, of so many bytes.
    MemoryLoad(u8),
    /// `(address, value)`
    MemoryStore(u8),

    Retain,
    Release,
    /// `(record, fields…)`: a `Retain` of the fields, which are at these slots, then a `Release`.
    DropRecord(RecordTypeId, Arc<[u32]>),
    /// `(array, from, to, element)`: a `Retain` of the element, then a `Slice` that drops it. It lies
    /// just before `from` or at `to`.
    Pop(Storage),
    /// `(old value of a slot, fields…)`: a `Release` and a `New`, which overwrites the old value if
    /// that is a unique record of the same layout.
    Renew(RecordTypeId),
    IsUnique,
    /// `(value)`: the same value, copied if it was shared.
    Unique,
    /// `(child, parent, index?)`: as `Unique`, and a copy takes the child's place in the parent.
    UniqueChild(Part),
    /// `(parent, index?, value)`, without releasing what was there.
    Store(Part),

    /// The runtime's own definition of an operation.
    Runtime {
        operation: Arc<Operation>,
        kinds: OperandKinds,
        is_total: bool,
    },
    /// `(parameter, descriptor)`: the address of the leaves of a stream's next row, or zero.
    NextRow,
    /// `(address)`: takes one of those leaves. Each must be taken once, before the next row.
    Leaf(u32),
    /// `(condition, details…)`: fails unless the condition holds.
    Guard(Failure),
    /// `(details…)`: makes this the failure that a `Fail` or a `Contain` finds.
    Report(Failure),
    Contain,

    Charge(u64),
    /// `(steps)`
    ChargeBy,
    /// `(steps)`, which take no time: those of a constant that is already computed.
    ChargeAgain,
    /// Fails if the budget is spent, which must be known before an effect.
    Checkpoint,
    /// The steps taken so far.
    Steps,
    /// Reads the memo of the constant that this closure class computes.
    LoadMemo(Arc<Class>, MemoPart),
    /// `(value, steps)`
    StoreMemo(Arc<Class>, Option<Kind>),
    /// Marks a block that seldom runs.
    Cold,

    /// An argument of the entry.
    Argument(u32),
    Call(FunctionId),
    /// `(closure, arguments…)`: the address of an entry, which will find them as its arguments.
    Prepare {
        kinds: OperandKinds,
        is_caught: bool,
    },
    /// `(address, depth?)`
    CallEntry,

    Jump,
    Branch,
    /// `(integer)`: to the target at the position of the case that it equals, or else the last.
    Switch(Arc<[i64]>),
    Return,
    TailCall(FunctionId),
    TailCallEntry,
    /// Leaves with the failure that was reported or caught.
    Fail,
    Unreachable,
}

/// What is known of the count of an array, from the most to the least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sharing {
    #[default]
    Unique,
    /// It may be the constant `[]`, which has no capacity. So where it has room, it is unique.
    UniqueOrEmpty,
    Unknown,
}

/// What is known of the key that a dict is searched for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Of(Option<Kind>),
    /// All of the dict's keys are of its kind.
    Packed(Kind),
    /// It and all of the dict's keys are records with this stamp. It is given as its fields, which
    /// are integers.
    Integers(u32),
    /// The same, with texts among the fields. The record itself follows them, for when one is long.
    Words(u32),
    /// It is a record without fields, and all of the dict's keys are plain entities.
    Bare,
    /// It is given as its words, which is how the dict holds its keys.
    Flat,
}

/// What the runtime does for flat arrays and keys. An index counts words, and is known to be in range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FlatOp {
    /// `(array, index, an array of one row)`
    Insert,
    /// `(array, index, words)`
    Remove,
    /// `(dict, the key's words…)`
    RemoveKey,
    /// `(text)`: its bytes, as integers that take a byte each.
    Bytes,
}

/// Division and remainder are never by zero, nor of the least integer by -1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntOp {
    Add,
    Sub,
    Mul,
    /// The upper half of the signed product.
    MulHigh,
    UMulHigh,
    Div,
    Rem,
    UDiv,
    URem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    UShr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bits {
    Ones,
    LeadingZeros,
    TrailingZeros,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    Abs,
    Sqrt,
    Floor,
    Ceil,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Conversion {
    IntToFloat,
    UIntToFloat,
    /// Saturating, as is the next.
    FloatToInt,
    FloatToUInt,
    /// These two keep the bits.
    FloatToBits,
    BitsToFloat,
    /// Of a boolean in a flat array. The second undoes the first, since a word that is neither 0 nor 1
    /// is another variant's, and then the result is not used.
    IntToBool,
    BoolToInt,
    ByteToInt,
    IntToByte,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// Takes an index.
    Element,
    Field(RecordTypeId, u32),
    /// The value of a dict's entry. Takes its slot.
    Entry,
}

/// Replaces parts of what lies at the end of a path.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Update {
    pub path: Vec<Part>,
    /// Elements, or else fields.
    pub replaced: Vec<Part>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Failure {
    /// `(index, length)`
    Index,
    /// `(from, to, length)`
    Slice,
    /// `(index, length)`
    Insert,
    /// `(index, length)`
    Remove,
    /// `(address)`
    Address,
    /// `(float)`
    Cast(Numeric),
    /// `(left, right)`
    Checked(Checked),
    DivisionByZero,
    Depth,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MemoPart {
    IsKnown,
    Value,
    Steps,
}

impl Op {
    /// Code that folds to a constant leaves only its steps, which may double with each level of
    /// inlining. So charges are merged only this far, and those that stay apart count as size.
    pub const MAX_MERGED_STEPS: u64 = 1 << 16;

    /// The most record types of a `OneOf`.
    pub const MAX_CHOICES: usize = 6;

    /// `None` if so many elements take more than a small cell.
    pub fn array_of(storage: Storage, len: usize) -> Option<Self> {
        (storage.buffer_size(len) <= MAX_SMALL).then_some(Op::ArrayOf(storage))
    }

    /// An `Update` of so many elements of the array itself.
    pub fn update_elements(count: usize) -> Self {
        Op::Update(Update { path: Vec::new(), replaced: vec![Part::Element; count] }.into())
    }

    /// Whether it may be left out when its result is unused, before references are counted.
    pub fn is_removable(&self) -> bool {
        use Op::*;
        match self {
            Runtime { is_total, .. } => *is_total,
            LoadMemo(..) | MemoryLoad(_) | IsUnique | Steps | TextStart | ByteAt => true,
            _ => self.is_function(),
        }
    }

    /// Whether it reads no memory and cannot trap, so that it may run anywhere.
    pub fn is_arithmetic(&self) -> bool {
        use Op::*;
        match self {
            Int(op) => !op.divides(),
            _ => matches!(
                self,
                Fits(_)
                    | Compare(_)
                    | CountBits(_)
                    | Rows(_)
                    | Float(_)
                    | FloatCompare(_)
                    | Convert(_)
                    | Select
                    | KindOf
                    | MemoryStarts(_)
                    | Splat
                    | Pair
                    | Lane(_)
            ),
        }
    }

    /// Whether it makes no code, or only under a budget. An overflow check counts as none, since
    /// most are removed later and should not keep their function from being inlined.
    pub fn is_free(&self) -> bool {
        match self {
            Op::Charge(steps) => *steps <= Op::MAX_MERGED_STEPS / 2,
            Op::Fits(_) | Op::Guard(Failure::Checked(_)) => true,
            _ => matches!(
                self,
                Op::ChargeBy | Op::ChargeAgain | Op::Checkpoint | Op::Cold | Op::Jump
            ),
        }
    }

    /// Whether it usually calls a function, which takes the registers.
    pub fn calls_out(&self) -> bool {
        use Op::*;
        matches!(
            self,
            Call(_) | CallEntry | Runtime { .. } | Flat(_) | NextRow | Math(_) | TextOrder
        ) || matches!(self, DictFind(key) if !matches!(key, Key::Packed(Kind::Int) | Key::Integers(_) | Key::Bare | Key::Flat))
    }

    pub fn callee(&self) -> Option<FunctionId> {
        if let Op::Call(callee) | Op::TailCall(callee) = self { Some(*callee) } else { None }
    }

    /// Whether it takes ownership of this argument. For calls and jumps that depends on their
    /// targets.
    pub fn consumes(&self, index: usize) -> bool {
        use Op::*;
        match self {
            Box(_) | New(_) | OneOf(_) | ArrayOf(_) | Update(_) | Push { .. } | Slice(_) => true,
            Reserve(_) | Flat(FlatOp::Insert | FlatOp::Remove | FlatOp::RemoveKey) => index == 0,
            DictPut { .. } => index != 2,
            StoreMemo(..) | Prepare { .. } | Return => true,
            TextConcat => index == 0,
            Runtime { operation, .. } => operation.consumes(index),
            _ => false,
        }
    }

    /// Whether it copies its argument unless that is unique.
    pub fn updates(&self, index: usize) -> bool {
        match self {
            Op::Update(_)
            | Op::Push { .. }
            | Op::Slice(_)
            | Op::Flat(FlatOp::Insert | FlatOp::Remove | FlatOp::RemoveKey)
            | Op::TextConcat
            | Op::DictPut { .. } => index == 0,
            Op::Runtime { operation, .. } => index == 0 && operation.updates_first(),
            // The callee is unknown, so it may update any argument.
            Op::Prepare { .. } => true,
            _ => false,
        }
    }
}

impl IntOp {
    pub fn divides(self) -> bool {
        matches!(self, Self::Div | Self::Rem | Self::UDiv | Self::URem)
    }

    pub fn commutes(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::And | Self::Or | Self::Xor)
    }
}

impl Part {
    pub fn index_count(self) -> usize {
        usize::from(!matches!(self, Self::Field(..)))
    }
}

impl Projections for Op {
    fn is_function(&self) -> bool {
        use Op::*;
        self.is_arithmetic()
            || matches!(
                self,
                Int(_)
                    | Math(_)
                    | Box(_)
                    | Unbox
                    | Len
                    | Stamp
                    | Load(_)
                    | Peek(..)
                    | New(_)
                    | OneOf(_)
                    | Variant(_)
                    | Flat(_)
                    | ArrayOf(_)
            )
            || matches!(
                self,
                Update(_)
                    | Push { .. }
                    | Reserve(_)
                    | Slice(_)
                    | TextLen
                    | TextByte
                    | TextEqual
                    | TextOrder
                    | TextConcat
                    | DictFind(_)
                    | DictPut { .. }
            )
    }

    fn is_projection(&self) -> bool {
        matches!(self, Op::Load(_))
    }

    fn reads_element(&self) -> bool {
        matches!(self, Op::Load(Part::Element))
    }

    fn may_update(&self, index: usize) -> bool {
        self.updates(index)
            || self.callee().is_some()
            || (index == 0 && matches!(self, Op::Load(_)))
    }

    fn slot_use(user: &Inst, read: &Inst, same: &dyn Fn(Var, Var) -> bool) -> SlotUse {
        let Op::Load(part) = read.op else { return SlotUse::Reads };
        let slot = |part: Part| if let Part::Field(_, slot) = part { Some(slot) } else { None };
        let overwrites_if =
            |is_same: bool| if is_same { SlotUse::Ignores } else { SlotUse::Propagates };
        match (&user.op, part) {
            (Op::Len | Op::Stamp | Op::DictFind(_), _) => SlotUse::Ignores,
            // A dict's length is the only field of it that is ever loaded.
            (&Op::Load(other @ Part::Field(..)), _) if slot(other) != slot(part) => {
                SlotUse::Ignores
            }
            (Op::DictPut { .. }, Part::Entry) => overwrites_if(same(user.args[1], read.args[1])),
            (Op::Update(update), Part::Element) if update.path.is_empty() => {
                overwrites_if(same(user.args[1], read.args[1]))
            }
            (Op::Update(update), Part::Field(..)) => match update.path.first() {
                None => {
                    overwrites_if(update.replaced.iter().any(|&other| slot(other) == slot(part)))
                }
                Some(&first) if slot(first) != slot(part) => SlotUse::Propagates,
                Some(_) => SlotUse::Reads,
            },
            _ => SlotUse::Reads,
        }
    }
}
