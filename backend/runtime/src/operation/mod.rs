//! Everything that the resolved form does to values, each defined once.

mod collection;
mod effect;
mod entity;
pub mod number;
mod scope;

use std::borrow::Cow;
use std::sync::Arc;

use ribo_ir::{Arithmetic, Comparison, Hash, Logic, Numeric};
use serde::{Deserialize, Serialize};

pub use self::collection::index_out_of_range;
pub use self::effect::Dispatch;
pub use self::entity::field;
use crate::Evaluation;
use crate::code::FunctionKey;
use crate::fault::{Fault, Result, codes};
use crate::library::Library;
use crate::value::{Array, Class, Kind, Record, Value};

pub type Names = Arc<[Arc<str>]>;

/// An operation names nothing by a number, so it means the same in every machine and every run.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operation {
    /// `(value)`: fails if it is an error.
    Force,
    /// Always fails.
    Raise {
        code: Cow<'static, str>,
        message: Arc<str>,
    },
    Arithmetic {
        op: Arithmetic,
        unsigned: bool,
    },
    Compare {
        op: Comparison,
        unsigned: bool,
    },
    Logic(Logic),
    Cast(Numeric),

    /// `(fields…)`: an entity or a closure.
    Construct(Arc<Class>),
    /// `(type, fields…)`: an entity whose type or tag is computed.
    ConstructNamed(Names),
    /// `(entity)`
    Field(Arc<str>),
    /// `(entity, name)`
    FieldNamed,

    ArrayOf,
    /// `(array)`
    Length,
    /// `(array, index)`: fails if the element is an error.
    Index,
    /// `(array, index)`: as `Index`, for an index in range and an element that may be an error.
    Element,
    /// `(array, index, value)`
    Assoc,
    /// `(count)`
    Range,
    /// `(count, value)`
    Repeat,
    /// `(arrays)`
    Concat,
    /// `(left, right)`: `Concat` of two.
    Append,
    /// `(array, value)`: `Append` of one element.
    Push,
    /// `(array, value, expected length)`: adds an element of any kind.
    Collect,
    /// `(members, keys)`
    Group,

    /// `(closure)`: fails unless it can be applied to so many values by position.
    RequireArity(u32),
    /// `(closure)`: whether these are its parameters. Fails if it is no closure.
    Accepts(Names),
    /// `(closure, captures…)`: a closure that takes the first one, and applies it as the `apply`
    /// node that the key's definition names does. This class lacks only the parameters.
    Adapt(Arc<Class>),
    /// `(scope or null, values…)`: a map of the scope with these names bound.
    Bind(Names),
    /// `(scope)`: the name's value, or an error value.
    Lookup(Arc<str>),
    /// The entity at a path that holds no expression.
    Read(Arc<str>),
    /// `(scope)`: a closure without parameters that evaluates whatever is at the path now.
    Thunk(Arc<str>),

    /// `(path, value)`
    Store,
    Library(Library),
    /// `(arguments…, resource?, capability?)`
    Dispatch(Arc<Dispatch>),
    /// `(reply)`: an entity as it is, anything else as the `compute/result` of that expression.
    Wrap(Hash),
}

impl Operation {
    /// It may take any of `args`, and updates in place what it finds unique.
    pub fn execute(&self, evaluation: &mut Evaluation<'_>, args: &mut [Value]) -> Result<Value> {
        match self {
            Self::Force => args[0].clone().forced().map(|_| Value::NULL),
            Self::Raise { code, message } => Err(Fault::new(code.clone(), &**message)),
            &Self::Arithmetic { op, unsigned } => {
                number::arithmetic(op, unsigned, &args[0], &args[1])
            }
            &Self::Compare { op, unsigned } => {
                number::compare(op, unsigned, &args[0], &args[1]).map(Value::from)
            }
            Self::Logic(Logic::Not) => Ok((!is_true(&args[0])).into()),
            Self::Logic(Logic::And) => Ok(args.iter().all(is_true).into()),
            Self::Logic(Logic::Or) => Ok(args.iter().any(is_true).into()),
            &Self::Cast(to) => number::cast(&args[0], to),

            Self::Construct(class) => Ok(Record::new(class.intern()?, args)?.into()),
            Self::ConstructNamed(names) => entity::construct(names, args),
            Self::Field(name) => entity::field(evaluation.repository, &args[0], name),
            Self::FieldNamed => {
                entity::field(evaluation.repository, &args[0], text(&args[1], "a field's name")?)
            }

            Self::ArrayOf => Ok(Array::collect(args.iter_mut().map(|arg| Ok(arg.take())))?.into()),
            Self::Length => Ok(array(&args[0])?.len().into()),
            Self::Index => collection::element(&args[0], &args[1])?.forced(),
            Self::Element => collection::element(&args[0], &args[1]),
            Self::Assoc => collection::assoc(args[0].take(), &args[1].take(), args[2].take()),
            Self::Range => {
                Ok(Array::integers(collection::count(&args[0])?, |index| index as i64)?.into())
            }
            Self::Repeat => Ok(Array::repeat(&args[1], collection::count(&args[0])?)?.into()),
            Self::Concat => collection::concat(args[0].take()),
            Self::Append => collection::append(args[0].take(), args[1].take()),
            Self::Push => collection::push(args[0].take(), args[1].take()),
            Self::Collect => collection::collect(args[0].take(), args[1].take(), &args[2]),
            Self::Group => collection::group(array(&args[0])?, array(&args[1])?),

            &Self::RequireArity(count) => {
                scope::require_arity(evaluation, &args[0], count as usize)
            }
            Self::Accepts(names) => scope::accepts(evaluation, &args[0], names).map(Value::from),
            Self::Adapt(template) => scope::adapt(evaluation, template, args),
            Self::Bind(names) => scope::bind(names, args),
            Self::Lookup(name) => scope::lookup(&args[0], name),
            Self::Read(path) => crate::load_entity(&effect::read(evaluation, path)?)?.forced(),
            Self::Thunk(path) => scope::thunk_at(evaluation, path, &args[0]),

            Self::Store => effect::store(evaluation, &args[0], &args[1]),
            Self::Library(handler) => handler.execute(evaluation, args),
            Self::Dispatch(dispatch) => dispatch.execute(evaluation, args),
            &Self::Wrap(expression) => entity::wrap(args[0].take(), expression),
        }
    }

    /// Whether the argument ends up in the result, so that it is best passed with its count.
    pub fn consumes(&self, index: usize) -> bool {
        match self {
            Self::Construct(_)
            | Self::ConstructNamed(_)
            | Self::ArrayOf
            | Self::Assoc
            | Self::Concat => true,
            Self::Push | Self::Collect | Self::Bind(_) | Self::Dispatch(_) | Self::Wrap(_) => true,
            Self::Append => index == 0,
            Self::Library(handler) => handler.consumes(index),
            _ => false,
        }
    }

    /// Whether it copies its first argument unless that is unique.
    pub fn updates_first(&self) -> bool {
        match self {
            Self::Library(handler) => handler.consumes(0),
            _ => matches!(
                self,
                Self::Assoc | Self::Concat | Self::Append | Self::Push | Self::Collect
            ),
        }
    }

    /// Whether anything but its arguments can tell that it ran, or decides its result.
    pub fn has_effect(&self) -> bool {
        match self {
            Self::Read(_) | Self::Thunk(_) | Self::Store | Self::Dispatch(_) => true,
            Self::Library(handler) => handler.has_effect(),
            _ => false,
        }
    }

    /// The parameters that [`Operation::Adapt`] completes its class with.
    pub fn adapter_class(template: &Class, params: &Names) -> Class {
        let mut class = template.clone();
        if let crate::value::Family::Closure(FunctionKey {
            definition: crate::code::Definition::Adapter { params: missing, .. },
            ..
        }) = &mut class.family
        {
            missing.clone_from(params);
        }
        class
    }
}

#[inline]
pub fn is_true(value: &Value) -> bool {
    match value.kind() {
        Kind::Null => false,
        Kind::Bool | Kind::Int | Kind::UInt => value.bits() != 0,
        Kind::Float => value.as_float() != Some(0.0),
        Kind::Text => value.as_bytes() != Some(&[]),
        _ => value.as_array().is_none_or(|array| !array.is_empty()),
    }
}

#[cold]
pub(crate) fn mismatch(expected: &str, found: &Value) -> Fault {
    Fault::new(
        codes::TYPE_MISMATCH,
        format!("expected {expected}, found {}", found.kind().described()),
    )
}

#[inline]
pub(crate) fn array(value: &Value) -> Result<&Array> {
    value.as_array().ok_or_else(|| mismatch("an array", value))
}

#[inline]
pub(crate) fn owned_array(value: Value) -> Result<Array> {
    value.into_array().map_err(|found| mismatch("an array", &found))
}

#[inline]
pub(crate) fn integer(value: &Value) -> Result<i64> {
    value.as_int().ok_or_else(|| mismatch("an integer", value))
}

#[inline]
pub(crate) fn text<'a>(value: &'a Value, what: &str) -> Result<&'a str> {
    value.as_text().map(|text| &**text).ok_or_else(|| mismatch(what, value))
}
