//! The closed sets of names that nodes choose from.

use serde::{Deserialize, Serialize};

use crate::{BUILTINS, COMPUTE};

macro_rules! names {
    ($(#[$doc:meta])* $set:ident { $($member:ident = $name:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum $set {
            $($member),*
        }

        impl $set {
            pub const ALL: &[$set] = &[$($set::$member),*];

            /// The name that an entity holds.
            pub fn name(self) -> &'static str {
                match self {
                    $($set::$member => $name),*
                }
            }

            pub fn from_name(name: &str) -> Option<$set> {
                match name {
                    $($name => Some($set::$member),)*
                    _ => None,
                }
            }
        }
    };
}

names! {
    Arithmetic { Add = "add", Sub = "sub", Mul = "mul", Div = "div", Mod = "mod" }
}

names! {
    Comparison { Eq = "eq", Neq = "neq", Lt = "lt", Gt = "gt", Lte = "lte", Gte = "gte" }
}

names! {
    Logic { And = "and", Or = "or", Not = "not" }
}

names! {
    /// The target of a numeric cast.
    Numeric { Int = "primitive/int", UInt = "primitive/uint", Float = "primitive/float" }
}

names! {
    /// The handlers under [`BUILTINS`].
    Builtin {
        Map = "map",
        Filter = "filter",
        Fold = "fold",
        Range = "range",
        Concat = "concat",
        Assoc = "assoc",
        GroupBy = "group-by",
        Store = "store",
        Arithmetic = "arithmetic",
        Compare = "compare",
        Logic = "logic",
        Field = "field",
        Construct = "construct",
    }
}

impl Builtin {
    /// The only operation that a builtin has.
    pub const OPERATION: &str = "eval";

    /// Whether it came with v3.24 of the specification, which the peers of release 0.8.0 predate.
    pub fn is_newer(self) -> bool {
        matches!(self, Self::Range | Self::Concat | Self::Assoc | Self::GroupBy)
    }

    /// The name of the type of its arguments, unless it stands for a node.
    pub fn arguments_type(self) -> String {
        format!("{COMPUTE}/{}-args", self.name())
    }

    pub fn path(self) -> String {
        format!("{BUILTINS}{}", self.name())
    }

    pub fn from_path(path: &str) -> Option<Builtin> {
        Builtin::from_name(path.strip_prefix(BUILTINS)?)
    }
}
