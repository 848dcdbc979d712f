//! One run of a program: its code, its limits, and the world outside it.

mod provenance;
mod streams;

use std::sync::Arc;

use ribo_ir::Repository;

use self::provenance::Found;
use self::streams::Attached;
pub use self::streams::Streams;
use crate::code::Code;
use crate::convert::JsonCodec;
use crate::fault::Result;
use crate::limits::{Limits, Meter};
use crate::linear_memory::LinearMemory;
use crate::operation::Dispatch;
use crate::platform::Platform;
use crate::value::Value;

pub struct Evaluation<'a> {
    pub code: &'a mut Code,
    pub repository: &'a dyn Repository,
    pub host: &'a mut dyn Host,
    pub meter: Meter,
    pub limits: Limits,
    /// Whether it has read the tree's data or a stream, stored or called the host.
    pub has_looked_outside: bool,
    pub lines: Lines,
    pub platform: &'a Arc<dyn Platform>,
    /// How many evaluations are waiting for this one in `system/compute`.
    pub nesting: u32,
    pub(crate) compute: Option<ComputeHandler>,
    /// The last dispatch whose handler was found, so that a loop need not look at each turn.
    pub(crate) resolved: Option<Arc<Dispatch>>,
    pub(crate) json: Option<JsonCodec>,
    pub(crate) found: Option<Found>,
    pub(crate) streams: Option<Attached<'a>>,
}

/// How many lines have been printed.
#[derive(Clone, Copy, Default)]
pub struct Lines {
    pub printed: u64,
    /// Those that the host has had. A run that starts again prints them again, unseen.
    pub(crate) shown: u64,
}

/// Answers `system/compute` for a host that has no handler there.
pub type ComputeHandler = fn(&mut Evaluation<'_>, Request<'_>) -> Result<Value>;

/// The world outside an evaluation, other than the store.
pub trait Host {
    fn print(&mut self, line: &str) -> Result<()>;

    /// A host that has only one place for lines need not tell the two kinds apart.
    fn eprint(&mut self, line: &str) -> Result<()> {
        self.print(line)
    }

    /// Fails with [`no_handler`](crate::Fault::no_handler) or
    /// [`no_operation`](crate::Fault::no_operation). It is asked before the arguments are evaluated.
    fn resolve(&mut self, _path: &str, _operation: &str) -> Result<()> {
        Ok(())
    }

    /// Answers a dispatch to a path outside `ribo/` and the builtins. The grants are checked.
    fn dispatch(&mut self, request: Request<'_>, meter: &mut Meter) -> Result<Value>;

    /// The id by which absolute paths name the local peer. It is empty for a host that is no peer.
    fn peer_id(&self) -> &str {
        ""
    }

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
