//! Where a host enters a program, and with what types.

use std::borrow::Cow;

use ribo_engine::Entry;
use ribo_ir::program::{Functions, Signature, Type};
use ribo_ir::{Hash, Program};

pub struct Start<'a> {
    pub entry: Entry,
    pub signature: Cow<'a, Signature>,
}

impl<'a> Start<'a> {
    /// A root without a signature takes nothing, and gives a value of any type.
    pub fn root(program: &'a Program) -> Self {
        let Some(signature) = &program.signature else {
            let definitions = Default::default();
            let untyped = Signature { parameters: Vec::new(), result: Type::Any, definitions };
            return Self { entry: Entry::value(program.root), signature: Cow::Owned(untyped) };
        };
        Self::function(ribo_ir::program::ROOT, program.root, signature)
    }

    /// The functions that have a signature.
    pub fn exported(program: &'a Program, functions: &'a Functions) -> impl Iterator<Item = Self> {
        functions.iter().filter_map(|(path, function)| {
            Some(Self::function(path, *program.bindings.get(path)?, function.signature.as_ref()?))
        })
    }

    fn function(path: &str, expression: Hash, signature: &'a Signature) -> Self {
        let call = Entry::call(expression, signature.parameters.len());
        Self { entry: Entry { path: path.into(), ..call }, signature: Cow::Borrowed(signature) }
    }
}
