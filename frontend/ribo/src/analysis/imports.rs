//! Adding an import for a name that is unknown. Finding the module is the caller's work.

use ribo_diagnostics::Code;

use super::{Edit, File, Fix, Problem, is_name};
use crate::reporter::Span;

/// A name that an import could supply.
#[derive(Clone, Copy)]
pub enum Unknown<'a> {
    Module(&'a str),
    Item(&'a str),
}

impl<'a> File<'a> {
    /// The name that one of this file's [problems](File::problems) finds unknown, unless it is a member.
    pub fn unknown(&self, problem: &Problem) -> Option<Unknown<'a>> {
        let code = problem.diagnostic.code.as_deref()?;
        let is_about_name =
            [Code::UnknownName, Code::UnknownType].iter().any(|it| it.name() == code);
        let (text, range) = (self.source().text(), &problem.diagnostic.labels.first()?.range);
        let (before, name) = (text[..range.start].trim_end(), &text[range.clone()]);
        let is_member = before.ends_with('.') && !before.ends_with("..");
        if !is_about_name || !is_name(name) || is_member || before.ends_with(".{") {
            return None;
        }
        let is_module = text[range.end..].starts_with('.') && !name.starts_with(char::is_uppercase);
        Some(if is_module { Unknown::Module(name) } else { Unknown::Item(name) })
    }

    /// Puts `import path;` above the first item and its comment.
    pub fn importing(&self, path: &str) -> Fix {
        let (analysis, text) = (self.analysis, self.source().text());
        let first = analysis.index.items.iter().find(|item| item.file == self.id);
        let first = first.map_or(0, |item| item.start as usize);
        let has_imports = text[first..].starts_with("import");
        let above = text[..first].split_inclusive('\n').rev();
        let comment: usize = above.take_while(|it| it.starts_with("//")).map(str::len).sum();
        // A comment above the imports is about the whole file.
        let start = if has_imports { first } else { first - comment } as u32;
        let edit = Edit {
            place: analysis.place(Span { file: self.id, start, end: start }),
            text: format!("import {path};\n{}", if has_imports { "" } else { "\n" }),
        };
        Fix { title: format!("Import `{path}`"), edits: vec![edit] }
    }
}
