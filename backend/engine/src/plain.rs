//! Evaluating with stored data in and out, for callers that need no values of the runtime.

use std::sync::Arc;

use ribo_ir::{Data, Entity, Repository};
use ribo_runtime::code::Entry;
use ribo_runtime::platform::Platform;
use ribo_runtime::value::Value;
use ribo_runtime::{Fault, Host, Limits, Materialized, Meter, Request, Result, materialize};

use crate::{HEAP, Outcome, Runner};

/// A host that sees only data. A `String` is one that collects what is printed.
pub trait PlainHost {
    fn print(&mut self, line: &str);

    /// As [`Host::resolve`].
    fn resolve(&mut self, _path: &str, _operation: &str) -> Result<()> {
        Ok(())
    }

    /// `arguments` is a map, in which entities stand as their hashes.
    fn dispatch(&mut self, path: &str, _operation: &str, _arguments: Data) -> Result<Reply> {
        Err(Fault::no_handler(path))
    }
}

pub enum Reply {
    Data(Data),
    Entity(Entity),
}

impl PlainHost for String {
    fn print(&mut self, line: &str) {
        self.extend([line, "\n"]);
    }

    fn resolve(&mut self, path: &str, _: &str) -> Result<()> {
        Err(Fault::no_handler(path))
    }
}

/// A platform is a host that has only its console.
impl<P: Platform + ?Sized> PlainHost for Arc<P> {
    fn print(&mut self, line: &str) {
        // A console that is closed does not stop the program.
        _ = P::print(self, line);
    }

    fn resolve(&mut self, path: &str, _: &str) -> Result<()> {
        Err(Fault::no_handler(path))
    }
}

impl Runner {
    /// `values` are those of the entry's scope, then its arguments.
    #[expect(unsafe_code, reason = "this is the safe way into a session")]
    pub fn evaluate(
        &mut self,
        repository: &dyn Repository,
        host: &mut dyn PlainHost,
        limits: Limits,
        entry: &Entry,
        values: &[Data],
    ) -> Outcome<Materialized> {
        // SAFETY: only data goes in and out, and without `HeapAccess` the host can make no value.
        unsafe {
            self.session(repository, &mut Adapter(host), limits, |session| {
                materialize(&session.run(
                    entry,
                    values.iter().map(|data| HEAP.load_data(data)).collect::<Result<_>>()?,
                )?)
            })
        }
    }
}

struct Adapter<'a>(&'a mut dyn PlainHost);

impl Host for Adapter<'_> {
    fn print(&mut self, line: &str) -> Result<()> {
        self.0.print(line);
        Ok(())
    }

    fn resolve(&mut self, path: &str, operation: &str) -> Result<()> {
        self.0.resolve(path, operation)
    }

    fn dispatch(&mut self, request: Request<'_>, _: &mut Meter) -> Result<Value> {
        let arguments = request
            .arguments
            .iter()
            .map(|(name, value)| Ok((*name, materialize(value)?.root.into())));
        match self.0.dispatch(
            request.path,
            request.operation,
            Data::map(arguments.collect::<Result<Vec<_>>>()?),
        )? {
            Reply::Data(data) => HEAP.load_data(&data),
            Reply::Entity(entity) => HEAP.load_entity(&entity),
        }
    }
}
