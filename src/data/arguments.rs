//! Matches a command line's arguments with a signature's parameters.

use ribo_data::File;
use ribo_diagnostics::Diagnostic;
use ribo_diagnostics::wording::{count, cut, quoted};
use ribo_engine::runtime::convert::OPTION;
use ribo_engine::runtime::value::Value;
use ribo_ir::program::{Signature, Type};

use super::{Input, ReadOptions, Schema};
use crate::Error;

/// One input for each parameter. Gathering them needs no evaluation.
pub struct Arguments<'a>(Vec<(&'a (String, Type), Input<'a>)>);

impl<'a> Arguments<'a> {
    /// The last parameters may be left out if they are `Option`s.
    pub fn gather(
        signature: &'a Signature,
        given: &'a [String],
        memory: Option<usize>,
    ) -> Result<Self, Error> {
        let parameters = &signature.parameters;
        let is_optional = |ty: &Type| {
            let Type::Named(name, _) = ty else { return false };
            signature.definitions.get(name).is_some_and(|it| it.entity_type == OPTION)
        };
        let required =
            parameters.iter().rposition(|(_, ty)| !is_optional(ty)).map_or(0, |at| at + 1);
        if !(required..=parameters.len()).contains(&given.len()) {
            return Err(wrong_count(signature, required, given.len()).into());
        }
        if given.iter().filter(|argument| *argument == "@-").count() > 1 {
            return Err(Error::input("only one argument can be read from standard input"));
        }
        let given = given.iter().map(String::as_str).chain(std::iter::repeat(""));
        let inputs = parameters.iter().zip(given);
        let inputs = inputs.map(|(parameter, typed)| {
            let open = if let Type::Stream(_) = parameter.1 { Input::open } else { Input::gather };
            Ok((parameter, open(typed, memory)?))
        });
        inputs.collect::<Result<_, _>>().map(Self)
    }

    /// For each parameter, its file if that is to be read as a stream. An empty array takes its place.
    pub fn take_streams(&mut self) -> Vec<Option<File>> {
        let take = |((_, ty), input): &mut (&(String, Type), Input<'_>)| {
            let is_stream = matches!((ty, &input), (Type::Stream(_), Input::File(_)));
            match is_stream.then(|| std::mem::replace(input, Input::Typed("[]")))? {
                Input::File(file) => Some(file),
                Input::Typed(_) => None,
            }
        };
        self.0.iter_mut().map(take).collect()
    }

    pub fn read(self, schema: &Schema, options: &ReadOptions) -> Result<Vec<Value>, Error> {
        let read = |(position, ((name, _), input)): (usize, (&(String, Type), Input<'_>))| {
            input.read(&format!("argument {}", quoted(name)), schema.parameter(position), options)
        };
        self.0.into_iter().enumerate().map(read).collect()
    }
}

fn wrong_count(signature: &Signature, required: usize, given: usize) -> Diagnostic {
    let parameters = &signature.parameters;
    let least = if required < parameters.len() { format!("{required} to ") } else { String::new() };
    let verb = if given == 1 { "was" } else { "were" };
    let message = format!(
        "the program takes {least}{}, but {given} {verb} given",
        count(parameters.len(), "argument")
    );
    let shown =
        Vec::from_iter(parameters.iter().map(|(name, ty)| format!("{name}: {}", written(ty, 0))));
    let note = (!shown.is_empty()).then(|| format!("it takes `{}`", cut(&shown.join(", "), 300)));
    Diagnostic { notes: Vec::from_iter(note), ..Diagnostic::error(message) }
}

/// A type as a source writes it, down to a depth that a message has room for.
pub(crate) fn written(ty: &Type, depth: u32) -> String {
    let one = |part: &Type| written(part, depth + 1);
    let all = |parts: &[Type]| parts.iter().map(one).collect::<Vec<_>>().join(", ");
    match ty {
        _ if depth > 4 => "…".into(),
        Type::Unit => "()".into(),
        Type::Array(element) => format!("[{}]", one(element)),
        Type::Tuple(parts) => format!("({})", all(parts)),
        Type::Dict(key, value) => format!("Dict<{}, {}>", one(key), one(value)),
        Type::Set(item) => format!("Set<{}>", one(item)),
        Type::Stream(element) => format!("Stream<{}>", one(element)),
        Type::Function(parameters, result) => format!("fn({}) -> {}", all(parameters), one(result)),
        Type::Named(name, arguments) => {
            let name = name.rsplit('/').next().unwrap_or(name);
            if arguments.is_empty() { name.into() } else { format!("{name}<{}>", all(arguments)) }
        }
        simple => Type::SIMPLE.iter().find(|it| it.0 == *simple).map_or("_", |it| it.1).into(),
    }
}
