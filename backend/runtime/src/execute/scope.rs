//! Closures and scopes whose shape is known only at run time.

use std::rc::Rc;
use std::sync::Arc;

use ribo_ir::{Entity, Hash, Node, key_order};

use super::effect;
use crate::code::{Definition, Function, FunctionKey};
use crate::evaluation::Evaluation;
use crate::fault::{Fault, Result, Site, codes};
use crate::limits;
use crate::load::load_entity;
use crate::operation::{Names, Operation};
use crate::value::expect::{mismatch, text};
use crate::value::{Array, Class, Family, Kind, Record, Value};

pub(super) fn require_arity(
    evaluation: &mut Evaluation<'_>,
    closure: &Value,
    count: usize,
) -> Result<Value> {
    let takes = function_of(evaluation, closure)?.params.len();
    if takes != count {
        let message = format!("the function has {takes} parameters, but is given {count} values");
        return Err(Fault::new(codes::MISSING_ARGUMENT, message));
    }
    Ok(Value::NULL)
}

pub(super) fn accepts(
    evaluation: &mut Evaluation<'_>,
    closure: &Value,
    names: &Names,
) -> Result<bool> {
    Ok(function_of(evaluation, closure)?.params == *names)
}

pub(super) fn adapt(
    evaluation: &mut Evaluation<'_>,
    template: &Class,
    args: &mut [Value],
) -> Result<Value> {
    let class = Operation::adapter_class(template, &function_of(evaluation, &args[0])?.params);
    Ok(Record::new(class.intern()?, &mut args[1..])?.into())
}

/// `args` is the outer scope or null, then a value for each name.
pub(super) fn bind(names: &[Arc<str>], args: &mut [Value]) -> Result<Value> {
    let mut entries = Vec::new();
    for (name, value) in names.iter().zip(&mut args[1..]) {
        entries.push((Value::text(name)?, value.take()));
    }
    if let Some((names, values)) = args[0].as_map() {
        entries.extend(
            names.iter().zip(values.iter()).map(|(name, value)| (name.owned(), value.owned())),
        );
    }
    limits::work(16 * entries.len())?;
    let order = |a: &Value, b: &Value| {
        key_order(text(a, "").unwrap_or_default(), text(b, "").unwrap_or_default())
    };
    // The sort is stable, so an inner binding stays ahead of the outer one that it shadows.
    entries.sort_by(|a, b| order(&a.0, &b.0));
    entries.dedup_by(|a, b| order(&a.0, &b.0).is_eq());
    let (names, values): (Vec<_>, Vec<_>) =
        entries.into_iter().map(|(name, value)| (Ok(name), Ok(value))).unzip();
    Value::map(Array::collect(names)?, Array::collect(values)?)
}

pub(super) fn lookup(scope: &Value, name: &str) -> Result<Value> {
    scope.map_entry(name)?.map_or_else(|| Value::unbound(name), Ok)
}

pub(super) fn thunk_at(
    evaluation: &mut Evaluation<'_>,
    path: &Arc<str>,
    scope: &Value,
) -> Result<Value> {
    let entity = effect::read(evaluation, path)?;
    if Node::decode(&entity).is_some() {
        thunk(evaluation, entity.hash(), Site { path: path.clone(), occurrence: 0 }, scope)
    } else {
        value_thunk(&entity)
    }
}

/// A closure without parameters that evaluates `expression` in `scope`, a map or null.
fn thunk(
    evaluation: &mut Evaluation<'_>,
    expression: Hash,
    origin: Site,
    scope: &Value,
) -> Result<Value> {
    let id = evaluation.code.expression(evaluation.repository, expression, origin)?;
    let function = evaluation.code.function(id).clone();
    let mut captures = if function.key.is_open {
        vec![scope.clone()]
    } else {
        function.class.fields.iter().map(|name| lookup(scope, name)).collect::<Result<_>>()?
    };
    Ok(Record::new(function.class_id, &mut captures)?.into())
}

fn value_thunk(entity: &Entity) -> Result<Value> {
    let class = Class {
        family: Family::Closure(FunctionKey::anonymous(Definition::Value)),
        fields: vec!["value".into()],
    };
    Ok(Record::new(class.intern()?, &mut [load_entity(entity)?])?.into())
}

fn function_of(evaluation: &mut Evaluation<'_>, closure: &Value) -> Result<Rc<Function>> {
    let record = closure.as_record().filter(|_| closure.kind() == Kind::Closure);
    let class = record.ok_or_else(|| mismatch("a function", closure))?.class_id();
    let id = evaluation.code.function_of(evaluation.repository, class)?;
    let function = evaluation.code.function(id);
    function.defect.clone().map_or_else(|| Ok(function.clone()), Err)
}
