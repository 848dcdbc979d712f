//! The library's operations, compiled from their table in `ribo-library`.
//!
//! Each row of its table becomes an arm of [`execute`], which takes tagged values, and an
//! [`entry_point`], which takes payloads in registers. The modules here hold what the rows call.

mod binding;
mod characters;
mod data;
mod dates;
mod decimals;
mod encodings;
mod format;
mod host;
mod json;
mod numbers;
mod pieces;
mod regex;
mod rewrite;
mod search;
mod slices;
mod streams;
#[cfg(test)]
mod tests;
mod text;

use std::mem::ManuallyDrop;

use ribo_library::Library;
use ribo_library::decimal::from_words;
use ribo_library::types::*;

use self::binding::{Argument, Payload, Reply};
pub use self::binding::{kind_of, packed_kinds};
pub use self::data::schema_of;
pub use self::slices::{bad_place, bad_range};
pub use self::streams::next_leaves;
use self::text::Ends;
pub use self::text::{concat, interpolate};
use crate::evaluation::Evaluation;
use crate::fault::{Fault, Result, codes};
use crate::value::{self, Value};
use crate::{calendar, patterns};

macro_rules! implement {
    ($($path:literal {$(
        $(#[$doc:meta])*
        $case:ident = $visibility:vis fn $name:ident(
            $(&mut $evaluation:ident,)? $($param:ident: $ty:ty),*
        ) -> $result:ty $(where $behaviour:ident)? => $body:expr;
    )*})*) => {
        /// Each operation's body, after the checks of its arguments.
        struct Checked;

        impl Checked {$($(
            #[inline(always)]
            fn $case($($evaluation: &mut Evaluation<'_>,)? $($param: &mut Value),*) -> Result<Value> {
                $(let $param = <$ty as Argument>::read($param)?;)*
                <$result as Reply>::into_value($body)
            }
        )*)*}

        /// Performs an operation. It may take any of `args`, and updates in place what it finds unique.
        ///
        /// # Panics
        /// If there is not one argument for each parameter.
        pub fn execute(
            operation: Library,
            evaluation: &mut Evaluation<'_>,
            args: &mut [Value],
        ) -> Result<Value> {
            match (operation, args) {
                $($((Library::$case, [$($param),*]) => {
                    $(let $evaluation = evaluation;)?
                    Checked::$case($($evaluation,)? $($param),*)
                })*)*
                _ => panic!("{operation:?} takes another number of arguments"),
            }
        }

        /// The address of a C function that performs an operation, unless it needs the evaluation.
        ///
        /// The function takes each argument's payload, a `Float` as a float and any other as a word,
        /// and with its count if the operation consumes it. Then come the arguments'
        /// [kinds](packed_kinds), and the address of an `Option<Fault>`. It returns the result's
        /// payload, or else sets the fault. A [math](ribo_library::Signature::is_math) function reads neither of
        /// the last two.
        pub fn entry_point(operation: Library) -> Option<*const ()> {
            match operation {
                $($(Library::$case => entry_point!($case($($evaluation;)? $($param: $ty),*) -> $result),)*)*
            }
        }
    };
}

macro_rules! entry_point {
    ($case:ident($evaluation:ident; $($rest:tt)*) -> $result:ty) => {
        None
    };
    ($case:ident($($param:ident: $ty:ty),*) -> $result:ty) => {{
        #[expect(unsafe_code, reason = "native code passes payloads without their types")]
        unsafe extern "C" fn entry(
            $($param: <$ty as Argument>::Payload,)*
            kinds: u64,
            fault: *mut Option<Fault>,
        ) -> <$result as Reply>::Payload {
            let mut _kinds = kinds.to_le_bytes().into_iter();
            // SAFETY: native code passes live payloads of the declared kinds. `read` takes those
            // that come with a count, and the others are never dropped.
            $(let mut $param = ManuallyDrop::new(unsafe {
                binding::from_payload::<$ty>($param.to_word(), _kinds.next())
            });)*
            Payload::from_word(match Checked::$case($(&mut $param),*) {
                Ok(result) => result.into_bits(),
                Err(failure) => {
                    // SAFETY: native code passes the address of its place for a fault.
                    unsafe { *fault = Some(failure) };
                    0
                }
            })
        }
        Some(entry as *const ())
    }};
}

ribo_library::for_each_operation!(implement);
