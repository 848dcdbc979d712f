//! Bundles: `.ribx` files, and the executables that carry one.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use ribo_diagnostics::Diagnostic;
use ribo_engine::Fault;
use ribo_engine::runtime::limits::CODE_ALLOWANCE;
use ribo_frontend::Options;
use ribo_ir::bundle::{self, BundleError, MAX_BUNDLE_BYTES};

use super::{Built, Language, seal};
use crate::{Error, file};

const MAX_EXECUTABLE_BYTES: usize = 1 << 30;

pub(super) struct Bundle;

impl Language for Bundle {
    fn build(&self, path: &Path, _: Options, memory: Option<usize>) -> Result<Built, Error> {
        let memory = memory.unwrap_or(usize::MAX);
        let room = memory.saturating_add(CODE_ALLOWANCE);
        let bytes = match is_executable(path) {
            true => attached_bundle(path),
            false => file::read(path, MAX_BUNDLE_BYTES),
        };
        let bytes = bytes.map_err(|error| Error::unreadable(path, &error))?;
        bundle::decode_within(&bytes, room).map(Built::from).map_err(|error| match error {
            BundleError::NoRoom => Fault::out_of_memory(memory).into(),
            _ => Error::Program(vec![Diagnostic::error(format!("{}: {error}", path.display()))]),
        })
    }
}

/// Whether the file starts as an executable of Linux, macOS or Windows does.
pub(super) fn is_executable(path: &Path) -> bool {
    let mut start = [0; 4];
    // Reading from a pipe would take the bytes away.
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && matches!(&start, b"\x7fELF" | b"\xcf\xfa\xed\xfe" | [b'M', b'Z', ..])
}

/// The bundle in the executable at `path`, which is the first field of its attachment.
fn attached_bundle(path: &Path) -> io::Result<Vec<u8>> {
    let attachment = seal::attachment_of(file::read(path, MAX_EXECUTABLE_BYTES)?)?;
    postcard::from_bytes(&attachment).map(<[u8]>::to_vec).map_err(|_| seal::altered())
}
