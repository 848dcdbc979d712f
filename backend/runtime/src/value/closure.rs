//! What a closure's class says of its code. It names no address, so it means the same in every run.

use std::sync::Arc;

use ribo_ir::Hash;
use serde::{Deserialize, Serialize};

use super::Class;
use crate::fault::Site;

pub type Names = Arc<[Arc<str>]>;

/// Names a function in any machine with the same setting.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FunctionKey {
    pub definition: Definition,
    /// Where its body stands.
    pub origin: Site,
    /// Whether its one capture is the whole scope, as a map.
    pub is_open: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Definition {
    /// Without parameters, this also stands for an expression that is called rather than expanded.
    Lambda { params: Names, body: Hash },
    /// A `compute/closure` entity.
    Stored(Hash),
    /// Takes a closure with these parameters, and applies it to the arguments of the `apply` node.
    Adapter { apply: Hash, params: Names },
    /// The loop of the builtin at `site` as a function that calls itself in tail position, so that it
    /// can change tier. `callback` is the class of the closure that it applies, if that is known.
    Loop { kind: LoopKind, callback: Option<Arc<Class>>, site: Site },
    /// Gives what it captured.
    Value,
    /// Where the host starts. Declaring it loads nothing, so cached code can run without decoding.
    Entry { expression: Hash, scope: Names, arguments: Option<u32> },
}

/// The builtins that apply a closure to each element of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum LoopKind {
    Map,
    Filter,
    GroupBy,
    Fold,
}

impl FunctionKey {
    pub(crate) fn anonymous(definition: Definition) -> Self {
        Self { definition, origin: Site { path: "(stored)".into(), occurrence: 0 }, is_open: false }
    }
}
