//! How a peer tells its clients what ribo has added to it.

use std::collections::BTreeMap;

use ribo_ir::{Builtin, Data, Entity};
use ribo_library::Library;

/// The types of the newer builtins' arguments, and the interfaces of the library's handlers, each
/// with the peer-relative path at which a peer should bind it.
pub fn descriptions() -> Vec<(String, Entity)> {
    let types = [
        (Builtin::Range, &["n"][..]),
        (Builtin::Concat, &["collections"]),
        (Builtin::Assoc, &["collection", "index", "value"]),
        (Builtin::GroupBy, &["collection", "fn"]),
    ];
    let types = types.map(|(builtin, arguments)| {
        let (name, hash) =
            (builtin.arguments_type(), Data::map([("type_ref", "system/hash".into())]));
        let fields = Data::map(arguments.iter().map(|&argument| (argument, hash.clone())));
        let data = Data::map([("name", (&name).into()), ("fields", fields)]);
        (format!("system/type/{name}"), Entity::new("system/type", data))
    });
    let mut handlers = BTreeMap::<_, Vec<_>>::new();
    for signature in Library::ALL.iter().map(|operation| operation.signature()) {
        handlers.entry(signature.path).or_default().push((signature.name, Data::Map(Vec::new())));
    }
    let interfaces = handlers.into_iter().map(|(path, operations)| {
        let fields = [
            ("pattern", path.into()),
            ("name", path.into()),
            ("operations", Data::map(operations)),
        ];
        (
            format!("system/handler/{path}"),
            Entity::new("system/handler/interface", Data::map(fields)),
        )
    });
    types.into_iter().chain(interfaces).collect()
}
