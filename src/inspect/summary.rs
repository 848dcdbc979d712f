//! The views with one line for each function.

use ribo_ir::audit::{self, Effect, Effects};

use super::{Subject, append};
use crate::Error;

impl Subject {
    /// `name hash`, for loops too.
    pub fn hashes(&self) -> String {
        self.shown().map(|(_, item)| format!("{} {}\n", item.name, item.hash)).collect()
    }

    /// Each function's class and effects, which include those of all that it can reach.
    pub fn effects(&self) -> Result<String, Error> {
        let is_chosen = |name: &String| self.choice.as_ref() == Some(name);
        let items = self.shown().map(|(_, item)| item);
        let items = Vec::from_iter(items.filter(|item| !item.is_helper || is_chosen(&item.name)));
        let (task, roots) = (self.task(), Vec::from_iter(items.iter().map(|it| it.hash)));
        let audits = audit::audit_within(&self.artifact, &roots, task.budget())?;
        let width = items.iter().map(|item| item.name.chars().count()).max().unwrap_or(0).min(32);
        let mut text = String::new();
        for (item, effects) in items.iter().zip(audits) {
            let line = format!("{:width$} {}  {}", item.name, effects.class(), described(&effects));
            append(&mut text, &format!("{}\n", line.trim_end()), &task)?;
        }
        Ok(text)
    }
}

/// The operations of one handler follow its path together, and so do the builtins.
fn described(effects: &Effects) -> String {
    let (mut text, mut handler, mut has_builtins) = (String::new(), None, false);
    for effect in effects.iter() {
        match effect {
            Effect::Call { path, operation } if handler.replace(path) == Some(path) => {
                text += &format!(", {}", operation.escape_debug());
            }
            Effect::Builtin(builtin) if std::mem::replace(&mut has_builtins, true) => {
                text += &format!(", {}", builtin.name());
            }
            _ if text.is_empty() => text = effect.to_string(),
            _ => text += &format!("; {effect}"),
        }
    }
    text
}
