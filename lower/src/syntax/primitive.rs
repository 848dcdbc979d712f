//! The operations on arrays, texts, dicts and floats, and the ways to fail.

use ribo_library::Library;

/// How a handler's reply is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reply {
    /// Null, a boolean, a number, a text or an array. It arrives wrapped, and is unwrapped.
    Value,
    /// A record, a variant or a dict, which arrives as itself.
    Entity,
}

macro_rules! primitives {
    ($($path:literal {$(
        $(#[$doc:meta])*
        $case:ident = $visibility:vis fn $name:ident(
            $(&mut $evaluation:ident,)? $($param:ident: $ty:ty),*
        ) -> $result:ty $(where $behaviour:ident)? => $body:expr;
    )*})*) => {
        /// A library operation, for [`Expr::primitive`](crate::Expr::primitive). Each case lists
        /// its operands. None changes an operand; one that is `Owned` or marked *in place* is
        /// reused if it is not used again.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Primitive {
            /// `(path, value)`: writes to the tree, and gives unit.
            WriteTree,
            /// `(array)`
            Length,
            /// `(array, index)`: fails when out of range.
            Index,
            /// `(array, index)`: an `Option`.
            ArrayGet,
            /// `(dict, key)`: an `Option`.
            DictGet,
            /// `(array, value)`, in place.
            Push,
            /// `(value, count)`: `[value; count]`.
            Repeat,
            /// `(count)`: `[0, 1, …, count - 1]`.
            Range,
            /// `(arrays)`: joins an array of arrays.
            Flatten,
            /// `(array)`: the tuples of each index and its element. Like `Range` and the next
            /// four, it builds no array where a `for` loop, a pipeline, `Enumerate` or `Zip`
            /// reads it.
            Enumerate,
            /// `(left, right)`: the tuples of their elements, as many as the shorter has.
            Zip,
            /// `(array)`: in place, if nothing else refers to it.
            Reverse,
            /// `(array, size)`: every run of so many neighbours. Fails if the size is below 1, as does the next.
            Windows,
            /// `(array, size)`: the array cut into pieces, of which the last may be shorter.
            Chunks,
            $($(
                #[doc = concat!("`", stringify!(($($param: $ty),*) -> $result), "`.")]
                $(#[$doc])*
                $case,
            )*)*
        }

        impl Primitive {
            /// The operation under `ribo/` that it calls, unless it is made of standard IR.
            pub(crate) fn library(self) -> Option<Library> {
                match self {
                    $($(Self::$case => Some(Library::$case),)*)*
                    _ => None,
                }
            }
        }

        impl From<Library> for Primitive {
            fn from(operation: Library) -> Self {
                match operation {
                    $($(Library::$case => Self::$case,)*)*
                }
            }
        }
    };
}

ribo_library::for_each_operation!(primitives);
