//! The source text that a program carries, and its syntax tree.

use std::ops::Range;

use foldhash::HashMap;
use ribo_diagnostics::Source;
use ribo_diagnostics::wording::{printable, quoted};

use super::Subject;
use crate::language::Task;
use crate::{Diagnostic, Error, Kind};

/// A stretch of one of the sources.
struct Excerpt<'a> {
    file: &'a str,
    text: &'a str,
}

impl Subject {
    /// One source exactly as it was written, or several, each under its name.
    pub fn source(&self) -> Result<String, Error> {
        Ok(match &self.excerpts(&self.task())?[..] {
            [only] if self.choice.is_none() => only.text.into(),
            [only] => format!("{}\n", only.text.trim_end()),
            several => {
                let titled =
                    |it: &Excerpt| format!("// {}\n{}\n", printable(it.file), it.text.trim_end());
                Vec::from_iter(several.iter().map(titled)).join("\n")
            }
        })
    }

    /// The syntax tree of the root file, or of the chosen function.
    pub fn ast(&self) -> Result<String, Error> {
        let task = self.task();
        let Excerpt { file, text } = self.excerpts(&task)?[0];
        if Kind::of(file.as_ref()) != Kind::Source {
            let message =
                format!("{} is not in the ribo language, and has no syntax tree", quoted(file));
            return Err(Diagnostic::error(message)
                .with_help("`--emit ir` shows its structure")
                .into());
        }
        let outline = ribo_frontend::dump_ast(&Source::new(file, text), task.budget());
        outline.map_err(|errors| task.refusal(Error::Program(errors)))
    }

    /// All the sources, or the text of each chosen function. There is at least one.
    fn excerpts(&self, task: &Task) -> Result<Vec<Excerpt<'_>>, Error> {
        let sources = &self.line_map.sources;
        let mut items = HashMap::default();
        let mut extents: Vec<_> = match self.choice {
            None => sources.iter().map(|source| 0..source.text().len()).enumerate().collect(),
            Some(_) => {
                self.shown().filter_map(|(path, _)| self.extent(path, &mut items, task)).collect()
            }
        };
        // A loop lies within its function.
        extents.dedup_by(|(file, inner), (outer_file, outer)| {
            file == outer_file && outer.contains(&inner.start)
        });
        task.budget().allocate(3 * extents.iter().map(|(_, range)| range.len()).sum::<usize>());
        task.budget().check()?;
        if extents.is_empty() {
            return Err(Error::input(match &self.choice {
                Some(name) => format!(
                    "{} has no source here: it is generated, or from the library",
                    quoted(name)
                ),
                None => "the program carries no source".into(),
            }));
        }
        let excerpt = |(file, range): (usize, Range<usize>)| Excerpt {
            file: sources[file].name(),
            text: &sources[file].text()[range],
        };
        Ok(extents.into_iter().map(excerpt).collect())
    }

    /// The file and the range of the item around the nodes at `path`, or else of their lines.
    /// `items` keeps the ranges of each file's items, so that it is parsed once.
    pub(super) fn extent(
        &self,
        path: &str,
        items: &mut HashMap<usize, Vec<Range<usize>>>,
        task: &Task,
    ) -> Option<(usize, Range<usize>)> {
        let first = self.line_map.spans_in(path).next()?;
        let spans = || self.line_map.spans_in(path).filter(|span| span.file == first.file);
        let (file, start) = (first.file as usize, spans().map(|span| span.start).min()? as usize);
        let source = &self.line_map.sources[file];
        let items = items.entry(file).or_insert_with(|| match Kind::of(source.name().as_ref()) {
            Kind::Source => ribo_frontend::item_ranges(source, task.budget()),
            _ => Vec::new(),
        });
        let item = items.get(items.partition_point(|item| item.end <= start));
        if let Some(item) = item.filter(|item| item.contains(&start)) {
            return Some((file, item.clone()));
        }
        let end = spans().map(|span| span.end).max()? as usize;
        let line = |offset| self.line_map.range(self.line_map.at(file, offset));
        Some((file, line(start).start..line(end).end))
    }
}
