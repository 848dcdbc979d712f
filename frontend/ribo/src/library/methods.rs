//! The `pub` operations of `ribo-library`, written as `extern` declarations.

use std::collections::BTreeSet;

use ribo_library::{Library, Signature, Type};

use super::LibraryModule;

/// The declarations of the operations whose receiver `module` serves, each after a blank line.
pub(super) fn declarations(module: LibraryModule) -> String {
    let signatures = Library::ALL.iter().map(|operation| operation.signature());
    signatures.filter(|it| it.is_method && module_of(it) == module).map(declaration).collect()
}

fn module_of(signature: &Signature) -> LibraryModule {
    match signature.params.first().map(|receiver| receiver.ty) {
        Some(Type::Int) => LibraryModule::Int,
        Some(Type::UInt) => LibraryModule::UInt,
        Some(Type::Float) => LibraryModule::Float,
        Some(Type::Text) => LibraryModule::Text,
        Some(Type::Array(Type::Text)) => LibraryModule::Texts,
        Some(Type::Array(Type::Int)) => LibraryModule::Numbers,
        Some(Type::Array(_)) => LibraryModule::Array,
        Some(Type::Dict(..)) => LibraryModule::Dict,
        Some(_) => LibraryModule::Any,
        None => LibraryModule::Prelude,
    }
}

fn declaration(Signature { path, name, params, result, .. }: &Signature) -> String {
    let handler = path.trim_start_matches(Library::PREFIX);
    let types = params.iter().map(|param| param.ty).chain([*result]);
    let generics = BTreeSet::from_iter(types.flat_map(Type::parameters).map(String::from));
    let generics = match Vec::from_iter(generics).join(", ") {
        none if none.is_empty() => none,
        names => format!("<{names}>"),
    };
    let params =
        Vec::from_iter(params.iter().map(|it| format!("{}: {}", it.name, it.ty))).join(", ");
    format!("\npub extern \"{handler}.{name}\" fn {name}{generics}({params}) -> {result};\n")
}
