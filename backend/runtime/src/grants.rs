//! What a program may read, write and call.

use std::fmt;

use ribo_ir::path;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use crate::fault::{Fault, Result, codes, quoted};

/// Path patterns, in which `*` stands for any text, slashes included.
///
/// Whatever they say, a program may read `code/` and call the library under `ribo/`, and may not
/// write under `code/` or `system/`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Grants {
    pub read: Vec<String>,
    pub write: Vec<String>,
    pub call: Vec<String>,
    /// Whether any entity may be read by its hash alone.
    pub content: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    Call,
}

impl Grants {
    /// Reading and writing all of the tree's data, and calling every handler.
    pub fn all_paths() -> Self {
        let all = || vec!["*".to_owned()];
        Self { read: all(), write: all(), call: all(), content: false }
    }

    /// The normal form of `path`, if the access is granted.
    pub fn check(&self, access: Access, path: &str) -> Result<String> {
        let denied = |why: String| Err(Fault::new(codes::PERMISSION_DENIED, why));
        match access.normalize(path) {
            None => denied(format!("the path {} leads out of the tree", quoted(path))),
            Some(path) if self.allows(access, &path) => Ok(path),
            Some(path) if access == Access::Write && is_reserved(&path) => {
                denied(format!("no program may write to {}", quoted(&path)))
            }
            Some(path) => denied(format!("the program may not {access} {}", quoted(&path))),
        }
    }

    /// `path` is in normal form.
    pub(crate) fn allows(&self, access: Access, path: &str) -> bool {
        let patterns = match access {
            Access::Read if ribo_ir::code::is_code(path) => return true,
            Access::Write if is_reserved(path) => return false,
            Access::Read => &self.read,
            Access::Write => &self.write,
            Access::Call => &self.call,
        };
        let matches = |pattern: &String| {
            pattern == path
                || access.normalize(pattern).is_some_and(|it| WildMatch::new(&it).matches(path))
        };
        patterns.iter().any(matches)
    }

    /// Whether nothing in the store is hidden from the program.
    pub(crate) fn reads_everything(&self) -> bool {
        self.content
            || self
                .read
                .iter()
                .any(|pattern| !pattern.is_empty() && pattern.bytes().all(|byte| byte == b'*'))
    }
}

impl Access {
    fn normalize(self, path: &str) -> Option<String> {
        if self == Self::Call { path::normalize_handler(path) } else { path::normalize(path) }
    }

    /// The access that a `permission_denied` fault asked for, if a grant could allow it.
    pub fn refused_by(fault: &Fault) -> Option<Self> {
        let wanted = fault.message().strip_prefix("the program may not ")?;
        let mut accesses = [Self::Read, Self::Write, Self::Call].into_iter();
        accesses.find(|access| {
            fault.code() == codes::PERMISSION_DENIED && wanted.starts_with(&access.to_string())
        })
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Call => "call",
        })
    }
}

/// The first segment of an absolute path names a peer, which may be the local one.
fn is_reserved(path: &str) -> bool {
    let (path, segments) = path.strip_prefix('/').map_or((path, 1), |rest| (rest, 2));
    path.split('/').take(segments).any(|segment| matches!(segment, "" | "code" | "system"))
}
