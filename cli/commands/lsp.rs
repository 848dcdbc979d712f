//! `ribo lsp`. The server is the crate `ribo-lsp`, and this gives it the rest of the toolchain.

use std::io::{self, BufReader};
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use ribo::inspect::{Stage, Subject};
use ribo::{Error, Kind, Run};
use ribo_frontend::Compiled;
use ribo_ir::Artifact;
use ribo_lsp::{Backend, View};

use super::test;
use crate::context::{Context, optional_store};

#[derive(Args)]
pub struct Lsp {
    /// Some editors pass this. The server always uses standard input and output
    #[arg(long, hide = true)]
    stdio: bool,
}

struct Toolchain {
    store: Option<PathBuf>,
}

impl Lsp {
    pub fn execute(self, context: &mut Context) -> Result<(), Error> {
        let toolchain = Arc::new(Toolchain { store: context.store.clone() });
        match ribo_lsp::serve(BufReader::new(io::stdin()), io::stdout(), toolchain) {
            true => Ok(()),
            false => Err(Error::input("the editor left without asking the server to shut down")),
        }
    }
}

impl Backend for Toolchain {
    fn run_test(&self, program: Compiled, title: &str) -> Result<String, String> {
        let mut printed = String::new();
        let outcome = optional_store(&self.store).and_then(|store| {
            test::run_one(program, title, Run::new(Kind::Source), store, &mut printed)
        });
        match outcome {
            Ok(()) => Ok(printed),
            Err(error) => Err(printed + &rendered(error)),
        }
    }

    fn show(&self, program: Artifact, function: &str, view: View) -> Result<String, String> {
        let text = Subject::new(function, program, Some(function)).and_then(|subject| match view {
            View::Ir => Ok(subject.ir()?.text),
            View::MachineCode => subject.native(Stage::Asm),
        });
        text.map_err(rendered)
    }

    fn library_manual(&self) -> &str {
        include_str!("../../docs/library.md")
    }
}

fn rendered(error: Error) -> String {
    error.diagnostics().iter().map(ToString::to_string).collect()
}
