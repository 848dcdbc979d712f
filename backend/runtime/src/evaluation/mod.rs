//! One run of a program: its code, its limits, and the world outside it.

mod provenance;
mod streams;

use ribo_ir::Repository;

use self::provenance::Found;
use self::streams::Attached;
pub use self::streams::Streams;
use crate::code::Code;
use crate::convert::JsonCodec;
use crate::fault::Result;
use crate::limits::{Limits, Meter};
use crate::linear_memory::LinearMemory;
use crate::value::Value;

pub struct Evaluation<'a> {
    pub code: &'a mut Code,
    pub repository: &'a dyn Repository,
    pub host: &'a mut dyn Host,
    pub meter: Meter,
    pub limits: Limits,
    /// Whether it has read the tree's data, printed, stored or called the host.
    pub has_looked_outside: bool,
    pub(crate) json: Option<JsonCodec>,
    pub(crate) found: Option<Found>,
    pub(crate) streams: Option<Attached<'a>>,
}

/// The world outside an evaluation, other than the store.
pub trait Host {
    fn print(&mut self, line: &str) -> Result<()>;

    /// A host that has only one place for lines need not tell the two kinds apart.
    fn eprint(&mut self, line: &str) -> Result<()> {
        self.print(line)
    }

    /// Answers a dispatch to a path outside `ribo/` and the builtins. The grants are checked.
    fn dispatch(&mut self, request: Request<'_>, meter: &mut Meter) -> Result<Value>;

    /// What the handler `ribo/memory` works on. It is the same one for a whole evaluation.
    fn memory(&mut self) -> Option<&LinearMemory> {
        None
    }
}

pub struct Request<'a> {
    pub path: &'a str,
    pub operation: &'a str,
    /// In key order.
    pub arguments: Vec<(&'a str, Value)>,
    pub resource: Option<Value>,
    pub capability: Option<Value>,
}
