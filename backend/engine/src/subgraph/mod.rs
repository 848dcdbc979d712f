//! A cell as the tree records it, which the specification calls a subgraph, and the audit that comes
//! before that record. Nothing here evaluates, so a running program can use it too.

mod admit;
mod record;
mod requests;

use ribo_ir::StoreError;
use ribo_runtime::Fault;

pub(crate) use self::admit::{accesses, admit};
pub use self::record::{Cell, Permit};
pub(crate) use self::record::{FORMULAS, record_path, signature_entity};
pub(crate) use self::requests::{install_through, uninstall_through};

#[derive(Debug)]
pub enum CellError {
    Store(StoreError),
    /// A cell cannot be installed as it is, or with these grants.
    Refused(Fault),
}

impl From<StoreError> for CellError {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}
