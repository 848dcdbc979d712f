//! How a running process tells the collector what it may still read.
//!
//! A handle locks the first free file `lease-<n>` and appends hashes to it. The lock dies with the
//! process, so the collector heeds only locked files, and the files are reused rather than removed.

use std::fs::{self, File, TryLockError};
use std::io::{self, Seek, SeekFrom, Write};
use std::sync::Mutex;

use foldhash::HashSet;
use ribo_ir::Hash;

use super::files::Files;
use crate::backend::Patience;
use crate::lock;

const PREFIX: &str = "lease-";
const COLLECTOR_LOCK: &str = "gc.lock";

#[derive(Debug)]
pub(super) struct Lease {
    files: Files,
    held: Mutex<Held>,
}

#[derive(Debug, Default)]
struct Held {
    file: Option<File>,
    pins: HashSet<Hash>,
}

impl Lease {
    pub fn new(files: Files) -> Lease {
        Lease { files, held: Mutex::default() }
    }

    /// Asks later collections to keep what `hash` reaches. Tells whether the pin is new.
    pub fn pin(&self, hash: Hash) -> io::Result<bool> {
        let mut held = lock(&self.held);
        if held.pins.contains(&hash) {
            return Ok(false);
        }
        let held_count = held.pins.len();
        let file = match &mut held.file {
            Some(file) => file,
            none => none.insert(claim(&self.files)?),
        };
        if let Err(error) = file.write_all(&hash.to_bytes()) {
            // Part of a hash would put all later ones out of step.
            file.seek(SeekFrom::Start((held_count * Hash::ENCODED_LENGTH) as u64))?;
            return Err(error);
        }
        Ok(held.pins.insert(hash))
    }

    pub fn release(&self) {
        *lock(&self.held) = Held::default();
    }

    /// The pins of every live handle, this one included.
    pub fn all_pins(&self) -> io::Result<Vec<Hash>> {
        let mut pins = Vec::new();
        for entry in fs::read_dir(self.files.directory()?)? {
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
    pub fn begin_sweep(&self) -> io::Result<File> {
        let file = self.files.open_to_write(COLLECTOR_LOCK)?;
        file.lock().map(|()| file)
    }

    /// Waits for any collection that may have missed the pins made so far, or fails if there is one.
    pub fn await_sweep(&self, patience: Patience) -> io::Result<()> {
        match File::open(self.files.path(COLLECTOR_LOCK)?) {
            Ok(file) if patience == Patience::Wait => file.lock_shared(),
            Ok(file) => Ok(file.try_lock_shared()?),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            Err(error) => Err(error),
        }
    }
}

fn claim(files: &Files) -> io::Result<File> {
    let mut number = 0;
    loop {
        let file = files.open_to_write(&format!("{PREFIX}{number}"))?;
        if is_granted(file.try_lock())? {
            // The first pin overwrites what is left. Emptied, the file would be flushed on closing.
            file.set_len(Hash::ENCODED_LENGTH as u64)?;
            return Ok(file);
        }
        number += 1;
    }
}

fn is_granted(attempt: Result<(), TryLockError>) -> io::Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}
