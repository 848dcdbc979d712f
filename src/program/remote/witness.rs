//! Holding a peer's answer against the same call, repeated here.
//!
//! A peer says how a call failed, but not where. And it may be wrong without knowing: other evaluators
//! lose the structs inside a struct that a closure captures. A call that reads nothing of the peer's
//! must end and write alike everywhere, and a peer's budget is small, so repeating it costs little.

use std::collections::BTreeMap;

use ribo_diagnostics::wording::{cut, printable, quoted};
use ribo_engine::{
    Entry, Fault, Grants, Limits, Materialized, Runner, Setting, Stored, Tier, codes,
};
use ribo_ir::audit::{Effect, Effects, LIBRARY};
use ribo_ir::program::Overlay;
use ribo_ir::{Artifact, Data, Entity, Hash, MemoryRepository, value};
use ribo_peer::Held;

use crate::program::Program;
use crate::{Diagnostic, Error};

const MAX_REPEATED_STEPS: u64 = 10_000_000;
const NESTED_STRUCTS: &str =
    "one cause is a struct inside a struct that a closure captures, which other evaluators lose";
const ODD_PATHS: &str =
    "one cause is a path with `.`, `..` or an empty part, which other evaluators do not resolve";

pub(super) struct Witness<'a> {
    /// "the peer at ADDRESS"
    peer: &'a str,
    program: &'a Program,
    /// How the call ends here, unless it reads something of the peer's or meets a limit.
    ending: Option<Result<Materialized, Fault>>,
    /// What the call leaves in the tree, if it is known to succeed.
    written: BTreeMap<String, Hash>,
}

impl<'a> Witness<'a> {
    /// Fails if the call writes where no program may, which a peer might not prevent.
    pub fn new(
        peer: &'a str,
        program: &'a Program,
        call: &Artifact,
        effects: &Effects,
        limits: Limits,
    ) -> Result<Self, Error> {
        let stands_alone = effects.iter().all(|effect| match effect {
            Effect::Call { path, .. } => path.starts_with(LIBRARY),
            other => matches!(other, Effect::Builtin(_) | Effect::Write { .. }),
        });
        let tree = MemoryRepository::default();
        let ending = stands_alone.then(|| repeat(program, call, &tree, limits));
        let written = if matches!(ending, Some(Ok(_))) { tree.bindings() } else { BTreeMap::new() };
        let ending = ending.filter(|it| !it.as_ref().is_err_and(is_limit));
        let witness = Self { peer, program, ending, written };
        match &witness.ending {
            Some(Err(fault)) if fault.code() == codes::PERMISSION_DENIED => {
                Err(witness.placed(fault.clone(), [format!("it was not sent to {peer}")]))
            }
            _ => Ok(witness),
        }
    }

    pub fn written_paths(&self) -> impl Iterator<Item = &str> {
        self.written.keys().map(String::as_str)
    }

    /// Fails if the peer's `result` is a failure, or is known to be wrong. `held` is what the peer
    /// shows at each of the [written paths](Self::written_paths).
    pub fn confirm(&self, result: &Entity, held: &[Held], own_id: &str) -> Result<(), Error> {
        if result.type_name() == value::ERROR {
            return Err(self.failure(result.data(), own_id));
        }
        let other_result = format!("{} gave another result than the same call has here", self.peer);
        match &self.ending {
            Some(Err(fault)) => Err(self.placed(fault.clone(), [other_result])),
            Some(Ok(own)) if !agrees(own, result) => {
                Err(Diagnostic::error(other_result).with_note(NESTED_STRUCTS).into())
            }
            _ => self.confirm_writes(held),
        }
    }

    fn confirm_writes(&self, held: &[Held]) -> Result<(), Error> {
        for ((path, own), held) in self.written.iter().zip(held) {
            let (found, cause) = match held {
                Held::Hash(hash) if hash != own => ("another value", NESTED_STRUCTS),
                Held::Nothing => ("nothing", ODD_PATHS),
                _ => continue,
            };
            let message = format!(
                "the call has run, but {} holds {found} at {}, where it stores a value here",
                self.peer,
                quoted(path)
            );
            let error = Diagnostic::error(message).with_note(cause);
            return Err(error.with_note("another is that someone has written there since").into());
        }
        Ok(())
    }

    /// The call's own failure, if it has one. Some peers meet such a failure with silence.
    pub fn explain_silence(&self) -> Option<Error> {
        let note =
            format!("{} did not answer in time, and this is how the call ends here", self.peer);
        Some(self.placed(self.ending.as_ref()?.as_ref().err()?.clone(), [note]))
    }

    /// `error` is the data of the peer's `compute/error`.
    fn failure(&self, error: &Data, own_id: &str) -> Error {
        let text = |key, width| Some(printable(&cut(error.get(key)?.as_text()?, width)));
        let code = text("code", 100).unwrap_or_else(|| codes::FAILED.into());
        let reported =
            Fault::new(code, text("message", 2000).unwrap_or("the program failed".into()));
        let mut notes = vec![format!("it failed on {}", self.peer)];
        if is_limit(&reported) {
            notes.push("a peer has limits of its own, which its operator sets".into());
            return self.placed(reported, notes);
        }
        match &self.ending {
            Some(Err(own)) if own.code() == reported.code() => {
                return self.placed(own.clone(), notes);
            }
            Some(_)
                if reported.code() != codes::TYPE_MISMATCH
                    && let Some(path) = self.written_paths().next() =>
            {
                notes.push(format!(
                    "it does not fail here; it stores at {}, for which your id, {own_id}, needs a grant",
                    quoted(path)
                ));
            }
            Some(_) => {
                notes.push("it does not fail so here, so the peer evaluates it differently".into());
                notes.extend(
                    (reported.code() == codes::TYPE_MISMATCH).then(|| NESTED_STRUCTS.into()),
                );
            }
            None => {}
        }
        self.placed(reported, notes)
    }

    fn placed(&self, fault: Fault, notes: impl IntoIterator<Item = String>) -> Error {
        let mut error = Error::from(fault);
        if let Error::Failed(failure) = &mut error {
            self.program.locate(failure);
            failure.diagnostic.notes.extend(notes);
        }
        error
    }
}

fn repeat(
    program: &Program,
    call: &Artifact,
    tree: &MemoryRepository,
    limits: Limits,
) -> Result<Materialized, Fault> {
    let root = call.program.root;
    let limits = Limits { steps: Some(MAX_REPEATED_STEPS), ..limits };
    let mut runner = Runner::new(Setting::new(vec![root], Grants::all_paths()), Tier::Interp, None);
    let repository = Overlay::borrowing(call, tree);
    let outcome =
        runner.evaluate(&repository, &mut String::new(), limits, &Entry::value(root), &[]);
    outcome.result.map_err(|fault| {
        // The root's spans are those of the program's own root, and not of a call around it.
        let is_own_root = root == program.entity().root;
        let sites = fault.trace().iter().filter(|site| is_own_root || !site.path.is_empty());
        let mut placed = fault.clone().without_trace();
        sites.for_each(|site| placed.passed_through(site));
        placed
    })
}

fn agrees(own: &Materialized, result: &Entity) -> bool {
    // Evaluators may choose what a closure captures, so its hash says nothing.
    own.entities.iter().any(|entity| entity.type_name() == value::CLOSURE)
        || match &own.root {
            Stored::Entity(hash) => *hash == result.hash(),
            Stored::Data(data) => {
                result.type_name() == value::RESULT
                    && result.data().get("value").map(Data::encode) == Some(data.encode())
            }
        }
}

fn is_limit(fault: &Fault) -> bool {
    use codes::{BUDGET_EXHAUSTED, DEPTH_EXCEEDED, MEMORY_EXHAUSTED, TIMEOUT};
    matches!(fault.code(), BUDGET_EXHAUSTED | DEPTH_EXCEEDED | MEMORY_EXHAUSTED | TIMEOUT)
}
