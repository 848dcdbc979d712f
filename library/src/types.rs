//! The types that a signature is written in, spelt as in the ribo language.
//!
//! | In a signature | The body takes | The body gives |
//! |---|---|---|
//! | `Int`, `UInt`, `Float`, `Bool` | `i64`, `u64`, `f64` | the same, or `bool` |
//! | `Text` | `&Text`, which is also a `&str` | `Text` |
//! | `[T]` | `&Array` | `Array` |
//! | `Dict<K, V>` | `Dict` | `Dict` |
//! | `Any`, `T`, `K`, `V` | `&Value` | `Value` |
//! | `Owned<…>` | the same without the `&` | |
//! | `Option<…>` | | an `Option`, which the IR sees as an array of none or one |
//! | `Unit`, `Never` | | `()`; only a failure |

use std::fmt;
use std::marker::PhantomData;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Never,
    Unit,
    Bool,
    Int,
    UInt,
    Float,
    Text,
    Any,
    Parameter(char),
    Array(&'static Type),
    Option(&'static Type),
    Dict(&'static Type, &'static Type),
}

/// A Rust type that stands for a [`Type`] in a signature.
pub trait Declared {
    const TYPE: Type;
    const IS_OWNED: bool = false;
}

/// A parameter whose argument ends up in the result.
pub struct Owned<Inner: ?Sized>(PhantomData<Inner>);

pub struct Dict<Key, Value>(PhantomData<(Key, Value)>);

macro_rules! simple_types {
    ($($name:ident = $ty:expr,)*) => {$(
        pub struct $name;

        impl Declared for $name {
            const TYPE: Type = $ty;
        }
    )*};
}

simple_types! {
    Never = Type::Never,
    Unit = Type::Unit,
    Bool = Type::Bool,
    Int = Type::Int,
    UInt = Type::UInt,
    Float = Type::Float,
    Text = Type::Text,
    Any = Type::Any,
    T = Type::Parameter('T'),
    K = Type::Parameter('K'),
    V = Type::Parameter('V'),
}

impl<Element: Declared> Declared for [Element] {
    const TYPE: Type = Type::Array(&Element::TYPE);
}

impl<Inner: Declared> Declared for Option<Inner> {
    const TYPE: Type = Type::Option(&Inner::TYPE);
}

impl<Key: Declared, Value: Declared> Declared for Dict<Key, Value> {
    const TYPE: Type = Type::Dict(&Key::TYPE, &Value::TYPE);
}

impl<Inner: Declared + ?Sized> Declared for Owned<Inner> {
    const TYPE: Type = Inner::TYPE;
    const IS_OWNED: bool = true;
}

impl Type {
    pub fn is_number(self) -> bool {
        matches!(self, Self::Int | Self::UInt | Self::Float)
    }

    /// The names of the type parameters in it, from left to right.
    pub fn parameters(self) -> Vec<char> {
        match self {
            Self::Parameter(name) => vec![name],
            Self::Array(inner) | Self::Option(inner) => inner.parameters(),
            Self::Dict(key, value) => [key.parameters(), value.parameters()].concat(),
            _ => Vec::new(),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unit => write!(f, "()"),
            Self::Parameter(name) => write!(f, "{name}"),
            Self::Array(element) => write!(f, "[{element}]"),
            Self::Option(inner) => write!(f, "Option<{inner}>"),
            Self::Dict(key, value) => write!(f, "Dict<{key}, {value}>"),
            simple => write!(f, "{simple:?}"),
        }
    }
}
