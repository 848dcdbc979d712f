//! Loads a program's files, and finds names in them.

use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::HashMap;
use indexmap::IndexSet;
use ribo_diagnostics::Code;
use ribo_diagnostics::wording::{cut, did_you_mean, quoted};
use smallvec::SmallVec;

use super::index::{Expectation, Target};
use super::{Checker, TypeWriter};
use crate::files::Read;
use crate::hir::{AdtId, AliasId, DefinitionId, Origin, Variant};
pub use crate::hir::{ModuleId, PRELUDE};
use crate::library::LibraryModule;
use crate::limits::{self, recurse};
use crate::reporter::{FileId, Span};
use crate::syntax::ast::{Ast, ItemKind, Name};
use crate::syntax::{self, Cursor, Symbol};

/// The names that one file declares and imports.
#[derive(Clone)]
pub struct Module {
    pub file: FileId,
    pub origin: Origin,
    /// What its items' full names start with.
    pub prefix: String,
    /// For a module of the library, where to find the functions not yet in `definitions`.
    pub library: Option<LibraryModule>,
    pub adts: HashMap<Symbol, AdtId>,
    pub aliases: HashMap<Symbol, AliasId>,
    /// Several enums may have a variant of one name.
    pub variants: HashMap<Symbol, SmallVec<[Variant; 1]>>,
    pub definitions: HashMap<Symbol, DefinitionId>,
    pub imports: HashMap<Symbol, Import>,
    /// The names above that are other modules' items. They are not passed on to importers.
    pub imported_items: HashMap<Symbol, Import>,
}

#[derive(Clone)]
pub struct Import {
    pub module: ModuleId,
    pub span: Span,
    pub is_used: bool,
}

impl Module {
    pub fn new(file: FileId, origin: Origin, prefix: String) -> Self {
        Self {
            file,
            origin,
            prefix,
            library: None,
            adts: HashMap::default(),
            variants: HashMap::default(),
            definitions: HashMap::default(),
            imports: HashMap::default(),
            aliases: HashMap::default(),
            imported_items: HashMap::default(),
        }
    }
}

/// The state of the walk over imports.
struct Loading<'a, 'r> {
    read: &'a mut Read<'r>,
    root_folder: &'a Path,
    /// `None` for a file that could not be read or parsed.
    finished: HashMap<PathBuf, Option<ModuleId>>,
    /// The files whose imports are being loaded, outermost first.
    open: IndexSet<PathBuf>,
}

impl<'a, 'r> Loading<'a, 'r> {
    fn new(root: &'a Path, read: &'a mut Read<'r>) -> Self {
        let root_folder = root.parent().unwrap_or(root);
        Self { read, root_folder, finished: HashMap::default(), open: IndexSet::new() }
    }
}

impl Checker<'_> {
    /// Loads and declares every file. Gives `None` if declarations are missing, since checking
    /// bodies would then only report the absence again and again. With an index it goes on, and
    /// has the reporter doubt each file that lacks something.
    pub(super) fn load_program(
        &mut self,
        path: &Path,
        bytes: &[u8],
        read: &mut Read,
    ) -> Option<ModuleId> {
        self.load(path, bytes, &mut Loading::new(path, read))
    }

    /// The same for more items of `module`, which are parsed already and stand in the file `path`.
    pub(super) fn load_input(
        &mut self,
        module: ModuleId,
        ast: &Rc<Ast>,
        path: &Path,
        read: &mut Read,
    ) -> Option<()> {
        let mut loading = Loading { open: [path.to_owned()].into(), ..Loading::new(path, read) };
        let mut added = Module::new(self.modules[module].file, Origin::Root, String::new());
        let is_complete = self.load_imports(ast, path, &mut added, &mut loading);
        (is_complete || self.index.is_some()).then(|| {
            self.modules[module].absorb(added);
            self.declare(module, ast.clone());
        })
    }

    /// What an earlier input made of this module's file, if neither that nor its imports have
    /// changed. Using it again keeps its types the same.
    fn unchanged(&self, module: &Module) -> Option<ModuleId> {
        let source = self.reporter.source(module.file);
        self.imported_files.get(source.name()).copied().filter(|&earlier| {
            let Module { file, imports, imported_items, .. } = &self.modules[earlier];
            let agree = |old: &HashMap<_, Import>, new: &HashMap<_, Import>| {
                old.iter()
                    .all(|(name, it)| new.get(name).is_some_and(|new| new.module == it.module))
            };
            self.reporter.source(*file) == source
                && agree(imports, &module.imports)
                && agree(imported_items, &module.imported_items)
        })
    }

    fn load(&mut self, path: &Path, bytes: &[u8], loading: &mut Loading) -> Option<ModuleId> {
        let (file, is_text) = self.reporter.add_file(&path.display().to_string(), bytes);
        self.program.files.push(file);
        if !is_text {
            return None;
        }
        let ast = self.parse(path, file);
        let mut module = if loading.open.is_empty() {
            Module::new(file, Origin::Root, String::new())
        } else {
            let relative =
                path.strip_prefix(loading.root_folder).unwrap_or(path).with_extension("");
            let prefix = relative.iter().map(|part| format!("{}.", part.display())).collect();
            Module::new(file, Origin::Imported, prefix)
        };

        loading.open.insert(path.to_owned());
        let has_imports = self.load_imports(&ast, path, &mut module, loading);
        loading.open.pop();
        let is_complete = has_imports && !ast.is_incomplete;
        if !is_complete && self.index.is_some() {
            self.reporter.doubt_file(file);
        }
        (is_complete || self.index.is_some()).then(|| {
            self.unchanged(&module).unwrap_or_else(|| {
                self.import_host_prelude(&ast, &mut module);
                let module = self.modules.push(module);
                self.declare(module, Rc::new(ast));
                module
            })
        })
    }

    fn parse(&mut self, path: &Path, file: FileId) -> Ast {
        let (symbols, reporter) = (&mut self.program.symbols, &mut *self.reporter);
        let Some(index) = &mut self.index else {
            return syntax::parse(file, 0..reporter.source(file).text().len(), symbols, reporter);
        };
        let ast = match &index.focus {
            Some((focus, offset)) if focus == path => {
                let offset = reporter.source(file).text().floor_char_boundary(*offset);
                let cursor = index.cursor.insert(Cursor::new(file, offset, symbols));
                syntax::parse_declarations(file, Some(cursor), symbols, reporter)
            }
            None if index.cursor.is_none() => syntax::parse_unfinished(file, symbols, reporter),
            _ => syntax::parse_declarations(file, None, symbols, reporter),
        };
        index.items.extend(ast.items.iter().map(|item| item.span));
        ast
    }

    /// Says whether every import could be loaded.
    fn load_imports(
        &mut self,
        ast: &Ast,
        path: &Path,
        module: &mut Module,
        loading: &mut Loading,
    ) -> bool {
        let mut is_complete = true;
        for item in &ast.items {
            let ItemKind::Import { path: names, items } = &item.kind else { continue };
            let cursor = names.iter().position(|&name| self.is_cursor(name));
            let before = &names[..cursor.unwrap_or(names.len())];
            let mut relative =
                PathBuf::from_iter(before.iter().map(|it| &self.program.symbols[it.symbol]));
            if cursor.is_some() {
                self.offer(Expectation::Module(relative), Vec::new());
                continue;
            }
            // The parser has made up a name that is still to be typed.
            if names.iter().any(|name| name.span.range().is_empty()) {
                is_complete = false;
                continue;
            }
            relative.set_extension("ribo");
            let target = path.with_file_name(&relative);
            let fallback = Some(loading.root_folder.join(&relative)).filter(|it| *it != target);
            let span = names[0].span.to(names[names.len() - 1].span);
            let Some(imported) = recurse(|| self.import(target, fallback, span, loading)) else {
                if let Some(index) = &mut self.index {
                    index.missing_imports.push(relative);
                }
                is_complete = false;
                continue;
            };
            is_complete &= !self.reporter.doubts_file(self.modules[imported].file);
            self.note_use(names[names.len() - 1].span, Target::Module(imported));
            self.note_use(item.name.span, Target::Module(imported));
            if let Some(items) = items {
                for &item in items {
                    is_complete &= self.import_item(imported, item, module);
                }
                continue;
            }
            let import = Import { module: imported, span: item.name.span, is_used: false };
            if let Some(first) = module.imports.insert(item.name.symbol, import) {
                self.duplicate(item.name, first.span).help("give one another name with `as`");
            }
        }
        is_complete
    }

    /// Loads the file at `path`, or if there is none the one at `fallback`.
    fn import(
        &mut self,
        path: PathBuf,
        fallback: Option<PathBuf>,
        span: Span,
        loading: &mut Loading,
    ) -> Option<ModuleId> {
        if let Some(&outcome) = loading.finished.get(&path) {
            return outcome;
        }
        if let Some(start) = loading.open.get_index_of(&path) {
            let cycle = loading.open[start..].iter().chain([&path]);
            let cycle: Vec<_> = cycle.map(|each| each.display().to_string()).collect();
            (self.reporter.error(Code::RecursiveDefinition, span, "these imports form a cycle"))
                .note(cycle.join(" → "))
                .help("move what the files share into a file of its own");
            return None;
        }
        if loading.finished.len() + loading.open.len() >= limits::MODULES {
            let message =
                format!("the program has more files than the limit of {}", limits::MODULES);
            self.reporter.error(Code::LimitExceeded, span, message);
            return None;
        }
        let module = match (loading.read)(&path) {
            Ok(bytes) => self.load(&path, &bytes, loading),
            Err(error)
                if error.kind() == io::ErrorKind::NotFound
                    && let Some(fallback) = fallback =>
            {
                return self.import(fallback, None, span, loading);
            }
            Err(error) => {
                let name = quoted(self.reporter.text(span));
                let verb = if error.kind() == io::ErrorKind::NotFound { "find" } else { "read" };
                (self.reporter.error(
                    Code::Unreadable,
                    span,
                    format!("cannot {verb} the module {name}"),
                ))
                .note(format!("{}: {error}", path.display()));
                None
            }
        };
        loading.finished.insert(path, module);
        module
    }

    /// The module that `from` imports under `name`.
    pub(super) fn imported(&mut self, from: ModuleId, name: Symbol) -> Option<ModuleId> {
        let import = self.modules[from].imports.get_mut(&name)?;
        import.is_used = true;
        Some(import.module)
    }

    /// The same for a name before a `.`.
    pub(super) fn qualifier(&mut self, from: ModuleId, name: Name) -> Option<ModuleId> {
        self.imported(from, name.symbol).inspect(|&it| self.note_use(name.span, Target::Module(it)))
    }

    /// The struct or enum that a bare `name` means in `module`.
    pub(super) fn visible_adt(&mut self, module: ModuleId, name: Symbol) -> Option<AdtId> {
        let adt = self.adt_in(module, name).or_else(|| self.adt_in(PRELUDE, name))?;
        self.used_adts.insert(adt);
        Some(adt)
    }

    /// The struct or enum `name` of another module.
    pub(super) fn exported_adt(&mut self, module: ModuleId, name: Name) -> Option<AdtId> {
        let own = self.modules[module].declares(name.symbol).then_some(&self.modules[module])?;
        let (is_public, declared) =
            match (own.adts.get(&name.symbol), own.aliases.get(&name.symbol)) {
                (Some(&adt), _) => (self.program.adts[adt].is_public, self.program.adts[adt].name),
                (_, Some(&id)) => {
                    (self.program.aliases[id].is_public, self.program.aliases[id].name)
                }
                _ => return None,
            };
        let adt = self.adt_in(module, name.symbol)?;
        self.require_public(is_public, name, declared);
        self.note_type(module, name, adt);
        Some(adt)
    }

    pub(super) fn require_public(&mut self, is_public: bool, used: Name, declared: Name) {
        if !is_public {
            let message = format!("{} is private to its module", self.quote(used.symbol));
            let export = self.exporting(declared.span);
            self.reporter
                .error(Code::PrivateItem, used.span, message)
                .also(declared.span, "declared without `pub`")
                .fix("Export it with `pub`", export);
        }
    }

    pub(super) fn report_missing_member(&mut self, module: ModuleId, name: Name) {
        let file = self.reporter.source(self.modules[module].file).name();
        let message = format!("{file} has no item {}", self.quote(name.symbol));
        let help = self.suggest(name.symbol, self.modules[module].names());
        self.reporter.error(Code::UnknownName, name.span, message).maybe_help(help);
    }

    /// The qualified spelling of a name that an imported module has.
    pub(super) fn qualified(&self, from: ModuleId, name: Symbol) -> Option<String> {
        let alias = self.alias(from, |module| module.declares(name))?;
        Some(format!("{alias}.{}", &self.program.symbols[name]))
    }

    /// Suggests that spelling.
    pub(super) fn suggest_import(&self, from: ModuleId, name: Symbol) -> Option<String> {
        self.qualified(from, name).map(|qualified| format!("did you mean `{qualified}`?"))
    }

    /// The name under which `from` imports a module that passes `test`.
    pub(super) fn alias(&self, from: ModuleId, test: impl Fn(&Module) -> bool) -> Option<&str> {
        TypeWriter { viewpoint: from, ..self.type_writer() }.alias(test)
    }

    /// The help for an unknown name before a `.`.
    pub(super) fn suggest_importing(&self, name: Symbol) -> Option<String> {
        let text = cut(&self.program.symbols[name], 60);
        (!self.program.symbols.is_capitalised(name))
            .then(|| format!("if it is the file {text}.ribo, add `import {text};`"))
    }

    pub(super) fn suggest(
        &self,
        name: Symbol,
        candidates: impl Iterator<Item = Symbol>,
    ) -> Option<String> {
        let symbols = &self.program.symbols;
        did_you_mean(&symbols[name], candidates.map(|candidate| &symbols[candidate]))
    }
}

impl Module {
    pub fn has(&self, name: Symbol) -> bool {
        self.adts.contains_key(&name)
            || self.aliases.contains_key(&name)
            || self.variants.contains_key(&name)
            || self.definitions.contains_key(&name)
    }

    /// Whether an importer can find the name here.
    pub fn declares(&self, name: Symbol) -> bool {
        self.has(name) && !self.imported_items.contains_key(&name)
    }

    /// Notes that a name was looked up, in case it is an imported one.
    pub fn note_use(&mut self, name: Symbol) {
        self.imported_items.get_mut(&name).into_iter().for_each(|import| import.is_used = true);
    }

    /// Takes on the imports of a later input at a prompt.
    fn absorb(&mut self, later: Module) {
        self.adts.extend(later.adts);
        self.aliases.extend(later.aliases);
        self.variants.extend(later.variants);
        self.definitions.extend(later.definitions);
        self.imports.extend(later.imports);
        self.imported_items.extend(later.imported_items);
    }

    /// The names of its own items and variants.
    pub fn names(&self) -> impl Iterator<Item = Symbol> {
        let types = self.adts.keys().chain(self.aliases.keys());
        types.chain(self.variants.keys()).chain(self.definitions.keys()).copied()
    }
}
