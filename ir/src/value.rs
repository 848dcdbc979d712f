//! The entities that evaluate to themselves.

use crate::{Data, Entity, Hash};

pub const CLOSURE: &str = "compute/closure";
pub const SCOPE: &str = "compute/scope";
pub const RESULT: &str = "compute/result";
pub const ERROR: &str = "compute/error";
/// What the `store` builtin wraps a primitive in.
pub const PRIMITIVE: &str = "primitive/any";

pub fn is_value(entity: &Entity) -> bool {
    matches!(entity.type_name(), CLOSURE | SCOPE | RESULT | ERROR)
}

/// What a stored scope binds a name to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Captured {
    Value(Data),
    Entity(Hash),
}

/// A stored closure; `env` is the hash of its [`scope`].
pub fn closure(params: &[impl AsRef<str>], body: Hash, env: Option<Hash>) -> Entity {
    let params = Data::array(params.iter().map(AsRef::as_ref));
    let fields =
        [("params", Some(params)), ("body", Some(body.into())), ("env", env.map(Data::from))];
    Entity::new(CLOSURE, Data::record(fields))
}

pub fn scope(bindings: impl IntoIterator<Item = (impl Into<Data>, Captured)>) -> Entity {
    let bindings = bindings.into_iter().map(|(name, captured)| {
        let fields = match captured {
            Captured::Value(value) => [("kind", "value".into()), ("value", value)],
            Captured::Entity(hash) => [("kind", "entity".into()), ("entity_hash", hash.into())],
        };
        (name, Data::map(fields))
    });
    Entity::new(SCOPE, Data::map([("bindings", Data::map(bindings))]))
}

/// A primitive that `expression` gave.
pub fn result(value: Data, expression: Hash) -> Entity {
    Entity::new(RESULT, Data::map([("value", value), ("expression", expression.into())]))
}

pub fn error(code: &str) -> Entity {
    Entity::new(ERROR, Data::map([("code", code.into())]))
}
