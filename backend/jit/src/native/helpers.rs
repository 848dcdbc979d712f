//! The runtime functions that native code calls. Each only converts its arguments, and calls the
//! runtime's one definition of the operation.
//!
//! Every helper trusts its caller, which is generated code: the context is the live one, and each
//! payload is of the kind that goes with it. A helper that gives a reference gives zero on failure,
//! with the fault in the context.

use std::ptr;
use std::slice;

use ribo_runtime::LinearMemory;
use ribo_runtime::interpreter::open_closure;
use ribo_runtime::library;
use ribo_runtime::library::{bad_place, bad_range};
use ribo_runtime::limits;
use ribo_runtime::operation::checked::checked;
use ribo_runtime::operation::{Operation, collection, index_out_of_range, number, rows};
use ribo_runtime::value::Dict;
use ribo_runtime::value::object::Storage;
use ribo_runtime::value::{Borrowed, ClassId, Kind, Value, object};
use ribo_runtime::{Evaluation, Fault, Location, Result};

use super::{Context, MemoSlot, Status};
use crate::HEAP;
use crate::image::{Exit, Helper};
use crate::mir::Failure;

impl Helper {
    pub fn address(self) -> u64 {
        let function = match self {
            Self::Allocate => allocate as *const (),
            Self::Free => free as _,
            Self::CopyRecord => copy_record as _,
            Self::Reserve => reserve as _,
            Self::Slice => slice as _,
            Self::Range => range as _,
            Self::Repeat => repeat as _,
            Self::Append => append as _,
            Self::InsertWords => insert_words as _,
            Self::RemoveWords => remove_words as _,
            Self::RemoveKey => remove_key as _,
            Self::Bytes => bytes as _,
            Self::Construct => construct as _,
            Self::FieldKind => field_kind as _,
            Self::Equal => equal as _,
            Self::TextOrder => text_order as _,
            Self::TextConcat => text_concat as _,
            Self::TextJoin => text_join as _,
            Self::DictFind => dict_find as _,
            Self::DictPut => dict_put as _,
            Self::Library(operation) => library::entry_point(operation)
                .expect("only an operation with an entry point is linked"),
            Self::Execute => execute as _,
            Self::NextRow => next_row as _,
            Self::Prepare => prepare as _,
            Self::Interpret => interpret as _,
            Self::StoreMemo => store_memo as _,
            Self::Refuel => refuel as _,
            Self::Steps => steps as _,
            Self::Report => report as _,
            Self::Contain => contain as _,
        };
        function.expose_provenance() as u64
    }
}

impl Context {
    fn fail(&mut self, fault: Fault) -> Status {
        let status = if fault.is_containable() { Status::Failed } else { Status::Stopped };
        self.fault = Some(fault);
        status
    }

    /// Leaves a value in the first two words of the scratch space, or keeps the fault.
    #[inline]
    fn deliver(&mut self, result: Result<Value>) -> Status {
        match result {
            Ok(value) => {
                self.scratch[0] = value.kind() as u64;
                self.scratch[1] = value.into_bits();
                Status::Ok
            }
            Err(fault) => self.fail(fault),
        }
    }

    /// Gives the result, or stores the fault in the context and gives `failed`.
    #[inline]
    fn or<T>(&mut self, failed: T, result: Result<T>) -> T {
        result.unwrap_or_else(|fault| {
            self.fail(fault);
            failed
        })
    }

    #[inline]
    fn reference(&mut self, result: Result<impl Into<Value>>) -> u64 {
        self.or(0, result.map(|value| value.into().into_bits()))
    }

    /// Lends the evaluation, with its meter up to date.
    #[inline]
    fn metered<T>(&mut self, action: impl FnOnce(&mut Evaluation<'_>) -> T) -> T {
        // SAFETY: `enter` lent the evaluation to the context for as long as native code runs.
        let evaluation = unsafe { &mut *self.evaluation };
        evaluation.meter.fuel = self.fuel;
        let result = action(evaluation);
        self.fuel = evaluation.meter.fuel;
        result
    }
}

/// Takes over a reference from native code, as the view for its kind.
///
/// # Safety
/// As for [`Value::from_raw`].
#[inline]
unsafe fn owned<T>(kind: Kind, bits: u64, view: fn(Value) -> std::result::Result<T, Value>) -> T {
    // SAFETY: the caller's promise, and each view is asked only of its own kind.
    unsafe { view(Value::from_raw(kind, bits)).unwrap_unchecked() }
}

/// # Safety
/// As for [`Borrowed::from_raw`], and the kind is a record's or a text's as `view` asks.
#[inline]
unsafe fn lent<T, R>(
    kind: Kind,
    bits: u64,
    view: fn(&Value) -> Option<&T>,
    action: impl FnOnce(&T) -> R,
) -> R {
    // SAFETY: the caller's promise.
    unsafe { action(view(&Borrowed::from_raw(kind, bits)).unwrap_unchecked()) }
}

fn kind(number: u64) -> Kind {
    Kind::ALL[number as usize]
}

unsafe extern "C" fn allocate(context: &mut Context, size: usize) -> u64 {
    // SAFETY: native code asks for the size of the object that it then writes.
    context.or(0, unsafe { object::allocate_cell(size) })
}

unsafe extern "C" fn free(_: &mut Context, object: u64) {
    // SAFETY: native code has just dropped the last count.
    unsafe { object::free(object) }
}

unsafe extern "C" fn copy_record(context: &mut Context, record: u64) -> u64 {
    // SAFETY: native code gives up its count. Any kind of record is copied alike.
    let mut record = unsafe { owned(Kind::Entity, record, Value::into_record) };
    context.reference(record.make_unique().map(|()| record))
}

unsafe extern "C" fn reserve(context: &mut Context, array: u64, storage: u64, total: usize) -> u64 {
    // SAFETY: native code gives up its count, and passes the number of a storage.
    let (mut array, storage) = unsafe {
        (owned(Kind::Array, array, Value::into_array), Storage::from_number(storage as u32))
    };
    context.reference(array.prepare(storage, total).map(|()| array))
}

unsafe extern "C" fn slice(context: &mut Context, array: u64, from: usize, to: usize) -> u64 {
    // SAFETY: native code gives up its count.
    let mut array = unsafe { owned(Kind::Array, array, Value::into_array) };
    context.reference(array.keep(from..to).map(|()| array))
}

extern "C" fn range(context: &mut Context, len: i64) -> u64 {
    context.reference(collection::range(&len.into()))
}

unsafe extern "C" fn repeat(context: &mut Context, len: i64, value_kind: u64, bits: u64) -> u64 {
    // SAFETY: the value is alive.
    let value = unsafe { Borrowed::from_raw(kind(value_kind), bits) };
    context.reference(collection::repeat(&len.into(), &value))
}

unsafe extern "C" fn append(context: &mut Context, left: u64, right: u64) -> u64 {
    // SAFETY: native code gives up its count of the left, and holds another of the right.
    context.reference(unsafe {
        let left = owned(Kind::Array, left, Value::into_array);
        lent(Kind::Array, right, Value::as_array, |right| collection::append_to(left, right))
    })
}

unsafe extern "C" fn insert_words(
    context: &mut Context,
    array: u64,
    index: usize,
    row: u64,
) -> u64 {
    // SAFETY: native code gives up its count of the array, and holds one of the row.
    context.reference(unsafe {
        let array = owned(Kind::Array, array, Value::into_array);
        lent(Kind::Array, row, Value::as_array, |row| rows::insert(array, index, row))
    })
}

unsafe extern "C" fn remove_words(
    context: &mut Context,
    array: u64,
    index: usize,
    count: usize,
) -> u64 {
    // SAFETY: native code gives up its count.
    let array = unsafe { owned(Kind::Array, array, Value::into_array) };
    context.reference(rows::remove(array, index, count))
}

unsafe extern "C" fn remove_key(
    context: &mut Context,
    dict: u64,
    key: *const Value,
    words: usize,
) -> u64 {
    // SAFETY: native code gives up its count of the dict, and has laid out the key.
    let (dict, key) =
        unsafe { (Value::from_raw(Kind::Entity, dict), slice::from_raw_parts(key, words)) };
    context.reference(Dict::try_from(dict).and_then(|dict| dict.without_words(key)))
}

unsafe extern "C" fn bytes(context: &mut Context, text: u64) -> u64 {
    // SAFETY: the text is alive.
    context.reference(unsafe { lent(Kind::Text, text, Value::as_text, rows::bytes) })
}

unsafe extern "C" fn construct(
    context: &mut Context,
    class: u64,
    fields: *mut Value,
    count: usize,
) -> u64 {
    // SAFETY: native code has laid out the fields, and gives up their counts.
    context.reference(HEAP.record(ClassId::from_u32(class as u32), unsafe {
        slice::from_raw_parts_mut(fields, count)
    }))
}

unsafe extern "C" fn field_kind(record: u64, slot: usize) -> u64 {
    // SAFETY: the record is alive.
    unsafe { lent(Kind::Entity, record, Value::as_record, |record| record.at(slot).kind() as u64) }
}

/// 1 or 0, and 2 on failure.
unsafe extern "C" fn equal(
    context: &mut Context,
    left_kind: u64,
    left: u64,
    right_kind: u64,
    right: u64,
) -> u64 {
    // SAFETY: both values are alive.
    let (left, right) = unsafe {
        (Borrowed::from_raw(kind(left_kind), left), Borrowed::from_raw(kind(right_kind), right))
    };
    context.or(2, ribo_runtime::equal(&left, &right).map(u64::from))
}

/// -1, 0 or 1, and 2 on failure.
unsafe extern "C" fn text_order(context: &mut Context, left: u64, right: u64) -> i64 {
    // SAFETY: both texts are alive.
    let order = unsafe {
        lent(Kind::Text, left, Value::as_text, |left| {
            lent(Kind::Text, right, Value::as_text, |right| left.order(right))
        })
    };
    context.or(2, order.map(|order| order as i64))
}

unsafe extern "C" fn text_concat(context: &mut Context, left: u64, right: u64) -> u64 {
    // SAFETY: native code gives up its count of the left, and holds another of the right.
    let result = unsafe {
        let left = owned(Kind::Text, left, Value::into_text);
        lent(Kind::Text, right, Value::as_text, |right| library::concat(left, right))
    };
    context.reference(result)
}

unsafe extern "C" fn text_join(
    context: &mut Context,
    left: u64,
    parts: *const Value,
    count: usize,
) -> u64 {
    // SAFETY: native code gives up its count of the left, and has laid out and lends the parts.
    let (left, parts) =
        unsafe { (owned(Kind::Text, left, Value::into_text), slice::from_raw_parts(parts, count)) };
    context.reference(library::interpolate(left, parts))
}

/// The slot, or else the complement of the key's hash. On failure it is the least integer.
unsafe extern "C" fn dict_find(context: &mut Context, dict: u64, key_kind: u64, key: u64) -> i64 {
    // SAFETY: the dict and the key are alive.
    let location = unsafe {
        let key = Borrowed::from_raw(kind(key_kind), key);
        lent(Kind::Entity, dict, |dict| dict.as_record()?.as_dict(), |dict| dict.locate(&key))
    };
    let number = |location| match location {
        Location::Slot(slot) => slot as i64,
        Location::Missing { hash } => !i64::from(hash),
    };
    context.or(i64::MIN, location.map(number))
}

/// The `count` values at `entry` are the key, or the words of a flat one, and then the value.
unsafe extern "C" fn dict_put(
    context: &mut Context,
    dict: u64,
    slot: i64,
    entry: *const Value,
    count: usize,
) -> u64 {
    // SAFETY: native code gives up its counts of the dict and the value, and lends the key.
    let (dict, key, value) = unsafe {
        let key = slice::from_raw_parts(entry, count - 1);
        (Value::from_raw(Kind::Entity, dict), key, ptr::read(entry.add(key.len())))
    };
    let location =
        usize::try_from(slot).map_or(Location::Missing { hash: !slot as u32 }, Location::Slot);
    context.reference(Dict::try_from(dict).and_then(|dict| dict.with_at(location, key, value)))
}

/// Leaves the result in the first two words of the scratch space.
unsafe extern "C" fn execute(
    context: &mut Context,
    operation: &Operation,
    args: *mut Value,
    count: usize,
) -> Status {
    // SAFETY: native code has laid out the arguments, and gives up the counts of those consumed.
    // The rest are given one here, so that all can be dropped.
    let result = unsafe {
        let args = slice::from_raw_parts_mut(args, count);
        let lent = args
            .iter()
            .enumerate()
            .filter(|&(index, arg)| arg.is_object() && !operation.consumes(index));
        lent.for_each(|(_, arg)| _ = arg.clone().into_bits());
        let result = context.metered(|evaluation| operation.execute(evaluation, args));
        ptr::drop_in_place(args);
        result
    };
    context.deliver(result)
}

/// Leaves the address of the row's leaves, or zero, as [`execute`] leaves its result.
unsafe extern "C" fn next_row(context: &mut Context, parameter: i64, descriptor: u64) -> Status {
    // SAFETY: the descriptor is a constant, and a map. The evaluation is lent to the context.
    let (descriptor, evaluation) =
        unsafe { (Borrowed::from_raw(Kind::Map, descriptor), &mut *context.evaluation) };
    evaluation.meter.fuel = context.fuel;
    let has_row = library::next_leaves(evaluation, parameter, &descriptor, &mut context.leaves);
    context.fuel = evaluation.meter.fuel;
    // SAFETY: native code takes over the count of each.
    unsafe { context.leaves.set_len(0) };
    let address = context.leaves.as_ptr().expose_provenance();
    context.deliver(has_row.map(|has_row| if has_row { address } else { 0 }.into()))
}

/// The address of an entry for calling the first value with the others, or zero.
unsafe extern "C" fn prepare(
    context: &mut Context,
    values: *mut Value,
    count: usize,
    is_caught: u64,
) -> u64 {
    // SAFETY: native code gives up the values. The JIT is lent to the context, and loading more
    // code moves none that is running.
    let (closure, mut args, jit) = unsafe {
        (
            values.read(),
            Vec::from_iter((1..count).map(|index| values.add(index).read())),
            &mut *context.jit,
        )
    };
    let found = context.metered(|evaluation| {
        let function = open_closure(evaluation, closure, &mut args)?;
        Ok((function, jit.entry_for_call(evaluation, function, &args, is_caught != 0)?))
    });
    context.stage(args.into_iter());
    let entry = found.map(|(function, entry)| {
        context.callee = Some(function);
        entry.unwrap_or(context.interpret_stub)
    });
    context.or(0, entry)
}

/// Runs the call that [`prepare`] found no code for, and leaves its result as [`execute`] does.
extern "C" fn interpret(context: &mut Context, depth: i64) -> Status {
    let (function, args) = (context.callee.expect("a call was prepared"), context.unstage());
    // SAFETY: the JIT is lent to the context.
    let jit = unsafe { &mut *context.jit };
    let result = context.metered(|evaluation| jit.interpret(evaluation, function, args, depth));
    context.deliver(result)
}

unsafe extern "C" fn store_memo(
    context: &mut Context,
    cell: *mut MemoSlot,
    value_kind: u64,
    bits: u64,
    steps: u64,
) {
    // SAFETY: native code gives up its count. The cell is one of the JIT's, which outlives the
    // call.
    unsafe {
        *cell = MemoSlot { is_known: true, steps, value: Value::from_raw(kind(value_kind), bits) };
        (*context.jit).memo_table().filled.push(cell);
    }
}

/// Tests the step budget and the clock. Gives one, or zero on failure.
extern "C" fn refuel(context: &mut Context) -> u64 {
    let refuelled = context.metered(|evaluation| evaluation.meter.refuel());
    context.or(0, refuelled.map(|()| 1))
}

extern "C" fn steps(context: &mut Context) -> u64 {
    context.metered(|evaluation| evaluation.meter.steps())
}

/// Notes a failure at the exit whose number is in the scratch space, followed by its details.
#[expect(clippy::borrowed_box, reason = "native code passes one word")]
extern "C" fn report(context: &mut Context, exits: &Box<[u8]>) -> Status {
    let [number, first, second, third, ..] = context.scratch;
    let earlier = context.library_fault.take().or(context.fault.take());
    let earlier = earlier.unwrap_or_else(Fault::full_stack);
    // Past its cut a trace gains nothing, and a full stack has millions of frames to leave.
    if earlier.trace_is_cut() {
        return context.fail(earlier);
    }
    let exit: Exit = crate::image::exit(exits, number as usize);
    let mut fault = match exit.failure {
        None => earlier,
        Some(Failure::Index) => index_out_of_range(first as i64, second as usize),
        Some(Failure::Slice) => bad_range(first as i64, second as i64, third as usize),
        Some(Failure::Insert) => bad_place("insert", first as i64, second as usize),
        Some(Failure::Remove) => bad_place("remove", first as i64, second as usize),
        Some(Failure::Address) => LinearMemory::out_of_range(first as i64),
        Some(Failure::Cast(to)) => number::cast_out_of_range(f64::from_bits(first), to),
        Some(Failure::Checked(op)) => {
            let [left, right] = [first, second].map(|bits| Value::from(bits.cast_signed()));
            let outcome = context.metered(|it| checked(op, &left, &right, &mut it.meter));
            outcome.err().unwrap_or(earlier)
        }
        Some(Failure::DivisionByZero) => number::division_by_zero(),
        Some(Failure::Depth) => Fault::too_deep(),
    };
    exit.trace.iter().for_each(|site| fault.passed_through(site));
    context.fail(fault)
}

extern "C" fn contain(context: &mut Context) -> u64 {
    let fault = context.fault.take().unwrap_or_else(Fault::full_stack);
    context.reference(limits::work(64).and_then(|()| HEAP.error(&fault)))
}
