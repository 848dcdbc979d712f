//! The `ribo` command. `docs/command.md` describes it.

mod command;

/// It asks for huge pages, which halves the time of filling a large heap.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    command::main()
}
