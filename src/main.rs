//! The `ribo` command. `docs/command.md` describes it.

mod command;

fn main() -> std::process::ExitCode {
    command::main()
}
