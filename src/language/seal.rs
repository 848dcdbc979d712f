//! Attaches bytes to a copy of the running executable, and finds them again.
//!
//! Every build of ribo has a blank seal among its constants. The copy's is filled in with the place
//! and the hash of the attachment. So a process learns that it has none without a system call, and
//! one whose end was cut off still knows that it is not ribo.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::{env, ptr};

use ribo_ir::Hash;
use serde::{Deserialize, Serialize};

/// A mark that occurs nowhere else in the executable, then room for an encoded `Option<Seal>`.
static SLOT: [u8; MARK + ROOM] = {
    let mut slot = [0; MARK + ROOM];
    *slot.first_chunk_mut().unwrap() = *b"\xf5ribo\x00seal\x00one\x9c\x1a";
    slot
};
const MARK: usize = 16;
const ROOM: usize = 128;

#[derive(Serialize, Deserialize)]
pub struct Seal {
    /// Where the attachment lies. It ends the file.
    range: Range<u64>,
    attachment: Hash,
    /// Of all that comes before it, with the seal blank.
    host: Hash,
}

/// The running executable with `attachment` after it.
pub fn attach(attachment: &[u8]) -> io::Result<Vec<u8>> {
    let mut file = fs::read(env::current_exe()?)?;
    let room = room_in(&file).filter(|room| file[room.clone()] == [0; ROOM]);
    let room =
        room.ok_or_else(|| io::Error::other("this executable has no blank seal to fill in"))?;
    let range = file.len() as u64..(file.len() + attachment.len()) as u64;
    let seal = Seal { range, attachment: Hash::of(attachment), host: Hash::of(&file) };
    postcard::to_slice(&Some(seal), &mut file[room]).map_err(io::Error::other)?;
    file.extend_from_slice(attachment);
    Ok(file)
}

/// What is attached to the running executable.
pub fn own_attachment() -> io::Result<Option<Vec<u8>>> {
    let Some(seal) = decode(&slot()[MARK..])? else { return Ok(None) };
    let mut file = File::open(env::current_exe()?)?;
    seal.check_length(file.metadata()?.len())?;
    file.seek(SeekFrom::Start(seal.range.start))?;
    let mut attachment = Vec::new();
    file.read_to_end(&mut attachment)?;
    check(&attachment, seal.attachment).map(|()| Some(attachment))
}

/// What is attached to another executable, all of which is checked.
pub fn attachment_of(mut file: Vec<u8>) -> io::Result<Vec<u8>> {
    let bare = || io::Error::other("this executable carries no ribo program");
    let room = room_in(&file).ok_or_else(bare)?;
    let seal = decode(&file[room.clone()])?.ok_or_else(bare)?;
    seal.check_length(file.len() as u64)?;
    file[room].fill(0);
    let (host, attachment) =
        file.split_at_checked(seal.range.start as usize).ok_or_else(altered)?;
    check(host, seal.host).and(check(attachment, seal.attachment)).map(|()| attachment.into())
}

impl Seal {
    fn check_length(&self, length: u64) -> io::Result<()> {
        match length.cmp(&self.range.end) {
            std::cmp::Ordering::Less => {
                Err(io::Error::other("the executable is cut short, or has been stripped"))
            }
            std::cmp::Ordering::Equal => Ok(()),
            std::cmp::Ordering::Greater => Err(altered()),
        }
    }
}

#[expect(unsafe_code, reason = "the compiler must not assume that the seal is still blank")]
fn slot() -> [u8; MARK + ROOM] {
    // SAFETY: it is a reference to plain bytes.
    unsafe { ptr::read_volatile(&SLOT) }
}

/// The mark is read from the slot, since naming it here would put a second one in the executable.
fn room_in(file: &[u8]) -> Option<Range<usize>> {
    let start = memchr::memmem::find(file, &slot()[..MARK])? + MARK;
    Some(start..start + ROOM).filter(|room| room.end <= file.len())
}

fn decode(room: &[u8]) -> io::Result<Option<Seal>> {
    postcard::from_bytes(room).map_err(|_| altered())
}

fn check(bytes: &[u8], hash: Hash) -> io::Result<()> {
    if Hash::of(bytes) == hash { Ok(()) } else { Err(altered()) }
}

pub fn altered() -> io::Error {
    io::Error::other("the executable is damaged or has been altered")
}
