//! The values of a session's variables, and the running of statements that use them.
//!
//! An evaluation's heap ends with it, and a failure may leave it in any state. So variables are kept
//! outside: an input gets copies of those that it uses, and on success hands back those that it sets.

use std::io::Write;
use std::sync::Arc;

use foldhash::HashMap;
use ribo::evaluation::{NativeCache, SourceMap, session};
use ribo::{Error, Run};
use ribo_engine::cells::Cells;
use ribo_engine::runtime::value::Value;
use ribo_engine::{CodeCache, Entry, Flat};
use ribo_frontend::Runnable;
use ribo_ir::Artifact;
use ribo_ir::program::Overlay;
use ribo_store::Store;

use crate::HEAP;

/// A longer value is cut.
const SHOWN_BYTES: usize = 2_000;

pub struct Variables {
    values: HashMap<String, Flat>,
    /// The code of the inputs that left closures behind, and their sources.
    earlier: Option<Artifact>,
    map: SourceMap,
    run: Run,
    cells: Cells,
    cache: Arc<dyn CodeCache>,
}

impl Variables {
    pub fn new(run: Run, store: Store) -> Self {
        let cache: Arc<dyn CodeCache> = Arc::new(NativeCache(store.clone()));
        let cells = Cells::new(store, run.tier, Some(cache.clone()), None);
        Self {
            values: HashMap::default(),
            earlier: None,
            map: SourceMap::default(),
            run,
            cells,
            cache,
        }
    }

    /// Gives the value as it is shown, if there is one.
    pub fn run(
        &mut self,
        input: Runnable,
        output: &mut dyn Write,
    ) -> Result<Option<String>, Error> {
        let mut outcome = self.evaluate(&input, output);
        self.cells.store().release();
        let Runnable { artifact, writes, .. } = input;
        let map = || SourceMap::load(&artifact.program, &artifact);
        if let Err(Error::Failed(failure)) = &mut outcome {
            self.map.absorb(map()?);
            self.map.annotate(&failure.fault, &mut failure.diagnostic);
        }
        let (shown, values) = outcome?;
        if values.iter().any(|value| value.closures().next().is_some()) {
            self.map.absorb(map()?);
            match &mut self.earlier {
                Some(earlier) => {
                    earlier.entities.extend(artifact.entities);
                    earlier.program.bindings.extend(artifact.program.bindings);
                }
                none => *none = Some(artifact),
            }
        }
        self.values.extend(writes.into_iter().zip(values));
        Ok(shown)
    }

    fn evaluate(
        &self,
        Runnable { artifact, reads, .. }: &Runnable,
        output: &mut dyn Write,
    ) -> Result<(Option<String>, Vec<Flat>), Error> {
        let arguments = Vec::from_iter(reads.iter().map(|name| &self.values[name]));
        let entry = Entry::call(artifact.program.root, arguments.len());
        // A closure that comes in may write to the tree, and the roots must tell of that.
        let closures = arguments.iter().flat_map(|value| value.closures());
        let roots = [entry.expression].into_iter().chain(closures).collect();
        let mut runner = self.run.runner(roots, self.run.tier, self.cache.clone());

        let tree =
            Overlay::borrowing(self.earlier.as_ref().unwrap_or(artifact), self.cells.tree(&()));
        let repository = Overlay::borrowing(artifact, tree);
        let report = session::enter(
            HEAP,
            &mut runner,
            &repository,
            self.run.limits,
            output,
            |session, _| {
                let mut values = Vec::new();
                for argument in arguments {
                    values.append(&mut argument.build(HEAP)?);
                }
                let result = session.run(&entry, values)?;
                let mut parts = result.as_record().into_iter().flat_map(|tuple| tuple.fields());
                let shown = parts.next().and_then(|value| shown(&value));
                let copies = parts.map(|value| Flat::of(&[value.owned()], usize::MAX));
                Ok((shown, copies.filter_map(Result::transpose).collect::<Result<_, _>>()?))
            },
        );
        report.result
    }
}

fn shown(value: &Value) -> Option<String> {
    let text = value.as_text()?;
    let start = &text[..text.floor_char_boundary(SHOWN_BYTES)];
    Some([start, if start.len() < text.len() { "…" } else { "" }].concat())
}
