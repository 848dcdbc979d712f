//! `ribo/json`: between texts, values of the type `Json`, and values of other types.
//!
//! A `descriptor` is a signature whose result is `(Result<T, Text>, Json)`, for the other type `T`.

use super::data::{no_type, schema_of};
use crate::Evaluation;
use crate::convert::{Converted, Direction, JsonCodec, Product, Schema, Ty, TyKind, ValueReader};
use crate::fault::{Fault, Result, codes};
use crate::value::{Text, Value};

pub(super) fn parse(
    evaluation: &mut Evaluation<'_>,
    text: &str,
    descriptor: &Value,
) -> Result<Value> {
    let (codec, schema) = (codec(evaluation)?, schema_of(evaluation, descriptor)?);
    Types::of(&schema)?.outcome(|ty| (codec.parse)(text, ty))
}

pub(super) fn decode(
    evaluation: &mut Evaluation<'_>,
    json: &Value,
    descriptor: &Value,
) -> Result<Value> {
    let schema = schema_of(evaluation, descriptor)?;
    Types::of(&schema)?.outcome(|ty| ValueReader::new(Direction::In, None).read(json, ty))
}

pub(super) fn encode(
    evaluation: &mut Evaluation<'_>,
    value: &Value,
    descriptor: &Value,
) -> Result<Value> {
    let (codec, schema) = (codec(evaluation)?, schema_of(evaluation, descriptor)?);
    let Types { other, json, .. } = Types::of(&schema)?;
    (codec.convert)(value, other, json).map_err(|error| error.into_fault("the value"))
}

pub(super) fn write(evaluation: &mut Evaluation<'_>, json: &Value) -> Result<Text> {
    (codec(evaluation)?.write)(json, Ty::any(crate::HeapAccess::RUNTIME))
}

fn codec(evaluation: &Evaluation<'_>) -> Result<JsonCodec> {
    evaluation.json.ok_or_else(|| Fault::new(codes::NOT_FOUND, "this machine has no JSON"))
}

struct Types<'s> {
    ok: &'s Product,
    err: &'s Product,
    other: Ty<'s>,
    json: Ty<'s>,
}

impl<'s> Types<'s> {
    fn of(schema: &'s Schema) -> Result<Self> {
        let pair = schema.result();
        let TyKind::Tuple(product) = pair.kind else { return Err(no_type()) };
        let [result, json] = &product.fields[..] else { return Err(no_type()) };
        let (result, json) = (pair.part(result.ty), pair.part(json.ty));
        let (TyKind::Enum(_), Some((ok, _)), Some((err, _))) =
            (result.kind, result.variant_at(0), result.variant_at(1))
        else {
            return Err(no_type());
        };
        // Native code relies on the result's type.
        match (&ok.fields[..], &err.fields[..]) {
            ([content], [message]) if matches!(pair.part(message.ty).kind, TyKind::Text) => {
                Ok(Self { ok, err, other: pair.part(content.ty), json })
            }
            _ => Err(no_type()),
        }
    }

    /// `Ok` of what `read` gives, or `Err` of why the data does not fit.
    fn outcome(&self, read: impl FnOnce(Ty<'s>) -> Converted) -> Result<Value> {
        match read(self.other) {
            Ok(value) => self.ok.build(&mut [value]),
            Err(error) if error.is_mismatch() => {
                self.err.build(&mut [Value::text(error.into_fault("the JSON").message())?])
            }
            Err(error) => Err(error.into_fault("")),
        }
    }
}
