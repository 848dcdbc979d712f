//! Drives the converter from an Arrow array.
//!
//! Arrays come from other libraries and are not validated as a whole, which would be a second pass
//! over them. So every offset goes through a checked slice, and every text is checked as it is read.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{self, ArrowPrimitiveType, DecimalType};
use arrow_array::{Array, OffsetSizeTrait, downcast_integer};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, Buffer, NullBuffer, ScalarBuffer};
use arrow_data::{ByteView, MAX_INLINE_VIEW_LEN};
use arrow_schema::{DataType, TimeUnit};
use jiff::SignedDuration;
use jiff::civil::Date;
use ribo_runtime::ScalarKind;
use ribo_runtime::convert::{ConvertError, Converted, Ty, TyKind};
use ribo_stack::recurse;

pub const UNIX_EPOCH: Date = Date::constant(1970, 1, 1);
const SECONDS_PER_DAY: i64 = 86_400;

pub struct Column {
    len: usize,
    pub nulls: Option<NullBuffer>,
    pub values: Values,
}

/// Reads one row of an array whose exact type does not matter.
type Getter<T> = Box<dyn Fn(usize) -> T + Send + Sync>;

pub enum Values {
    Null,
    Bool(BooleanBuffer),
    Int64(ScalarBuffer<i64>),
    Float64(ScalarBuffer<f64>),
    Integer(Getter<i128>),
    Float(Getter<f64>),
    /// The coefficients, unless they pass 128 bits, and their scale.
    Decimal(Getter<Option<i128>>, i8),
    /// Days since 1970.
    Date(Getter<i64>),
    Timestamp {
        ticks: ScalarBuffer<i64>,
        per_second: i64,
        zone: Option<Arc<str>>,
    },
    Text(Texts),
    Dictionary(Getter<usize>, Box<Column>),
    List(Getter<Range<usize>>, Box<Column>),
    /// With the columns of the keys and of the values.
    Map(Getter<Range<usize>>, Box<[Column; 2]>),
    Struct(Vec<(String, Column)>),
    Unsupported(DataType),
}

pub enum Texts {
    Offsets32(ScalarBuffer<i32>, Buffer),
    Offsets64(ScalarBuffer<i64>, Buffer),
    Views(ScalarBuffer<u128>, Vec<Buffer>),
}

impl Column {
    pub const NULL: Self = Self { len: usize::MAX, nulls: None, values: Values::Null };

    pub fn new(array: &dyn Array) -> Self {
        let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0).cloned();
        Self { len: array.len(), nulls, values: recurse(|| Values::new(array)) }
    }

    /// Refuses a type that ribo has no values for. A struct may have such fields while none is read.
    pub fn check_type(&self) -> Converted<()> {
        match &self.values {
            Values::Unsupported(data_type) => Err(unsupported(data_type)),
            Values::Dictionary(_, inner) | Values::List(_, inner) => inner.check_type(),
            Values::Map(_, columns) => columns.iter().try_for_each(Self::check_type),
            _ => Ok(()),
        }
    }

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }

    pub fn read(&self, row: usize, ty: Ty<'_>) -> Converted {
        if row >= self.len {
            return Err(malformed());
        }
        if self.is_null(row) {
            return ty.null();
        }
        match &self.values {
            Values::Null => ty.null(),
            Values::Bool(bits) => ty.bool(bits.value(row)),
            Values::Int64(numbers) => ty.integer(numbers[row].into()),
            Values::Float64(numbers) => ty.float(numbers[row]),
            Values::Integer(number) => ty.integer(number(row)),
            Values::Float(number) => ty.float(number(row)),
            Values::Decimal(coefficient, scale) => {
                let too_long = || ConvertError::new("the decimal has more than 38 digits");
                ty.decimal(coefficient(row).ok_or_else(too_long)?, (*scale).into())
            }
            Values::Date(days) => ty.date(date(days(row))?),
            Values::Timestamp { ticks, per_second, zone } => {
                let seconds = ticks[row].div_euclid(*per_second);
                let nanos = ticks[row].rem_euclid(*per_second) * (1_000_000_000 / per_second);
                // This is how pandas holds a date.
                let is_date = zone.is_none() && nanos == 0 && seconds % SECONDS_PER_DAY == 0;
                if is_date && ty.scalar(ScalarKind::Date).is_some() {
                    return ty.date(date(seconds / SECONDS_PER_DAY)?);
                }
                ty.time(seconds, nanos, zone.as_deref().unwrap_or("UTC"))
            }
            Values::Text(texts) => ty.text(texts.text(row)?),
            Values::Dictionary(key, values) => values.read(key(row), ty),
            Values::List(range, elements) => recurse(|| {
                let mut list = ty.list()?;
                range(row).try_for_each(|at| list.read(|ty| elements.read(at, ty)))?;
                list.finish()
            }),
            Values::Map(range, columns) => recurse(|| read_map(columns, range(row), ty)),
            Values::Struct(fields) => recurse(|| read_struct(fields, row, ty)),
            Values::Unsupported(data_type) => Err(unsupported(data_type)),
        }
    }

    fn text(&self, row: usize) -> Converted<Option<&str>> {
        match &self.values {
            _ if row >= self.len => Err(malformed()),
            _ if self.is_null(row) => Ok(None),
            Values::Text(texts) => texts.text(row).map(Some),
            Values::Dictionary(key, values) => values.text(key(row)),
            _ => Ok(None),
        }
    }
}

fn read_struct(fields: &[(String, Column)], row: usize, ty: Ty<'_>) -> Converted {
    if let TyKind::Tuple(_) = ty.content().kind {
        let mut list = ty.list()?;
        fields.iter().try_for_each(|(_, column)| list.read(|ty| column.read(row, ty)))?;
        return list.finish();
    }
    if let Some(key) = ty.tag_key() {
        let tag = fields.iter().find(|(name, _)| name == key);
        let variant = ty.tagged_variant(tag.map_or(Ok(None), |(_, column)| column.text(row))?)?;
        return Ok(ty.wrap(read_struct(fields, row, variant)?)?);
    }
    let mut object = ty.object()?;
    for (name, column) in fields {
        if let Some(ty) = object.key(name)? {
            object.read(ty, |ty| column.read(row, ty))?;
        }
    }
    object.finish()
}

fn read_map([keys, values]: &[Column; 2], entries: Range<usize>, ty: Ty<'_>) -> Converted {
    let mut object = ty.object()?;
    for at in entries {
        let value_type = match keys.text(at)? {
            Some(name) => object.key(name)?,
            None => {
                let key = keys.read(at, object.key_type().unwrap_or(Ty::any(ty.heap())))?;
                Some(object.key_value(key)?)
            }
        };
        value_type.map_or(Ok(()), |ty| object.read(ty, |ty| values.read(at, ty)))?;
    }
    object.finish()
}

fn date(days: i64) -> Converted<Date> {
    let since = SignedDuration::from_secs(days.saturating_mul(SECONDS_PER_DAY));
    let too_far = |_| ConvertError::new("the date lies outside the years 0 to 9999");
    UNIX_EPOCH.checked_add(since).map_err(too_far)
}

fn malformed() -> ConvertError {
    ConvertError::new("the Arrow array is malformed: an offset or an index is out of range")
}

fn unsupported(data_type: &DataType) -> ConvertError {
    let name = data_type.to_string().to_lowercase();
    ConvertError::new(format!("ribo does not read the Arrow type {name}"))
        .with_help("cast it to a number, a string, a date or a timestamp")
}

impl Values {
    fn new(array: &dyn Array) -> Self {
        macro_rules! integers {
            ($integer:ty) => {
                Self::Integer(getter::<$integer, _>(array, i128::from))
            };
        }
        macro_rules! dictionary {
            ($key:ty) => {{
                let array = array.as_dictionary::<$key>();
                let keys = getter::<$key, _>(array.keys(), ArrowNativeType::as_usize);
                Self::Dictionary(keys, Box::new(Column::new(array.values())))
            }};
        }
        let unsupported = || Self::Unsupported(array.data_type().clone());
        match array.data_type() {
            DataType::Null => Self::Null,
            DataType::Boolean => Self::Bool(array.as_boolean().values().clone()),
            DataType::Int64 => Self::Int64(numbers::<types::Int64Type>(array)),
            DataType::Float64 => Self::Float64(numbers::<types::Float64Type>(array)),
            DataType::Float32 => Self::Float(getter::<types::Float32Type, _>(array, f64::from)),
            DataType::Float16 => Self::Float(getter::<types::Float16Type, _>(array, f64::from)),
            DataType::Decimal32(..) => decimals::<types::Decimal32Type>(array, |n| Some(n.into())),
            DataType::Decimal64(..) => decimals::<types::Decimal64Type>(array, |n| Some(n.into())),
            DataType::Decimal128(..) => decimals::<types::Decimal128Type>(array, Some),
            DataType::Decimal256(..) => decimals::<types::Decimal256Type>(array, |n| n.to_i128()),
            DataType::Date32 => Self::Date(getter::<types::Date32Type, _>(array, i64::from)),
            DataType::Date64 => Self::Date(getter::<types::Date64Type, _>(array, |millis| {
                millis.div_euclid(1000 * SECONDS_PER_DAY)
            })),
            DataType::Timestamp(unit, zone) => {
                let data = array.to_data();
                let ticks = ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), data.len());
                let per_second = match unit {
                    TimeUnit::Second => 1,
                    TimeUnit::Millisecond => 1_000,
                    TimeUnit::Microsecond => 1_000_000,
                    TimeUnit::Nanosecond => 1_000_000_000,
                };
                Self::Timestamp { ticks, per_second, zone: zone.clone() }
            }
            DataType::Utf8 => Self::Text(texts(array, Texts::Offsets32)),
            DataType::LargeUtf8 => Self::Text(texts(array, Texts::Offsets64)),
            DataType::Utf8View => {
                let array = array.as_string_view();
                Self::Text(Texts::Views(array.views().clone(), array.data_buffers().to_vec()))
            }
            DataType::Dictionary(key, _) => downcast_integer! {
                key.as_ref() => (dictionary),
                _ => unsupported(),
            },
            DataType::List(_) => lists::<i32>(array),
            DataType::LargeList(_) => lists::<i64>(array),
            DataType::ListView(_) => list_views::<i32>(array),
            DataType::LargeListView(_) => list_views::<i64>(array),
            &DataType::FixedSizeList(_, size) => {
                let elements = Box::new(Column::new(array.as_fixed_size_list().values()));
                let size = size.as_usize();
                Self::List(Box::new(move |row| row * size..(row + 1) * size), elements)
            }
            DataType::Map(..) => {
                let array = array.as_map();
                let columns = [array.keys(), array.values()].map(|it| Column::new(it));
                Self::Map(ranges(array.offsets().inner().clone()), Box::new(columns))
            }
            DataType::Struct(fields) => {
                let columns = array.as_struct().columns().iter().map(|it| Column::new(it));
                Self::Struct(fields.iter().map(|it| it.name().clone()).zip(columns).collect())
            }
            other => downcast_integer! {
                other => (integers),
                _ => unsupported(),
            },
        }
    }
}

fn numbers<P: ArrowPrimitiveType>(array: &dyn Array) -> ScalarBuffer<P::Native> {
    array.as_primitive::<P>().values().clone()
}

fn getter<P: ArrowPrimitiveType, T>(
    array: &dyn Array,
    widen: impl Fn(P::Native) -> T + Send + Sync + 'static,
) -> Getter<T> {
    let numbers = numbers::<P>(array);
    Box::new(move |row| widen(numbers[row]))
}

fn decimals<D: DecimalType>(array: &dyn Array, widen: fn(D::Native) -> Option<i128>) -> Values {
    Values::Decimal(getter::<D, _>(array, widen), array.as_primitive::<D>().scale())
}

fn texts<O: OffsetSizeTrait>(
    array: &dyn Array,
    new: fn(ScalarBuffer<O>, Buffer) -> Texts,
) -> Texts {
    let array = array.as_string::<O>();
    new(array.offsets().inner().clone(), array.values().clone())
}

fn ranges<O: OffsetSizeTrait>(offsets: ScalarBuffer<O>) -> Getter<Range<usize>> {
    Box::new(move |row| offsets[row].as_usize()..offsets[row + 1].as_usize())
}

fn lists<O: OffsetSizeTrait>(array: &dyn Array) -> Values {
    let array = array.as_list::<O>();
    Values::List(ranges(array.offsets().inner().clone()), Box::new(Column::new(array.values())))
}

fn list_views<O: OffsetSizeTrait>(array: &dyn Array) -> Values {
    let array = array.as_list_view::<O>();
    let (starts, sizes) = (array.offsets().clone(), array.sizes().clone());
    let range = move |row: usize| {
        let start = starts[row].as_usize();
        start..start.saturating_add(sizes[row].as_usize())
    };
    Values::List(Box::new(range), Box::new(Column::new(array.values())))
}

impl Texts {
    /// The buffer from where the row's text starts, and how many of those bytes are the text.
    #[inline(always)]
    pub fn locate(&self, row: usize) -> (&[u8], usize) {
        match self {
            Self::Offsets32(offsets, bytes) => between(&offsets[row..], bytes),
            Self::Offsets64(offsets, bytes) => between(&offsets[row..], bytes),
            Self::Views(views, buffers) => {
                let ByteView { length, buffer_index, offset, .. } = views[row].into();
                let bytes = match length <= MAX_INLINE_VIEW_LEN {
                    true => &views.inner()[row * size_of::<u128>() + size_of::<u32>()..],
                    false => buffers
                        .get(buffer_index as usize)
                        .and_then(|it| it.get(offset as usize..))
                        .unwrap_or_default(),
                };
                (bytes, length as usize)
            }
        }
    }

    /// `None` if the array is malformed.
    pub fn bytes(&self, row: usize) -> Option<&[u8]> {
        let (bytes, len) = self.locate(row);
        bytes.get(..len)
    }

    fn text(&self, row: usize) -> Converted<&str> {
        str::from_utf8(self.bytes(row).ok_or_else(malformed)?)
            .map_err(|_| ConvertError::new("the text is not UTF-8"))
    }
}

/// As [`Texts::locate`], for the text between the first two offsets.
#[inline(always)]
pub fn between<'a, O: ArrowNativeType>(offsets: &[O], bytes: &'a [u8]) -> (&'a [u8], usize) {
    let (start, end) = (offsets[0].as_usize(), offsets[1].as_usize());
    (bytes.get(start..).unwrap_or_default(), end.wrapping_sub(start))
}
