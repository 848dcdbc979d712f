//! Brings library functions into the program one at a time, as they are named, so that a program
//! pays only for those that it uses.

use std::ops::Range;
use std::rc::Rc;

use ribo_diagnostics::Source;

use super::Checker;
use super::modules::{Module, ModuleId, PRELUDE};
use crate::hir::{DefinitionId, OPTION, Origin, RESULT};
use crate::library::Shelf;
use crate::syntax::{self, Symbol};
use crate::types::{Head, Ty, Types};

/// What the library's full names start with. No module's path can hold a `/`.
pub const PREFIX: &str = "ribo/";

impl Checker<'_> {
    pub(super) fn open_prelude(&mut self) {
        let prelude = self.open_shelf(Shelf::Prelude);
        self.read_library(prelude, Shelf::prelude_types());
    }

    /// The function or constant that a bare `name` means in `module`. The library sees all of the
    /// prelude.
    pub(super) fn visible_definition(
        &mut self,
        module: ModuleId,
        name: Symbol,
    ) -> Option<DefinitionId> {
        self.own_definition(module, name).or_else(|| match self.modules[module].shelf {
            Some(_) => self.own_definition(PRELUDE, name),
            None => self.public_definition(PRELUDE, name),
        })
    }

    /// The library's function `name` for a receiver of type `ty`.
    pub(super) fn library_method(&mut self, ty: Ty, name: Symbol) -> Option<DefinitionId> {
        Shelf::all_for(ty, &self.program.types).into_iter().find_map(|shelf| {
            let module = self.open_shelf(shelf);
            self.public_definition(module, name)
        })
    }

    fn public_definition(&mut self, module: ModuleId, name: Symbol) -> Option<DefinitionId> {
        self.own_definition(module, name).filter(|&found| self.program.definitions[found].is_public)
    }

    fn own_definition(&mut self, module: ModuleId, name: Symbol) -> Option<DefinitionId> {
        if !self.modules[module].definitions.contains_key(&name) {
            let range = self.modules[module].shelf?.find(&self.program.symbols[name])?;
            self.read_library(module, range);
        }
        self.modules[module].definitions.get(&name).copied()
    }

    fn open_shelf(&mut self, shelf: Shelf) -> ModuleId {
        *self.shelves.entry(shelf).or_insert_with(|| {
            let source = Source::new(format!("{PREFIX}{}.ribo", shelf.name()), shelf.text());
            let prefix = match shelf {
                Shelf::Prelude => PREFIX.to_owned(),
                _ => format!("{}.", shelf.name()),
            };
            let module = Module::new(self.reporter.add_source(source), Origin::Library, prefix);
            self.modules.add(Module { shelf: Some(shelf), ..module })
        })
    }

    fn read_library(&mut self, module: ModuleId, range: Range<usize>) {
        let file = self.modules[module].file;
        let ast = syntax::parse(file, range, &mut self.program.symbols, self.reporter);
        // The body that named this function may be in the middle of an oversized type.
        let overflowed = std::mem::take(&mut self.program.types.overflowed);
        self.declare(module, Rc::new(ast));
        self.program.types.overflowed = overflowed;
    }
}

impl Shelf {
    /// Whether the library has a method `name` for a receiver of type `ty`.
    pub(super) fn serves(ty: Ty, name: &str, types: &Types) -> bool {
        Shelf::all_for(ty, types).into_iter().flat_map(Shelf::public_names).any(|it| it == name)
    }

    /// Those that serve a receiver of type `ty`.
    pub(super) fn all_for(ty: Ty, types: &Types) -> Vec<Shelf> {
        let mut shelves = vec![match types.head(ty) {
            Head::Int => Shelf::Int,
            Head::UInt => Shelf::UInt,
            Head::Float => Shelf::Float,
            Head::Text => Shelf::Text,
            Head::Array => Shelf::Array,
            Head::Dict => Shelf::Dict,
            Head::Adt(OPTION) => Shelf::Option,
            Head::Adt(RESULT) => Shelf::Result,
            _ => return vec![Shelf::Any],
        }];
        if shelves[0] == Shelf::Array {
            let element = types.head(types.args(ty)[0]);
            let is_open = matches!(element, Head::Var(_) | Head::Error);
            shelves.extend((is_open || element.is_number()).then_some(Shelf::Numbers));
            shelves.extend((is_open || element.is_ordered()).then_some(Shelf::Ordered));
            shelves.extend((is_open || element == Head::Text).then_some(Shelf::Texts));
        }
        shelves.push(Shelf::Any);
        shelves
    }
}
