//! How sources reach the frontend, which opens no file itself.

use std::io;
use std::path::Path;

use ribo_diagnostics::{Code, Diagnostic};

use crate::limits;

/// Gives the content of a file.
pub type Read<'a> = dyn FnMut(&Path) -> io::Result<Vec<u8>> + 'a;

pub fn require_size(bytes: &[u8]) -> io::Result<()> {
    if bytes.len() > limits::SOURCE_BYTES {
        return Err(io::Error::other(format!(
            "it is larger than the limit of {} bytes",
            limits::SOURCE_BYTES
        )));
    }
    Ok(())
}

pub fn unreadable(name: &str, error: &io::Error) -> Vec<Diagnostic> {
    vec![Diagnostic::error(format!("cannot read {name}: {error}")).classified(Code::Unreadable)]
}
