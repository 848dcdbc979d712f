//! `ribo/data`: where a value from outside the program gets its type, or is refused.
//!
//! A value may come as a program holds it, with nested entities stored as hashes, or as plain data
//! (JSON's objects, `null` for `None`, `{"Node":[…]}` for a variant). It leaves as a program holds
//! it. A shared struct or variant stays shared. All else is built anew, so the memory limit bounds
//! the work.

mod refusal;

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::ptr;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::fast::RandomState;
use ribo_ir::program::{Definition, Shape, Signature, Type, Variant, fold_name};
use ribo_ir::value::{PRIMITIVE, RESULT};
use ribo_ir::{Hash, VARIANT_FIELD, key_order};
use ribo_stack::recurse;
use smallvec::SmallVec;

use self::refusal::{Checked, Refusal, mismatch, refuse, within};
use crate::fault::{Fault, Result, codes, quoted};
use crate::operation::field;
use crate::value::{Array, Class, ClassId, DICT_TYPE, Dict, Family, Kind, Record, Value, heap};
use crate::{Evaluation, load_entity, materialize};

const OPTION: &str = "ribo/Option";
const TUPLE: &str = "ribo/tuple";
const MAX_DEPTH: u32 = 100_000;
/// Shared objects are remembered only after this many, so that a small value needs no table.
const UNREMEMBERED: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    In,
    /// A `UInt` gets the unsigned encoding that those without its type need.
    Out,
}

/// `descriptor` is the name of a simple type, or a signature whose result is the type. `subject` is
/// what a message calls the value.
pub(super) fn convert(
    evaluation: &mut Evaluation<'_>,
    direction: Direction,
    value: &Value,
    descriptor: &Value,
    subject: &str,
) -> Result<Value> {
    let signature = signature(evaluation, descriptor)?;
    let mut checker = Checker {
        evaluation,
        direction,
        definitions: &signature.definitions,
        loaded: HashMap::default(),
        layouts: HashMap::default(),
        shared: HashMap::default(),
        unremembered: UNREMEMBERED,
        depth: 0,
    };
    let checked = checker.check(value, &signature.result, &Scope::EMPTY);
    checked.map_err(|refusal| refusal.into_fault(subject))
}

/// A constant descriptor is decoded once, so that a call in a loop does not pay for its type's size.
fn signature(evaluation: &mut Evaluation<'_>, descriptor: &Value) -> Result<Rc<Signature>> {
    let is_map = descriptor.kind() == Kind::Map;
    let kept = evaluation.code.signatures.get_mut(&descriptor.bits()).filter(|_| is_map);
    if let Some(Some(signature)) = kept {
        return Ok(signature.clone());
    }
    let signature = match descriptor.as_text() {
        Some(name) => Type::simple(name).map(Signature::of),
        None => Signature::from_data(&materialize(descriptor)?.root.into()),
    };
    let signature = signature.map(Rc::new);
    kept.into_iter().for_each(|kept| kept.clone_from(&signature));
    signature.ok_or_else(|| Fault::new(codes::TYPE_MISMATCH, "this describes no type"))
}

struct Checker<'a, 'e> {
    evaluation: &'a mut Evaluation<'e>,
    direction: Direction,
    definitions: &'a BTreeMap<String, Definition>,
    loaded: HashMap<Hash, Value, RandomState>,
    /// By the address of the list of fields in the signature, and what else names the class.
    layouts: HashMap<(usize, usize), Layout, RandomState>,
    /// What shared objects became, by address and type. Each is kept, so that its address is its own.
    shared: HashMap<(u64, TypeKey), [Value; 2], RandomState>,
    unremembered: usize,
    depth: u32,
}

/// The addresses, in the signature, of a definition and of its arguments.
type TypeKey = SmallVec<[usize; 3]>;

/// A class, with the declared position of each of its slots.
type Layout = (ClassId, Vec<usize>);

/// What a definition's type parameters stand for, each in the scope where it was written.
struct Scope<'s> {
    arguments: &'s [Type],
    outer: Option<&'s Scope<'s>>,
}

type Parts = SmallVec<[Value; 8]>;

impl Scope<'_> {
    const EMPTY: Scope<'static> = Scope { arguments: &[], outer: None };

    /// Where `ty` is written, unless its meaning depends on a scope.
    fn address_of(&self, ty: &Type) -> Option<usize> {
        let (mut ty, mut scope) = (ty, self);
        while let &Type::Parameter(position) = ty {
            (ty, scope) = scope.arguments.get(position as usize).zip(scope.outer)?;
        }
        is_closed(ty).then(|| ptr::from_ref(ty).addr())
    }
}

fn is_closed(ty: &Type) -> bool {
    match ty {
        Type::Parameter(_) | Type::Function(..) => false,
        Type::Array(element) => is_closed(element),
        Type::Dict(key, value) => is_closed(key) && is_closed(value),
        Type::Tuple(parts) | Type::Named(_, parts) => parts.iter().all(is_closed),
        _ => true,
    }
}

impl Checker<'_, '_> {
    fn check(&mut self, value: &Value, ty: &Type, scope: &Scope<'_>) -> Checked {
        heap::work(32)?;
        if self.depth >= MAX_DEPTH {
            let message = format!("the value nests more than {MAX_DEPTH} levels deep");
            return Err(Fault::fatal(codes::DEPTH_EXCEEDED, message).into());
        }
        self.depth += 1;
        let checked = recurse(|| self.level(value, ty, scope));
        self.depth -= 1;
        checked
    }

    fn level(&mut self, value: &Value, ty: &Type, scope: &Scope<'_>) -> Checked {
        if let Some(inner) = self.unwrapped(value)? {
            return self.check(&inner, ty, scope);
        }
        let whole = |number: f64| number.fract() == 0.0 && number.abs() < (1_u64 << 53) as f64;
        let integer = match value.as_float() {
            Some(number) => whole(number).then_some(number as i128),
            None if value.kind() == Kind::UInt => Some(value.bits().into()),
            None => value.as_int().map(i128::from),
        };
        Ok(match (ty, value.kind(), integer) {
            (Type::Any, ..)
            | (Type::Unit, Kind::Null, _)
            | (Type::Bool, Kind::Bool, _)
            | (Type::Float, Kind::Float, _)
            | (Type::Text, Kind::Text, _) => value.clone(),
            (Type::Unit, ..) if value.as_array().is_some_and(Array::is_empty) => Value::NULL,
            (Type::Int, _, Some(number)) if number <= i64::MAX.into() => (number as i64).into(),
            (Type::UInt, _, Some(number)) => match self.direction {
                Direction::Out if (number as i64) < 0 => Value::unsigned(number as u64),
                Direction::In if number < 0 => return mismatch("a UInt", value),
                _ => (number as i64).into(),
            },
            (Type::Float, _, Some(number)) => (number as f64).into(),
            (Type::Array(element), Kind::Array, _) => self.array(value, element, scope)?,
            (Type::Tuple(types), ..) => self.tuple(value, types, scope)?,
            (Type::Dict(key, element), ..) => self.dict(value, key, element, scope)?,
            (Type::Named(name, arguments), ..) => self.named_once(value, name, arguments, scope)?,
            (&Type::Parameter(position), ..) => {
                match scope.arguments.get(position as usize).zip(scope.outer) {
                    Some((ty, outer)) => self.check(value, ty, outer)?,
                    None => value.clone(),
                }
            }
            (Type::Unit, ..) => return mismatch("null", value),
            (Type::Bool, ..) => return mismatch("`true` or `false`", value),
            (Type::Int, ..) => return mismatch("an Int", value),
            (Type::UInt, ..) => return mismatch("a UInt", value),
            (Type::Float, ..) => return mismatch("a Float", value),
            (Type::Text, ..) => return mismatch("a Text", value),
            (Type::Array(_), ..) => return mismatch("an array", value),
            (Type::Function(..), ..) => return refuse("a function is not data".into()),
        })
    }

    /// What a hash, or an entity that only wraps a primitive, stands for.
    fn unwrapped(&mut self, value: &Value) -> Result<Option<Value>> {
        if value.kind() == Kind::Bytes {
            let hash = value.as_bytes().and_then(Hash::from_bytes);
            return hash.map(|hash| self.follow(hash)).transpose();
        }
        Ok(value.as_record().and_then(|record| match &record.class().family {
            Family::Opaque { type_name } if &**type_name == PRIMITIVE => Some(record.at(0).owned()),
            Family::Entity { type_name, .. } if &**type_name == RESULT => {
                record.class().slot("value").map(|slot| record.at(slot).owned())
            }
            _ => None,
        }))
    }

    fn follow(&mut self, hash: Hash) -> Result<Value> {
        if let Some(known) = self.loaded.get(&hash) {
            return Ok(known.clone());
        }
        let value = load_entity(&self.evaluation.follow(hash)?)?.forced()?;
        Ok(self.loaded.entry(hash).or_insert(value).clone())
    }

    fn array(&mut self, value: &Value, element: &Type, scope: &Scope<'_>) -> Checked {
        let mut array = Array::empty()?;
        for (index, part) in value.as_array().into_iter().flat_map(Array::iter).enumerate() {
            array.push(within(self.check(&part, element, scope), || format!("[{index}]"))?)?;
        }
        Ok(array.into())
    }

    fn tuple(&mut self, value: &Value, types: &[Type], scope: &Scope<'_>) -> Checked {
        let is_tuple = entity_type(value) == Some(TUPLE);
        if !is_tuple && value.kind() != Kind::Array {
            return mismatch(&format!("an array of {}", counted_values(types.len())), value);
        }
        let parts = self.positional(value, types, scope)?;
        self.build(types, TUPLE, None, |position| position.to_string().into(), parts)
    }

    /// The elements of an array, or the fields of a tuple or a variant.
    fn positional(&mut self, value: &Value, types: &[Type], scope: &Scope<'_>) -> Checked<Parts> {
        let found = match value.as_record() {
            Some(record) => record.fields().len(),
            None => value.as_array().map_or(0, Array::len),
        };
        if found != types.len() {
            return refuse(format!("expected {}, found {found}", counted_values(types.len())));
        }
        let part = |(at, ty)| within(self.check(&value.part(at), ty, scope), || format!("[{at}]"));
        types.iter().enumerate().map(part).collect()
    }

    fn dict(&mut self, value: &Value, key: &Type, element: &Type, scope: &Scope<'_>) -> Checked {
        let entries = match (value.as_array(), entries(value)?) {
            (Some(pairs), _) => {
                let pair = |pair: &Value| match pair.as_array() {
                    Some(both) if both.len() == 2 => Ok((both.at(0).owned(), both.at(1).owned())),
                    _ => mismatch("a pair of a key and a value", pair),
                };
                pairs.iter().map(|each| pair(&each)).collect::<Checked<_>>()?
            }
            (_, Some(entries)) => entries,
            _ => return mismatch("an object, or an array of pairs", value),
        };
        let mut dict = Dict::new()?;
        for (index, (name, part)) in entries.into_iter().enumerate() {
            let step =
                || name.as_text().map_or(format!("[{index}]"), |name| format!(".{}", &**name));
            // JSON has no way to write a number as an object's key, but as a text.
            let number = name.as_text().and_then(|name| name.parse::<i64>().ok());
            let checked = self.check(&name, key, scope).or_else(|refusal| match number {
                Some(number) => self.check(&number.into(), key, scope),
                None => Err(refusal),
            });
            let part = within(self.check(&part, element, scope), step)?;
            dict = dict.with(within(checked, step)?, part)?;
            if dict.len() <= index {
                return within(refuse("the key is given twice".into()), step);
            }
        }
        Ok(dict.into())
    }

    fn named_once(
        &mut self,
        value: &Value,
        name: &str,
        arguments: &[Type],
        outer: &Scope<'_>,
    ) -> Checked {
        let scope = Scope { arguments, outer: Some(outer) };
        self.unremembered = self.unremembered.saturating_sub(1);
        let key = || {
            let definition = self.definitions.get(name).map(|it| ptr::from_ref(it).addr());
            let arguments = arguments.iter().map(|argument| outer.address_of(argument));
            Some((value.bits(), [definition].into_iter().chain(arguments).collect::<Option<_>>()?))
        };
        let Some(key) = (self.unremembered == 0 && value.is_shared()).then(key).flatten() else {
            return self.named(value, name, &scope);
        };
        if let Some([_, checked]) = self.shared.get(&key) {
            return Ok(checked.clone());
        }
        let checked = self.named(value, name, &scope)?;
        self.shared.insert(key, [value.clone(), checked.clone()]);
        Ok(checked)
    }

    fn named(&mut self, value: &Value, name: &str, scope: &Scope<'_>) -> Checked {
        let Some(Definition { entity_type, shape, .. }) = self.definitions.get(name) else {
            return refuse(format!("the type {} is not defined", quoted(name)));
        };
        let fields = match shape {
            Shape::Struct(fields) => fields,
            Shape::Enum(variants) => {
                return self.variant(value, name, entity_type, variants, scope);
            }
        };
        if !matches!(value.kind(), Kind::Map | Kind::Entity) {
            return mismatch(&format!("an object for {}", quoted(name)), value);
        }
        let mut parts = Parts::new();
        for (name, ty) in fields {
            let checked = match self.member(value, name)? {
                Some(part) => self.check(&part, ty, scope),
                None => self.check(&Value::NULL, ty, scope).or_else(|refusal| match *refusal {
                    Refusal::Mismatch(..) => refuse("it is missing".into()),
                    Refusal::Fault(_) => Err(refusal),
                }),
            };
            parts.push(within(checked, || format!(".{name}"))?);
        }
        self.build(fields, entity_type, None, |position| fields[position].0.as_str().into(), parts)
    }

    /// A field by its name, or else however that is capitalised and its words are joined.
    fn member(&self, value: &Value, name: &str) -> Result<Option<Value>> {
        if let Ok(exact) = field(self.evaluation.repository, value, name) {
            return Ok(Some(exact));
        }
        let folded = fold_name(name);
        let is_alike = |key: &Value| key.as_text().is_some_and(|key| fold_name(key) == folded);
        let mut alike = entries(value)?.into_iter().flatten().filter(|(key, _)| is_alike(key));
        Ok(alike.next().filter(|_| alike.next().is_none()).map(|(_, part)| part))
    }

    fn variant(
        &mut self,
        value: &Value,
        name: &str,
        own_type: &str,
        variants: &[Variant],
        scope: &Scope<'_>,
    ) -> Checked {
        let tagged = value.as_record().and_then(|record| match &record.class().family {
            Family::Entity { type_name, tag: Some(tag) } if &**type_name != PRIMITIVE => {
                Some((&**type_name == OPTION, tag))
            }
            _ => None,
        });
        let list = |part: Option<&Value>| Array::collect(part.cloned().map(Ok)).map(Value::from);
        let (tag, payload) = match (tagged, value.kind()) {
            (Some((is_option, tag)), _) if is_option == (own_type == OPTION) => {
                (Value::text(tag)?, value.clone())
            }
            (_, Kind::Null) if own_type == OPTION => (Value::text("None")?, list(None)?),
            _ if own_type == OPTION => (Value::text("Some")?, list(Some(value))?),
            (_, Kind::Text) => (value.clone(), list(None)?),
            _ => match entries(value)?.as_deref() {
                Some([(tag, payload)]) if payload.kind() == Kind::Array => {
                    (tag.clone(), payload.clone())
                }
                _ => return mismatch(&format!("a variant of {}", quoted(name)), value),
            },
        };
        let text = tag.as_text().map_or("", |tag| tag);
        heap::work(4 * variants.len())?;
        let alike = || variants.iter().find(|it| fold_name(&it.name) == fold_name(text));
        let Some(variant) = variants.iter().find(|it| it.name == text).or_else(alike) else {
            return refuse(format!("{} has no variant {}", quoted(name), quoted(text)));
        };
        let parts = match &variant.payload[..] {
            [inner] if own_type == OPTION && payload.as_array().is_some_and(|it| it.len() == 1) => {
                Parts::from_iter([self.check(&payload.part(0), inner, scope)?])
            }
            types => within(self.positional(&payload, types, scope), || format!(".{text}"))?,
        };
        let position = |position: usize| position.to_string().into();
        self.build(variant, own_type, Some(&variant.name), position, parts)
    }

    /// `declaration` is the part of the signature that says all else, and `parts` are in its order.
    fn build<D: ?Sized>(
        &mut self,
        declaration: &D,
        type_name: &str,
        tag: Option<&str>,
        name_of: impl Fn(usize) -> Arc<str>,
        mut parts: Parts,
    ) -> Checked {
        let key = (ptr::from_ref(declaration).addr(), parts.len());
        if let Entry::Vacant(layout) = self.layouts.entry(key) {
            let mut fields = Vec::from_iter((0..parts.len()).map(|at| (name_of(at), at)));
            fields.sort_by(|a, b| key_order(&a.0, &b.0));
            let is_repeated = fields.array_windows().any(|[a, b]| a.0 == b.0);
            if is_repeated || fields.iter().any(|(name, _)| &**name == VARIANT_FIELD) {
                return refuse("its type is malformed".into());
            }
            let (fields, positions) = fields.into_iter().unzip();
            let family = Family::Entity { type_name: type_name.into(), tag: tag.map(Into::into) };
            layout.insert((Class { family, fields }.intern()?, positions));
        }
        let (class, positions) = &self.layouts[&key];
        let mut slots = Parts::from_iter(positions.iter().map(|&at| parts[at].take()));
        Ok(Record::new(*class, &mut slots)?.into())
    }
}

fn entity_type(value: &Value) -> Option<&str> {
    match &value.as_record()?.class().family {
        Family::Entity { type_name, .. } => Some(type_name),
        Family::Dict => Some(DICT_TYPE),
        _ => None,
    }
}

/// The keys and values of a map, a dict or an entity.
fn entries(value: &Value) -> Result<Option<Vec<(Value, Value)>>> {
    let (keys, values) = match (value.as_map(), entity_type(value), value.as_record()) {
        (Some(columns), ..) => columns,
        (_, Some(DICT_TYPE), _) => {
            let dict = Dict::try_from(value.clone())?;
            (dict.keys()?, dict.values()?)
        }
        (_, Some(_), Some(record)) => (
            Array::collect(record.class().fields.iter().map(|name| Value::text(name)))?,
            Array::collect(record.fields().map(|field| Ok(field.owned())))?,
        ),
        _ => return Ok(None),
    };
    heap::work(64 * keys.len())?;
    let entries = keys.iter().zip(values.iter()).map(|(key, it)| (key.owned(), it.owned()));
    let mut entries = Vec::from_iter(entries);
    // In plain data this is a key like any other, though the record holds it apart.
    if let Some(Family::Entity { type_name, tag: Some(tag) }) =
        value.as_record().map(|record| &record.class().family)
        && &**type_name == PRIMITIVE
    {
        entries.push((Value::text(VARIANT_FIELD)?, Value::text(tag)?));
    }
    Ok(Some(entries))
}

fn counted_values(count: usize) -> String {
    format!("{count} value{}", if count == 1 { "" } else { "s" })
}
