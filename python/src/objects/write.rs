//! Makes a Python object from a view of a value.

use pyo3::prelude::*;
use pyo3::types::{
    PyBool, PyBytes, PyDate, PyDict, PyFloat, PyFrozenSet, PyList, PySet, PyString, PyTuple,
};
use pyo3::{IntoPyObjectExt, intern};
use ribo_data::{Shown, View};
use ribo_runtime::Scalar;
use ribo_runtime::convert::{Converted, TUPLE, TyKind};
use ribo_runtime::value::{Family, Record};

use super::{MAX_DEPTH, OrRefuse, helpers, too_deep};
use crate::call::with_stack;
use crate::charge::Charge;

type Object<'py> = Bound<'py, PyAny>;

/// About what a Python object takes with the reference to it, besides its text.
const OBJECT_BYTES: usize = 40;

pub struct Writer<'py> {
    py: Python<'py>,
    charge: Charge,
    depth: u32,
    /// Whether the object will be a key or a set's item, and so must be hashable.
    is_key: bool,
}

impl<'py> Writer<'py> {
    #[inline]
    pub fn new(py: Python<'py>) -> Self {
        Self { py, charge: Charge::default(), depth: 0, is_key: false }
    }

    #[inline]
    pub fn write(&mut self, view: &View<'_>) -> Converted<Object<'py>> {
        self.charge.add(OBJECT_BYTES)?;
        match view.scalar() {
            Some(scalar) => self.shown(scalar),
            None if self.depth == MAX_DEPTH => Err(too_deep()),
            None => {
                self.depth += 1;
                let object = with_stack(|| self.compound(view));
                self.depth -= 1;
                object
            }
        }
    }

    /// Tells apart what JSON would show alike: tuples and sets from arrays, and dates from texts.
    fn compound(&mut self, view: &View<'_>) -> Converted<Object<'py>> {
        let py = self.py;
        if let Some(content) = view.inside_some()? {
            return self.write(&content);
        }
        let record = view.value().as_record();
        if let Some(scalar) = record.and_then(Scalar::of) {
            return self.scalar(&scalar);
        }
        match view.show()? {
            Shown::List(items) if matches!(view.ty().kind, TyKind::Set(_)) => {
                let items = self.as_key(|this| this.all(items))?;
                match self.is_key {
                    true => PyFrozenSet::new(py, items).map(Bound::into_any),
                    false => PySet::new(py, items).map(Bound::into_any),
                }
                .or_refuse(py)
            }
            Shown::List(parts) if record.is_some_and(is_tuple) => {
                Ok(PyTuple::new(py, self.all(parts)?).or_refuse(py)?.into_any())
            }
            shown => self.shown(shown),
        }
    }

    #[inline(always)]
    fn shown(&mut self, shown: Shown<'_>) -> Converted<Object<'py>> {
        let py = self.py;
        match shown {
            Shown::Null => Ok(py.None().into_bound(py)),
            Shown::Bool(flag) => Ok(PyBool::new(py, flag).to_owned().into_any()),
            Shown::Int(number) => number.into_bound_py_any(py).or_refuse(py),
            Shown::UInt(number) => number.into_bound_py_any(py).or_refuse(py),
            Shown::Float(number) => Ok(PyFloat::new(py, number).into_any()),
            Shown::Decimal(digits) => self.helper(intern!(py, "Decimal"), (digits,)),
            Shown::String(value) => match (value.as_text(), value.as_bytes().unwrap_or_default()) {
                (Some(text), _) => self.text(text),
                (None, bytes) => {
                    self.charge.add(bytes.len())?;
                    Ok(PyBytes::new(py, bytes).into_any())
                }
            },
            Shown::List(elements) => self.list(elements),
            Shown::Object(fields) => self
                .dict(fields, |this, (name, value)| Ok([this.text(&name)?, this.write(&value)?])),
            Shown::Pairs(pairs) => self.dict(pairs, |this, [key, value]| {
                Ok([this.as_key(|this| this.write(&key))?, this.write(&value)?])
            }),
            Shown::Variant { name, payload, .. } if payload.is_empty() => self.text(&name),
            Shown::Variant { name, payload, .. } => self
                .dict([payload].into_iter(), |this, payload| {
                    Ok([this.text(&name)?, this.list(payload.into_iter())?])
                }),
        }
    }

    fn scalar(&mut self, scalar: &Scalar) -> Converted<Object<'py>> {
        let py = self.py;
        match scalar {
            Scalar::Decimal(_) => self.shown(Shown::Decimal(scalar.spelling()?)),
            Scalar::Date(ymd) => {
                let date = PyDate::new(
                    py,
                    (ymd / 10_000) as i32,
                    (ymd / 100 % 100) as u8,
                    (ymd % 100) as u8,
                );
                Ok(date.or_refuse(py)?.into_any())
            }
            Scalar::Time { zone, .. } => {
                self.helper(intern!(py, "time"), (scalar.spelling()?, &**zone))
            }
            Scalar::Regex(pattern) => self.text(pattern),
        }
    }

    fn text(&mut self, text: &str) -> Converted<Object<'py>> {
        self.charge.add(OBJECT_BYTES + text.len())?;
        Ok(PyString::new(self.py, text).into_any())
    }

    fn all<'v>(&mut self, parts: impl Iterator<Item = View<'v>>) -> Converted<Vec<Object<'py>>> {
        let written = |(index, part)| self.write(&part).map_err(|it| it.in_element(index));
        parts.enumerate().map(written).collect()
    }

    fn list<'v>(&mut self, elements: impl Iterator<Item = View<'v>>) -> Converted<Object<'py>> {
        let elements = self.all(elements)?;
        match self.is_key {
            true => PyTuple::new(self.py, elements).map(Bound::into_any),
            false => PyList::new(self.py, elements).map(Bound::into_any),
        }
        .or_refuse(self.py)
    }

    fn dict<E>(
        &mut self,
        entries: impl Iterator<Item = E>,
        mut write: impl FnMut(&mut Self, E) -> Converted<[Object<'py>; 2]>,
    ) -> Converted<Object<'py>> {
        self.charge.add(4 * OBJECT_BYTES)?;
        let dict = PyDict::new(self.py);
        for entry in entries {
            let [key, value] = write(self, entry)?;
            dict.set_item(key, value).or_refuse(self.py)?;
        }
        if self.is_key {
            self.helper(intern!(self.py, "Key"), (dict,))
        } else {
            Ok(dict.into_any())
        }
    }

    fn as_key<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.is_key, true);
        let written = write(self);
        self.is_key = before;
        written
    }

    fn helper(
        &self,
        name: &Bound<'py, PyString>,
        arguments: impl pyo3::call::PyCallArgs<'py>,
    ) -> Converted<Object<'py>> {
        helpers(self.py).and_then(|it| it.call_method1(name, arguments)).or_refuse(self.py)
    }
}

fn is_tuple(record: &Record) -> bool {
    matches!(&record.class().family, Family::Entity { type_name, .. } if &**type_name == TUPLE)
}
