//! Relocatable machine code. It refers to constants, classes and helpers by what they are and never
//! by address, so it can be cached.

use std::sync::Arc;

use cranelift_codegen::binemit::Reloc;
use ribo_library::Library;
use ribo_runtime::Site;
use ribo_runtime::code::{Assumption, Constant};
use ribo_runtime::operation::Operation;
use ribo_runtime::value::{Class, Kind};
use serde::{Deserialize, Serialize};

use crate::mir::Failure;
use crate::speculation::RangeSpeculation;

/// One entry with all that it calls.
#[derive(Serialize, Deserialize)]
pub struct Image {
    pub assumptions: Vec<Assumption>,
    pub speculation: RangeSpeculation,
    /// The [`Stub`]s, then the entry, then the rest.
    pub functions: Vec<Compiled>,
    /// Whether it recurs, or has such large frames, that a host's stack may be too small for it.
    pub needs_stack: bool,
}

/// The trampolines that every image starts with.
#[derive(Clone, Copy, Debug)]
pub enum Stub {
    /// Calls the entry from Rust, in the platform's calling convention.
    Enter,
    /// Calls a helper and preserves every register, so that a rare call costs a loop nothing.
    Preserve,
    /// Stands in for the entry of a function that could not be compiled, and interprets it.
    Interpret,
    /// Frees an object, and like `Preserve` leaves every register as it was.
    Free,
    /// So do these, which make a record unique, and an array unique and large enough.
    CopyRecord,
    CopyArray,
    /// Quicker ways to free a text or an array, and to copy a shared array, if it holds no references.
    FreeBuffer,
    CopyBuffer,
}

impl Stub {
    pub const ALL: [Self; 8] = [
        Self::Enter,
        Self::Preserve,
        Self::Interpret,
        Self::Free,
        Self::CopyRecord,
        Self::CopyArray,
        Self::FreeBuffer,
        Self::CopyBuffer,
    ];
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Compiled {
    pub name: String,
    pub code: MachineCode,
    pub links: Vec<Link>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct MachineCode {
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Relocation {
    pub offset: u32,
    /// An index into [`RELOCATION_KINDS`].
    pub kind: u8,
    /// An index into the function's links.
    pub link: u32,
    pub addend: i64,
}

pub const RELOCATION_KINDS: [Reloc; 4] =
    [Reloc::Abs8, Reloc::X86CallPCRel4, Reloc::Arm64Call, Reloc::RiscvCallPlt];

/// What a relocation refers to, which the loader turns into a word.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Link {
    /// By its position in the image.
    Function(u32),
    Helper(Helper),
    Object(Constant),
    DictSeed,
    Class(Arc<Class>),
    Layout(Arc<Class>, Vec<Kind>),
    Operation(Arc<Operation>),
    /// The slot that memoises the constant which this closure class computes.
    MemoSlot(Arc<Class>),
    /// The function's [`Exit`]s one after another, encoded, since they are read only after a
    /// failure.
    Exits(#[serde(with = "serde_bytes")] Vec<u8>),
}

/// A function of the runtime that native code calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Helper {
    Allocate,
    Free,
    CopyRecord,
    Reserve,
    Slice,
    Range,
    Repeat,
    Append,
    InsertWords,
    RemoveWords,
    RemoveKey,
    Bytes,
    Construct,
    FieldKind,
    Equal,
    TextOrder,
    TextConcat,
    TextJoin,
    DictFind,
    DictPut,
    /// The operation's own entry point.
    Library(Library),
    Execute,
    NextRow,
    Prepare,
    Interpret,
    StoreMemo,
    Refuel,
    Steps,
    Report,
    Contain,
}

/// A place at which a function can fail.
#[derive(Serialize, Deserialize)]
pub struct Exit {
    /// `None` where the failure is a callee's or a helper's.
    pub failure: Option<Failure>,
    pub trace: Vec<Site>,
}

/// Reads one of the exits of a [`Link::Exits`].
pub fn exit(mut exits: &[u8], number: usize) -> Exit {
    let mut next = || {
        let encoded: &[u8];
        (encoded, exits) = postcard::take_from_bytes(exits)
            .expect("the code names only exits that it was linked with");
        encoded
    };
    (0..number).for_each(|_| _ = next());
    postcard::from_bytes(next()).expect("an exit is encoded whole")
}

impl std::fmt::Display for Link {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        use crate::mir::{show_class, show_operation, snake_case};
        match self {
            Self::Function(position) => write!(f, "function {position}"),
            Self::Helper(Helper::Library(function)) if function.signature().is_math() => {
                write!(f, "helper math({})", function.signature().name)
            }
            Self::Helper(helper) => write!(f, "helper {}", snake_case(helper)),
            Self::DictSeed => write!(f, "seed of hashes"),
            Self::Object(_) => write!(f, "constant"),
            Self::Class(class) | Self::Layout(class, _) => {
                write!(f, "layout of {}", show_class(class))
            }
            Self::Operation(operation) => write!(f, "operation {}", show_operation(operation)),
            Self::MemoSlot(class) => write!(f, "value of {}", show_class(class)),
            Self::Exits(_) => write!(f, "table of exits"),
        }
    }
}
