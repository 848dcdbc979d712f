//! The library: the operations under `ribo/`, for what the standard IR cannot say.
//!
//! Each operation is one row of [`for_each_operation`], which gives its signature and its body.
//! Everything else is derived from that row:
//!
//! | Crate | Derives |
//! |---|---|
//! | this one | The case of [`Library`], and its [`Signature`]. |
//! | `ribo-lower` | The case of `Primitive`, its IR, and whether it may be moved or dropped. |
//! | `ribo-frontend` | The method, for a row that is `pub`. |
//! | `ribo-runtime` | The checks of its arguments, and an entry point that native code calls. |
//! | `ribo-jit` | The shape of its result, and the call of that entry point. |

pub mod decimal;
mod operations;
pub mod pattern;
pub mod types;

use serde::{Deserialize, Serialize};

pub use self::types::Type;
use self::types::*;

/// What an operation takes and gives, and what else it may do.
#[derive(Debug)]
pub struct Signature {
    /// The path of its handler, such as `ribo/text`.
    pub path: &'static str,
    pub name: &'static str,
    pub params: &'static [Parameter],
    pub result: Type,
    pub behaviour: Behaviour,
    /// Whether the ribo language has it as a method of its first parameter.
    pub is_method: bool,
    /// Whether it needs the evaluation, and not only its arguments.
    pub needs_evaluation: bool,
}

#[derive(Debug)]
pub struct Parameter {
    /// The IR passes arguments by name.
    pub name: &'static str,
    pub ty: Type,
    /// Whether the argument ends up in the result. The first is then updated in place if it is unique.
    pub is_owned: bool,
}

/// What an operation may do when its arguments have the declared types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behaviour {
    /// It fails only at a limit on memory or time.
    Total,
    Fallible,
    /// Something other than its result shows that it ran, or decides that result.
    Effect,
}

macro_rules! declare {
    ($($path:literal {$(
        $(#[$doc:meta])*
        $case:ident = $visibility:vis fn $name:ident(
            $(&mut $evaluation:ident,)? $($param:ident: $ty:ty),*
        ) -> $result:ty $(where $behaviour:ident)? => $body:expr;
    )*})*) => {
        /// An operation of the library.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Library {
            $($($(#[$doc])* $case,)*)*
        }

        impl Library {
            pub const ALL: &[Self] = &[$($(Self::$case,)*)*];

            pub fn find(path: &str, name: &str) -> Option<Self> {
                match (path, name) {
                    $($(($path, stringify!($name)) => Some(Self::$case),)*)*
                    _ => None,
                }
            }
        }

        static SIGNATURES: &[Signature] = &[$($(Signature {
            path: $path,
            name: stringify!($name),
            params: &[$(Parameter {
                name: stringify!($param),
                ty: <$ty>::TYPE,
                is_owned: <$ty>::IS_OWNED,
            }),*],
            result: <$result>::TYPE,
            behaviour: [$(Behaviour::$behaviour,)? Behaviour::Total][0],
            is_method: !stringify!($visibility).is_empty(),
            needs_evaluation: !stringify!($($evaluation)?).is_empty(),
        },)*)*];
    };
}

for_each_operation!(declare);

impl Library {
    /// The start of every library handler's path. No host can answer there.
    pub const PREFIX: &str = "ribo/";

    #[inline]
    /// Whether any operation is at `path`.
    pub fn has_handler(path: &str) -> bool {
        SIGNATURES.iter().any(|signature| signature.path == path)
    }

    pub fn signature(self) -> &'static Signature {
        &SIGNATURES[self as usize]
    }

    /// Whether the argument at `index` ends up in the result.
    #[inline]
    pub fn consumes(self, index: usize) -> bool {
        self.signature().params.get(index).is_some_and(|param| param.is_owned)
    }

    pub fn has_effect(self) -> bool {
        self.signature().behaviour == Behaviour::Effect
    }
}

impl Signature {
    /// Whether it is a total function from numbers to a number or a boolean, as `sin` is. It then
    /// allocates nothing, and may be computed anywhere.
    pub fn is_math(&self) -> bool {
        self.behaviour == Behaviour::Total
            && !self.needs_evaluation
            && (self.result.is_number() || self.result == Type::Bool)
            && self.params.iter().all(|param| param.ty.is_number())
    }

    /// Whether the reply comes in a `compute/result`. A dict is an entity, and comes as itself.
    pub fn is_reply_wrapped(&self) -> bool {
        !matches!(self.result, Type::Dict(..))
    }
}
