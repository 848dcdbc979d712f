//! The processor that code is made for, and the guard around each use of Cranelift.

use std::cell::Cell;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Once, OnceLock};

use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use ribo_runtime::{Fault, Result, codes};

pub fn isa() -> Result<&'static OwnedTargetIsa> {
    isa_with(false)
}

/// The quick register allocator makes slower code, but takes far less time on a crowded function.
pub fn isa_with(allocates_quickly: bool) -> Result<&'static OwnedTargetIsa> {
    static ISAS: [OnceLock<std::result::Result<OwnedTargetIsa, String>>; 2] =
        [const { OnceLock::new() }; 2];
    let isa = ISAS[usize::from(allocates_quickly)].get_or_init(|| {
        let mut flags = settings::builder();
        let chosen = [
            // The MIR is optimised already, and Cranelift's own passes would undo its placing of
            // code.
            ("opt_level", "none"),
            ("regalloc_algorithm", if allocates_quickly { "single_pass" } else { "backtracking" }),
            ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
            ("enable_pinned_reg", "true"),
            ("preserve_frame_pointers", "true"),
            ("unwind_info", "false"),
            ("enable_multi_ret_implicit_sret", "true"),
        ];
        chosen
            .into_iter()
            .try_for_each(|(name, value)| flags.set(name, value))
            .map_err(|error| error.to_string())?;
        cranelift_native::builder()?
            .finish(settings::Flags::new(flags))
            .map_err(|error| error.to_string())
    });
    isa.as_ref().map_err(cannot_compile)
}

/// Why there is no native code for a call. Except in a listing, the interpreter then runs it.
pub fn cannot_compile(reason: impl Display) -> Fault {
    Fault::fatal(codes::INTERNAL_ERROR, format!("native code could not be made: {reason}"))
}

/// Runs `work`, and turns a panic in it into a failure that prints nothing.
///
/// Cranelift panics on some inputs that exceed its limits. The known ones are refused beforehand,
/// and this covers the rest. A panic is printed by the process's hook before it can be caught, so
/// the first call wraps that hook in one that stays silent for these panics and for no others.
pub fn contain_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    thread_local!(static IS_CONTAINED: Cell<bool> = const { Cell::new(false) });
    static WRAP_HOOK: Once = Once::new();
    // Rust forbids changing the hook during a panic.
    if !std::thread::panicking() {
        WRAP_HOOK.call_once(|| {
            let hook = panic::take_hook();
            panic::set_hook(Box::new(move |panic| {
                if !IS_CONTAINED.get() {
                    hook(panic);
                }
            }));
        });
    }
    let outer = ribo_stack::local(&IS_CONTAINED, |it| it.replace(true));
    let outcome = ribo_runtime::limits::pinned(|| panic::catch_unwind(AssertUnwindSafe(work)));
    ribo_stack::local(&IS_CONTAINED, |it| it.set(outer));
    outcome.unwrap_or_else(|payload| {
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        let message = formatted.or(payload.downcast_ref::<&str>().copied());
        Err(cannot_compile(message.unwrap_or("Cranelift panicked")))
    })
}

/// As [`contain_panics`], except in a debug build. There a fault of the compiler must fail the
/// tests, which the interpreter would otherwise pass in its place.
pub fn guard_cranelift<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    if cfg!(debug_assertions) { work() } else { contain_panics(work) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_failure_with_its_message() {
        let fault = contain_panics::<()>(|| panic!("offset {} is too large", 70_000)).unwrap_err();
        assert_eq!(fault.message(), "native code could not be made: offset 70000 is too large");
        assert_eq!(contain_panics(|| Ok(7)), Ok(7));
    }
}
