//! What a call from Rust may be given.

use ribo_diagnostics::wording::quoted;
use ribo_engine::runtime::convert::{Converted, Ty};
use ribo_engine::runtime::value::Value;
use ribo_ir::program::Signature;
use serde::Serialize;
use smallvec::SmallVec;

use crate::Error;
use crate::data::{Schema, refusal, to_value};

/// The arguments of a call: `()` for none, a reference or a number for one, or a tuple of anything
/// that implements [`Serialize`].
pub trait Arguments: Send {
    #[doc(hidden)]
    fn count(&self) -> usize;

    #[doc(hidden)]
    fn pass(self, passing: &mut Passing<'_>) -> Result<(), Error>;
}

/// Other crates cannot name it, and so cannot implement [`Arguments`].
pub struct Passing<'a> {
    pub(super) signature: &'a Signature,
    pub(super) schema: &'a Schema,
    pub(super) values: SmallVec<[Value; 4]>,
}

impl Passing<'_> {
    #[inline]
    fn push<T: Serialize + ?Sized>(&mut self, argument: &T) -> Result<(), Error> {
        self.read(|_, ty| to_value(argument, ty))
    }

    /// Adds the argument that `read` makes for the next parameter's position and type.
    #[inline]
    pub(super) fn read(
        &mut self,
        read: impl FnOnce(usize, Ty<'_>) -> Converted,
    ) -> Result<(), Error> {
        let position = self.values.len();
        self.values.push(read(position, self.schema.parameter(position)).map_err(|error| {
            let name = quoted(&self.signature.parameters[position].0);
            refusal(&format!("argument {name}"), error)
        })?);
        Ok(())
    }
}

/// The arguments of a call whose number only the run shows, as for a dynamic language.
pub struct Listed<T>(pub Vec<T>);

impl<T: Serialize + Send> Arguments for Listed<T> {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn pass(self, passing: &mut Passing<'_>) -> Result<(), Error> {
        self.0.iter().try_for_each(|argument| passing.push(argument))
    }
}

macro_rules! single {
    ($([$($generics:tt)*] $argument:ty),*) => {$(
        impl<$($generics)*> Arguments for $argument {
            fn count(&self) -> usize {
                1
            }

            #[inline]
            fn pass(self, passing: &mut Passing<'_>) -> Result<(), Error> {
                passing.push(&self)
            }
        }
    )*};
}

single! {
    [T: Serialize + Sync + ?Sized] &T, [T: Serialize + Send] Vec<T>, [T: Serialize + Send] Option<T>,
    [] String, [] bool, [] i32, [] i64, [] u32, [] u64, [] usize, [] f64
}

macro_rules! tuples {
    ($($count:literal ($($position:tt $part:ident),*))*) => {$(
        impl<$($part: Serialize + Send),*> Arguments for ($($part,)*) {
            fn count(&self) -> usize {
                $count
            }

            #[inline]
            fn pass(self, _passing: &mut Passing<'_>) -> Result<(), Error> {
                $(_passing.push(&self.$position)?;)*
                Ok(())
            }
        }
    )*};
}

tuples! {
    0 ()
    1 (0 A)
    2 (0 A, 1 B)
    3 (0 A, 1 B, 2 C)
    4 (0 A, 1 B, 2 C, 3 D)
    5 (0 A, 1 B, 2 C, 3 D, 4 E)
    6 (0 A, 1 B, 2 C, 3 D, 4 E, 5 F)
    7 (0 A, 1 B, 2 C, 3 D, 4 E, 5 F, 6 G)
    8 (0 A, 1 B, 2 C, 3 D, 4 E, 5 F, 6 G, 7 H)
    9 (0 A, 1 B, 2 C, 3 D, 4 E, 5 F, 6 G, 7 H, 8 I)
    10 (0 A, 1 B, 2 C, 3 D, 4 E, 5 F, 6 G, 7 H, 8 I, 9 J)
    11 (0 A, 1 B, 2 C, 3 D, 4 E, 5 F, 6 G, 7 H, 8 I, 9 J, 10 K)
    12 (0 A, 1 B, 2 C, 3 D, 4 E, 5 F, 6 G, 7 H, 8 I, 9 J, 10 K, 11 L)
}
