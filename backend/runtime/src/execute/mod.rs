//! Performing an operation in an evaluation. Both tiers come here for all that they do not inline.

mod dispatch;
mod effect;
mod scope;

use ribo_ir::Logic;

pub use self::dispatch::require_cover;
use crate::evaluation::Evaluation;
use crate::fault::{Fault, Result};
use crate::library;
use crate::load::load_entity;
use crate::operation::{Operation, checked, collection, entity, is_true, number, rows};
use crate::value::expect::{array, text};
use crate::value::{Array, Record, Value};

impl Operation {
    /// It may take any of `args`, and updates in place what it finds unique.
    pub fn execute(&self, evaluation: &mut Evaluation<'_>, args: &mut [Value]) -> Result<Value> {
        match self {
            Self::Force => args[0].clone().forced().map(|_| Value::NULL),
            Self::Raise { code, message } => Err(Fault::new(code.clone(), &**message)),
            &Self::Arithmetic { op, unsigned } => {
                number::arithmetic(op, unsigned, &args[0], &args[1])
            }
            &Self::Checked(op) => checked::checked(op, &args[0], &args[1], &mut evaluation.meter),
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
            Self::Range => collection::range(&args[0]),
            Self::Repeat => collection::repeat(&args[0], &args[1]),
            Self::Concat => collection::concat(args[0].take()),
            Self::Append => collection::append(args[0].take(), args[1].take()),
            Self::Push => collection::push(args[0].take(), args[1].take()),
            Self::Collect => collection::collect(args[0].take(), args[1].take(), &args[2]),
            Self::Tile => rows::tile(&args[0], &args[1]),
            Self::Group => collection::group(array(&args[0])?, array(&args[1])?),

            &Self::RequireArity(count) => {
                scope::require_arity(evaluation, &args[0], count as usize)
            }
            Self::Accepts(names) => scope::accepts(evaluation, &args[0], names).map(Value::from),
            Self::Adapt(template) => scope::adapt(evaluation, template, args),
            Self::Bind(names) => scope::bind(names, args),
            Self::Lookup(name) => scope::lookup(&args[0], name),
            Self::Read(path) => load_entity(&effect::read(evaluation, path)?)?.forced(),
            Self::Thunk(path) => scope::thunk_at(evaluation, path, &args[0]),

            Self::Store => effect::store(evaluation, &args[0], &args[1]),
            &Self::Library(operation) => library::execute(operation, evaluation, args),
            Self::Resolve(dispatch) => dispatch.resolve(evaluation).map(|()| Value::NULL),
            Self::Dispatch(dispatch) => dispatch.execute(evaluation, args),
            &Self::Wrap(expression) => entity::wrap(args[0].take(), expression),
        }
    }
}
