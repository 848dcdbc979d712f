//! What a Forth system needs from the program around it: a way to run IR, and devices.

use std::io;

use ribo_ir::{Entity, Hash, Repository};

/// The size of a block, which [`Devices`] read and write whole.
pub const BLOCK_BYTES: usize = 1024;

/// The handler path to which compiled words dispatch. [`Services`] answers there.
pub const HANDLER: &str = "forth/system";

/// Runs the compute IR, with the system's bytes as the memory of `ribo/memory`.
///
/// No call is made while another is in progress, whatever the Forth program does.
pub trait Backend {
    /// Gives the function's results: none for null, one for an integer, or those of a tuple.
    fn call(&mut self, call: Call<'_>, services: &mut dyn Services) -> Result<Vec<i64>, Failure>;

    /// Accounts for a step of the text interpreter, which can loop without making any call.
    fn step(&mut self) -> Result<(), Failure>;

    /// How much the functions that have run were used.
    fn heat(&self) -> Vec<Heat>;
}

pub struct Call<'a> {
    /// It only ever grows, and may do so during the call.
    pub repository: &'a dyn Repository,
    /// A closed lambda, and the path where it is bound.
    pub function: Hash,
    pub path: &'a str,
    pub arguments: &'a [i64],
}

/// Why the backend stopped.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Failure {
    pub code: String,
    pub message: String,
    /// The path and occurrence of the failing node, then those of the calls that led to it.
    pub trace: Vec<(String, u64)>,
}

pub struct Heat {
    pub path: String,
    pub heat: u64,
    pub is_native: bool,
}

pub trait Services {
    /// Answers a dispatch to [`HANDLER`], whose arguments are integers in key order.
    fn serve(&mut self, operation: &str, arguments: &[i64]) -> Answer;
}

pub enum Answer {
    Cell(i64),
    /// A `compute/closure`.
    Function(Entity),
    /// The call must fail. The system remembers why.
    Stop,
}

pub trait Devices {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()>;

    /// The next byte of input, or `None` at its end.
    fn read(&mut self) -> io::Result<Option<u8>>;

    /// Overwrites `block` with as much of it as was ever saved.
    fn read_block(&mut self, number: usize, block: &mut [u8; BLOCK_BYTES]) -> io::Result<()>;

    fn write_block(&mut self, number: usize, block: &[u8; BLOCK_BYTES]) -> io::Result<()>;
}
