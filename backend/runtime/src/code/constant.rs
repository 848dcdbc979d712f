//! The values that code holds, each built once for a machine.

use std::sync::Arc;

use ribo_ir::{Data, Hash, Repository};
use serde::{Deserialize, Serialize};

use super::Code;
use crate::fault::{Fault, Result, codes};
use crate::load::{load_data, load_entity};
use crate::value::{Array, Borrowed, Class, Dict, Kind, Record, Value, heap};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Constant {
    /// A value of a kind that is not counted.
    Scalar(Kind, u64),
    Text(Arc<str>),
    /// Other data, as canonical CBOR.
    Encoded(Arc<[u8]>),
    Entity(Hash),
    /// The one record of a class without fields.
    Bare(Arc<Class>),
    /// A record with these fields, and an array with these elements. The JIT reads their parts while
    /// it compiles.
    Record(Arc<Class>, Arc<[Constant]>),
    Array(Arc<[Constant]>),
    EmptyDict,
    /// The error that stands for a name outside the scope.
    Unbound(Arc<str>),
}

impl Constant {
    pub const NULL: Self = Self::Scalar(Kind::Null, 0);

    pub fn int(value: i64) -> Self {
        Self::Scalar(Kind::Int, value as u64)
    }

    /// The fields or the elements, if they are held one by one.
    pub fn parts(&self) -> Option<&Arc<[Self]>> {
        if let Self::Record(_, parts) | Self::Array(parts) = self { Some(parts) } else { None }
    }

    pub fn empty_array() -> Self {
        Self::from(&Data::Array(Vec::new()))
    }
}

impl From<&Data> for Constant {
    fn from(data: &Data) -> Self {
        match *data {
            Data::Null => Self::NULL,
            Data::Bool(value) => Self::Scalar(Kind::Bool, value.into()),
            Data::Int(value) => Self::int(value),
            Data::UInt(value) => Self::Scalar(Kind::UInt, value),
            Data::Float(value) => Self::Scalar(Kind::Float, value.to_bits()),
            Data::Text(ref text) => Self::Text(text.as_str().into()),
            _ => Self::Encoded(data.encode().into()),
        }
    }
}

#[expect(unsafe_code, reason = "constants outlive the evaluation that builds them")]
impl Code {
    /// The object lasts as long as the machine, and is never unique.
    ///
    /// ```compile_fail,E0308
    /// # use ribo_runtime::{code::{Code, Constant}, value::Borrowed};
    /// fn outlive(code: &mut Code, store: &dyn ribo_ir::Repository) -> Borrowed<'static> {
    ///     code.constant(store, &Constant::NULL).unwrap()
    /// }
    /// ```
    pub fn constant(&mut self, repository: &dyn Repository, constant: &Constant) -> Result<Value> {
        self.uncounted_constant(repository, constant).map(|value| value.owned())
    }

    /// For the interpreter, which keeps it between the evaluations of this machine alone.
    pub(crate) fn uncounted_constant(
        &mut self,
        repository: &dyn Repository,
        constant: &Constant,
    ) -> Result<Borrowed<'static>> {
        if let &Constant::Scalar(kind, bits) = constant {
            let value = Value::scalar(kind, bits);
            // SAFETY: a scalar refers to nothing.
            return Ok(unsafe { Borrowed::from_raw(value.kind(), value.bits()) });
        }
        if !self.constants.contains_key(constant) {
            // SAFETY: `build` makes its value from data alone, and the count is kept for good.
            let value = unsafe {
                let value = heap::build_constant(|| build(repository, constant))?;
                value.make_immortal();
                Borrowed::from_raw(value.kind(), value.into_bits())
            };
            if value.kind() == Kind::Map {
                self.schemas.insert(value.bits(), None);
            }
            self.constants.insert(constant.clone(), value);
        }
        let value = &self.constants[constant];
        // SAFETY: the value is never released, and is used only within this machine's evaluations.
        Ok(unsafe { Borrowed::from_raw(value.kind(), value.bits()) })
    }
}

fn build(repository: &dyn Repository, constant: &Constant) -> Result<Value> {
    match constant {
        &Constant::Scalar(kind, bits) => Ok(Value::scalar(kind, bits)),
        Constant::Text(text) => Value::text(text),
        Constant::Encoded(bytes) => load_data(
            &Data::decode(bytes)
                .map_err(|error| Fault::fatal(codes::INTERNAL_ERROR, error.to_string()))?,
        ),
        &Constant::Entity(hash) => load_entity(&repository.require(hash)?),
        Constant::Bare(class) => Ok(Record::new(class.intern()?, &mut [])?.into()),
        Constant::Record(class, fields) => {
            let fields = fields.iter().map(|field| build(repository, field));
            Ok(Record::new(class.intern()?, &mut fields.collect::<Result<Vec<_>>>()?)?.into())
        }
        Constant::Array(elements) => {
            Ok(Array::collect(elements.iter().map(|element| build(repository, element)))?.into())
        }
        Constant::EmptyDict => Ok(Dict::new()?.into()),
        Constant::Unbound(name) => Value::unbound(name),
    }
}
