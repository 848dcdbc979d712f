//! The type `Json`, which takes any data as it is.

use super::{ConvertError, Converted, DictTy, Product, Ty};
use crate::fault::Result;
use crate::value::{Kind, Text, Value};

pub const JSON: &str = "ribo/Json";

/// What the library needs of the format JSON, which is in a crate above this one.
#[derive(Clone, Copy)]
pub struct JsonCodec {
    pub parse: fn(&str, Ty<'_>) -> Converted,
    /// Reads as the second type what would be written of a value of the first.
    pub convert: fn(&Value, Ty<'_>, Ty<'_>) -> Converted,
    pub write: fn(&Value, Ty<'_>) -> Result<Text>,
}

pub struct JsonTy {
    /// In the order of `JsonTy::VARIANTS`.
    pub variants: Vec<Product>,
    pub object: DictTy,
}

impl JsonTy {
    pub(super) const VARIANTS: [&str; 7] =
        ["Null", "Bool", "Int", "Float", "Text", "Array", "Object"];

    /// Puts `content` into the variant for its kind, unless it is in one.
    pub(super) fn wrap(&self, content: Value) -> Result<Value> {
        let position = match content.kind() {
            Kind::Null => return self.variants[0].build(&mut []),
            Kind::Bool => 1,
            Kind::Int => 2,
            Kind::Float => 3,
            Kind::Text => 4,
            Kind::Array => 5,
            _ if content.as_record().is_some_and(|record| record.is_dict()) => 6,
            _ => return Ok(content),
        };
        self.variants[position].build(&mut [content])
    }
}

/// An integer that is too large for an `Int`, as the float that is exactly that.
pub(super) fn large_integer(digits: &str) -> Converted<f64> {
    let exact = digits.parse().ok().filter(|float: &f64| format!("{float:.0}") == digits);
    exact.ok_or_else(|| {
        let digits = ribo_diagnostics::wording::quoted(digits);
        ConvertError::new(format!("neither an Int nor a Float holds {digits} exactly"))
    })
}
