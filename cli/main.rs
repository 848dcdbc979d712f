//! The `ribo` command, which `docs/command.md` describes.

#[cfg(target_os = "linux")]
mod allocator;
mod commands;
mod context;
mod executable;
mod files;
mod options;
mod terminal;
mod watchdog;

fn main() -> std::process::ExitCode {
    #[cfg(target_os = "linux")]
    allocator::keep_freed_memory();
    commands::main()
}

#[expect(unsafe_code, reason = "this crate works on values")]
// SAFETY: no value here outlasts its session: the prompt keeps flat copies.
const HEAP: ribo_engine::HeapAccess = unsafe { ribo_engine::HeapAccess::new() };
