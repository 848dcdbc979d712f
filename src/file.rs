//! Reads whole files, up to a limit, so that a huge or endless one is refused.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

/// Past `limit` bytes, the error is [`ErrorKind::FileTooLarge`].
pub fn read(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len().try_into().unwrap_or(usize::MAX);
    read_stream(file, size, limit)
}

/// As [`read`], where the stream is known to have at least `size` bytes.
pub fn read_stream(stream: impl Read, size: usize, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if size <= limit {
        bytes.try_reserve_exact(size)?;
        stream.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    }
    if size.max(bytes.len()) > limit {
        let message = format!("it is larger than the limit of {limit} bytes");
        return Err(io::Error::new(ErrorKind::FileTooLarge, message));
    }
    Ok(bytes)
}
