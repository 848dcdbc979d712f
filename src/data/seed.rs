//! Builds a value of a type from any self-describing serde format, with no tree in between.

use std::cell::Cell;
use std::fmt;

use ribo_diagnostics::wording::{count, cut, quoted};
use ribo_engine::runtime::value::Dict;
use ribo_engine::runtime::value::{Array, Kind, Value};
use ribo_ir::key_order;
use ribo_stack::recurse;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use smallvec::{SmallVec, smallvec};

use super::problem::{Problem, Step, describe};
use super::schema::{ANY, Form, Id, Names, Product, Ty, Variants};
use super::{MAX_DEPTH, scalar, too_deep};

/// Items between two reports of progress.
const REPORT_EVERY: u64 = 1 << 13;

/// A record's fields while they are gathered.
type Slots = SmallVec<[Value; 8]>;

/// What the seeds of one input share.
#[derive(Default)]
pub struct Reading<'a> {
    /// Serde's errors carry only text, so the problem travels beside them.
    problem: Cell<Option<Problem>>,
    pub(super) was_too_deep: Cell<bool>,
    items: Cell<u64>,
    report: Option<&'a dyn Fn(u64)>,
}

/// Reads one value of a type.
#[derive(Clone, Copy)]
pub struct Seed<'a> {
    reading: &'a Reading<'a>,
    ty: Ty<'a>,
    depth: u32,
    /// Whether this is an optional field, for which an empty text means `None`.
    may_be_blank: bool,
}

impl<'a> Reading<'a> {
    /// Tells `report` now and then how many items have been read.
    pub fn reporting(report: &'a dyn Fn(u64)) -> Self {
        Self { report: Some(report), ..Self::default() }
    }

    pub fn seed(&'a self, ty: Ty<'a>) -> Seed<'a> {
        Seed { reading: self, ty, depth: 0, may_be_blank: false }
    }

    /// A seed that gives up below so many levels.
    pub(super) fn shallow_seed(&'a self, ty: Ty<'a>, levels: u32) -> Seed<'a> {
        Seed { depth: MAX_DEPTH - levels, ..self.seed(ty) }
    }

    /// After a seed has failed: why and where. `message` is the deserializer's own error, which
    /// counts if it was the syntax that was at fault.
    pub fn problem(&self, message: &str) -> Problem {
        self.problem.take().unwrap_or_else(|| Problem::new(message))
    }

    #[inline]
    pub(super) fn count_item(&self) {
        self.items.update(|items| items + 1);
        if self.items.get().is_multiple_of(REPORT_EVERY) {
            self.report.inspect(|report| report(self.items.get()));
        }
    }
}

/// The message of a deserializer's error, without the position that serde_json appends.
pub(super) fn message_of(error: &impl fmt::Display) -> String {
    let message = error.to_string();
    cut(message.rsplit_once(" at line ").map_or(&*message, |(bare, _)| bare), 200).into()
}

impl<'de> DeserializeSeed<'de> for Seed<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        match self.ty.form {
            Form::Option(_) => deserializer.deserialize_option(self),
            _ => deserializer.deserialize_any(self),
        }
    }
}

impl<'de> Visitor<'de> for Seed<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&describe(self.ty))
    }

    fn visit_none<E: de::Error>(self) -> Result<Value, E> {
        self.visit_unit()
    }

    fn visit_unit<E: de::Error>(self) -> Result<Value, E> {
        match self.ty.form {
            Form::Option(optional) => self.check(optional.none()),
            Form::Unit | Form::Any => Ok(Value::NULL),
            _ => self.mismatch("null"),
        }
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        let Form::Option(optional) = self.ty.form else { return self.deserialize(deserializer) };
        let inner = Seed { ty: self.ty.required(), ..self };
        match inner.deserialize(deserializer)? {
            blank if blank.kind() == Kind::Null => self.check(optional.none()),
            value => self.check(optional.some(value)),
        }
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Value, E> {
        match self.ty.form {
            Form::Bool | Form::Any => Ok(value.into()),
            _ => self.mismatch(&format!("`{value}`")),
        }
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Value, E> {
        self.check(scalar::integer(self.ty, number.into()))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Value, E> {
        self.check(scalar::integer(self.ty, number.into()))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Value, E> {
        self.check(scalar::float(self.ty, number))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
        match self.ty.form {
            _ if self.may_be_blank && text.is_empty() => Ok(Value::NULL),
            Form::Text | Form::Any => self.check(Value::text(text)),
            Form::Enum(variants) => self.check(scalar::bare_variant(self.ty, variants, text)),
            _ => self.mismatch(&format!("the text {:?}", cut(text, 60))),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Value, A::Error> {
        self.nested(|seed| match seed.ty.form {
            Form::Any => seed.array(ANY, seq),
            Form::Array(element) => seed.array(*element, seq),
            Form::Tuple(tuple) => {
                seed.check(tuple.build(&mut seed.elements(tuple).visit_seq(seq)?))
            }
            Form::Dict(key, value) => seed.pairs(*key, *value, seq),
            Form::Unit if seq.next_element::<IgnoredAny>()?.is_none() => Ok(Value::NULL),
            _ => seed.mismatch("an array"),
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Value, A::Error> {
        self.nested(|seed| match seed.ty.form {
            Form::Any => seed.map(map),
            Form::Struct(product) => seed.named(product, map),
            Form::Dict(key, value) => seed.dict(*key, *value, map),
            Form::Enum(variants) => seed.variant(variants, map),
            _ => seed.mismatch("an object"),
        })
    }
}

impl<'a> Seed<'a> {
    fn array<'de, A: SeqAccess<'de>>(self, element: Id, mut seq: A) -> Result<Value, A::Error> {
        let (mut array, element) = (self.check(Array::empty())?, self.part(element));
        while let Some(value) =
            self.inside(seq.next_element_seed(element), || Step::Index(array.len()))?
        {
            self.check(array.push(value))?;
            self.reading.count_item();
        }
        Ok(array.into())
    }

    fn elements(
        self,
        product: &'a Product,
    ) -> Elements<'a, impl ExactSizeIterator<Item = (Id, usize)>> {
        Elements { seed: self, parts: product.fields.iter().map(|field| (field.ty, field.slot)) }
    }

    fn named<'de, A: MapAccess<'de>>(
        self,
        product: &Product,
        mut map: A,
    ) -> Result<Value, A::Error> {
        let mut slots: Slots = smallvec![Value::NULL; product.fields.len()];
        let mut is_given: SmallVec<[bool; 16]> = smallvec![false; product.fields.len()];
        while let Some(known) = map.next_key_seed(Lookup(&product.names))? {
            let Some(position) = known else {
                map.next_value::<IgnoredAny>()?;
                continue;
            };
            let field = &product.fields[position];
            if std::mem::replace(&mut is_given[position], true) {
                return self.refuse(Problem::new("it is given twice").in_field(&field.name));
            }
            let mut seed = self.part(field.ty);
            seed.may_be_blank = matches!(seed.ty.form, Form::Option(_));
            slots[field.slot] =
                self.inside(map.next_value_seed(seed), || Step::Field(field.name.clone()))?;
        }
        self.check(complete(self.ty, product, &mut slots, &is_given))
    }

    fn variant<'de, A: MapAccess<'de>>(
        self,
        variants: &'a Variants,
        mut map: A,
    ) -> Result<Value, A::Error> {
        let Some(name) = map.next_key::<String>()? else { return self.mismatch("an empty object") };
        let Some(position) = variants.names.find(&name) else {
            return self.mismatch(&format!("an object with the key {}", quoted(&name)));
        };
        let variant = &variants.all[position];
        let mut payload =
            self.inside(map.next_value_seed(self.elements(variant)), || Step::Field(name))?;
        let value = self.check(variant.build(&mut payload))?;
        map.next_key::<IgnoredAny>()?
            .map_or(Ok(value), |_| self.mismatch("an object with several keys"))
    }

    fn dict<'de, A: MapAccess<'de>>(
        self,
        key: Id,
        value: Id,
        mut map: A,
    ) -> Result<Value, A::Error> {
        let mut dict = self.check(Dict::new())?;
        while let Some(name) = map.next_key::<String>()? {
            let key =
                self.check(scalar::typed(self.ty.part(key), &name).map_err(|p| p.in_field(&name)))?;
            let value =
                self.inside(map.next_value_seed(self.part(value)), || Step::Field(name.clone()))?;
            dict =
                self.check(insert(dict, key, value).map_err(|problem| problem.in_field(&name)))?;
            self.reading.count_item();
        }
        Ok(dict.into())
    }

    fn pairs<'de, A: SeqAccess<'de>>(
        self,
        key: Id,
        value: Id,
        mut seq: A,
    ) -> Result<Value, A::Error> {
        let mut dict = self.check(Dict::new())?;
        let pair = Elements { seed: self, parts: [(key, 0), (value, 1)].into_iter() };
        loop {
            let index = dict.len();
            let next = self.inside(seq.next_element_seed(pair.clone()), || Step::Index(index))?;
            let Some(mut pair) = next else { return Ok(dict.into()) };
            let (key, value) = (pair[0].take(), pair[1].take());
            dict =
                self.check(insert(dict, key, value).map_err(|p| p.inside(Step::Index(index))))?;
            self.reading.count_item();
        }
    }

    fn map<'de, A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut entries = Vec::new();
        while let Some(name) = map.next_key::<String>()? {
            let value = self.inside(map.next_value_seed(self), || Step::Field(name.clone()))?;
            entries.push((name, value));
        }
        self.check(untyped_map(entries))
    }

    fn part(self, id: Id) -> Self {
        Self { ty: self.ty.part(id), may_be_blank: false, ..self }
    }

    fn nested<E: de::Error>(self, read: impl FnOnce(Self) -> Result<Value, E>) -> Result<Value, E> {
        if self.depth >= MAX_DEPTH {
            self.reading.was_too_deep.set(true);
            return self.refuse(Problem::new(too_deep()));
        }
        recurse(|| read(Self { depth: self.depth + 1, may_be_blank: false, ..self }))
    }

    /// Notes, of a part that could not be read, which part it was.
    #[inline]
    fn inside<T, E: de::Error>(
        self,
        part: Result<T, E>,
        step: impl FnOnce() -> Step,
    ) -> Result<T, E> {
        part.inspect_err(|error| {
            let known = self.reading.problem.take();
            let problem = known.unwrap_or_else(|| Problem::new(message_of(error)));
            self.reading.problem.set(Some(problem.inside(step())));
        })
    }

    #[inline]
    fn check<T, E: de::Error>(self, outcome: Result<T, impl Into<Problem>>) -> Result<T, E> {
        outcome.or_else(|problem| self.refuse(problem.into()))
    }

    fn mismatch<T, E: de::Error>(self, found: &str) -> Result<T, E> {
        self.refuse(Problem::mismatch(self.ty, found))
    }

    #[cold]
    fn refuse<T, E: de::Error>(self, problem: Problem) -> Result<T, E> {
        self.reading.problem.set(Some(problem));
        Err(E::custom("the value does not fit its type"))
    }
}

/// Builds a struct of type `ty`, in which an `Option` that is not given is `None`.
#[inline]
pub(super) fn complete(
    ty: Ty<'_>,
    product: &Product,
    slots: &mut [Value],
    is_given: &[bool],
) -> Result<Value, Problem> {
    for (field, _) in product.fields.iter().zip(is_given).filter(|(_, is_given)| !**is_given) {
        let ty = ty.part(field.ty);
        let Form::Option(optional) = ty.form else {
            let message = format!("it is missing; expected {}", describe(ty));
            return Err(Problem::new(message).in_field(&field.name));
        };
        slots[field.slot] = optional.none()?;
    }
    Ok(product.build(slots)?)
}

pub(super) fn insert(dict: Dict, key: Value, value: Value) -> Result<Dict, Problem> {
    let before = dict.len();
    let dict = dict.with(key, value)?;
    if dict.len() > before { Ok(dict) } else { Err(Problem::new("the key is given twice")) }
}

/// The IR's own kind of map, for an object that has no type.
pub(super) fn untyped_map(mut entries: Vec<(impl AsRef<str>, Value)>) -> Result<Value, Problem> {
    entries.sort_by(|a, b| key_order(a.0.as_ref(), b.0.as_ref()));
    if let Some([twice, _]) = entries.array_windows().find(|[a, b]| a.0.as_ref() == b.0.as_ref()) {
        return Err(Problem::new("it is given twice").in_field(twice.0.as_ref()));
    }
    let keys = Array::collect(entries.iter().map(|(name, _)| Value::text(name.as_ref())))?;
    Ok(Value::map(keys, Array::collect(entries.into_iter().map(|(_, value)| Ok(value)))?)?)
}

/// Reads a key as the position of the name that it matches.
struct Lookup<'a>(&'a Names);

impl<'de> DeserializeSeed<'de> for Lookup<'_> {
    type Value = Option<usize>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_identifier(self)
    }
}

impl Visitor<'_> for Lookup<'_> {
    type Value = Option<usize>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a field's name")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Self::Value, E> {
        Ok(self.0.find(name))
    }
}

/// Reads an array of fixed length: a tuple, a variant's payload or a dict's entry. Each of its
/// `parts` is a type with its slot.
#[derive(Clone)]
struct Elements<'a, P> {
    seed: Seed<'a>,
    parts: P,
}

impl<'de, P: ExactSizeIterator<Item = (Id, usize)>> DeserializeSeed<'de> for Elements<'_, P> {
    type Value = Slots;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Slots, D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de, P: ExactSizeIterator<Item = (Id, usize)>> Visitor<'de> for Elements<'_, P> {
    type Value = Slots;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "an array of {}", count(self.parts.len(), "value"))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Slots, A::Error> {
        let (seed, len) = (self.seed, self.parts.len());
        let wrong_length = |found: &dyn fmt::Display| {
            seed.refuse(Problem::new(format!("expected {}, found {found}", count(len, "value"))))
        };
        let mut slots: Slots = smallvec![Value::NULL; len];
        for (index, (ty, slot)) in self.parts.enumerate() {
            match seed.inside(seq.next_element_seed(seed.part(ty)), || Step::Index(index))? {
                Some(value) => slots[slot] = value,
                None => return wrong_length(&index),
            }
        }
        seq.next_element::<IgnoredAny>()?.map_or(Ok(slots), |_| wrong_length(&"more"))
    }
}
