//! The permission to make values, which keeps the safe API sound.

use std::sync::Arc;

use ribo_ir::{Data, Entity};

use crate::fault::{Fault, Result};
use crate::load::{load_data, load_entity};
use crate::value::{Array, ClassId, Dict, Packed, Record, RecordBuilder, Text, Value};

/// Permission to make values, and to enter an evaluation in which they can be made.
///
/// A [`Value`] points into the heap of its evaluation, but has no lifetime that says so. Code that
/// held one could keep it in a thread-local, and read freed memory later. A host's code runs in the
/// middle of an evaluation, as its handlers, its printing and its serde impls do. It must therefore
/// have no way to come by a value, and without this permission it has none:
///
/// ```compile_fail,E0624
/// let kept = ribo_runtime::value::Value::text("a text in the current heap");
/// ```
/// ```compile_fail,E0624
/// let kept = ribo_runtime::value::Array::empty();
/// ```
/// ```compile_fail,E0425
/// let kept = ribo_runtime::load_data(&ribo_ir::Data::Null);
/// ```
/// ```compile_fail,E0061
/// let kept = ribo_runtime::convert::Ty::any().text("a text in the current heap");
/// ```
/// ```compile_fail,E0133
/// let access = ribo_runtime::HeapAccess::new();
/// ```
///
/// Each crate that works on values has it as a private constant.
#[derive(Clone, Copy)]
pub struct HeapAccess(());

impl HeapAccess {
    pub(crate) const RUNTIME: Self = Self(());

    /// # Safety
    /// The holder keeps every value within the evaluation that made it, and every schema within its
    /// machine. It gives neither those nor this permission to code that has not promised the same.
    /// It makes and changes a dict's record only through [`Dict`].
    #[expect(unsafe_code, reason = "no type says which evaluation a value belongs to")]
    pub const unsafe fn new() -> Self {
        Self(())
    }

    #[inline]
    pub fn text(self, text: &str) -> Result<Value> {
        Value::text(text)
    }

    /// Joins `parts`, whose lengths add up to `len`.
    pub fn joined<'a>(self, len: usize, parts: impl IntoIterator<Item = &'a str>) -> Result<Text> {
        Text::from_parts(len, parts)
    }

    pub fn bytes(self, bytes: &[u8]) -> Result<Value> {
        Value::bytes(bytes)
    }

    pub fn array(self, values: impl IntoIterator<Item = Result<Value>>) -> Result<Array> {
        Array::collect(values)
    }

    pub fn packed<T: Packed>(self, elements: &[T]) -> Result<Array> {
        Array::from_slice(elements)
    }

    pub fn dict(self) -> Result<Dict> {
        Dict::new()
    }

    /// Moves `fields` into a new record.
    ///
    /// # Panics
    /// If there is not one value for each field of the class.
    #[inline]
    pub fn record(self, class: ClassId, fields: &mut [Value]) -> Result<Record> {
        Record::new(class, fields)
    }

    /// `None` if the class has had no record yet, or has no fields or very many.
    #[inline]
    pub fn record_builder(self, class: ClassId) -> Result<Option<RecordBuilder>> {
        RecordBuilder::new(class)
    }

    /// `fields` are in key order.
    pub fn entity(
        self,
        type_name: &str,
        fields: impl IntoIterator<Item = (Arc<str>, Value)>,
    ) -> Result<Value> {
        Value::entity(type_name, fields)
    }

    pub fn error(self, fault: &Fault) -> Result<Value> {
        Value::error(fault)
    }

    pub fn load_data(self, data: &Data) -> Result<Value> {
        load_data(data)
    }

    /// A stored error comes back as an error value, which the caller raises or contains.
    pub fn load_entity(self, entity: &Entity) -> Result<Value> {
        load_entity(entity)
    }
}
