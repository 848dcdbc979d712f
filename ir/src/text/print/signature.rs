//! The document for a signature.

use pretty::DocAllocator;
use ribo_stack::recurse;

use super::layout::{Doc, Docs, list};
use crate::program::{Definition, Shape, Signature, Type};
use crate::text::syntax::{label, quote_name, quote_text, variable};

pub(super) fn signature<'a>(arena: Docs<'a>, signature: &Signature) -> Doc<'a> {
    let Signature { parameters, result, definitions } = signature;
    let definitions = definitions.iter().map(|(name, inner)| definition(arena, name, inner));
    typed_names(arena, ["(", ")"], parameters)
        + " -> "
        + ty(arena, result)
        + optional_list(arena, [" where {", "}"], definitions)
}

fn definition<'a>(arena: Docs<'a>, name: &str, definition: &Definition) -> Doc<'a> {
    let (keyword, body) = match &definition.shape {
        Shape::Struct(fields) => ("struct ", typed_names(arena, ["{", "}"], fields)),
        Shape::Enum(variants) => {
            let variants = variants.iter().map(|variant| {
                let payload = variant.payload.iter().map(|inner| ty(arena, inner));
                arena.text(label(&variant.name)) + optional_list(arena, ["(", ")"], payload)
            });
            ("enum ", list(arena, ["{", "}"], variants))
        }
    };
    let parameters = definition.parameters.iter().map(|name| arena.text(label(name)));
    let head = arena.text(keyword) + label(name) + optional_list(arena, ["<", ">"], parameters);
    head + format!(" {} ", quote_text(&definition.entity_type)) + body
}

fn typed_names<'a>(
    arena: Docs<'a>,
    brackets: [&'static str; 2],
    names: &[(String, Type)],
) -> Doc<'a> {
    list(
        arena,
        brackets,
        names.iter().map(|(name, t)| arena.text(label(name)) + ": " + ty(arena, t)),
    )
}

fn optional_list<'a>(
    arena: Docs<'a>,
    brackets: [&'static str; 2],
    items: impl ExactSizeIterator<Item = Doc<'a>>,
) -> Option<Doc<'a>> {
    (items.len() > 0).then(|| list(arena, brackets, items))
}

fn ty<'a>(arena: Docs<'a>, shown: &Type) -> Doc<'a> {
    let one = |inner: &Type| recurse(|| ty(arena, inner));
    match shown {
        Type::Array(element) => one(element).brackets(),
        Type::Tuple(elements) => list(arena, ["(", ")"], elements.iter().map(one)),
        Type::Dict(key, value) => (one(key) + ": " + one(value)).braces(),
        Type::Function(parameters, result) => {
            list(arena, ["fn(", ")"], parameters.iter().map(one)) + " -> " + one(result)
        }
        Type::Named(name, arguments) => {
            let name = if Type::simple(name).is_some() { quote_name(name) } else { variable(name) };
            arena.text(name) + optional_list(arena, ["<", ">"], arguments.iter().map(one))
        }
        Type::Parameter(position) => arena.text(format!("'{position}")),
        simple => arena.text(simple.simple_name().unwrap_or_default()),
    }
}
