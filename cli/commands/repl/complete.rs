//! Completion of the word before the cursor.

use ribo::language::read_source;
use rustyline::completion::FilenameCompleter;

use super::commands::{COMMANDS, Command, named};
use super::session::Session;

impl Session {
    /// Where the last word of `line` starts, and in order the names that it may be the start of.
    /// `earlier` has the lines of the same input that are entered already.
    pub fn complete(&mut self, earlier: &str, line: &str) -> (usize, Vec<String>) {
        let command = line.trim_start().strip_prefix(':').and_then(|it| it.split_once(' '));
        if let Some((word, path)) = command
            && named(word).is_some_and(|found| found.0 == Command::Load)
        {
            let path = path.trim_start_matches([' ', '"']);
            return (line.len() - path.len(), sources_and_folders(path));
        }
        let before = line.trim_end_matches(|c: char| c == '_' || c.is_alphanumeric());
        let code = command.map_or(line, |(_, operand)| operand);
        let (word, task) = (&line[before.len()..], self.task());
        let mut names = match before.trim_start() {
            ":" => COMMANDS.map(|command| command.1.to_owned()).to_vec(),
            _ => {
                let read = |path: &_| read_source(path, &task);
                self.checker.complete(&[earlier, code].concat(), read, task.budget())
            }
        };
        names.retain(|name| name.starts_with(word));
        names.sort_unstable();
        names.dedup();
        (before.len(), names)
    }
}

/// Those whose paths have this start.
fn sources_and_folders(start: &str) -> Vec<String> {
    // `:load` has no escapes, and after a single quote the completer has none either.
    let quoted = format!("'{start}");
    let found = FilenameCompleter::new().complete_path(&quoted, quoted.len());
    let paths = found.into_iter().flat_map(|(_, found)| found).map(|it| it.replacement);
    paths
        .filter(|path| path.ends_with(".ribo") || path.ends_with(std::path::is_separator))
        .collect()
}
