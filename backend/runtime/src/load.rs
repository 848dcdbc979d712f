//! Stored data and entities as values.

use std::sync::Arc;

use ribo_ir::{Data, Entity, value as types};
use ribo_stack::recurse;

use crate::fault::{Fault, Result, codes};
use crate::value::{Array, Class, Definition, Family, FunctionKey, Value};

pub(crate) fn load_data(data: &Data) -> Result<Value> {
    Ok(match data {
        Data::Null => Value::NULL,
        &Data::Bool(value) => value.into(),
        &Data::Int(value) => value.into(),
        &Data::UInt(value) => Value::unsigned(value),
        &Data::Float(value) => value.into(),
        Data::Text(text) => Value::text(text)?,
        Data::Bytes(bytes) => Value::bytes(bytes)?,
        Data::Array(elements) => recurse(|| Array::collect(elements.iter().map(load_data)))?.into(),
        Data::Map(entries) => recurse(|| {
            Value::map(
                Array::collect(entries.iter().map(|(key, _)| load_data(key)))?,
                Array::collect(entries.iter().map(|(_, value)| load_data(value)))?,
            )
        })?,
    })
}

/// The message of an error that was stored with only its code.
pub const STORED_ERROR: &str = "a stored error was read";

/// A stored error comes back as an error value, which the caller raises or contains.
pub(crate) fn load_entity(entity: &Entity) -> Result<Value> {
    let (type_name, data) = (entity.type_name(), entity.data());
    let text = |key| data.get(key).and_then(Data::as_text);
    if type_name == types::ERROR {
        let code = text("code").unwrap_or(codes::INVALID_EXPRESSION).to_owned();
        return Value::error(&Fault::new(code, text("message").unwrap_or(STORED_ERROR)));
    }
    if type_name == types::CLOSURE {
        let key = FunctionKey::anonymous(Definition::Stored(entity.hash()));
        return Value::record(&Class { family: Family::Closure(key), fields: Vec::new() }, &mut []);
    }
    let names = data.as_map().and_then(|entries| {
        entries.iter().map(|(key, _)| key.as_text()).collect::<Option<Vec<_>>>()
    });
    let (Some(names), Some(entries)) = (names, data.as_map()) else {
        let class = Class {
            family: Family::Opaque { type_name: type_name.into() },
            fields: vec!["data".into()],
        };
        return Value::record(&class, &mut [load_data(data)?]);
    };
    let values = entries.iter().map(|(_, value)| load_data(value));
    Value::entity(
        type_name,
        names.into_iter().map(Arc::from).zip(values.collect::<Result<Vec<_>>>()?),
    )
}
