//! Enters a file's items into its module: first the names of its types, then everything that may
//! mention them. Bodies are queued for later, so items may come in any order.

use std::rc::Rc;

use foldhash::HashMap;
use indexmap::map::Entry;
use ribo_diagnostics::Code;

use super::bounds::Obligation;
use super::index::Target;
use super::modules::{Module, ModuleId};
use super::written_types::{TypeScope, builtin_type};
use super::{Checker, Unchecked};
use crate::hir::*;
use crate::library::Intrinsic;
use crate::limits;
use crate::reporter::{Reported, Span};
use crate::syntax::Symbol;
use crate::syntax::ast::{self, Ast, Item, ItemKind, Name};
use crate::types::{Head, Ty, Tys};

impl Checker<'_> {
    pub(super) fn declare(&mut self, module: ModuleId, ast: Rc<Ast>) {
        let Module { origin, ref prefix, .. } = self.modules[module];
        if origin != Origin::Library {
            for item in &ast.items {
                self.reporter.charge(limits::ITEM_BYTES + prefix.len(), item.name.span);
            }
            if self.reporter.budget().is_exhausted() {
                return;
            }
        }
        let adts: Vec<_> = ast.items.iter().map(|item| self.declare_adt(module, item)).collect();
        let aliases =
            Vec::from_iter(ast.items.iter().filter_map(|it| self.declare_alias(module, it)));
        for alias in aliases {
            let scope = TypeScope { ast: &ast, module, generics: &[], owner: None, in_body: false };
            self.expand_alias(alias, scope);
        }
        let mut tests = HashMap::default();
        for (index, (item, adt)) in ast.items.iter().zip(adts).enumerate() {
            if let Some(adt) = adt {
                self.define_adt(adt, module, item, &ast);
            }
            let Some(definition) = self.definition(module, item, &ast) else { continue };
            let has_body = !matches!(item.kind, ItemKind::Extern { .. } | ItemKind::Input { .. });
            let is_test = definition.kind == DefinitionKind::Test;
            let definition = self.program.definitions.push(definition);
            if !is_test {
                self.note_declaration(item.name.span, Target::Definition(definition));
            }
            let names = if is_test { &mut tests } else { &mut self.modules[module].definitions };
            let first = *names.entry(item.name.symbol).or_insert(definition);
            if first != definition {
                self.duplicate(item.name, self.program.definitions[first].name.span);
            }
            if let ItemKind::Const { value, .. } = item.kind {
                self.literal_constants
                    .extend(ast.signed_literal(value).map(|literal| (definition, literal)));
            }
            if has_body && !item.is_damaged {
                self.unchecked.push_back(Unchecked {
                    definition,
                    module,
                    ast: ast.clone(),
                    item: index,
                });
            }
        }
    }

    fn declare_adt(&mut self, module: ModuleId, item: &Item) -> Option<AdtId> {
        let (ItemKind::Struct { generics, .. } | ItemKind::Enum { generics, .. }) = &item.kind
        else {
            return None;
        };
        self.check_type_name(module, item.name);
        let adt = Adt {
            name: item.name,
            full_name: self.full_name(module, item.name),
            generics: self.generics(generics),
            shape: Shape::Struct(ByName::default()),
            variant_fields: HashMap::default(),
            outer_names: Default::default(),
            tag: None,
            module,
            is_public: item.is_public,
            is_superseded: false,
        };
        let adt = self.program.adts.push(adt);
        self.note_declaration(item.name.span, Target::Adt(adt));
        self.modules[module].adts.entry(item.name.symbol).or_insert(adt);
        Some(adt)
    }

    pub(super) fn check_type_name(&mut self, module: ModuleId, name: Name) {
        self.require_case(name, "type", true);
        if builtin_type(&self.program.symbols[name.symbol]).is_some() {
            let message = format!("{} is a built-in type", self.quote(name.symbol));
            self.reporter.error(Code::Duplicate, name.span, message).help("choose another name");
        }
        let (module, program) = (&self.modules[module], &self.program);
        let adt = module.adts.get(&name.symbol).map(|&adt| program.adts[adt].name);
        let alias = module.aliases.get(&name.symbol).map(|&alias| program.aliases[alias].name);
        if let Some(first) = adt.or(alias) {
            self.duplicate(name, first.span);
        }
    }

    fn define_adt(&mut self, adt: AdtId, module: ModuleId, item: &Item, ast: &Ast) {
        let generics = self.program.adts[adt].generics.clone();
        let scope = TypeScope { ast, module, generics: &generics, owner: None, in_body: false };
        self.program.adts[adt].shape = match &item.kind {
            ItemKind::Struct { fields, .. } => {
                self.require_distinct(fields.iter().map(|field| field.name));
                self.note_fields(Constructor::Struct(adt), fields);
                let typed =
                    fields.iter().map(|it| (it.name.symbol, self.written_type(it.ty, scope)));
                Shape::Struct(typed.collect())
            }
            ItemKind::Enum { variants, .. } => {
                self.require_distinct(variants.iter().map(|variant| variant.name));
                let mut typed = ByName::default();
                for ast::Variant { name, payload, fields, .. } in variants {
                    self.require_case(*name, "variant", true);
                    self.require_distinct(fields.iter().map(|field| field.name));
                    let payload: Tys =
                        payload.iter().map(|&ty| self.written_type(ty, scope)).collect();
                    let named: ByName<_> =
                        fields.iter().map(|it| it.name.symbol).zip(payload.clone()).collect();
                    if let Entry::Vacant(entry) = typed.entry(name.symbol) {
                        let position = entry.index();
                        let variant = Variant { adt, position };
                        self.note_declaration(name.span, Target::Variant(variant));
                        if !named.is_empty() && named.len() == payload.len() {
                            self.program.adts[adt].variant_fields.insert(position, named);
                            self.note_fields(Constructor::Variant(variant), fields);
                        }
                        entry.insert(payload);
                        // Those of `Json` are always written with their enum.
                        if adt != JSON {
                            self.modules[module].add_variant(name.symbol, variant);
                        }
                    }
                }
                Shape::Enum(typed)
            }
            _ => return,
        };
        self.declare_outer_names(adt, &item.kind);
    }

    fn note_fields(&mut self, of: Constructor, fields: &[ast::Field]) {
        // A name that appears twice is one field.
        let mut distinct = ByName::default();
        for field in fields.iter().filter(|_| self.index.is_some()) {
            distinct.entry(field.name.symbol).or_insert(field.name.span);
        }
        for (position, &span) in distinct.values().enumerate() {
            self.note_declaration(span, Target::Field(of, position));
        }
    }

    /// The definition that `item` declares, which must be the next one added.
    fn definition(&mut self, module: ModuleId, item: &Item, ast: &Ast) -> Option<Definition> {
        let origin = self.modules[module].origin;
        let (kind, signature, ty) = match item.kind {
            ItemKind::Function { ref signature, .. } => {
                (DefinitionKind::Function, Some(signature), None)
            }
            ItemKind::Extern { handler, ref signature } => {
                let intrinsic = Intrinsic::named(&self.program.symbols[handler]);
                let kind = match intrinsic.filter(|_| origin == Origin::Library) {
                    Some(intrinsic) => DefinitionKind::Intrinsic(intrinsic),
                    None => DefinitionKind::Extern { handler },
                };
                (kind, Some(signature), None)
            }
            ItemKind::Const { ty, .. } => (DefinitionKind::Constant, None, Some(ty)),
            ItemKind::Test { .. } => (DefinitionKind::Test, None, None),
            ItemKind::Input { ty, path } => {
                (DefinitionKind::Input { path: self.tree_path(path) }, None, Some(ty))
            }
            ItemKind::Cell { ty, path, .. } => {
                (DefinitionKind::Cell { path: self.tree_path(path) }, None, Some(ty))
            }
            ItemKind::Struct { .. }
            | ItemKind::Enum { .. }
            | ItemKind::Alias { .. }
            | ItemKind::Import { .. } => {
                return None;
            }
        };
        let generics = self.generics(signature.map_or(&[], |signature| &signature.generics));
        let owner = Some(self.program.definitions.next_key());
        let scope = TypeScope { ast, module, generics: &generics, owner, in_body: false };
        let params = signature.iter().flat_map(|signature| &signature.params);
        let params = params.map(|param| self.param(param, scope)).collect();
        let result = ty.or(signature.and_then(|signature| signature.result));
        let bounds =
            if let DefinitionKind::Intrinsic(intrinsic) = kind { intrinsic.bound() } else { None };
        let mut definition = Definition {
            name: item.name,
            full_name: self.full_name(module, item.name),
            kind,
            origin,
            is_public: item.is_public,
            generics: generics.iter().map(|&name| Generic { name, bounds: Vec::new() }).collect(),
            params,
            result: result.map_or(Ty::UNIT, |ty| self.written_type(ty, scope)),
            body: None,
        };
        if let Some(first) = definition.generics.first_mut() {
            first.bounds.extend(bounds);
        }
        self.check_declaration(&definition);
        Some(definition)
    }

    fn param(&mut self, param: &ast::Param, scope: TypeScope) -> Param {
        let pattern = &scope.ast.patterns[param.pattern];
        let name = match &pattern.kind {
            ast::PatternKind::Path(path) => Some(path[0].symbol),
            _ => None,
        };
        let ty = param.ty.map_or(Ty::ERROR, |ty| self.written_type(ty, scope));
        let span = param.ty.map_or(pattern.span, |ty| pattern.span.to(scope.ast.types[ty].span));
        Param { name, is_inout: param.is_inout, ty, span }
    }

    /// The rules that each kind of definition adds.
    fn check_declaration(&mut self, definition: &Definition) {
        let name = definition.name;
        let is_main = definition.origin == Origin::Root
            && definition.kind == DefinitionKind::Function
            && &self.program.symbols[name.symbol] == "main";
        let noun = match definition.kind {
            DefinitionKind::Test | DefinitionKind::Statements | DefinitionKind::Intrinsic(_) => {
                return;
            }
            DefinitionKind::Constant => return self.require_case(name, "constant", true),
            DefinitionKind::Function if !is_main => {
                return self.require_case(name, "function", false);
            }
            DefinitionKind::Function => "`main` function",
            DefinitionKind::Extern { .. } => "handler's operation",
            DefinitionKind::Input { .. } | DefinitionKind::Cell { .. } => "value in the tree",
        };
        // The rest exchange data with the world outside the program.
        self.require_case(name, noun, false);
        if !definition.generics.is_empty() {
            self.reporter.error(
                Code::InvalidDeclaration,
                name.span,
                format!("a {noun} cannot be generic"),
            );
            return;
        }
        for param in definition.params.iter().filter(|param| param.is_inout) {
            (self.reporter.error(
                Code::InvalidDeclaration,
                param.span,
                format!("a {noun} cannot have an `inout` parameter"),
            ))
            .help("take the value, and return the new one");
        }
        let params = definition.params.iter().map(|param| (param.ty, param.span));
        for (ty, span) in params.chain([(definition.result, name.span)]) {
            let element = self.program.types.args_of(ty, Head::Stream).filter(|_| is_main);
            let ty = element.map_or(ty, |element| element[0]);
            self.obligations.push(Obligation { bound: Bound::Data, ty, span, owner: None });
        }
        if matches!(definition.kind, DefinitionKind::Extern { .. }) {
            for param in definition.params.iter().filter(|param| param.name.is_none()) {
                self.reporter.error(
                    Code::InvalidDeclaration,
                    param.span,
                    "a handler's arguments need names",
                );
            }
        }
    }

    fn tree_path(&mut self, path: Name) -> Symbol {
        let normal = ribo_ir::path::normalize(&self.program.symbols[path.symbol]);
        if normal.as_deref().is_none_or(str::is_empty) {
            (self.reporter.error(
                Code::InvalidDeclaration,
                path.span,
                "this is not a path in the tree",
            ))
            .help("write names with `/` between them, as in \"shop/rate\"");
        }
        self.program.symbols.intern(&normal.unwrap_or_default())
    }

    pub(super) fn generics(&mut self, names: &[Name]) -> Vec<Symbol> {
        let (names, surplus) = names.split_at(names.len().min(limits::TYPE_PARAMETERS));
        if let Some(first) = surplus.first() {
            let message = format!(
                "there are more type parameters than the limit of {}",
                limits::TYPE_PARAMETERS
            );
            self.reporter.error(Code::LimitExceeded, first.span, message);
        }
        self.require_distinct(names.iter().copied());
        for &name in names {
            self.require_case(name, "type parameter", true);
            self.note_declaration(name.span, Target::TypeParameter(name.symbol, 0));
        }
        names.iter().map(|name| name.symbol).collect()
    }

    fn full_name(&self, module: ModuleId, name: Name) -> String {
        format!("{}{}", self.modules[module].prefix, &self.program.symbols[name.symbol])
    }

    fn require_case(&mut self, name: Name, noun: &str, needs_capital: bool) {
        if self.program.symbols.is_capitalised(name.symbol) != needs_capital {
            let must = if needs_capital { "must" } else { "must not" };
            (self
                .reporter
                .error(Code::WrongCase, name.span, format!("the name of a {noun} {must} start with a capital")))
            .note("types, variants and constants start with a capital; functions and variables do not");
        }
    }

    pub(super) fn require_distinct(&mut self, names: impl Iterator<Item = Name>) {
        let mut seen = HashMap::default();
        for name in names {
            if let Some(first) = seen.insert(name.symbol, name.span) {
                self.duplicate(name, first);
            }
        }
    }

    pub(super) fn duplicate(&mut self, name: Name, first: Span) -> Reported<'_> {
        let message = format!("{} appears twice", self.quote(name.symbol));
        self.reporter
            .error(Code::Duplicate, name.span, message)
            .label("again here")
            .also(first, "first here")
    }
}
