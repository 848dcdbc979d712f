//! The document for a signature.

use ribo_pretty::Doc;
use ribo_stack::recurse;

use super::layout::list;
use crate::program::{Definition, Shape, Signature, Type};
use crate::text::syntax::{label, quote_name, quote_text, variable};

pub(super) fn signature(signature: &Signature) -> Doc {
    let Signature { parameters, result, definitions } = signature;
    let definitions = definitions.iter().map(|(name, inner)| definition(name, inner));
    typed_names(["(", ")"], parameters)
        + " -> "
        + ty(result)
        + optional_list([" where {", "}"], definitions)
}

fn definition(name: &str, definition: &Definition) -> Doc {
    let (keyword, body) = match &definition.shape {
        Shape::Struct(fields) => ("struct ", typed_names(["{", "}"], fields)),
        Shape::Enum(variants) => {
            let variants = variants.iter().map(|variant| {
                if !variant.fields.is_empty() {
                    let fields = Vec::from_iter(
                        variant.fields.iter().cloned().zip(variant.payload.iter().cloned()),
                    );
                    return Doc::text(label(&variant.name))
                        + " "
                        + typed_names(["{", "}"], &fields);
                }
                let payload = variant.payload.iter().map(ty);
                Doc::text(label(&variant.name)) + optional_list(["(", ")"], payload)
            });
            ("enum ", list(["{", "}"], variants))
        }
    };
    let parameters = definition.parameters.iter().map(|name| Doc::text(label(name)));
    let tag = definition.tag.as_ref().map(|key| Doc::text(format!(" tagged {}", quote_text(key))));
    let names = (definition.outer_names.iter())
        .map(|(own, outer)| Doc::text(format!("{}: {}", quote_text(own), quote_text(outer))));
    let head = Doc::text(keyword) + label(name) + optional_list(["<", ">"], parameters);
    head + format!(" {} ", quote_text(&definition.entity_type))
        + body
        + tag
        + optional_list([" as {", "}"], names)
}

fn typed_names(brackets: [&'static str; 2], names: &[(String, Type)]) -> Doc {
    list(brackets, names.iter().map(|(name, t)| Doc::text(label(name)) + ": " + ty(t)))
}

fn optional_list(
    brackets: [&'static str; 2],
    items: impl ExactSizeIterator<Item = Doc>,
) -> Option<Doc> {
    (items.len() > 0).then(|| list(brackets, items))
}

fn ty(shown: &Type) -> Doc {
    let one = |inner: &Type| recurse(|| ty(inner));
    match shown {
        Type::Array(element) => Doc::text("[") + one(element) + "]",
        Type::Stream(element) => Doc::text("[") + one(element) + "*]",
        Type::Tuple(elements) => list(["(", ")"], elements.iter().map(one)),
        Type::Dict(key, value) => Doc::text("{") + one(key) + ": " + one(value) + "}",
        Type::Set(item) => Doc::text("{") + one(item) + "}",
        Type::Function(parameters, result) => {
            list(["fn(", ")"], parameters.iter().map(one)) + " -> " + one(result)
        }
        Type::Named(name, arguments) => {
            let name = if Type::simple(name).is_some() { quote_name(name) } else { variable(name) };
            Doc::text(name) + optional_list(["<", ">"], arguments.iter().map(one))
        }
        Type::Parameter(position) => Doc::text(format!("'{position}")),
        simple => Doc::text(simple.simple_name().unwrap_or_default()),
    }
}
