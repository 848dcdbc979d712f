//! How a running process tells the collector what it may still read.
//!
//! A handle locks the first free file `lease-<n>` and appends hashes to it. The lock dies with the
//! process, so the collector heeds only locked files, and the files are reused rather than removed.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use foldhash::HashSet;
use ribo_ir::Hash;

use crate::lock;

const PREFIX: &str = "lease-";
const COLLECTOR_LOCK: &str = "gc.lock";

#[derive(Debug)]
pub(crate) struct Lease {
    /// `None` in memory, where there are no other processes.
    directory: Option<PathBuf>,
    held: Mutex<Held>,
    /// Does for threads what [`COLLECTOR_LOCK`] does for processes.
    collecting: Mutex<()>,
}

#[derive(Debug, Default)]
struct Held {
    file: Option<File>,
    pins: HashSet<Hash>,
}

impl Lease {
    pub fn new(directory: Option<&Path>) -> Lease {
        let directory = directory.map(Path::to_owned);
        Lease { directory, held: Mutex::default(), collecting: Mutex::default() }
    }

    /// Asks later collections to keep what `hash` reaches. Tells whether that is news.
    pub fn pin(&self, hash: Hash) -> io::Result<bool> {
        let mut held = lock(&self.held);
        if held.pins.contains(&hash) {
            return Ok(false);
        }
        if let Some(directory) = &self.directory {
            let file = match &mut held.file {
                Some(file) => file,
                none => none.insert(claim(directory)?),
            };
            file.write_all(&hash.to_bytes())?;
        }
        Ok(held.pins.insert(hash))
    }

    pub fn release(&self) {
        *lock(&self.held) = Held::default();
    }

    /// The pins of every live handle, this one included.
    pub fn all_pins(&self) -> io::Result<Vec<Hash>> {
        let Some(directory) = &self.directory else {
            return Ok(lock(&self.held).pins.iter().copied().collect());
        };
        let mut pins = Vec::new();
        for entry in fs::read_dir(directory)? {
            let entry = entry?;
            if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
                && !is_granted(File::open(entry.path())?.try_lock_shared())?
            {
                let bytes = fs::read(entry.path())?;
                pins.extend(bytes.chunks_exact(Hash::ENCODED_LENGTH).filter_map(Hash::from_bytes));
            }
        }
        Ok(pins)
    }

    /// To be held by a collection from its last look at the pins to its commit.
    pub fn begin_sweep(&self) -> io::Result<impl Sized> {
        let collecting = lock(&self.collecting);
        let file = self.directory.as_ref().map(|directory| open(&directory.join(COLLECTOR_LOCK)));
        let file = file.transpose()?;
        file.as_ref().map_or(Ok(()), File::lock)?;
        Ok((collecting, file))
    }

    /// Waits for any collection that may have missed the pins made so far.
    pub fn await_sweep(&self) -> io::Result<()> {
        drop(lock(&self.collecting));
        match self.directory.as_ref().map(|directory| File::open(directory.join(COLLECTOR_LOCK))) {
            Some(Ok(file)) => file.lock_shared(),
            Some(Err(error)) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => Ok(()),
        }
    }
}

fn claim(directory: &Path) -> io::Result<File> {
    let mut number = 0;
    loop {
        let file = open(&directory.join(format!("{PREFIX}{number}")))?;
        if is_granted(file.try_lock())? {
            // The first pin overwrites what is left. Emptied, the file would be flushed on closing.
            file.set_len(Hash::ENCODED_LENGTH as u64)?;
            return Ok(file);
        }
        number += 1;
    }
}

/// Opens for writing, but never through a link: the store may be someone else's.
fn open(path: &Path) -> io::Result<File> {
    if path.is_symlink() {
        return Err(io::Error::other(format!("{} is a symbolic link", path.display())));
    }
    File::options().write(true).create(true).truncate(false).open(path)
}

fn is_granted(attempt: Result<(), TryLockError>) -> io::Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}
