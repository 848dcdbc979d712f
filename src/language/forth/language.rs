//! Forth as one of the library's languages.

use std::io;
use std::path::Path;

use ribo_diagnostics::Diagnostic;
use ribo_diagnostics::wording::printable;
use ribo_engine::Setting;
use ribo_forth::PROGRAM_SOURCE;
use ribo_frontend::Options;
use ribo_ir::Program;

use super::{Forth, Stream, dry_run, engine, refuse_arguments};
use crate::Error;
use crate::evaluation::Report;
use crate::language::{Built, Driver, Language, Launch, Task};

pub struct Forth79;

impl Language for Forth79 {
    fn build(&self, path: &Path, _: Options, task: &Task) -> Result<Built, Error> {
        dry_run::build(path, task).map(Built::from)
    }

    fn check(&self, path: &Path, task: &Task) -> Result<Vec<Diagnostic>, Error> {
        dry_run::check(path, task).map(|()| Vec::new())
    }

    /// Forth has no syntax tree, so this is each definition with its stack effect.
    fn outline(&self, path: &Path, task: &Task) -> Option<Result<String, Error>> {
        let line = |word: ribo_forth::Listing| {
            let effect = word.effect.map_or("( ? )".into(), |effect| effect.to_string());
            format!(": {} {effect}\n", printable(&word.name))
        };
        Some(dry_run::outline(path, task).map(|words| words.into_iter().map(line).collect()))
    }

    fn driver(&self) -> Option<&dyn Driver> {
        Some(self)
    }
}

impl Driver for Forth79 {
    fn recognises(&self, program: &Program) -> bool {
        program.root == ribo_forth::root().hash()
    }

    fn setting(&self) -> Setting {
        engine::setting()
    }

    /// Interprets the text that the program carries.
    fn run(&self, launch: Launch<'_>) -> Report {
        let Launch { program, repository, arguments, output, tier, tuning, limits, cache } = launch;
        let source = refuse_arguments(arguments).and_then(|()| {
            let source = program.sources(repository)?.into_iter().nth(PROGRAM_SOURCE as usize);
            source.ok_or_else(|| Error::input("the Forth program lacks its source"))
        });
        let forth = Forth { tier, tuning, limits, cache: Some(cache), blocks: None };
        source.map_or_else(Report::from, |source| {
            forth.run(&source.name, &source.text, &mut Stream { input: io::stdin().lock(), output })
        })
    }
}
