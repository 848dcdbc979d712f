//! The converter: the one place where plain data becomes a value of a type, or is refused.
//!
//! A [`Schema`] holds a signature's types. A *reader* walks its input and tells a [`Ty`] what it
//! has found, and the type answers with a value or an error:
//!
//! | The input holds | The reader calls |
//! |---|---|
//! | A scalar | [`Ty::null`], [`Ty::bool`], [`Ty::integer`], [`Ty::float`] or [`Ty::text`] |
//! | A decimal, a date or a time, if the input has those | [`Ty::decimal`], [`Ty::date`] or [`Ty::time`] |
//! | A member of a host's enum that is also a text or a number | [`Ty::member`] |
//! | A sequence | [`Ty::list`], and gives each element to the [`ListBuilder`] |
//! | Keys and values | [`Ty::object`], and gives each entry to the [`ObjectBuilder`] |
//! | An option or a variant, if the input has those | [`Ty::some`] or [`Ty::variant`] |
//!
//! So a reader knows only its syntax, and every rule about types and names is written here.
//! [`ValueReader`] reads the tree and the replies of handlers. The readers of JSON, CSV and Rust
//! values are in the crate `ribo-data`. Those of files take a shortcut, through [`Packed`] values.

mod error;
mod json;
mod leaves;
mod library;
mod list;
mod names;
mod object;
mod packed;
mod same;
mod scalar;
mod schema;
mod typed;
mod types;
mod untyped;
mod value;

pub use error::{ConvertError, Converted};
pub use json::{JSON, JsonCodec, JsonTy};
pub use leaves::Spread;
pub use library::ScalarTy;
pub use list::ListBuilder;
pub use names::{Lookup, Matcher, Names, fold};
pub use object::ObjectBuilder;
pub use packed::{LeafPlan, Numeral, Packed, Repeats, Unpacker, Word};
pub use scalar::fits_json;
pub use schema::{Schema, SharedTy};
pub use types::{
    DictTy, Field, OPTION, Optional, Product, SetTy, TUPLE, Ty, TyId, TyKind, Variants, has_names,
};
pub use untyped::{Entries, variant_with_names};
pub use value::{Direction, ValueReader};
