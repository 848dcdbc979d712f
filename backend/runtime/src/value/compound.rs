//! Building and reading entities, maps and errors, which are records of particular classes.

use std::sync::Arc;

use ribo_ir::VARIANT_FIELD;

use super::object::Storage;
use super::{Array, Class, Family, Kind, Record, Value};
use crate::fault::{Fault, Result, codes, quoted};
use crate::limits;

/// The message of the error that stands in a closure for a name that its scope lacks.
const UNBOUND: &str = " is not in scope";

impl Value {
    pub(crate) fn record(class: &Class, fields: &mut [Self]) -> Result<Self> {
        Ok(Record::new(class.intern()?, fields)?.into())
    }

    /// `fields` are in key order.
    pub(crate) fn entity(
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
        Self::record(
            &Class { family: Family::Entity { type_name: type_name.into(), tag }, fields: names },
            &mut values,
        )
    }

    /// `keys` are in canonical order.
    pub fn map(keys: Array, values: Array) -> Result<Self> {
        let class = Class { family: Family::Map, fields: vec!["keys".into(), "values".into()] };
        Self::record(&class, &mut [keys.into(), values.into()])
    }

    /// A map's keys and values.
    pub fn as_map(&self) -> Option<(Array, Array)> {
        let map = self.as_record().filter(|_| self.kind() == Kind::Map)?;
        Some((map.at(0).as_array()?.clone(), map.at(1).as_array()?.clone()))
    }

    pub(crate) fn map_entry(&self, name: &str) -> Result<Option<Self>> {
        let Some((keys, values)) = self.as_map() else { return Ok(None) };
        let is_name = |index: &usize| keys.at(*index).as_text().is_some_and(|key| &**key == name);
        let index = if keys.storage() == Storage::Packed(Kind::Text) {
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
            limits::work(4 * keys.len())?;
            (0..keys.len()).find(is_name)
        };
        Ok(index.map(|index| values.at(index).owned()))
    }

    pub(crate) fn error(fault: &Fault) -> Result<Self> {
        let class = Class { family: Family::Error, fields: vec!["code".into(), "message".into()] };
        Self::record(&class, &mut [Self::text(fault.code())?, Self::text(fault.message())?])
    }

    pub(crate) fn unbound(name: &str) -> Result<Self> {
        Self::error(&Fault::new(codes::NOT_FOUND, quoted(name) + UNBOUND))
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
