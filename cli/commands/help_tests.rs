//! Every `--help` ends with examples, and they are commands that ribo accepts.

use clap::{Command, CommandFactory};

use super::{Cli, line};

#[test]
fn each_help_ends_with_examples_that_parse() {
    let mut pending = vec![(Vec::new(), Cli::command())];
    while let Some((names, mut command)) = pending.pop() {
        let inner = |it: &Command| ([&names[..], &[it.get_name().to_owned()]].concat(), it.clone());
        pending.extend(command.get_subcommands().map(inner));

        let help = command.render_long_help().to_string();
        let (_, examples) = help.split_once("\nExample:\n").unwrap_or_else(|| panic!("{names:?}"));
        assert!(!examples.trim().is_empty(), "{names:?}");
        for example in examples.lines() {
            assert!(example.starts_with("  ribo "), "{example}");
            let words = shlex::split(example).unwrap().into_iter();
            let words = words.take_while(|word| !matches!(&**word, ">" | "<" | "|"));
            let arguments = line::separate(&Cli::command(), words.map(Into::into));
            let parsed = Cli::command().try_get_matches_from(arguments);
            let parsed = parsed.unwrap_or_else(|error| panic!("{example}: {error}"));
            let chosen =
                std::iter::successors(parsed.subcommand(), |(_, inner)| inner.subcommand());
            let chosen: Vec<_> = chosen.map(|(name, _)| name.to_owned()).collect();
            assert!(chosen.starts_with(&names), "{example} is no example of {names:?}");
        }
    }
}
