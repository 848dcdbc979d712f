//! What a call from Rust may be given.

use ribo_diagnostics::wording::quoted;
use ribo_engine::runtime::convert::Converted;
use ribo_engine::runtime::value::Value;
use ribo_ir::program::{Signature, Type};
use serde::Serialize;
use smallvec::SmallVec;

use crate::Error;
use crate::data::{ConvertError, Schema, Ty, refusal, to_value};

/// The arguments of a call: `()` for none, a reference, a number or a [`Stream`] for one, or a tuple
/// of streams and of anything that implements [`Serialize`].
pub trait Arguments: Send {
    #[doc(hidden)]
    fn count(&self) -> usize;

    #[doc(hidden)]
    fn pass(&mut self, passing: &mut Passing<'_>) -> Result<(), Error>;

    #[doc(hidden)]
    fn pull(&mut self, _position: usize, _wanted: &mut Wanted<'_>) {}
}

/// One of the [`Arguments`] in a tuple.
pub trait Argument: Send {
    #[doc(hidden)]
    fn pass_one(&mut self, passing: &mut Passing<'_>) -> Result<(), Error>;

    #[doc(hidden)]
    fn pull_one(&mut self, _wanted: &mut Wanted<'_>) {}
}

/// An iterator as the argument for a `Stream<T>`. The script takes each item when it needs it.
///
/// ```
/// let script = ribo::Engine::new()?.compile(
///     "pub fn first_over(limit: Int, all: Stream<Int>) -> Option<Int> { all.find(|n| n > limit) }",
/// )?;
/// let squares = ribo::Stream((1..).map(|n: i64| n * n));
/// assert_eq!(script.call::<Option<i64>>("first_over", (50, squares))?, Some(64));
/// # Ok::<(), ribo::Error>(())
/// ```
pub struct Stream<I>(pub I);

/// Other crates cannot name it, and so cannot implement [`Arguments`].
pub struct Passing<'a> {
    pub(super) signature: &'a Signature,
    pub(super) schema: &'a Schema,
    pub(super) values: SmallVec<[Value; 4]>,
    pub(super) has_streams: bool,
}

/// The next item of a stream, which is to be converted to this type.
pub struct Wanted<'a> {
    pub(super) ty: Ty<'a>,
    pub(super) item: Option<Converted>,
}

impl Passing<'_> {
    #[inline]
    pub(super) fn push(&mut self, convert: impl FnOnce(Ty<'_>) -> Converted) -> Result<(), Error> {
        let position = self.values.len();
        let value = convert(self.schema.parameter(position));
        self.values.push(value.map_err(|error| refused(self.signature, position, error))?);
        Ok(())
    }
}

#[cold]
pub(super) fn refused(signature: &Signature, position: usize, error: ConvertError) -> Error {
    refusal(&format!("argument {}", quoted(&signature.parameters[position].0)), error)
}

impl<T: Serialize + Send> Argument for T {
    #[inline]
    fn pass_one(&mut self, passing: &mut Passing<'_>) -> Result<(), Error> {
        passing.push(|ty| to_value(&*self, ty))
    }
}

impl<I: Iterator<Item: Serialize> + Send> Argument for Stream<I> {
    /// Any other parameter is given all of the items at once.
    fn pass_one(&mut self, passing: &mut Passing<'_>) -> Result<(), Error> {
        let is_stream =
            matches!(passing.signature.parameters[passing.values.len()].1, Type::Stream(_));
        passing.has_streams |= is_stream;
        passing.push(|ty| {
            let mut list = ty.list()?;
            while !is_stream && let Some(item) = self.0.next() {
                list.read(|ty| to_value(&item, ty))?;
            }
            list.finish()
        })
    }

    fn pull_one(&mut self, wanted: &mut Wanted<'_>) {
        wanted.item = self.0.next().map(|item| to_value(&item, wanted.ty));
    }
}

/// The arguments of a call whose number only the run shows, as for a dynamic language.
pub struct Listed<T>(pub Vec<T>);

impl<T: Argument> Arguments for Listed<T> {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn pass(&mut self, passing: &mut Passing<'_>) -> Result<(), Error> {
        self.0.iter_mut().try_for_each(|argument| argument.pass_one(passing))
    }

    fn pull(&mut self, position: usize, wanted: &mut Wanted<'_>) {
        self.0[position].pull_one(wanted);
    }
}

macro_rules! single {
    ($([$($generics:tt)*] $argument:ty),*) => {$(
        impl<$($generics)*> Arguments for $argument {
            fn count(&self) -> usize {
                1
            }

            #[inline]
            fn pass(&mut self, passing: &mut Passing<'_>) -> Result<(), Error> {
                self.pass_one(passing)
            }

            fn pull(&mut self, _: usize, wanted: &mut Wanted<'_>) {
                self.pull_one(wanted);
            }
        }
    )*};
}

single! {
    [T: Serialize + Sync + ?Sized] &T, [T: Serialize + Send] Vec<T>, [T: Serialize + Send] Option<T>,
    [I: Iterator<Item: Serialize> + Send] Stream<I>,
    [] String, [] bool, [] i32, [] i64, [] u32, [] u64, [] usize, [] f64
}

macro_rules! tuples {
    ($($count:literal ($($position:tt $part:ident),*))*) => {$(
        impl<$($part: Argument),*> Arguments for ($($part,)*) {
            fn count(&self) -> usize {
                $count
            }

            #[inline]
            fn pass(&mut self, _passing: &mut Passing<'_>) -> Result<(), Error> {
                $(self.$position.pass_one(_passing)?;)*
                Ok(())
            }

            fn pull(&mut self, _position: usize, _wanted: &mut Wanted<'_>) {
                $(if _position == $position {
                    self.$position.pull_one(_wanted);
                })*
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
