//! Building entities and reading their fields.

use ribo_ir::{Hash, Repository, VARIANT_FIELD, value as types};

use crate::fault::{Fault, Result, codes, quoted};
use crate::limits;
use crate::load::load_data;
use crate::materialize::materialize;
use crate::value::expect::{mismatch, text};
use crate::value::{Dict, Family, Kind, Names, Value};

pub(crate) fn construct(names: &Names, args: &mut [Value]) -> Result<Value> {
    let type_name = args[0].take();
    Value::entity(
        text(&type_name, "an entity's type")?,
        names.iter().cloned().zip(args[1..].iter_mut().map(Value::take)),
    )
}

pub fn field(repository: &dyn Repository, entity: &Value, name: &str) -> Result<Value> {
    let record = entity.as_record().ok_or_else(|| mismatch("an entity or a map", entity))?;
    let class = record.class();
    limits::work(name.len())?;
    let found = match &class.family {
        Family::Entity { tag: Some(tag), .. } if name == VARIANT_FIELD => Some(Value::text(tag)?),
        Family::Entity { .. } => class.slot(name).map(|slot| record.at(slot).owned()),
        Family::Opaque { .. } => return field(repository, &record.at(0), name),
        Family::Map => entity.map_entry(name)?,
        Family::Dict => match name {
            "keys" => Some(Dict(record.clone()).keys()?.into()),
            "values" => Some(Dict(record.clone()).values()?.into()),
            _ => None,
        },
        Family::Closure(_) | Family::Error => {
            let (stored, _) = materialize(entity)?.into_entity(repository)?;
            stored.data().get(name).map(load_data).transpose()?
        }
    };
    found.ok_or_else(|| Fault::new(codes::NOT_FOUND, format!("there is no field {}", quoted(name))))
}

pub(crate) fn wrap(reply: Value, expression: Hash) -> Result<Value> {
    if reply.kind() >= Kind::Entity {
        return reply.forced();
    }
    let fields =
        [("value".into(), reply), ("expression".into(), Value::bytes(&expression.to_bytes())?)];
    Value::entity(types::RESULT, fields)
}
