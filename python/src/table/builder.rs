//! Writes values of one type as an Arrow array.

use std::sync::Arc;

use arrow_array::types::Float64Type;
use arrow_array::{
    ArrayRef, BooleanArray, Date32Array, Decimal128Array, Int64Array, ListArray, MapArray,
    NullArray, PrimitiveArray, StringArray, StructArray, TimestampMicrosecondArray, UInt64Array,
};
use arrow_buffer::{BooleanBufferBuilder, NullBuffer, OffsetBuffer};
use arrow_schema::{Field, Fields};
use jiff::civil::Date;
use ribo_data::View;
use ribo_runtime::convert::{ConvertError, Converted, Ty, TyKind};
use ribo_runtime::value::{Array, Dict, Value};
use ribo_runtime::{Scalar, ScalarKind};

use super::column::UNIX_EPOCH;
use crate::charge::Charge;

/// An Arrow column has one scale, which must be known before any value is. This one is Spark's default.
const DECIMAL_PLACES: u32 = 18;
const DECIMAL_DIGITS: u32 = 38;
/// A type that uses another twice, and so on, stands for exponentially many columns.
const MAX_COLUMNS: usize = 10_000;
/// The other libraries refuse a schema that nests more deeply.
const MAX_DEPTH: usize = 30;

#[derive(Clone)]
pub struct Builder {
    len: usize,
    /// The positions of the nulls, in order.
    nulls: Vec<usize>,
    values: Values,
}

/// A list of `ends` has one for each row.
#[derive(Clone)]
enum Values {
    Null,
    Bool(Vec<bool>),
    Int(Vec<i64>),
    UInt(Vec<i64>),
    Float(Vec<f64>),
    Decimal(Vec<i128>),
    Date(Vec<i32>),
    Time(Vec<i64>),
    Text {
        ends: Vec<i32>,
        bytes: Vec<u8>,
        is_json: bool,
    },
    List {
        ends: Vec<i32>,
        elements: Box<Builder>,
    },
    /// The entries are a struct of the key and the value.
    Map {
        ends: Vec<i32>,
        entries: Box<Builder>,
    },
    Struct(Vec<(String, Builder)>),
}

impl Builder {
    /// For the results of a function: a column for each field of a struct, or else the column `value`.
    pub fn for_results(ty: Ty<'_>) -> Converted<Self> {
        Self::new(ty, &mut Vec::new(), &mut 0)
    }

    /// `outer` are the types that this one is a part of.
    fn new<'s>(ty: Ty<'s>, outer: &mut Vec<&'s TyKind>, columns: &mut usize) -> Converted<Self> {
        *columns += 1;
        if *columns > MAX_COLUMNS {
            return Err(ConvertError::new(format!("it has more than {MAX_COLUMNS} columns")));
        }
        let ty = ty.required();
        let text = |is_json| Values::Text { ends: Vec::new(), bytes: Vec::new(), is_json };
        if outer.len() == MAX_DEPTH || outer.iter().any(|&kind| std::ptr::eq(kind, ty.kind)) {
            return Ok(text(true).into());
        }
        outer.push(ty.kind);
        let mut part = |id| Self::new(ty.part(id), outer, columns);
        let values = match ty.kind {
            TyKind::Unit => Values::Null,
            TyKind::Bool => Values::Bool(Vec::new()),
            TyKind::Int => Values::Int(Vec::new()),
            TyKind::UInt => Values::UInt(Vec::new()),
            TyKind::Float => Values::Float(Vec::new()),
            TyKind::Text => text(false),
            TyKind::Scalar(scalar) => match scalar.kind {
                ScalarKind::Decimal => Values::Decimal(Vec::new()),
                ScalarKind::Date => Values::Date(Vec::new()),
                ScalarKind::Time => Values::Time(Vec::new()),
                ScalarKind::Regex => text(false),
            },
            &TyKind::Array(element) => {
                Values::List { ends: Vec::new(), elements: Box::new(part(element)?) }
            }
            TyKind::Set(set) => {
                Values::List { ends: Vec::new(), elements: Box::new(part(set.item)?) }
            }
            TyKind::Dict(dict) => {
                let parts =
                    vec![("key".into(), part(dict.key)?), ("value".into(), part(dict.value)?)];
                Values::Map { ends: Vec::new(), entries: Box::new(Values::Struct(parts).into()) }
            }
            TyKind::Struct(product) | TyKind::Tuple(product) => {
                let fields = product.fields.iter().map(|it| Ok((it.name.clone(), part(it.ty)?)));
                Values::Struct(fields.collect::<Converted<_>>()?)
            }
            TyKind::Enum(variants) => {
                text(variants.tag.is_some() || variants.iter().any(|it| !it.fields.is_empty()))
            }
            TyKind::Opaque(what) => {
                return Err(ConvertError::new(format!("{what} cannot be written as data")));
            }
            _ => text(true),
        };
        outer.pop();
        Ok(values.into())
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// About how much memory its rows take.
    pub fn bytes(&self) -> usize {
        let inner = match &self.values {
            Values::Text { bytes, .. } => bytes.len(),
            Values::List { elements: inner, .. } | Values::Map { entries: inner, .. } => {
                inner.bytes()
            }
            Values::Struct(parts) => parts.iter().map(|(_, part)| part.bytes()).sum(),
            _ => 0,
        };
        inner + self.len * size_of::<u64>()
    }

    /// Appends each element of `array`. After an error, [`Builder::truncate`] must follow.
    pub fn extend(&mut self, array: &Array, ty: Ty<'_>, charge: &mut Charge) -> Converted<()> {
        charge.add(array.len() * size_of::<u64>())?;
        match &mut self.values {
            Values::Bool(all) if let Some(more) = array.as_slice() => all.extend_from_slice(more),
            Values::Float(all) if let Some(more) = array.as_slice() => all.extend_from_slice(more),
            Values::Int(all) | Values::UInt(all) if let Some(more) = array.as_slice() => {
                all.extend_from_slice(more);
            }
            _ => {
                return array.iter().enumerate().try_for_each(|(index, element)| {
                    self.push(&element, ty, charge).map_err(|error| error.in_element(index))
                });
            }
        }
        self.len += array.len();
        Ok(())
    }

    /// A signature is not trusted, so the value may not be of its type.
    pub fn push(&mut self, value: &Value, ty: Ty<'_>, charge: &mut Charge) -> Converted<()> {
        let mismatch = || ConvertError::mismatch(ty, value.kind().described());
        let scalar = || value.as_record().and_then(Scalar::of);
        match (&mut self.values, ty.kind) {
            (_, TyKind::Option(optional)) => {
                match value.as_record().ok_or_else(mismatch)?.fields().next() {
                    Some(content) => return self.push(&content, ty.part(optional.inner), charge),
                    None => return self.push_null(charge),
                }
            }
            (Values::Null, _) => {}
            (Values::Bool(all), _) => all.push(value.as_bool().ok_or_else(mismatch)?),
            (Values::Int(all) | Values::UInt(all), _) => {
                all.push(value.as_int().ok_or_else(mismatch)?)
            }
            (Values::Float(all), _) => all.push(value.to_float().ok_or_else(mismatch)?),
            (Values::Decimal(all), _) if let Some(Scalar::Decimal(number)) = scalar() => {
                let rounded = number.round_dp(DECIMAL_PLACES);
                let scaled =
                    rounded.mantissa().checked_mul(10_i128.pow(DECIMAL_PLACES - rounded.scale()));
                let fitting = scaled.filter(|it| it.abs() < 10_i128.pow(DECIMAL_DIGITS));
                all.push(fitting.ok_or_else(|| {
                    let column = format!("decimal128({DECIMAL_DIGITS}, {DECIMAL_PLACES})");
                    ConvertError::new(format!("{number} is out of range for a {column} column"))
                })?);
            }
            (Values::Date(all), _) if let Some(Scalar::Date(ymd)) = scalar() => {
                let date =
                    Date::new((ymd / 10_000) as i16, (ymd / 100 % 100) as i8, (ymd % 100) as i8);
                let since = date.map_err(|_| mismatch())?.duration_since(UNIX_EPOCH);
                all.push((since.as_hours() / 24) as i32);
            }
            (Values::Time(all), _) if let Some(Scalar::Time { seconds, nanos, .. }) = scalar() => {
                all.push(seconds.saturating_mul(1_000_000).saturating_add(nanos / 1_000));
            }
            (Values::Text { ends, bytes, is_json }, _) => {
                let (json, spelling);
                let text: &str = match (value.as_text(), value.as_record()) {
                    _ if *is_json => {
                        json = (ribo_data::JSON.write)(value, ty)?;
                        &json
                    }
                    (Some(text), _) => text,
                    _ => {
                        spelling = spelled(View::new(ty, value.clone()))?.ok_or_else(mismatch)?;
                        &spelling
                    }
                };
                charge.add(text.len())?;
                bytes.extend_from_slice(text.as_bytes());
                ends.push(offset(bytes.len())?);
            }
            (Values::List { ends, elements }, &TyKind::Array(element)) => {
                elements.extend(
                    value.as_array().ok_or_else(mismatch)?,
                    ty.part(element),
                    charge,
                )?;
                ends.push(offset(elements.len)?);
            }
            (Values::List { ends, elements }, TyKind::Set(set)) => {
                elements.extend(
                    &Dict::try_from(value.clone())?.keys()?,
                    ty.part(set.item),
                    charge,
                )?;
                ends.push(offset(elements.len)?);
            }
            (Values::Map { ends, entries }, TyKind::Dict(types)) => {
                let dict = Dict::try_from(value.clone())?;
                if let Values::Struct(parts) = &mut entries.values {
                    parts[0].1.extend(&dict.keys()?, ty.part(types.key), charge)?;
                    parts[1].1.extend(&dict.values()?, ty.part(types.value), charge)?;
                    if !parts[0].1.nulls.is_empty() {
                        return Err(ConvertError::new("the key of an Arrow map cannot be `None`"));
                    }
                }
                entries.len += dict.len();
                ends.push(offset(entries.len)?);
            }
            (Values::Struct(parts), TyKind::Struct(product) | TyKind::Tuple(product)) => {
                let record = value.as_record().filter(|it| it.class_id() == product.class);
                let record = record.ok_or_else(mismatch)?;
                charge.add(parts.len() * size_of::<u64>())?;
                for ((name, part), field) in parts.iter_mut().zip(&product.fields) {
                    let pushed = part.push(&record.at(field.slot), ty.part(field.ty), charge);
                    pushed.map_err(|error| error.in_field(name))?;
                }
            }
            _ => return Err(mismatch()),
        }
        self.len += 1;
        Ok(())
    }

    fn push_null(&mut self, charge: &mut Charge) -> Converted<()> {
        charge.add(2 * size_of::<u64>())?;
        if let Values::Struct(parts) = &mut self.values {
            parts.iter_mut().try_for_each(|(_, part)| part.push_null(charge))?;
        }
        self.nulls.push(self.len);
        self.len += 1;
        self.values.resize(self.len);
        Ok(())
    }

    /// Forgets all but the first `len` rows, and any row that was written in part.
    pub fn truncate(&mut self, len: usize) {
        self.len = len;
        self.nulls.truncate(self.nulls.partition_point(|&at| at < len));
        self.values.resize(len);
        let end = |ends: &[i32]| ends.last().map_or(0, |&end| end as usize);
        match &mut self.values {
            Values::Text { ends, bytes, .. } => bytes.truncate(end(ends)),
            Values::List { ends, elements: inner } | Values::Map { ends, entries: inner } => {
                inner.truncate(end(ends));
            }
            Values::Struct(parts) => parts.iter_mut().for_each(|(_, part)| part.truncate(len)),
            _ => {}
        }
    }

    /// Makes room for `rows` of the types that have a fixed width.
    pub fn reserve(&mut self, rows: usize) {
        match &mut self.values {
            Values::Int(all) | Values::UInt(all) | Values::Time(all) => all.reserve_exact(rows),
            Values::Float(all) => all.reserve_exact(rows),
            _ => {}
        }
    }

    pub fn finish(self) -> ArrayRef {
        let Self { len, nulls, values } = self;
        let nulls = (!nulls.is_empty()).then(|| {
            let mut is_valid = BooleanBufferBuilder::new(len);
            is_valid.append_n(len, true);
            nulls.into_iter().for_each(|at| is_valid.set_bit(at, false));
            NullBuffer::new(is_valid.finish())
        });
        let offsets = |ends: Vec<i32>| OffsetBuffer::new([0].into_iter().chain(ends).collect());
        match values {
            Values::Null => Arc::new(NullArray::new(len)),
            Values::Bool(all) => Arc::new(BooleanArray::new(all.into(), nulls)),
            Values::Int(all) => Arc::new(Int64Array::new(all.into(), nulls)),
            Values::UInt(all) => {
                Arc::new(UInt64Array::new(all.into_iter().map(i64::cast_unsigned).collect(), nulls))
            }
            Values::Float(all) => Arc::new(PrimitiveArray::<Float64Type>::new(all.into(), nulls)),
            Values::Decimal(all) => Arc::new(
                Decimal128Array::new(all.into(), nulls)
                    .with_precision_and_scale(DECIMAL_DIGITS as u8, DECIMAL_PLACES as i8)
                    .expect("Arrow has this precision and scale"),
            ),
            Values::Date(all) => Arc::new(Date32Array::new(all.into(), nulls)),
            Values::Time(all) => {
                Arc::new(TimestampMicrosecondArray::new(all.into(), nulls).with_timezone("UTC"))
            }
            Values::Text { ends, bytes, .. } => {
                Arc::new(StringArray::new(offsets(ends), bytes.into(), nulls))
            }
            Values::List { ends, elements } => {
                let elements = elements.finish();
                let field = Field::new_list_field(elements.data_type().clone(), true);
                Arc::new(ListArray::new(field.into(), offsets(ends), elements, nulls))
            }
            Values::Map { ends, entries } => {
                let Values::Struct(parts) = entries.values else {
                    unreachable!("entries are structs")
                };
                let entries = struct_array(parts, entries.len, None, |position| position > 0);
                let field = Field::new_struct("entries", entries.fields().clone(), false);
                Arc::new(MapArray::new(field.into(), offsets(ends), entries, nulls, false))
            }
            Values::Struct(parts) => Arc::new(struct_array(parts, len, nulls, |_| true)),
        }
    }
}

impl Values {
    /// Adds zeros or empty rows, or drops rows. The parts of a row are left alone.
    fn resize(&mut self, len: usize) {
        match self {
            Self::Null | Self::Struct(_) => {}
            Self::Bool(all) => all.resize(len, false),
            Self::Int(all) | Self::UInt(all) | Self::Time(all) => all.resize(len, 0),
            Self::Float(all) => all.resize(len, 0.0),
            Self::Decimal(all) => all.resize(len, 0),
            Self::Date(all) => all.resize(len, 0),
            Self::Text { ends, .. } | Self::List { ends, .. } | Self::Map { ends, .. } => {
                ends.resize(len, ends.last().copied().unwrap_or(0));
            }
        }
    }
}

impl From<Values> for Builder {
    fn from(values: Values) -> Self {
        Self { len: 0, nulls: Vec::new(), values }
    }
}

fn struct_array(
    parts: Vec<(String, Builder)>,
    len: usize,
    nulls: Option<NullBuffer>,
    is_nullable: impl Fn(usize) -> bool,
) -> StructArray {
    let finished = parts.into_iter().enumerate().map(|(position, (name, part))| {
        let array = part.finish();
        (Field::new(name, array.data_type().clone(), is_nullable(position)), array)
    });
    let (fields, arrays): (Vec<_>, _) = finished.unzip();
    StructArray::try_new_with_length(Fields::from(fields), arrays, nulls, len)
        .expect("each part has a row for each of the struct's")
}

/// The name of a variant without a payload, or the pattern of a regular expression.
fn spelled(view: View<'_>) -> Converted<Option<String>> {
    Ok(match view.show()? {
        ribo_data::Shown::Variant { name, .. } => Some(name.to_string()),
        ribo_data::Shown::String(value) => value.as_text().map(|text| text.to_string()),
        _ => None,
    })
}

fn offset(len: usize) -> Converted<i32> {
    i32::try_from(len).map_err(|_| ConvertError::new("it is larger than an Arrow array can be"))
}
