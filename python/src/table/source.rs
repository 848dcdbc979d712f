//! Reads the columns that a function uses from an Arrow C stream.
//!
//! Arrow's own reader imports every column, so one that it cannot import would spoil the table
//! even if it is unused. It also forgets which whole rows are null.

#![expect(unsafe_code, reason = "a stream and its arrays come as C structs")]

use std::ffi::{CStr, c_int, c_void};
use std::fmt::Display;
use std::{mem, ptr};

use arrow_array::StructArray;
use arrow_array::ffi::{FFI_ArrowArray, from_ffi_and_data_type};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_schema::ffi::FFI_ArrowSchema;
use arrow_schema::{DataType, Field, Fields, Schema, SchemaRef};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use ribo::Error;
use ribo_diagnostics::wording::quoted;

use super::stream::STREAM;
use crate::error::checked;

type Callback<T> = unsafe extern "C" fn(*mut FFI_ArrowArrayStream, *mut T) -> c_int;

pub struct Source {
    stream: FFI_ArrowArrayStream,
    schema: FFI_ArrowSchema,
    /// The positions of the columns that a batch has, and their fields.
    selected: (Vec<usize>, Fields),
}

/// The C interface's `ArrowArray`, whose fields [`FFI_ArrowArray`] keeps private.
#[repr(C)]
#[derive(Clone, Copy)]
struct RawArray {
    length: i64,
    null_count: i64,
    offset: i64,
    n_buffers: i64,
    n_children: i64,
    buffers: *mut *const c_void,
    children: *mut *mut RawArray,
    dictionary: *mut RawArray,
    release: Option<unsafe extern "C" fn(*mut RawArray)>,
    private_data: *mut c_void,
}

/// What an array of some of a batch's columns owns.
struct Projection {
    _batch: FFI_ArrowArray,
    columns: Vec<*mut RawArray>,
}

impl Source {
    pub fn import(capsule: &Bound<'_, PyCapsule>) -> PyResult<Self> {
        let pointer = capsule.pointer_checked(Some(STREAM))?;
        // SAFETY: a capsule of this name holds a stream, which its receiver moves out.
        let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.as_ptr().cast()) };
        checked(capsule.py(), capsule.py().detach(|| Self::new(stream)))
    }

    fn new(mut stream: FFI_ArrowArrayStream) -> Result<Self, Error> {
        let get_schema = stream.get_schema();
        let schema = request(&mut stream, get_schema, FFI_ArrowSchema::empty())?;
        if schema.format() != "+s" {
            return Err(Error::input("expected a table, found a single column"));
        }
        Ok(Self { stream, schema, selected: Default::default() })
    }

    /// A column of a type that Arrow does not define appears as null, and cannot be selected.
    pub fn schema(&self) -> SchemaRef {
        let field = |column: &FFI_ArrowSchema| {
            let data_type = DataType::try_from(column).unwrap_or(DataType::Null);
            Field::new(column.name().unwrap_or_default(), data_type, true)
        };
        Schema::new(Fields::from_iter(self.schema.children().map(field))).into()
    }

    /// Makes each batch have the columns at these positions.
    pub fn select(&mut self, positions: Vec<usize>) -> Result<(), Error> {
        let field = |&position: &usize| {
            let column = self.schema.child(position);
            let name = quoted(column.name().unwrap_or_default());
            Field::try_from(column).map_err(|error| unreadable(format!("column {name}: {error}")))
        };
        let fields = positions.iter().map(field).collect::<Result<_, _>>()?;
        self.selected = (positions, fields);
        Ok(())
    }

    pub fn next_batch(&mut self) -> Result<Option<StructArray>, Error> {
        let get_next = self.stream.get_next();
        let batch = request(&mut self.stream, get_next, FFI_ArrowArray::empty())?;
        if batch.is_released() {
            return Ok(None);
        }
        if batch.num_children() != self.schema.children().count() {
            return Err(unreadable("a batch does not have the columns of the schema"));
        }
        let data_type = DataType::Struct(self.selected.1.clone());
        // SAFETY: a stream's arrays are of its schema, from which these fields were taken.
        let data = unsafe { from_ffi_and_data_type(self.project(batch), data_type) };
        Ok(Some(data.map_err(unreadable)?.into()))
    }

    /// An array with only the selected columns, which keeps the whole batch until it is released.
    ///
    /// # Safety
    /// `batch` is of the stream's schema.
    unsafe fn project(&self, batch: FFI_ArrowArray) -> FFI_ArrowArray {
        unsafe extern "C" fn release(array: *mut RawArray) {
            // SAFETY: it is the array that is made below, and that is released once.
            unsafe {
                drop(Box::from_raw((*array).private_data.cast::<Projection>()));
                (*array).release = None;
            }
        }
        // SAFETY: both types are the interface's struct, and the batch has a child for each column.
        unsafe {
            let whole = ptr::from_ref(&batch).cast::<RawArray>().read();
            let column = |&position: &usize| {
                let column = whole.children.add(position).read();
                drop_null_buffers(column, self.schema.child(position));
                column
            };
            let columns = self.selected.0.iter().map(column).collect();
            let owned = Box::into_raw(Box::new(Projection { _batch: batch, columns }));
            mem::transmute::<RawArray, FFI_ArrowArray>(RawArray {
                n_children: self.selected.0.len() as i64,
                children: (*owned).columns.as_mut_ptr(),
                release: Some(release),
                private_data: owned.cast(),
                ..whole
            })
        }
    }
}

/// An array of the null type has no buffers. Polars gives it one, which Arrow's import refuses.
///
/// # Safety
/// `array` is null or valid, and nothing else uses it.
unsafe fn drop_null_buffers(array: *mut RawArray, schema: &FFI_ArrowSchema) {
    // SAFETY: the caller's promise, which also holds for the array's children and its dictionary.
    ribo_stack::recurse(|| unsafe {
        let Some(array) = array.as_mut() else { return };
        if schema.format() == "n" {
            array.n_buffers = 0;
        }
        for (position, child) in (0..array.n_children as usize).zip(schema.children()) {
            drop_null_buffers(array.children.add(position).read(), child);
        }
        if let Some(values) = schema.dictionary() {
            drop_null_buffers(array.dictionary, values);
        }
    });
}

/// Has one of the stream's own callbacks fill in `out`.
fn request<T>(
    stream: &mut FFI_ArrowArrayStream,
    callback: Option<Callback<T>>,
    mut out: T,
) -> Result<T, Error> {
    let callback = callback.filter(|_| stream.release().is_some());
    let callback = callback.ok_or_else(|| unreadable("its stream has been read already"))?;
    // SAFETY: the stream is not released. It is asked for an error only after one, and the text
    // lasts until its next call.
    unsafe {
        let code = callback(stream, &raw mut out);
        if code == 0 {
            return Ok(out);
        }
        Err(match stream.get_last_error().map(|get| get(stream)).filter(|it| !it.is_null()) {
            Some(message) => unreadable(CStr::from_ptr(message).to_string_lossy()),
            None => unreadable(std::io::Error::from_raw_os_error(code)),
        })
    }
}

fn unreadable(cause: impl Display) -> Error {
    Error::input(format!("cannot read the table: {cause}"))
}
