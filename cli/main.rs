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
