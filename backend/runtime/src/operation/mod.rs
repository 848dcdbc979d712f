//! What the resolved form does to values, and the definitions that need nothing but their operands.

pub mod checked;
pub mod collection;
pub(crate) mod entity;
pub mod number;
pub mod rows;

use std::borrow::Cow;
use std::sync::Arc;

use ribo_ir::{Arithmetic, Checked, Comparison, Hash, Logic, Numeric};
use serde::{Deserialize, Serialize};

pub use self::collection::index_out_of_range;
pub use self::entity::field;
pub use crate::value::Names;
use crate::value::{Class, Definition, Family, FunctionKey, Kind, Value};
use ribo_library::Library;

/// An operation names nothing by a number, so it means the same in every machine and every run.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operation {
    /// `(value)`: fails if it is an error.
    Force,
    /// Always fails.
    Raise {
        code: Cow<'static, str>,
        message: Arc<str>,
    },
    Arithmetic {
        op: Arithmetic,
        unsigned: bool,
    },
    Checked(Checked),
    Compare {
        op: Comparison,
        unsigned: bool,
    },
    Logic(Logic),
    Cast(Numeric),

    /// `(fields…)`: an entity or a closure.
    Construct(Arc<Class>),
    /// `(type, fields…)`: an entity whose type or tag is computed.
    ConstructNamed(Names),
    /// `(entity)`
    Field(Arc<str>),
    /// `(entity, name)`
    FieldNamed,

    ArrayOf,
    /// `(array)`
    Length,
    /// `(array, index)`: fails if the element is an error.
    Index,
    /// `(array, index)`: as `Index`, for an index in range and an element that may be an error.
    Element,
    /// `(array, index, value)`
    Assoc,
    /// `(count)`
    Range,
    /// `(count, value)`
    Repeat,
    /// `(arrays)`
    Concat,
    /// `(left, right)`: `Concat` of two.
    Append,
    /// `(array, value)`: `Append` of one element.
    Push,
    /// `(array, value, expected length)`: adds an element of any kind.
    Collect,
    /// `(count, row)`: `Repeat`, of the several elements that stand for one in a flat array of the JIT.
    Tile,
    /// `(members, keys)`
    Group,

    /// `(closure)`: fails unless it can be applied to so many values by position.
    RequireArity(u32),
    /// `(closure)`: whether these are its parameters. Fails if it is no closure.
    Accepts(Names),
    /// `(closure, captures…)`: a closure that takes the first one, and applies it as the `apply`
    /// node that the key's definition names does. This class lacks only the parameters.
    Adapt(Arc<Class>),
    /// `(scope or null, values…)`: a map of the scope with these names bound.
    Bind(Names),
    /// `(scope)`: the name's value, or an error value.
    Lookup(Arc<str>),
    /// The entity at a path that holds no expression.
    Read(Arc<str>),
    /// `(scope)`: a closure without parameters that evaluates whatever is at the path now.
    Thunk(Arc<str>),

    /// `(path, value)`
    Store,
    Library(Library),
    /// Fails unless the host has the handler and the operation. It comes before the arguments.
    Resolve(Arc<Dispatch>),
    /// `(arguments…, resource?, capability?)`
    Dispatch(Arc<Dispatch>),
    /// `(reply)`: an entity as it is, anything else as the `compute/result` of that expression.
    Wrap(Hash),
}

/// A call to a handler of the host.
#[derive(Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Dispatch {
    pub path: Arc<str>,
    pub operation: Arc<str>,
    pub arguments: Names,
    pub has_resource: bool,
    pub has_capability: bool,
    /// Whether it gives the field `value` of the reply, so that a primitive is never wrapped.
    pub takes_value: bool,
}

impl Operation {
    /// Whether the argument ends up in the result, so that it is best passed with its count.
    pub fn consumes(&self, index: usize) -> bool {
        match self {
            Self::Construct(_)
            | Self::ConstructNamed(_)
            | Self::ArrayOf
            | Self::Assoc
            | Self::Concat => true,
            Self::Push | Self::Collect | Self::Bind(_) | Self::Dispatch(_) | Self::Wrap(_) => true,
            Self::Append => index == 0,
            Self::Library(handler) => handler.consumes(index),
            _ => false,
        }
    }

    /// Whether it copies its first argument unless that is unique.
    pub fn updates_first(&self) -> bool {
        match self {
            Self::Library(handler) => handler.consumes(0),
            _ => matches!(
                self,
                Self::Assoc | Self::Concat | Self::Append | Self::Push | Self::Collect
            ),
        }
    }

    /// Whether anything but its arguments can tell that it ran, or decides its result.
    pub fn has_effect(&self) -> bool {
        match self {
            Self::Read(_) | Self::Thunk(_) | Self::Store => true,
            Self::Resolve(_) | Self::Dispatch(_) => true,
            Self::Library(handler) => handler.has_effect(),
            _ => false,
        }
    }

    /// The parameters that [`Operation::Adapt`] completes its class with.
    pub fn adapter_class(template: &Class, params: &Names) -> Class {
        let mut class = template.clone();
        if let Family::Closure(FunctionKey {
            definition: Definition::Adapter { params: missing, .. },
            ..
        }) = &mut class.family
        {
            missing.clone_from(params);
        }
        class
    }
}

#[inline]
pub fn is_true(value: &Value) -> bool {
    match value.kind() {
        Kind::Null => false,
        Kind::Bool | Kind::Int | Kind::UInt => value.bits() != 0,
        Kind::Float => value.as_float() != Some(0.0),
        Kind::Text => value.as_bytes() != Some(&[]),
        _ => value.as_array().is_none_or(|array| !array.is_empty()),
    }
}
