//! Completion of the word before the cursor.

use super::Repl;
use super::commands::COMMANDS;

impl Repl {
    /// Where the last word of `line` starts, and in order the names that it may be the start of.
    pub fn complete(&self, line: &str) -> (usize, Vec<String>) {
        let (before, word) = split_last_word(line);
        let mut names = match before.strip_suffix('.') {
            _ if before.trim_start() == ":" => COMMANDS.map(|command| command.1).to_vec(),
            Some(owner) if !owner.ends_with('.') => {
                let (outer, owner) = split_last_word(owner);
                self.dialogue.names(Some(if outer.ends_with('.') { "" } else { owner }))
            }
            _ => self.dialogue.names(None),
        };
        names.retain(|name| name.starts_with(word));
        names.sort_unstable();
        names.dedup();
        (before.len(), names.into_iter().map(str::to_owned).collect())
    }
}

fn split_last_word(text: &str) -> (&str, &str) {
    text.split_at(text.trim_end_matches(|c: char| c == '_' || c.is_alphanumeric()).len())
}
