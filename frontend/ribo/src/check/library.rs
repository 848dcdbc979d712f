//! Brings library functions into the program one at a time, as they are named, so that a program
//! pays only for those that it uses.

use std::ops::Range;
use std::rc::Rc;

use ribo_diagnostics::Source;

use super::Checker;
use super::modules::{Module, ModuleId, PRELUDE};
use crate::hir::{DATE, DECIMAL, DefinitionId, JSON, OPTION, Origin, REGEX, RESULT, TIME};
use crate::library::{DecimalOperator, LibraryModule};
use crate::syntax::{self, Symbol};
use crate::types::{Head, Ty, Types};

/// What the library's full names start with. No module's path can hold a `/`.
pub const PREFIX: &str = "ribo/";

impl Checker<'_> {
    pub(super) fn open_prelude(&mut self) {
        let prelude = self.open_library(LibraryModule::Prelude);
        self.read_library(prelude, LibraryModule::prelude_types());
    }

    /// The function or constant that a bare `name` means in `module`. The library sees all of the
    /// prelude.
    pub(super) fn visible_definition(
        &mut self,
        module: ModuleId,
        name: Symbol,
    ) -> Option<DefinitionId> {
        self.modules[module].note_use(name);
        self.own_definition(module, name).or_else(|| match self.modules[module].library {
            Some(_) => self.own_definition(PRELUDE, name),
            None => self.public_definition(PRELUDE, name),
        })
    }

    /// The library's function `name` for a receiver of type `ty`.
    pub(super) fn library_method(&mut self, ty: Ty, name: Symbol) -> Option<DefinitionId> {
        if self.program.symbols.is_capitalised(name) {
            return None;
        }
        LibraryModule::for_receiver(ty, &self.program.types).into_iter().find_map(|library| {
            let module = self.open_library(library);
            self.public_definition(module, name)
        })
    }

    /// The constant `name` of a number type, such as `Int.MAX`.
    pub(super) fn library_constant(
        &mut self,
        library: LibraryModule,
        name: Symbol,
    ) -> Option<DefinitionId> {
        let module = self.open_library(library);
        self.program.symbols.is_capitalised(name).then(|| self.public_definition(module, name))?
    }

    pub(super) fn load_prelude_functions(&mut self) {
        for name in LibraryModule::Prelude.public_names() {
            let name = self.program.symbols.intern(name);
            self.own_definition(PRELUDE, name);
        }
    }

    pub(super) fn load_decimal_operators(&mut self) {
        let module = self.open_library(LibraryModule::Decimal);
        for operator in DecimalOperator::ALL {
            let name = self.program.symbols.intern(operator.name());
            self.own_definition(module, name);
        }
    }

    fn public_definition(&mut self, module: ModuleId, name: Symbol) -> Option<DefinitionId> {
        self.own_definition(module, name).filter(|&found| self.program.definitions[found].is_public)
    }

    fn own_definition(&mut self, module: ModuleId, name: Symbol) -> Option<DefinitionId> {
        if !self.modules[module].definitions.contains_key(&name) {
            let range = self.modules[module].library?.find(&self.program.symbols[name])?;
            self.read_library(module, range);
        }
        self.modules[module].definitions.get(&name).copied()
    }

    fn open_library(&mut self, library: LibraryModule) -> ModuleId {
        *self.libraries.entry(library).or_insert_with(|| {
            let source = Source::new(format!("{PREFIX}{}.ribo", library.name()), library.text());
            let prefix = match library {
                LibraryModule::Prelude => PREFIX.to_owned(),
                _ => format!("{}.", library.name()),
            };
            let file = self.reporter.uncharged(|reporter| reporter.add_source(source));
            let module = Module::new(file, Origin::Library, prefix);
            self.modules.push(Module { library: Some(library), ..module })
        })
    }

    fn read_library(&mut self, module: ModuleId, range: Range<usize>) {
        let file = self.modules[module].file;
        let symbols = &mut self.program.symbols;
        let ast = self.reporter.uncharged(|reporter| syntax::parse(file, range, symbols, reporter));
        // The body that named this function may be in the middle of an oversized type.
        let overflowed = std::mem::take(&mut self.program.types.overflowed);
        self.declare(module, Rc::new(ast));
        self.program.types.overflowed = overflowed;
    }
}

impl LibraryModule {
    /// Whether the library has a method `name` for a receiver of type `ty`.
    pub(super) fn has_method(ty: Ty, name: &str, types: &Types) -> bool {
        Self::with_method(ty, name, types).is_some()
    }

    pub(super) fn with_method(ty: Ty, name: &str, types: &Types) -> Option<LibraryModule> {
        let mut libraries = LibraryModule::for_receiver(ty, types).into_iter();
        libraries.find(|library| library.public_names().any(|it| it == name))
    }

    /// The modules that hold the methods of a receiver of type `ty`.
    pub(super) fn for_receiver(ty: Ty, types: &Types) -> Vec<LibraryModule> {
        let mut libraries = vec![match types.head(ty) {
            Head::Int => LibraryModule::Int,
            Head::UInt => LibraryModule::UInt,
            Head::Float => LibraryModule::Float,
            Head::Text => LibraryModule::Text,
            Head::Array => LibraryModule::Array,
            Head::Dict => LibraryModule::Dict,
            Head::Set => LibraryModule::Set,
            Head::Heap => LibraryModule::Heap,
            Head::Stream => LibraryModule::Stream,
            Head::Adt(OPTION) => LibraryModule::Option,
            Head::Adt(RESULT) => LibraryModule::Result,
            Head::Adt(DECIMAL) => LibraryModule::Decimal,
            Head::Adt(DATE) => LibraryModule::Date,
            Head::Adt(TIME) => LibraryModule::Time,
            Head::Adt(REGEX) => LibraryModule::Regex,
            Head::Adt(JSON) => LibraryModule::Json,
            _ => return vec![LibraryModule::Comparable, LibraryModule::Any],
        }];
        if libraries[0] == LibraryModule::Array {
            let element = types.head(types.args(ty)[0]);
            let is_open = matches!(element, Head::Var(_) | Head::Error);
            libraries
                .extend((is_open || element.has_arithmetic()).then_some(LibraryModule::Numbers));
            libraries.push(LibraryModule::Ordered);
            libraries.extend((is_open || element == Head::Text).then_some(LibraryModule::Texts));
        }
        libraries.extend([LibraryModule::Comparable, LibraryModule::Any]);
        libraries
    }
}

#[cfg(test)]
mod tests {
    use super::{Checker, LibraryModule};
    use crate::reporter::Reporter;

    /// Another function could hide a fault, by loading what this one needs.
    #[test]
    fn each_function_compiles_in_a_program_that_uses_no_other() {
        for library in LibraryModule::ALL {
            for name in library.public_names().chain(library.constants()) {
                let mut reporter = Reporter::within(&Default::default());
                let mut checker = Checker::new(None, None, &mut reporter);
                let module = checker.open_library(library);
                let symbol = checker.program.symbols.intern(name);
                assert!(checker.own_definition(module, symbol).is_some());
                checker.check_definitions();
                let found = reporter.finish();
                assert!(found.is_empty(), "{}.{name}: {}", library.name(), found[0]);
            }
        }
    }
}
