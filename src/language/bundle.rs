//! Bundles: `.ribx` files, and the executables that carry one.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use ribo_diagnostics::Diagnostic;
use ribo_frontend::Options;
use ribo_ir::bundle::{self, MAX_BUNDLE_BYTES};

use super::{Built, Language, Task, read_within, seal};
use crate::{Error, file};

const MAX_EXECUTABLE_BYTES: usize = 1 << 30;

pub(super) struct Bundle;

impl Language for Bundle {
    fn build(&self, path: &Path, _: Options, task: &Task) -> Result<Built, Error> {
        let bytes = match is_executable(path) {
            true => attached_bundle(path, task),
            false => read_within(task, MAX_BUNDLE_BYTES, |limit| file::read(path, limit)),
        };
        let bytes = bytes.map_err(|error| Error::unreadable(path, &error))?;
        bundle::decode_within(&bytes, task.budget()).map(Built::from).map_err(|error| {
            Error::Program(vec![Diagnostic::error(format!("{}: {error}", path.display()))])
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
fn attached_bundle(path: &Path, task: &Task) -> io::Result<Vec<u8>> {
    let executable = read_within(task, MAX_EXECUTABLE_BYTES, |limit| file::read(path, limit))?;
    let attachment = seal::attachment_of(executable)?;
    postcard::from_bytes(&attachment).map(<[u8]>::to_vec).map_err(|_| seal::altered())
}
