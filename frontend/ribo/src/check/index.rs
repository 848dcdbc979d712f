//! What the checker finds out on its way and would otherwise forget: what each name refers to, and
//! what could stand at a cursor. Only an editor or a prompt asks for it, so a compilation has no index.

use std::path::PathBuf;

use super::Checker;
use crate::hir::{AdtId, AliasId, Constructor, DefinitionId, LocalId, ModuleId, Variant};
use crate::reporter::Span;
use crate::syntax::ast::Name;
use crate::syntax::{Cursor, Symbol};
use crate::types::Head;

#[derive(Default)]
pub struct Index {
    /// In source order once the program is checked.
    pub occurrences: Vec<Occurrence>,
    /// The extent of each item of the user's files.
    pub items: Vec<Span>,
    /// The imports that were not found, as paths from the importing file's folder.
    pub missing_imports: Vec<PathBuf>,
    /// With this, only the body at that offset of that file is checked.
    pub focus: Option<(PathBuf, usize)>,
    pub cursor: Option<Cursor>,
    pub expectation: Option<Expectation>,
    pub candidates: Vec<Candidate>,
    /// The innermost call whose parentheses hold the cursor.
    pub call: Option<OpenCall>,
}

/// A name in a source. The `x` of `P(x:)` is two: the field, and then the variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Occurrence {
    pub span: Span,
    pub target: Target,
    pub is_declaration: bool,
}

/// What a name refers to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Target {
    Local(DefinitionId, LocalId),
    Definition(DefinitionId),
    Adt(AdtId),
    Alias(AliasId),
    Variant(Variant),
    Field(Constructor, usize),
    Module(ModuleId),
    Builtin(Head),
    /// With the number of the item that declares it, which [`Index::sort`] fills in.
    TypeParameter(Symbol, usize),
}

/// What the cursor stands for.
pub enum Expectation {
    Value,
    /// Only one of the candidates.
    Candidate,
    /// One of the candidates, as the name before a `:` in `P(…)`.
    FieldName,
    /// A file or a folder within these folders.
    Module(PathBuf),
}

pub struct Candidate {
    pub name: String,
    /// `None` for the element of a tuple, and for a method whose receiver has no known type.
    pub target: Option<Target>,
    /// Whether it gives the type that is expected.
    pub fits: bool,
}

pub struct OpenCall {
    pub callee: Span,
    pub has_receiver: bool,
    /// The position of the argument at the cursor, and its name if it has one.
    pub argument: (usize, Option<Symbol>),
}

impl Index {
    pub(super) fn sort(&mut self) {
        let Self { occurrences, items, .. } = self;
        occurrences.retain(|it| it.span.start < it.span.end);
        occurrences.sort_by_key(|it| (it.span, !matches!(it.target, Target::Field(..))));
        // A qualifier is resolved more than once.
        occurrences.dedup();
        items.sort_unstable();
        for occurrence in occurrences {
            if let Target::TypeParameter(_, item) = &mut occurrence.target {
                *item = items.partition_point(|item| *item <= occurrence.span);
            }
        }
    }
}

impl Checker<'_> {
    #[inline]
    pub(super) fn note_use(&mut self, span: Span, target: Target) {
        if let Some(index) = &mut self.index {
            index.occurrences.push(Occurrence { span, target, is_declaration: false });
        }
    }

    #[inline]
    pub(super) fn note_declaration(&mut self, span: Span, target: Target) {
        if let Some(index) = &mut self.index {
            index.occurrences.push(Occurrence { span, target, is_declaration: true });
        }
    }

    /// Notes a use of `adt` by a name that it has in `module`, which may be that of an alias.
    pub(super) fn note_type(&mut self, module: ModuleId, name: Name, adt: AdtId) {
        if self.index.is_some() {
            let alias = self.modules[module].aliases.get(&name.symbol);
            self.note_use(name.span, alias.map_or(Target::Adt(adt), |&alias| Target::Alias(alias)));
        }
    }

    pub(super) fn cursor(&self) -> Option<&Cursor> {
        self.index.as_ref()?.cursor.as_ref()
    }

    #[inline]
    pub(super) fn is_cursor(&self, name: Name) -> bool {
        self.cursor().is_some_and(|cursor| cursor.symbol == name.symbol)
    }

    /// The first offer stands: the checker may meet the cursor again while it recovers.
    pub(super) fn offer(&mut self, expectation: Expectation, candidates: Vec<Candidate>) {
        if let Some(index) = self.index.as_mut().filter(|index| index.expectation.is_none()) {
            (index.expectation, index.candidates) = (Some(expectation), candidates);
        }
    }
}
