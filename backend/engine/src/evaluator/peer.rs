//! What a peer gives the evaluator.

use ribo_ir::{Data, Entity, Repository};
use ribo_runtime::Result;
use ribo_runtime::value::Value;

use crate::HEAP;

/// A peer, as it serves one request: with that caller's capability, and that envelope's entities.
///
/// Its [`Repository`] is the peer's store, and is given absolute paths. A panic in the peer's code
/// fails the evaluation, and goes no further.
pub trait Peer: Repository {
    /// The first segment of its own absolute paths.
    fn id(&self) -> &str;

    /// Whether the caller's capability covers `action`.
    fn permits(&self, action: Action<'_>) -> bool;

    /// Fails with [`no_handler`](crate::Fault::no_handler) or
    /// [`no_operation`](crate::Fault::no_operation). It is asked before the arguments are evaluated.
    fn resolve(&self, path: &str, operation: &str) -> Result<()>;

    /// Answers a call that [`Peer::permits`] has allowed.
    fn dispatch(&self, call: Call<'_>) -> Result<Operand>;

    /// Takes a line that the program prints.
    fn print(&self, _line: &str) {}
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action<'a> {
    /// Reading the tree at an absolute path.
    Get(&'a str),
    /// Writing it.
    Put(&'a str),
    Call {
        path: &'a str,
        operation: &'a str,
        resource: Option<&'a Data>,
    },
}

/// A `compute/apply` of one of the peer's handlers, with its operands evaluated.
#[derive(Debug)]
pub struct Call<'a> {
    /// It is absolute only if the program names a peer.
    pub path: &'a str,
    pub operation: &'a str,
    /// The arguments by name. An entity stands as its hash.
    pub params: Data,
    /// The map `{targets, exclude?}`.
    pub resource: Option<Data>,
    /// The token to dispatch with, in place of the caller's. Its grants cover the call, and it is
    /// for the peer to verify its chain.
    pub capability: Option<Entity>,
    /// The entities that the evaluation has made for these, which the store may lack.
    pub entities: Vec<Entity>,
    /// The steps that are left. A handler that evaluates something takes its own from them.
    pub budget: &'a mut u64,
}

/// A value that a peer hands to an evaluation.
#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    Data(Data),
    Entity(Entity),
}

impl Operand {
    pub(super) fn load(&self) -> Result<Value> {
        match self {
            Self::Data(data) => HEAP.load_data(data),
            Self::Entity(entity) => HEAP.load_entity(entity),
        }
    }
}
