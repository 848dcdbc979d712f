//! A whole Forth system: the text interpreter, joined to a backend.

use std::cell::Cell;
use std::fmt;

use ribo_ir::program::Source;
use ribo_ir::{Artifact, Entity, Node};

use crate::budget::CodeLimits;
use crate::code::DefinitionId;
use crate::effect::Returns;
use crate::error::{BAD_STRUCTURE, Result, Stop, UNKNOWN_WORD};
use crate::lower::{self, Version};
use crate::machine::{Machine, Progress};
use crate::memory::{Memory, STACK, memory_bytes};
use crate::{Backend, Call, Devices, Effect, Error, Failure, HANDLER};

/// The root of every [`System::artifact`]. A Forth file has no entry but its text, so this asks the
/// host to interpret that.
pub fn root() -> Entity {
    let (path, operation) = (HANDLER.into(), Some(lower::operations::INTERPRET.into()));
    Node::Dispatch { path, operation, args: Vec::new(), resource: None, capability: None }
        .to_entity()
}

/// The longest source, in bytes.
const MAX_SOURCE: usize = 1 << 30;
/// The most errors that a check reports.
const MAX_ERRORS: usize = 50;

pub struct System<'a> {
    machine: Machine<'a>,
    backend: &'a mut dyn Backend,
    source_bytes: usize,
}

/// How interpreting some text ended, other than in an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Complete,
    /// A definition, a comment or a branch of `[IF]` is still open.
    Unfinished,
    Quit,
    Bye,
}

/// A colon definition of the program, or the part of one after `DOES>`. It displays as its name and
/// its stack effect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    pub name: String,
    /// `None` if it keeps the data stack in memory.
    pub effect: Option<Effect>,
    /// Whether it keeps the return stack in memory.
    pub has_dynamic_returns: bool,
}

impl<'a> System<'a> {
    /// A fresh system, whose errors call the text that it is given `name`.
    ///
    /// # Panics
    /// Unless `memory` has a size that [`memory_bytes`] gives.
    pub fn new(
        name: &str,
        memory: &'a [Cell<u8>],
        limits: CodeLimits,
        backend: &'a mut dyn Backend,
        devices: &'a mut dyn Devices,
    ) -> System<'a> {
        assert!((memory_bytes(0)..=memory_bytes(usize::MAX)).contains(&memory.len()));
        let machine = Machine::new(name, Memory(memory), limits, devices);
        System { machine, backend, source_bytes: 0 }
    }

    /// Runs a whole file.
    pub fn run(&mut self, text: &str) -> std::result::Result<(), Error> {
        match self.interpret(text)? {
            Ending::Unfinished => self.machine.finish().map_err(into_error),
            _ => Ok(()),
        }
    }

    /// Interprets more lines. After an error the stacks are empty, and the system can go on.
    pub fn interpret(&mut self, lines: &str) -> std::result::Result<Ending, Error> {
        let ended = self.append(lines).and_then(|()| {
            while self.advance()? {}
            Ok(())
        });
        match ended {
            Ok(()) if self.machine.is_unfinished() => Ok(Ending::Unfinished),
            Ok(()) => Ok(Ending::Complete),
            Err(Stop::Bye) => Ok(Ending::Bye),
            Err(Stop::Quit) => {
                self.machine.quit();
                Ok(Ending::Quit)
            }
            Err(stop) => {
                self.machine.quit();
                self.machine.pointer = STACK.start;
                Err(into_error(stop))
            }
        }
    }

    /// Finds the errors in a file's text: unknown words and bad structure.
    ///
    /// What a file defines depends on what it does, so its words do run. The caller should give
    /// devices that reach nothing, and a backend that cuts long calls short. A word that fails as it
    /// runs is passed over, since it may have failed only for those reasons.
    pub fn check(&mut self, text: &str) -> Vec<Error> {
        if let Err(stop) = self.append(text) {
            return vec![into_error(stop)];
        }
        let mut errors = Vec::new();
        while errors.len() < MAX_ERRORS {
            if let Err(stop) = self.step() {
                errors.push(into_error(stop));
                break;
            }
            let error = match self.next_word() {
                Ok(true) => continue,
                Ok(false) => {
                    errors.extend(self.machine.finish().map_err(into_error).err());
                    break;
                }
                Err(Stop::Bye | Stop::Quit) => break,
                Err(stop) => into_error(stop),
            };
            self.machine.recover(error.code == BAD_STRUCTURE);
            if [BAD_STRUCTURE, UNKNOWN_WORD].contains(&&*error.code) {
                errors.push(error);
            }
        }
        errors
    }

    /// The text that a span's `file` stands for.
    pub fn source(&self, file: u32) -> &Source {
        &self.machine.input.sources[file as usize]
    }

    /// The program's definitions so far, in order.
    pub fn listings(&self) -> Vec<Listing> {
        let listing = |id| {
            let definition = &self.machine.definitions[id];
            Listing {
                name: definition.name.to_string(),
                effect: definition.inferred.effect,
                has_dynamic_returns: definition.inferred.returns != Returns::Static,
            }
        };
        self.own_definitions().map(listing).collect()
    }

    /// The program's definitions so far as exported functions, with all that they call.
    pub fn artifact(&mut self) -> std::result::Result<Artifact, Error> {
        let own = self.own_definitions();
        let Machine { definitions, linker, input, budget, .. } = &mut self.machine;
        let artifact = lower::whole_program(definitions, own, linker, &input.sources, budget);
        artifact.map_err(into_error)
    }

    fn own_definitions(&self) -> impl Iterator<Item = DefinitionId> + use<> {
        let first = self.machine.first_definition;
        self.machine.definitions.ids().filter(move |&id| id >= first)
    }

    fn append(&mut self, lines: &str) -> Result<()> {
        if self.source_bytes + lines.len() >= MAX_SOURCE {
            return Err(Stop::error(
                "too_large",
                format!("a source has at most {MAX_SOURCE} bytes"),
            ));
        }
        self.source_bytes += lines.len() + 1;
        self.machine.input.append(lines);
        self.machine.input.refill(self.machine.memory);
        Ok(())
    }

    /// Deals with the next word, and says whether there was one.
    fn advance(&mut self) -> Result<bool> {
        self.step()?;
        self.next_word()
    }

    fn step(&mut self) -> Result<()> {
        self.backend.step().map_err(|failure| Stop::from(failure).or_at(self.machine.input.word))
    }

    fn next_word(&mut self) -> Result<bool> {
        loop {
            match self.machine.interpret()? {
                Progress::Done => {}
                Progress::Run(token) => {
                    let word = self.machine.input.word;
                    self.call(token).map_err(|stop| stop.run_from(word))?;
                }
                Progress::EndOfInput if self.machine.input.refill(self.machine.memory) => continue,
                Progress::EndOfInput => return Ok(false),
            }
            return Ok(true);
        }
    }

    fn call(&mut self, token: i64) -> Result<()> {
        let machine = &mut self.machine;
        let code = machine.enter(token)?;
        let (version, arguments) = match machine.definitions[code].inferred.effect {
            Some(effect) if effect.inputs <= machine.depth() => {
                (Version::Direct(code), Some(machine.take(effect.inputs)?))
            }
            Some(_) => (Version::Careful(code), None),
            None => (Version::Direct(code), None),
        };
        let bound = machine.linker.entry(version, &machine.definitions, &mut machine.budget)?;
        let (repository, pointer) = (machine.linker.repository.clone(), [machine.pointer]);
        let call = Call {
            repository: &repository,
            function: bound.function,
            path: &bound.path,
            arguments: arguments.as_deref().unwrap_or(&pointer),
        };
        let results = self.backend.call(call, machine);
        let written = machine.drain();
        if let Some(heat) = &mut machine.heat {
            *heat = self.backend.heat().into_iter().map(|heat| (heat.path.clone(), heat)).collect();
        }
        let results = results.map_err(|failure| self.explain(failure));
        let machine = &mut self.machine;
        match (written.and(results), arguments) {
            (Err(stop), _) => Err(stop),
            (Ok(results), Some(_)) => results.into_iter().try_for_each(|cell| machine.push(cell)),
            (Ok(results), None) => {
                machine.accept_pointer(results[0]);
                Ok(())
            }
        }
    }

    /// Why a call failed, with the places of the words that were running.
    fn explain(&mut self, mut failure: Failure) -> Stop {
        let trace = std::mem::take(&mut failure.trace);
        let Machine { linker, definitions, stop, .. } = &mut self.machine;
        let place = |(path, occurrence): &(String, u64)| {
            Some((linker.span(path, *occurrence)?, &definitions[linker.owner(path)?].name))
        };
        let stop = stop.take().unwrap_or_else(|| failure.into());
        trace
            .iter()
            .filter_map(place)
            .fold(stop, |stop, (span, name)| stop.at(span, format!("in `{name}`")))
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.effect {
            Some(effect) => write!(f, "{} {effect}", self.name)?,
            None => write!(f, "{} ( ? -- ? )", self.name)?,
        }
        f.write_str(if self.has_dynamic_returns { " ( R: ? )" } else { "" })
    }
}

fn into_error(stop: Stop) -> Error {
    match stop {
        Stop::Error(error) => *error,
        Stop::Bye | Stop::Quit => unreachable!("callers have dealt with these"),
    }
}
