//! The `ribo` command. `docs/command.md` describes it.

#[cfg(target_os = "linux")]
mod allocator;
mod command;

fn main() -> std::process::ExitCode {
    #[cfg(target_os = "linux")]
    allocator::keep_freed_memory();
    command::main()
}
