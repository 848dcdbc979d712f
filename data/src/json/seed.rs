//! Drives the converter from a serde parser, with no tree in between.

use std::cell::Cell;
use std::fmt;

use ribo_runtime::convert::{ConvertError, Converted, ObjectBuilder, Ty, TyKind};
use ribo_runtime::limits;
use ribo_runtime::value::Value;
use ribo_stack::recurse;
use serde::de::{
    self, Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor,
};
use serde_json::value::RawValue;

use super::syntax::message_of;
use super::{Document, embedded, tag};
use crate::{MAX_DEPTH, too_deep};

pub const SHALLOW_LEVELS: u32 = 128;

#[derive(Clone, Copy, PartialEq)]
pub enum PassKind {
    /// Stops at the first value that does not fit, and below [`SHALLOW_LEVELS`].
    Fast,
    /// For what nests deeper. After an error, serde_json's fast parser scans the text once for each
    /// level that is open, so this pass parses it as a stream, which keeps count of its lines.
    Deep,
    /// For when the converter may recover from a value that does not fit, as from `"a"` in
    /// `{"_id":"a","id":7}`. A parser cannot go on after an error, so each such value is skipped
    /// first, and then parsed on its own.
    Careful,
}

/// One pass over a value's text.
pub struct Pass<'a> {
    document: &'a Document<'a>,
    kind: PassKind,
    max_depth: u32,
    /// Serde's errors carry only text, so the converter's error travels beside them.
    error: Cell<Option<ConvertError>>,
    was_too_deep: Cell<bool>,
    may_recover: Cell<bool>,
}

/// Where a value is in its input.
#[derive(Clone, Copy)]
pub struct Level {
    pub depth: u32,
    /// The depth of the input's rows, if it has any.
    row_depth: u32,
}

/// Reads one value of a type.
#[derive(Clone, Copy)]
pub struct Seed<'a> {
    pass: &'a Pass<'a>,
    ty: Ty<'a>,
    level: Level,
}

impl Level {
    pub const TABLE: Self = Self { depth: 0, row_depth: 1 };
    pub const ROW: Self = Self { depth: 0, row_depth: 0 };
    pub const OTHER: Self = Self { depth: 0, row_depth: u32::MAX };
}

impl<'a> Pass<'a> {
    #[inline]
    pub(super) fn new(document: &'a Document<'a>, kind: PassKind, level: Level) -> Self {
        let max_depth =
            if kind == PassKind::Deep { MAX_DEPTH } else { level.depth + SHALLOW_LEVELS };
        let (error, was_too_deep, may_recover) = Default::default();
        Self { document, kind, max_depth, error, was_too_deep, may_recover }
    }

    #[inline]
    pub fn seed(&'a self, ty: Ty<'a>, level: Level) -> Seed<'a> {
        Seed { pass: self, ty, level }
    }

    /// Why the parser stopped: the converter's error, or else the parser's own.
    pub fn take_error(&self, stop: &impl fmt::Display) -> ConvertError {
        self.error.take().unwrap_or_else(|| ConvertError::new(message_of(stop)))
    }

    pub fn was_too_deep(&self) -> bool {
        self.was_too_deep.get()
    }

    /// Whether a careful pass may succeed where this one stopped.
    pub fn may_recover(&self) -> bool {
        self.may_recover.get()
    }

    #[inline]
    fn check<T, E: de::Error>(&self, outcome: Converted<T>) -> Result<T, E> {
        outcome.map_err(|error| self.stop(error))
    }

    #[cold]
    fn stop<E: de::Error>(&self, error: ConvertError) -> E {
        self.error.set(Some(error));
        E::custom("the value does not fit its type")
    }

    /// Passes on the error of a part, and notes which part it was.
    #[cold]
    fn locate<E: de::Error>(&self, stop: E, locate: &dyn Fn(ConvertError) -> ConvertError) -> E {
        self.error.set(Some(locate(self.take_error(&stop))));
        stop
    }
}

impl<'de> DeserializeSeed<'de> for Seed<'_> {
    type Value = Value;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        match self.ty.kind {
            TyKind::Int | TyKind::Text | TyKind::Float | TyKind::Struct(_) => {
                deserializer.deserialize_any(self)
            }
            _ if !self.needs_text() => deserializer.deserialize_any(self),
            // A stream lends no text.
            _ if self.pass.kind == PassKind::Deep => {
                self.read_text(Box::<RawValue>::deserialize(deserializer)?.get())
            }
            _ => self.read_text(<&RawValue>::deserialize(deserializer)?.get()),
        }
    }
}

impl<'de> Visitor<'de> for Seed<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.ty.describe())
    }

    fn visit_unit<E: de::Error>(self) -> Result<Value, E> {
        self.pass.check(self.ty.null())
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Value, E> {
        self.pass.check(self.ty.bool(value))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Value, E> {
        self.pass.check(self.ty.integer(number.into()))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Value, E> {
        self.pass.check(self.ty.integer(number.into()))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Value, E> {
        // It may be an integer whose last digits the parser has dropped.
        let is_doubtful =
            number.abs() >= i64::MAX as f64 && matches!(self.ty.content().kind, TyKind::Json(_));
        if is_doubtful && self.pass.kind == PassKind::Fast {
            self.pass.may_recover.set(true);
            return Err(self
                .pass
                .stop(ConvertError::out_of_range(self.ty, &format!("{number:?}"))));
        }
        self.pass.check(self.ty.float(number))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
        self.pass.check(self.ty.text(text))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, seq: A) -> Result<Value, A::Error> {
        self.nested(|| self.list(seq))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Value, A::Error> {
        self.nested(|| self.object(map))
    }
}

impl<'a> Seed<'a> {
    /// Whether the value's own text is needed: for its digits, or to find its tag before its fields.
    #[inline]
    fn needs_text(self) -> bool {
        match self.ty.content().kind {
            TyKind::Json(_) => self.pass.kind == PassKind::Careful,
            TyKind::Enum(variants) => variants.tag.is_some(),
            _ => self.ty.is_decimal(),
        }
    }

    #[inline(never)]
    fn read_text<E: de::Error>(self, json: &str) -> Result<Value, E> {
        let pass = self.pass;
        pass.check(limits::work(2 * json.len()).map_err(Into::into))?;
        if json.starts_with(|first: char| first.is_ascii_digit() || first == '-') {
            return pass.check(self.ty.digits(json));
        }
        let parse = |ty| {
            let mut deserializer = serde_json::Deserializer::from_str(json);
            deserializer.disable_recursion_limit();
            let value = deserializer.deserialize_any(pass.seed(ty, self.level));
            value.map_err(|error| pass.stop(pass.take_error(&error)))
        };
        let Some(key) = self.ty.tag_key().filter(|_| json.starts_with('{')) else {
            return parse(self.ty);
        };
        let variant = pass.check(self.ty.tagged_variant(tag::find(json, key).as_deref()))?;
        pass.check(self.ty.wrap(parse(variant)?).map_err(Into::into))
    }

    #[inline]
    fn nested<E: de::Error>(self, read: impl FnOnce() -> Result<Value, E>) -> Result<Value, E> {
        if self.level.depth >= self.pass.max_depth {
            self.pass.was_too_deep.set(true);
            return Err(self.pass.stop(ConvertError::new(too_deep())));
        }
        recurse(read)
    }

    fn list<'de, A: SeqAccess<'de>>(self, mut seq: A) -> Result<Value, A::Error> {
        let (pass, mut list) = (self.pass, self.pass.check(self.ty.list())?);
        // Only an array has rows, since the parts of a tuple are of several types.
        let has_rows = matches!(self.ty.required().kind, TyKind::Array(_));
        let level = self.inner_level(has_rows);
        while let Some(ty) = list.next_type() {
            match seq.next_element_seed(pass.seed(ty, level)) {
                Ok(Some(value)) => pass.check(list.push(value))?,
                Ok(None) => return pass.check(list.finish()),
                Err(stop) => return Err(pass.locate(stop, &|error| list.locate(error))),
            }
            if has_rows {
                pass.document.reading.count_item();
            }
        }
        while seq.next_element::<IgnoredAny>()?.is_some() {
            pass.check(list.skip())?;
        }
        pass.check(list.finish())
    }

    fn object<'de, A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let (pass, level) = (self.pass, self.inner_level(false));
        let mut built = self.ty.object();
        let Ok(object) = &mut built else { return pass.check(built.map(|_| Value::NULL)) };
        while let Some(ty) = map.next_key_seed(Key { pass, object })? {
            let Some(ty) = ty else {
                map.next_value::<IgnoredAny>()?;
                continue;
            };
            if pass.kind == PassKind::Careful && object.may_recover(ty) {
                pass.check(read_alone(pass.document, object, ty, map.next_value()?, level))?;
                continue;
            }
            match map.next_value_seed(pass.seed(ty, level)) {
                Ok(value) => pass.check(object.put(value))?,
                Err(stop) => {
                    pass.may_recover.update(|may| may || object.may_recover(ty));
                    return Err(pass.locate(stop, &|error| object.locate(error)));
                }
            }
        }
        if self.level.depth == self.level.row_depth
            && let (TyKind::Struct(product), Some(keys)) = (self.ty.kind, object.matcher())
        {
            pass.document.absent.note_row(product, keys);
        }
        pass.check(object.finish())
    }

    #[inline]
    fn inner_level(self, may_be_row: bool) -> Level {
        let Level { depth, row_depth } = self.level;
        Level { depth: depth + 1, row_depth: if may_be_row { row_depth } else { u32::MAX } }
    }
}

#[inline(never)]
fn read_alone<'a>(
    document: &Document<'_>,
    object: &mut ObjectBuilder<'a>,
    ty: Ty<'a>,
    json: &RawValue,
    level: Level,
) -> Converted<()> {
    let start = json.get().as_ptr().addr() - document.text.as_ptr().addr();
    object.read(ty, |ty| document.value(ty, start..start + json.get().len(), level))
}

/// Reads a key as the type of the value after it.
struct Key<'b, 'a> {
    pass: &'b Pass<'b>,
    object: &'b mut ObjectBuilder<'a>,
}

impl<'de, 'a> DeserializeSeed<'de> for Key<'_, 'a> {
    type Value = Option<Ty<'a>>;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_identifier(self)
    }
}

impl<'a> Visitor<'_> for Key<'_, 'a> {
    type Value = Option<Ty<'a>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    #[inline]
    fn visit_str<E: de::Error>(self, key: &str) -> Result<Self::Value, E> {
        self.pass.check(self.object.key_with(key, embedded))
    }
}
