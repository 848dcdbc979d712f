//! Tells a program's own arguments from ribo's options, wherever on the line they stand.
//!
//! Clap takes `-5` for a value but not `-2.5e-3`, and when told to allow any hyphen it also takes
//! every later option for a value.

use std::ffi::OsString;

use clap::{Arg, Command};

/// For a subcommand that has an operand with `allow_negative_numbers`: the same line with its
/// options first, then `--`, then its operands. After the first, only `--name` is an option.
pub fn separate(ribo: &Command, mut line: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let (mut options, mut operands) = (Vec::from_iter(line.next()), Vec::new());
    let mut subcommand = None::<&Command>;
    while let Some(word) = line.next() {
        let text = word.to_string_lossy();
        if let Some(name) = text.strip_prefix("--") {
            if name.is_empty() && subcommand.is_some() {
                break;
            }
            let mut known =
                ribo.get_arguments().chain(subcommand.into_iter().flat_map(Command::get_arguments));
            let has_value =
                known.any(|it| it.get_long() == Some(name) && it.get_action().takes_values());
            options.push(word);
            options.extend(if has_value { line.next() } else { None });
        } else if subcommand.is_none() {
            let takes_data =
                |it: &&Command| it.get_arguments().any(Arg::is_allow_negative_numbers_set);
            subcommand = ribo.find_subcommand(&word).filter(takes_data);
            options.push(word);
            if subcommand.is_none() {
                return options.into_iter().chain(line).collect();
            }
        } else if operands.is_empty() && text.starts_with('-') {
            options.push(word);
        } else {
            operands.push(word);
        }
    }
    operands.extend(line);
    options.extend((!operands.is_empty()).then(|| "--".into()));
    options.into_iter().chain(operands).collect()
}
