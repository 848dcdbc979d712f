//! The edits behind those quick fixes that must look at the text around their place.

use ribo_diagnostics::lines;

use super::Checker;
use crate::reporter::Span;

pub type Edits = Vec<(Span, String)>;

impl Checker<'_> {
    /// The texts of the file before and after `span`.
    pub(super) fn around(&self, span: Span) -> (&str, &str) {
        let text = self.reporter.source(span.file).text();
        (&text[..span.start as usize], &text[span.end as usize..])
    }

    fn item_around(&self, name: Span) -> Option<Span> {
        self.index.as_ref()?.items.iter().copied().find(|item| item.touches(name.file, name.start))
    }

    /// Puts `pub` before the item that is declared at `name`.
    pub(super) fn exporting(&self, name: Span) -> Edits {
        Vec::from_iter(self.item_around(name).map(|item| (item.before(), "pub ".into())))
    }

    /// Removes the item that is declared at `name`, or only that name from an import of several.
    pub(super) fn removing(&self, name: Span) -> Edits {
        let Some(item) = self.item_around(name) else { return Edits::new() };
        let head = self.reporter.text(item.to(name.before()));
        let tail = self.reporter.text(name.after().to(item));
        let is_listed = head.starts_with("import") && head.contains('{');
        let (start, end) = match (head.rfind(['{', ',']), tail.find(',')) {
            (Some(opener), Some(comma)) if is_listed => {
                let own = head[opener + 1..].trim_start().len();
                (
                    name.start as usize - own,
                    item.end as usize - tail[comma + 1..].trim_start().len(),
                )
            }
            (Some(comma), None) if is_listed && head[comma..].starts_with(',') => {
                (item.start as usize + comma, name.end as usize)
            }
            _ => {
                let after = self.around(item).1;
                let (rest_of_line, later) = lines::split_first(after);
                let kept = later.filter(|_| rest_of_line.trim().is_empty()).unwrap_or(after);
                (item.start as usize, item.end as usize + after.len() - kept.len())
            }
        };
        vec![(Span { start: start as u32, end: end as u32, ..item }, String::new())]
    }

    /// Makes a `var` of the variable that `let` declares at `name`.
    pub(super) fn making_assignable(&self, name: Span) -> Edits {
        let is_in_pattern = |c: char| !matches!(c, ';' | '{' | '}' | '=' | '/');
        let before = self.around(name).0;
        let statement = before[before.trim_end_matches(is_in_pattern).len()..].rfind("let ");
        let start = statement.map(|at| (before.trim_end_matches(is_in_pattern).len() + at) as u32);
        Vec::from_iter(start.map(|start| (Span { start, end: start + 3, ..name }, "var".into())))
    }

    /// Makes a `++` of the `+` after `operand`.
    pub(super) fn doubling_plus(&self, operand: Span) -> Edits {
        let after = self.around(operand).1;
        let rest = after.trim_start_matches(|c: char| c == ')' || c.is_whitespace());
        let plus = Span { end: operand.end + (after.len() - rest.len()) as u32, ..operand }.after();
        Vec::from_iter(rest.starts_with('+').then(|| (plus, "+".into())))
    }

    /// Adds `part` to the list in the parentheses that `span` ends in.
    pub(super) fn appending(&self, span: Span, part: &str) -> Edits {
        let Some(inside) = self.reporter.text(span).strip_suffix(')') else { return Edits::new() };
        let inside = inside.trim_end();
        let gap = match inside.chars().next_back() {
            Some('(') => "",
            Some(',') => " ",
            _ => ", ",
        };
        let end = Span { end: span.start + inside.len() as u32, ..span }.after();
        vec![(end, [gap, part].concat())]
    }

    /// Adds an arm for each of `patterns` to the `match` at `span`, whose last arm ends at `last`.
    pub(super) fn adding_arms(&self, span: Span, last: Option<Span>, patterns: &[String]) -> Edits {
        let Some(inside) = self.reporter.text(span).strip_suffix('}') else { return Edits::new() };
        let line = self.around(span).0.rsplit(lines::ENDS).next().unwrap_or_default();
        let indent = &line[..line.len() - line.trim_start().len()];
        let arms = patterns.iter().map(|it| format!("\n{indent}    {it} => fail(\"todo\"),"));
        let arms = arms.collect::<String>() + "\n" + indent;
        let blank =
            Span { start: span.start + inside.trim_end().len() as u32, end: span.end - 1, ..span };
        match last.filter(|&last| !self.around(last).1.trim_start().starts_with(',')) {
            Some(last) if last.end < blank.start => vec![(last.after(), ",".into()), (blank, arms)],
            Some(_) => vec![(blank, format!(",{arms}"))],
            None => vec![(blank, arms)],
        }
    }
}
