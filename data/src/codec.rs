//! JSON for the library's own functions, such as `parse_json`.

use std::cell::Cell;

use ribo_runtime::convert::{Converted, JsonCodec, Ty};
use ribo_runtime::value::{Text, Value};
use ribo_runtime::{Fault, Result, codes};

use crate::serialize::{Buffer, write_json};
use crate::view::{Decimals, View};
use crate::{Error, json, to_value};

pub const JSON: JsonCodec = JsonCodec { parse: json::read_text, convert, write };

fn convert(value: &Value, from: Ty<'_>, to: Ty<'_>) -> Converted {
    let fault = Cell::new(None);
    let view = View::new(from, value.clone()).with_decimals(Decimals::Either);
    to_value(&view.reporting_to(&fault), to).map_err(|error| fault.take().map_or(error, Into::into))
}

fn write(value: &Value, ty: Ty<'_>) -> Result<Text> {
    let mut json = Buffer::default();
    write_json(View::new(ty, value.clone()), &mut json).map_err(|error| match error {
        Error::Failed(fault) => fault,
        _ => Fault::new(codes::TYPE_MISMATCH, "the value cannot be written as JSON"),
    })?;
    ty.heap().joined(json.bytes.len(), [&*String::from_utf8_lossy(&json.bytes)])
}
