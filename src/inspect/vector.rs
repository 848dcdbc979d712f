//! One call of a program as a conformance vector, with the outcome that ribo gives it.

use ribo_diagnostics::wording::quoted;
use ribo_engine::vector::{Budget, Expectation, Hex, Vector};
use ribo_engine::{Fault, codes};
use ribo_ir::audit::{self, Class};
use ribo_ir::{DECODED_NODE_BYTES, Data, Hash};

use super::Subject;
use super::entities::json_line;
use crate::data::ReadOptions;
use crate::evaluation::EntryPoint;
use crate::{Diagnostic, Error, Kind, Limits, Tier};

/// A bundle's steps, and depth for as many calls as a run has room for.
const BUDGET: Budget = Budget { operations: 1_000_000_000, depth: 1_000_000 };

impl Subject {
    /// A line of a vector file, and what an evaluator needs in order to run it. The `arguments` are
    /// as on a command line.
    pub fn vector(
        &self,
        arguments: &[String],
        options: &ReadOptions,
    ) -> Result<(String, Class), Error> {
        let (task, entities) = (self.task(), self.artifact.entities.values());
        // Each entity is decoded, and copied as bytes, as hexadecimal digits and for the call.
        task.budget()
            .allocate(entities.map(|it| DECODED_NODE_BYTES + 8 * it.encoded().len()).sum());
        task.budget().check()?;
        let start = self.vector_start()?;
        let path = self.entered(&start);
        let mut artifact = self.artifact.clone();
        let root = start.applied(&mut artifact, arguments, options, self.call_limits())?;

        let program = &artifact.program;
        let roots = [root].into_iter().chain(program.bindings.values().copied()).collect();
        let entities = artifact.reached(roots, |_| true);
        let hex = |hash: &Hash| Hex(hash.to_bytes().into());
        let mut vector = Vector {
            id: format!("{}/{}", self.title, self.items[path].name),
            entities: entities.into_iter().map(|it| Hex(it.encode())).collect(),
            root: hex(&root),
            tree: program.bindings.iter().map(|(path, hash)| (path.clone(), hex(hash))).collect(),
            scope: Hex(Data::Map(Vec::new()).encode()),
            budget: BUDGET,
            expect: None,
            steps: None,
        };
        let report = vector.run(Tier::Auto, self.call_limits()).map_err(Error::input)?;
        if matches!(&report.outcome, Expectation::Error { code } if code == codes::TIMEOUT) {
            return Err(Fault::timeout().into());
        }
        (vector.expect, vector.steps) = (Some(report.outcome), Some(report.steps));
        Ok((json_line(&vector)?, audit::audit(&artifact, &[root])?[0].class()))
    }

    /// A bundle's, or the subject's where those are tighter.
    fn call_limits(&self) -> Limits {
        let (bundle, own) = (Kind::Bundle.default_limits(), self.limits);
        let memory = bundle.memory.into_iter().chain(own.memory).min();
        Limits { memory, timeout: bundle.timeout.into_iter().chain(own.timeout).min(), ..bundle }
    }

    fn vector_start(&self) -> Result<EntryPoint<'_>, Error> {
        let is_root = |start: &EntryPoint| start.entry.path.is_empty();
        let mut starts = self.starts().into_iter();
        let found = match &self.choice {
            Some(_) => starts.rfind(|start| self.is_shown(self.entered(start))),
            None => starts.find(is_root),
        };
        found.ok_or_else(|| {
            let message = match &self.choice {
                Some(name) => format!("{} has no signature to call it by", quoted(name)),
                None => "the program has no `main` to call".into(),
            };
            Diagnostic::error(message).with_help("name a `pub` function with `--fn NAME`").into()
        })
    }
}
