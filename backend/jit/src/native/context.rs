//! The context that native code keeps in its pinned register, and the call from Rust into native
//! code.

use std::mem::{ManuallyDrop, offset_of};
use std::ptr;

use ribo_runtime::code::FuncId;
use ribo_runtime::limits::{self, STACK_BYTES};
use ribo_runtime::value::{Kind, Value, heap};
use ribo_runtime::{Evaluation, Fault, Result};

use super::{Loaded, MemoTable};

/// What native code asks of the JIT that entered it, when it calls a closure that it does not know.
pub trait DynamicCalls {
    /// The address of an entry that takes these arguments, or `None` if none can be compiled.
    fn entry_for_call(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        function: FuncId,
        args: &[Value],
        is_caught: bool,
    ) -> Result<Option<u64>>;

    /// Interprets a call that has no entry, with all that it calls.
    fn interpret(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        function: FuncId,
        args: Vec<Value>,
        depth: i64,
    ) -> Result<Value>;

    fn memo_table(&mut self) -> &mut MemoTable;
}

#[repr(C)]
pub struct Context {
    stack_limit: usize,
    free_lists: *mut *mut u8,
    /// Native code keeps the fuel in a register, and here around whatever may read or change it.
    pub(super) fuel: i64,
    /// The arguments of the entry that is about to run, which takes them over.
    arguments: *const ManuallyDrop<Value>,
    memory: *const u8,
    /// The addresses at which a byte, and a word, lie within the linear memory.
    memory_starts: [u64; 2],
    /// Arguments and results that do not travel in registers.
    pub(super) scratch: [u64; 5],
    /// Where an entry point of the library leaves a fault, until the code that called it reports
    /// it.
    pub(super) library_fault: Option<Fault>,

    pub(super) evaluation: *mut Evaluation<'static>,
    pub(super) jit: *mut dyn DynamicCalls,
    pub(super) fault: Option<Fault>,
    /// The function and the arguments of the dynamic call that is about to be made.
    pub(super) callee: Option<FuncId>,
    staged: Vec<ManuallyDrop<Value>>,
    /// The entry for that call if the function has no code.
    pub(super) interpret_stub: u64,
    /// Room for the leaves of a stream's row.
    pub(super) leaves: Vec<Value>,
}

/// What every function and most helpers return first.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u64)]
pub enum Status {
    Ok,
    /// The context holds a fault that may be contained.
    Failed,
    /// It holds one that may not, or none because the stack was too full to make one.
    Stopped,
}

/// The memoised value of a constant, and the steps that it took. Native code reads it directly.
#[derive(Default)]
#[repr(C)]
pub struct MemoSlot {
    pub(super) is_known: bool,
    pub(super) steps: u64,
    pub(super) value: Value,
}

impl MemoSlot {
    pub const IS_KNOWN: i32 = offset_of!(Self, is_known) as i32;
    pub const STEPS: i32 = offset_of!(Self, steps) as i32;
    pub const VALUE: i32 = offset_of!(Self, value) as i32;
}

impl Context {
    pub const STACK_LIMIT: i32 = offset_of!(Self, stack_limit) as i32;
    pub const FREE_LISTS: i32 = offset_of!(Self, free_lists) as i32;
    pub const FUEL: i32 = offset_of!(Self, fuel) as i32;
    pub const ARGUMENTS: i32 = offset_of!(Self, arguments) as i32;
    pub const MEMORY: i32 = offset_of!(Self, memory) as i32;
    pub const MEMORY_STARTS: i32 = offset_of!(Self, memory_starts) as i32;
    pub const LIBRARY_FAULT: i32 = offset_of!(Self, library_fault) as i32;
    pub const EVALUATION: i32 = offset_of!(Self, evaluation) as i32;
    pub const SCRATCH: i32 = offset_of!(Self, scratch) as i32;

    /// Leaves `args` for the next entry that is called.
    pub(super) fn stage(&mut self, args: impl Iterator<Item = Value>) {
        self.staged.clear();
        self.staged.extend(args.map(ManuallyDrop::new));
        self.arguments = self.staged.as_ptr();
    }

    /// Takes the arguments that [`Context::stage`] left, in place of an entry.
    pub(super) fn unstage(&mut self) -> Vec<Value> {
        self.staged.drain(..).map(ManuallyDrop::into_inner).collect()
    }
}

/// The stack that is kept below the limit, for helpers, handlers and the compiler to start on.
const STACK_RESERVE: usize = 256 << 10;
/// Code that needs no large stack runs on the caller's if that has this much besides.
const SHALLOW_STACK: usize = 256 << 10;

/// Runs a loaded entry on arguments that fit the shapes it was compiled for, and takes them.
/// If the system refuses the stack that it needs, it gives `None` and leaves the arguments.
///
/// # Safety
/// `loaded` belongs to `jit`, which belongs to the evaluation's machine; it was compiled for the
/// evaluation's mode; and the arguments fit.
pub unsafe fn enter(
    jit: &mut (impl DynamicCalls + 'static),
    evaluation: &mut Evaluation<'_>,
    loaded: &Loaded,
    args: &mut [Value],
    depth: i64,
) -> Option<Result<Value>> {
    let needed = if loaded.needs_stack { STACK_BYTES / 2 } else { SHALLOW_STACK };
    ribo_stack::try_with_segment(needed + STACK_RESERVE, STACK_BYTES + STACK_RESERVE, || {
        let memory = evaluation.host.memory().map_or(&[][..], |memory| memory.bytes());
        let most = if loaded.needs_stack { limits::stack_bytes() } else { STACK_BYTES };
        let room = ribo_stack::remaining().saturating_sub(STACK_RESERVE).min(most);
        let mut context = Context {
            stack_limit: ptr::from_ref(&room).addr() - room,
            free_lists: heap::free_lists(),
            memory: memory.as_ptr().cast(),
            memory_starts: [memory.len() as u64, memory.len().saturating_sub(7) as u64],
            fuel: evaluation.meter.fuel,
            arguments: args.as_ptr().cast(),
            scratch: [0; 5],
            evaluation: ptr::from_mut(evaluation).cast(),
            jit,
            fault: None,
            library_fault: None,
            callee: None,
            staged: Vec::new(),
            leaves: Vec::new(),
            interpret_stub: loaded.interpret_stub,
        };
        // SAFETY: the code expects this context and these arguments, whose counts it takes over.
        let status = unsafe { (loaded.enter)(&raw mut context, depth) };
        args.iter_mut().for_each(|arg| _ = arg.take().into_bits());
        evaluation.meter.fuel = context.fuel;
        match status {
            // SAFETY: the entry leaves the kind and the payload of a value that it owned.
            Status::Ok => Ok(unsafe {
                Value::from_raw(Kind::ALL[context.scratch[0] as usize], context.scratch[1])
            }),
            Status::Failed | Status::Stopped => {
                Err(context.fault.unwrap_or_else(Fault::full_stack))
            }
        }
    })
}
