//! Turns a fault's nodes into the source line and the calls that a reader of the source would name.
//!
//! A loop is a function to the IR, but entering it is no call. A node without a span belongs to the
//! library or to generated code, so the user's call of it stands in for it.

use foldhash::HashMap;
use ribo_diagnostics::wording::{cut, quoted};
use ribo_diagnostics::{Diagnostic, Source};
use ribo_engine::{Fault, Site};
use ribo_ir::program::{Functions, Spans};
use ribo_ir::{Program, Repository, Span, StoreError, code};

const SHOWN_CALLS: usize = 10;

/// What a program tells about its nodes. An empty one still finds names in paths.
#[derive(Default)]
pub struct SourceMap {
    functions: Functions,
    sources: Vec<Source>,
    spans: Spans,
    /// For a path from an absorbed map, where the sources that its spans count from start.
    first_sources: HashMap<String, u32>,
}

#[derive(Clone, Copy, PartialEq)]
struct Frame<'a> {
    /// The path of the function as it was written, which for a loop is its owner.
    function: &'a str,
    is_in_helper: bool,
    span: Span,
}

impl SourceMap {
    pub fn load(program: &Program, repository: &dyn Repository) -> Result<Self, StoreError> {
        let sources = program.sources(repository)?.into_iter();
        Ok(Self {
            functions: program.functions(repository)?,
            sources: sources.map(|source| Source::new(source.name, source.text)).collect(),
            spans: program.spans(repository)?,
            first_sources: HashMap::default(),
        })
    }

    /// Adds the map of another program, whose closures may run beside this one's.
    pub fn absorb(&mut self, other: Self) {
        let first = self.sources.len() as u32;
        self.first_sources.extend(other.spans.0.keys().map(|path| (path.clone(), first)));
        self.functions.extend(other.functions);
        self.sources.extend(other.sources);
        self.spans.0.extend(other.spans.0);
    }

    pub fn annotate(&self, fault: &Fault, diagnostic: &mut Diagnostic) {
        let nodes: Vec<_> = fault.trace().iter().filter_map(|site| self.frame(site)).collect();
        let Some(first) = nodes.first() else {
            let name = fault.trace().first().and_then(|site| self.name(&site.path));
            diagnostic.notes.extend(name.map(|name| format!("in {name}")));
            return;
        };
        let remark = self.name(first.function).map(|name| format!("in {name}")).unwrap_or_default();
        *diagnostic = diagnostic.clone().with_label(self.source(first), first.span.range(), remark);

        let calls = nodes.array_windows().filter(|[inner, outer]| !outer.enters_loop_at(inner));
        let calls: Vec<_> = calls.map(|[_, outer]| outer).collect();
        let mut runs = calls.chunk_by(|a, b| a == b);
        let mut lines: Vec<_> = runs.by_ref().take(SHOWN_CALLS).map(|run| self.call(run)).collect();
        if runs.next().is_some() || fault.trace_is_cut() {
            lines.push("and from further calls".into());
        }
        if !lines.is_empty() {
            diagnostic.notes.push(lines.join("\n"));
        }
    }

    /// The name of the function whose body is at `origin`.
    pub fn function_name(&self, origin: &Site) -> String {
        match self.plain_name(&origin.path) {
            "" if origin.occurrence <= 1 => "(start)".into(),
            name if origin.occurrence <= 1 => name.into(),
            name => format!("{name}.closure@{}", origin.occurrence),
        }
    }

    /// As `file:line:column`.
    pub fn place(&self, site: &Site) -> Option<String> {
        let frame = self.frame(site)?;
        Some(self.source(&frame).location(frame.span.range().start))
    }

    /// One line for a run of calls from the same place.
    fn call(&self, run: &[&Frame<'_>]) -> String {
        let frame = run[0];
        let place = self.source(frame).location(frame.span.range().start);
        let caller =
            self.name(frame.function).map(|name| format!("{name} at ")).unwrap_or_default();
        let times = if run.len() > 1 { format!(" ({} times)", run.len()) } else { String::new() };
        format!("called from {caller}{}{times}", cut(&place, 400))
    }

    fn frame<'a>(&'a self, site: &'a Site) -> Option<Frame<'a>> {
        let mut span = self.spans.get(&site.path, site.occurrence)?;
        span.file += self.first_sources.get(&*site.path).unwrap_or(&0);
        self.sources.get(span.file as usize)?;
        let owner = self.functions.get(&*site.path).and_then(|each| each.owner.as_deref());
        Some(Frame { function: owner.unwrap_or(&site.path), is_in_helper: owner.is_some(), span })
    }

    fn source(&self, frame: &Frame<'_>) -> &Source {
        &self.sources[frame.span.file as usize]
    }

    /// `None` for the root expression.
    fn name(&self, path: &str) -> Option<String> {
        Some(self.plain_name(path)).filter(|name| !name.is_empty()).map(quoted)
    }

    fn plain_name<'a>(&'a self, path: &'a str) -> &'a str {
        match self.functions.get(path) {
            Some(function) => &function.name,
            None => code::split_path(path).map_or(path, |(_, name)| name),
        }
    }
}

impl Frame<'_> {
    /// Whether this call only enters the loop around `inner`, rather than recursing into its owner.
    fn enters_loop_at(&self, inner: &Self) -> bool {
        let encloses = self.span.start <= inner.span.start && inner.span.end <= self.span.end;
        inner.is_in_helper && inner.function == self.function && encloses
    }
}
