//! Stored data and entities as values.

use std::sync::Arc;

use ribo_ir::{Data, Entity, VARIANT_FIELD, value as types};
use ribo_stack::recurse;

use crate::code::{Definition, FunctionKey};
use crate::fault::{Fault, Result, codes};
use crate::value::{Array, Class, Family, Kind, Record, Value};

pub fn load_data(data: &Data) -> Result<Value> {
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
pub fn load_entity(entity: &Entity) -> Result<Value> {
    let (type_name, data) = (entity.type_name(), entity.data());
    let text = |key| data.get(key).and_then(Data::as_text);
    if type_name == types::ERROR {
        let code = text("code").unwrap_or(codes::INVALID_EXPRESSION).to_owned();
        return Value::error(&Fault::new(code, text("message").unwrap_or(STORED_ERROR)));
    }
    if type_name == types::CLOSURE {
        let key = FunctionKey::anonymous(Definition::Stored(entity.hash()));
        return build(&Class { family: Family::Closure(key), fields: Vec::new() }, &mut []);
    }
    let names = data.as_map().and_then(|entries| {
        entries.iter().map(|(key, _)| key.as_text()).collect::<Option<Vec<_>>>()
    });
    let (Some(names), Some(entries)) = (names, data.as_map()) else {
        let class = Class {
            family: Family::Opaque { type_name: type_name.into() },
            fields: vec!["data".into()],
        };
        return build(&class, &mut [load_data(data)?]);
    };
    let values = entries.iter().map(|(_, value)| load_data(value));
    Value::entity(
        type_name,
        names.into_iter().map(Arc::from).zip(values.collect::<Result<Vec<_>>>()?),
    )
}

fn build(class: &Class, fields: &mut [Value]) -> Result<Value> {
    Ok(Record::new(class.intern()?, fields)?.into())
}

/// The message of the error that stands in a closure for a name that its scope lacks.
const UNBOUND: &str = " is not in scope";

impl Value {
    /// `fields` are in key order.
    pub fn entity(
        type_name: &str,
        fields: impl IntoIterator<Item = (Arc<str>, Self)>,
    ) -> Result<Self> {
        let (mut tag, mut names, mut values) = (None, Vec::new(), Vec::new());
        for (name, value) in fields {
            match value.as_text() {
                Some(text) if &*name == VARIANT_FIELD => tag = Some(Arc::from(&**text)),
                _ => {
                    names.push(name);
                    values.push(value);
                }
            }
        }
        build(
            &Class { family: Family::Entity { type_name: type_name.into(), tag }, fields: names },
            &mut values,
        )
    }

    /// `keys` are in canonical order.
    pub fn map(keys: Array, values: Array) -> Result<Self> {
        let class = Class { family: Family::Map, fields: vec!["keys".into(), "values".into()] };
        build(&class, &mut [keys.into(), values.into()])
    }

    /// A map's keys and values.
    pub fn as_map(&self) -> Option<(Array, Array)> {
        let map = self.as_record().filter(|_| self.kind() == Kind::Map)?;
        Some((map.at(0).as_array()?.clone(), map.at(1).as_array()?.clone()))
    }

    pub(crate) fn map_entry(&self, name: &str) -> Option<Self> {
        let (keys, values) = self.as_map()?;
        let is_name = |index: &usize| keys.at(*index).as_text().is_some_and(|key| &**key == name);
        let index = if keys.storage() == crate::value::object::Storage::Packed(Kind::Text) {
            let (mut low, mut high) = (0, keys.len());
            while low < high {
                let middle = low.midpoint(high);
                let is_before = keys
                    .at(middle)
                    .as_text()
                    .is_some_and(|key| ribo_ir::key_order(key, name).is_lt());
                if is_before { low = middle + 1 } else { high = middle }
            }
            (low..keys.len()).take(1).find(is_name)
        } else {
            (0..keys.len()).find(is_name)
        };
        Some(values.at(index?).owned())
    }

    pub fn error(fault: &Fault) -> Result<Self> {
        let class = Class { family: Family::Error, fields: vec!["code".into(), "message".into()] };
        build(&class, &mut [Self::text(fault.code())?, Self::text(fault.message())?])
    }

    pub(crate) fn unbound(name: &str) -> Result<Self> {
        Self::error(&Fault::new(codes::NOT_FOUND, crate::fault::quoted(name) + UNBOUND))
    }

    pub(crate) fn is_unbound(&self) -> bool {
        self.as_fault().is_some_and(|fault| {
            fault.code() == codes::NOT_FOUND && fault.message().ends_with(UNBOUND)
        })
    }

    /// What reading an error value raises.
    pub fn as_fault(&self) -> Option<Fault> {
        let error = self.as_record().filter(|_| self.kind() == Kind::Error)?;
        Some(Fault::new(error.at(0).as_text()?.to_string(), &**error.at(1).as_text()?))
    }

    /// The value itself, unless it is an error.
    #[inline]
    pub fn forced(self) -> Result<Self> {
        if self.kind() == Kind::Error { self.as_fault().map_or(Ok(self), Err) } else { Ok(self) }
    }
}
