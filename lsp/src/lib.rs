//! The language server: [`ribo_frontend::analysis`] behind the Language Server Protocol.
//!
//! `server` reads messages and calls one of the `features` for each. They ask the `workspace` for
//! the analysis of a file, which it keeps until the text of anything that was read for it changes.
//! This crate runs no program and makes no native code: for that it is given a [`Backend`].

mod client;
mod features;
mod files;
mod inbox;
mod limits;
mod manual;
mod positions;
mod server;
mod workspace;

use ribo_frontend::Compiled;
use ribo_ir::Artifact;

pub use server::serve;

/// What the server needs from beyond the frontend. An error is a text for the user.
pub trait Backend: Send + Sync {
    /// Runs one test of the root file, and gives what it printed.
    fn run_test(&self, program: Compiled, title: &str) -> Result<String, String>;

    fn show(&self, program: Artifact, function: &str, view: View) -> Result<String, String>;

    /// The text of `docs/library.md`, from which hovers quote.
    fn library_manual(&self) -> &str;
}

/// What a function can be shown as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Ir,
    MachineCode,
}
