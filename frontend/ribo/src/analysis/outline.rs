//! The items of one file, from its syntax alone.

use std::ops::Range;

use ribo_budget::Budget;
use ribo_diagnostics::Source;

use super::Kind;
use crate::files::require_size;
use crate::reporter::{Reporter, Span};
use crate::syntax::ast::{Field, ItemKind, Name};
use crate::syntax::{self, Symbols};

pub struct OutlineItem {
    /// For a test, its title.
    pub name: String,
    pub kind: Kind,
    /// Whether it is written with `pub`.
    pub is_public: bool,
    pub range: Range<usize>,
    pub name_range: Range<usize>,
    /// Its fields or variants.
    pub members: Vec<OutlineItem>,
}

/// In source order, without the imports.
pub fn outline(source: &Source, budget: &Budget) -> Vec<OutlineItem> {
    if require_size(source.text().as_bytes()).is_err() {
        return Vec::new();
    }
    let (mut reporter, mut symbols) = (Reporter::within(budget), Symbols::default());
    reporter.tolerate_errors();
    let file = reporter.add_source(source.clone());
    let ast = syntax::parse_declarations(file, None, &mut symbols, &mut reporter);
    // What has no name yet is left out.
    let entry = |name: Name, kind, span: Span, members| {
        let (range, name_range) = (span.range(), name.span.range());
        let name = symbols[name.symbol].into();
        let item = OutlineItem { name, kind, is_public: false, range, name_range, members };
        Some(item).filter(|it| !it.name_range.is_empty())
    };
    let fields = |fields: &[Field]| {
        let extent = |it: &Field| it.name.span.to(ast.types[it.ty].span);
        Vec::from_iter(
            fields.iter().filter_map(|it| entry(it.name, Kind::Field, extent(it), Vec::new())),
        )
    };
    let items = ast.items.iter().filter_map(|item| {
        let (kind, members) = match &item.kind {
            ItemKind::Function { .. } | ItemKind::Extern { .. } => (Kind::Function, Vec::new()),
            ItemKind::Struct { fields: all, .. } => (Kind::Struct, fields(all)),
            ItemKind::Enum { variants, .. } => {
                let variants = variants.iter().filter_map(|it| {
                    let last = it.payload.last().map_or(it.name.span, |&ty| ast.types[ty].span);
                    entry(it.name, Kind::Variant, it.name.span.to(last), fields(&it.fields))
                });
                (Kind::Enum, variants.collect())
            }
            ItemKind::Alias { .. } => (Kind::Type, Vec::new()),
            ItemKind::Const { .. } | ItemKind::Input { .. } | ItemKind::Cell { .. } => {
                (Kind::Constant, Vec::new())
            }
            ItemKind::Test { .. } => (Kind::Test, Vec::new()),
            ItemKind::Import { .. } => return None,
        };
        Some(OutlineItem {
            is_public: item.is_public,
            ..entry(item.name, kind, item.span, members)?
        })
    });
    items.collect()
}
