//! The `ribo` command. `docs/command.md` describes it.

mod command;

fn main() -> std::process::ExitCode {
    // Once glibc has freed a block this large, it keeps twice as much free memory for reuse.
    // Otherwise a loop that builds and drops a table may fault all its pages in on every turn.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(8 << 20)));
    command::main()
}
