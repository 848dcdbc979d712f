//! Where a host enters a program, and with what types.

use std::borrow::Cow;

use ribo_engine::Entry;
use ribo_ir::program::{Functions, Role, Signature, Type};
use ribo_ir::{Hash, Program, Repository, StoreError};

use super::Reachable;

pub struct EntryPoint<'a> {
    pub entry: Entry,
    pub signature: Cow<'a, Signature>,
}

impl<'a> EntryPoint<'a> {
    /// A root without a signature takes nothing, and gives a value of any type.
    pub fn root(program: &'a Program) -> Self {
        let Some(signature) = &program.signature else {
            let untyped = Signature::of(Type::Any);
            return Self { entry: Entry::value(program.root), signature: Cow::Owned(untyped) };
        };
        Self::function(ribo_ir::program::ROOT, program.root, signature)
    }

    /// The functions and cells that have a signature.
    pub fn exported(program: &'a Program, functions: &'a Functions) -> impl Iterator<Item = Self> {
        functions.iter().filter_map(|(path, function)| {
            let mut start =
                Self::function(path, *program.bindings.get(path)?, function.signature.as_ref()?);
            // A cell's formula is a value, and is not called.
            start
                .entry
                .arguments
                .take_if(|&mut count| count == 0 && matches!(function.role, Role::Cell { .. }));
            Some(start)
        })
    }

    /// The fewest of `starts` that reach them all. Each is compiled with all that it calls, so
    /// compiling every one would cost the square of a chain's length.
    pub fn outermost(
        mut starts: Vec<Self>,
        repository: &dyn Repository,
    ) -> Result<Vec<Self>, StoreError> {
        // None that a pass keeps is reached by an earlier one, and each pass reverses the order.
        for _ in 0..2 {
            let (mut reach, mut kept) = (Reachable::new(repository), Vec::new());
            for start in starts {
                if reach.add(&start.entry.path, start.entry.expression)? {
                    kept.push(start);
                }
            }
            kept.reverse();
            starts = kept;
        }
        Ok(starts)
    }

    pub fn function(path: &str, expression: Hash, signature: &'a Signature) -> Self {
        let call = Entry::call(expression, signature.parameters.len());
        Self { entry: Entry { path: path.into(), ..call }, signature: Cow::Borrowed(signature) }
    }
}
