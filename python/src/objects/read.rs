//! Drives the converter from a Python object.
//!
//! Reading an object may run Python code, which may change the objects around it. So each part is
//! held by a reference of its own while it is read.

use pyo3::buffer::{Element, PyUntypedBuffer};
use pyo3::prelude::*;
use pyo3::types::{
    PyBool, PyDate, PyDateAccess, PyDateTime, PyDict, PyFloat, PyInt, PyList, PyMapping, PyString,
    PyTuple, PyTzInfoAccess,
};
use pyo3::{ffi, intern};
use ribo_diagnostics::wording::quoted;
use ribo_runtime::convert::{ConvertError, Converted, Lookup, ObjectBuilder, Product, Ty, TyKind};
use ribo_runtime::limits::{self, Reservation};
use ribo_runtime::value::{Packed, Value};
use ribo_runtime::{ScalarKind, calendar};

use super::{MAX_DEPTH, OrRefuse, helpers, too_deep};
use crate::HEAP;
use crate::call::with_stack;

type Object<'py> = Bound<'py, PyAny>;

/// About what an element takes in the list that `tolist` makes.
const LISTED_BYTES: usize = 40;

#[inline]
pub fn read(object: &Object<'_>, ty: Ty<'_>) -> Converted {
    match (ty.kind, object.cast_exact::<PyDict>()) {
        (TyKind::Struct(product), Ok(dict))
            if let Some(record) = flat_struct(dict, product, ty) =>
        {
            Ok(record)
        }
        _ => part(object, ty, 0),
    }
}

#[inline(always)]
fn part(object: &Object<'_>, ty: Ty<'_>, depth: u32) -> Converted {
    scalar(object, ty).unwrap_or_else(|| compound(object, ty, depth + 1))
}

/// `None` unless it is of a built-in type without parts. Reading one runs no Python code.
#[inline(always)]
fn scalar(object: &Object<'_>, ty: Ty<'_>) -> Option<Converted> {
    Some(if let Ok(number) = object.cast_exact::<PyFloat>() {
        ty.float(number.value())
    } else if object.is_exact_instance_of::<PyInt>() {
        integer(object, ty)
    } else if let Ok(text) = object.cast_exact::<PyString>() {
        text.to_str().or_refuse(object.py()).and_then(|text| ty.text(text))
    } else if let Ok(flag) = object.cast_exact::<PyBool>() {
        ty.bool(flag.is_true())
    } else if object.is_none() {
        ty.null()
    } else {
        return None;
    })
}

/// The usual argument: a dict of scalars with exactly the struct's fields, in their order. For
/// anything else, errors included, this gives `None` and the converter's builder takes over.
#[inline]
fn flat_struct(dict: &Bound<'_, PyDict>, product: &Product, ty: Ty<'_>) -> Option<Value> {
    let mut slots = [const { Value::NULL }; 16];
    let slots = slots.get_mut(..product.fields.len()).filter(|it| it.len() == dict.len())?;
    let mut entries = entries(dict);
    for field in &product.fields {
        let (key, value) = entries.next()?;
        is_same(key.cast_exact::<PyString>().ok()?.to_str().ok()?, &field.name).then_some(())?;
        slots[field.slot] = scalar(&value, ty.part(field.ty))?.ok()?;
    }
    product.build(slots).ok()
}

/// A name is too short to be worth a call of `memcmp`.
#[inline(always)]
fn is_same(a: &str, b: &str) -> bool {
    fn ends<const N: usize>(text: &str) -> Option<(&[u8; N], &[u8; N])> {
        text.as_bytes().first_chunk().zip(text.as_bytes().last_chunk())
    }
    match a.len() {
        len if len != b.len() => false,
        4..=8 => ends::<4>(a) == ends(b),
        9..=16 => ends::<8>(a) == ends(b),
        _ => a == b,
    }
}

#[inline(always)]
fn integer(object: &Object<'_>, ty: Ty<'_>) -> Converted {
    #[inline(never)]
    fn large(object: &Object<'_>, ty: Ty<'_>) -> Converted {
        match object.extract::<i128>() {
            Ok(number) => ty.integer(number),
            Err(_) => ty.digits(&spelling(object, intern!(object.py(), "__repr__"))?),
        }
    }
    object.extract::<i64>().map_or_else(|_| large(object, ty), |number| ty.integer(number.into()))
}

#[inline(never)]
fn compound(object: &Object<'_>, ty: Ty<'_>, depth: u32) -> Converted {
    if depth > MAX_DEPTH {
        return Err(too_deep());
    }
    with_stack(|| {
        if let Ok(dict) = object.cast_exact::<PyDict>() {
            dictionary(dict, ty, depth)
        } else if object.is_exact_instance_of::<PyList>()
            || object.is_exact_instance_of::<PyTuple>()
        {
            sequence(object, ty, depth)
        } else {
            other(object, ty, depth)
        }
    })
}

fn dictionary(dict: &Bound<'_, PyDict>, ty: Ty<'_>, depth: u32) -> Converted {
    let read = |ty: Ty<'_>| {
        let mut builder = ty.object()?;
        entries(dict).try_for_each(|(key, value)| entry(&mut builder, &key, &value, depth))?;
        builder.finish()
    };
    match ty.tag_key() {
        None => read(ty),
        Some(key) => tagged(dict.get_item(key).or_refuse(dict.py())?, ty, depth, read),
    }
}

/// PyO3's own iterator panics if the dict changes meanwhile.
#[expect(unsafe_code, reason = "this is the C interface's way to go through a dict")]
fn entries<'py>(dict: &Bound<'py, PyDict>) -> impl Iterator<Item = (Object<'py>, Object<'py>)> {
    let (mut position, mut key, mut value) = (0, std::ptr::null_mut(), std::ptr::null_mut());
    // SAFETY: the thread has the GIL, the position is checked against the dict as it is now, and
    // the two objects get references before anything else runs.
    std::iter::from_fn(move || unsafe {
        let owned = |object| Bound::from_borrowed_ptr(dict.py(), object);
        (ffi::PyDict_Next(dict.as_ptr(), &mut position, &mut key, &mut value) != 0)
            .then(|| (owned(key), owned(value)))
    })
}

#[inline(always)]
fn entry(
    builder: &mut ObjectBuilder<'_>,
    key: &Object<'_>,
    value: &Object<'_>,
    depth: u32,
) -> Converted<()> {
    // A member of a `str` enum may stand for a variant by its name.
    let may_be_member = !key.is_exact_instance_of::<PyString>()
        && builder.key_type().is_some_and(|ty| matches!(ty.content().kind, TyKind::Enum(_)));
    let ty = match key.cast::<PyString>() {
        Ok(name) if !may_be_member => builder.key(name.to_str().or_refuse(key.py())?)?,
        _ => Some(other_key(builder, key, depth)?),
    };
    match ty {
        Some(ty) => builder.read(ty, |ty| part(value, ty, depth)),
        None => Ok(()),
    }
}

#[inline(never)]
fn other_key<'s>(
    builder: &mut ObjectBuilder<'s>,
    key: &Object<'_>,
    depth: u32,
) -> Converted<Ty<'s>> {
    let key = part(key, builder.key_type().unwrap_or(Ty::any(HEAP)), depth)?;
    builder.key_value(key)
}

/// `read` reads the whole object as the variant that `tag` names.
fn tagged(
    tag: Option<Object<'_>>,
    ty: Ty<'_>,
    depth: u32,
    read: impl FnOnce(Ty<'_>) -> Converted,
) -> Converted {
    let variant = match &tag {
        None => ty.tagged_variant(None),
        Some(tag) if let Ok(name) = tag.cast_exact::<PyString>() => {
            ty.tagged_variant(name.to_str().ok())
        }
        Some(tag) => {
            let tag = ConvertError::tolerate(part(tag, Ty::untyped(HEAP), depth))?;
            ty.variant_with_tag(&tag.unwrap_or_default())
        }
    };
    Ok(ty.wrap(read(variant?)?)?)
}

fn sequence(object: &Object<'_>, ty: Ty<'_>, depth: u32) -> Converted {
    let (py, mut list) = (object.py(), ty.list()?);
    for element in object.try_iter().or_refuse(py)? {
        let element = element.or_refuse(py)?;
        list.read(|ty| part(&element, ty, depth))?;
    }
    list.finish()
}

/// Any object but those of the built-in types that JSON has.
#[inline(never)]
fn other(object: &Object<'_>, ty: Ty<'_>, depth: u32) -> Converted {
    let py = object.py();
    let is_a = |class| object.is_instance(&helpers(py)?.getattr(class)?);
    let has = |name| object.hasattr(name).or_refuse(py);
    // Python code takes about this long.
    limits::work(1024)?;
    if let Ok(time) = object.cast::<PyDateTime>() {
        return datetime(time, ty);
    }
    if let Ok(date) = object.cast::<PyDate>() {
        let [month, day] = [date.get_month(), date.get_day()].map(u8::cast_signed);
        return ty.date(jiff::civil::date(date.get_year() as i16, month, day));
    }
    if let Ok(number) = object.cast::<PyFloat>() {
        return ty.float(number.value());
    }
    if object.is_instance_of::<PyString>() || object.is_instance_of::<PyInt>() {
        return text_or_integer(object, ty);
    }
    if is_a(intern!(py, "Decimal")).or_refuse(py)? {
        return ty.decimal_digits(&spelling(object, intern!(py, "__str__"))?);
    }
    if object.cast::<PyMapping>().is_ok() {
        let dict = py.get_type::<PyDict>().call1((object.call_method0("items").or_refuse(py)?,));
        return part(&dict.or_refuse(py)?, ty, depth);
    }
    if let TyKind::Struct(product) = ty.content().kind {
        return match helper(intern!(py, "record"), object)? {
            record if record.is(object) => attributes(object, product, ty, depth),
            record if record.is_none() => Err(wrong_class(object, ty)),
            record => part(&record, ty, depth),
        };
    }
    if let Some(key) = ty.tag_key() {
        return tagged(object.getattr_opt(key).or_refuse(py)?, ty, depth, |variant| {
            other(object, variant, depth)
        });
    }
    if has(intern!(py, "tolist"))? {
        return numpy(object, ty, depth);
    }
    let takes_names =
        matches!(ty.content().kind, TyKind::Untyped | TyKind::Json(_) | TyKind::Dict(_));
    let plain =
        helpers(py).and_then(|it| it.call_method1(intern!(py, "plain"), (object, takes_names)));
    match plain.or_refuse(py)? {
        plain if plain.is(object) => sequence(object, ty, depth),
        plain if plain.is(py.NotImplemented()) => Err(wrong_class(object, ty)),
        plain => part(&plain, ty, depth),
    }
}

/// An instance of a subclass of `str` or `int`, which may be a member of an enum.
fn text_or_integer(object: &Object<'_>, ty: Ty<'_>) -> Converted {
    let py = object.py();
    let value = |ty: Ty<'_>| match object.cast::<PyString>() {
        Ok(text) => ty.text(text.to_str().or_refuse(py)?),
        Err(_) => integer(object, ty),
    };
    match helper(intern!(py, "member_name"), object)?.cast::<PyString>() {
        Ok(name) => ty.member(name.to_str().or_refuse(py)?, value),
        Err(_) => value(ty),
    }
}

/// Each field is looked for under the name that data has for it, and then under the program's own.
/// If one is still missing, the object's other names are matched as a dict's keys are.
fn attributes(object: &Object<'_>, product: &Product, ty: Ty<'_>, depth: u32) -> Converted {
    let (py, mut builder, class) = (object.py(), ty.object()?, product.class.get());
    let get = |name: &str| {
        let value = object.getattr_opt(PyString::intern(py, name)).or_refuse(py)?;
        // A method, such as a named tuple's `count`, is no field.
        Ok::<_, ConvertError>(value.filter(|it| {
            !it.is_callable() || !it.hasattr(intern!(py, "__self__")).unwrap_or(false)
        }))
    };
    let mut used = Vec::with_capacity(product.fields.len());
    for field in &product.fields {
        for name in [&*field.name, &*class.fields[field.slot]] {
            if let Some(value) = get(name).map_err(|error| error.in_field(&field.name))?
                && let Some(ty) = builder.key(&field.name)?
            {
                builder.read(ty, |ty| part(&value, ty, depth))?;
                used.push(name);
                break;
            }
        }
    }
    if used.len() == product.fields.len() && !used.is_empty() {
        return builder.finish();
    }
    let names: Option<Vec<String>> =
        helper(intern!(py, "public_names"), object)?.extract().or_refuse(py)?;
    if names.is_none() && used.is_empty() {
        return Err(wrong_class(object, ty));
    }
    for name in names.iter().flatten().filter(|name| !used.contains(&name.as_str())) {
        // A property that no field wants is not run, though its name may be suggested.
        let value = match product.names.lookup(name) {
            Lookup::Ignored => Some(py.None().into_bound(py)),
            _ => get(name).map_err(|error| error.in_field(name))?,
        };
        if let Some(value) = value
            && let Some(ty) = builder.key(name)?
        {
            builder.read(ty, |ty| part(&value, ty, depth))?;
        }
    }
    builder.finish()
}

#[cold]
fn wrong_class(object: &Object<'_>, ty: Ty<'_>) -> ConvertError {
    match object.get_type().name().or_refuse(object.py()) {
        Ok(class) => {
            let found = format!("an object of the class {}", quoted(&class.to_string()));
            ConvertError::mismatch(ty, &found)
        }
        Err(error) => error,
    }
}

fn helper<'py>(name: &Bound<'py, PyString>, object: &Object<'py>) -> Converted<Object<'py>> {
    helpers(object.py()).and_then(|it| it.call_method1(name, (object,))).or_refuse(object.py())
}

fn datetime(time: &Bound<'_, PyDateTime>, ty: Ty<'_>) -> Converted {
    let py = time.py();
    let Some(zone) = time.get_tzinfo() else {
        // This is pandas' `NaT`.
        if time.ne(time).or_refuse(py)? {
            return ty.null();
        }
        let error = ConvertError::mismatch(ty, "a datetime without a time zone");
        return Err(match ty.scalar(ScalarKind::Date) {
            Some(_) => error.with_help("pass its `date()`"),
            None => error.with_help("give it a `tzinfo`"),
        });
    };
    let text = spelling(time, intern!(py, "isoformat"))?;
    let name = zone.getattr_opt(intern!(py, "key")).or_refuse(py)?;
    let name = name.as_ref().and_then(|name| name.cast::<PyString>().ok()?.to_str().ok());
    let written = name.zip(calendar::parse_time(&text));
    let in_zone = written.map(|(name, time)| ty.time(time.seconds, time.nanos, name));
    // A zone that ribo does not know leaves the time with its offset.
    in_zone.map_or(Ok(None), ConvertError::tolerate)?.map_or_else(|| ty.text(&text), Ok)
}

/// An array or a scalar of NumPy's, or of a library that imitates it.
fn numpy(object: &Object<'_>, ty: Ty<'_>, depth: u32) -> Converted {
    let py = object.py();
    // A masked array's buffer also shows what is masked.
    if let TyKind::Array(element) = ty.content().kind
        && !object.hasattr(intern!(py, "mask")).or_refuse(py)?
        && let Ok(buffer) = PyUntypedBuffer::get(object)
        && buffer.dimensions() == 1
        && let Some(array) = match ty.part(*element).kind {
            TyKind::Int => packed::<i64>(&buffer),
            TyKind::Float => packed::<f64>(&buffer),
            _ => None,
        }
    {
        return Ok(ty.wrap(array?)?);
    }
    let size = object.getattr_opt(intern!(py, "size")).or_refuse(py)?;
    let size = size.and_then(|size| size.extract::<usize>().ok()).unwrap_or(0);
    let _list = Reservation::new(size.saturating_mul(LISTED_BYTES).min(usize::MAX / 2))?;
    part(&helper(intern!(py, "listed"), object)?, ty, depth)
}

/// `None` unless the buffer holds `T`s one after another.
#[expect(unsafe_code, reason = "the buffer is copied as a whole")]
fn packed<T: Element + Packed>(buffer: &PyUntypedBuffer) -> Option<Converted> {
    // PyO3 takes a format with the other byte order for this one.
    buffer.format().to_bytes().iter().all(|byte| !b">!".contains(byte)).then_some(())?;
    let numbers = buffer.as_typed::<T>().ok()?.as_slice_ptr()?;
    // SAFETY: the buffer stays where it is while it is exported, and it is only copied. Any bits are
    // a number, whoever else writes to it meanwhile.
    let numbers = unsafe { numbers.as_ref() };
    Some(HEAP.packed(numbers).map(Into::into).map_err(Into::into))
}

fn spelling(object: &Object<'_>, method: &Bound<'_, PyString>) -> Converted<String> {
    object.call_method0(method).and_then(|text| text.extract()).or_refuse(object.py())
}
