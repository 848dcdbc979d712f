//! Name resolution: what a name or a dotted path refers to. A variable shadows an item of its module,
//! and that shadows an item of the prelude.

use ribo_diagnostics::Code;
use ribo_diagnostics::wording::{did_you_mean, list};

use super::{BodyChecker, FAULTY, Typed};
use crate::check::index::Target;
use crate::check::modules::{ModuleId, PRELUDE};
use crate::hir::{
    AdtId, Callee, Constructor, DATE, DECIMAL, DefinitionId, ExprKind, LocalId, REGEX, TIME,
    Variant,
};
use crate::library::LibraryModule;
use crate::reporter::Span;
use crate::syntax::Symbol;
use crate::syntax::ast::{self, Name};
use crate::types::{Head, Ty, Tys};

/// What may stand before a `.` without being a value.
#[derive(Clone, Copy)]
pub enum Namespace {
    Module(ModuleId),
    Adt(AdtId),
    /// A number type, whose constants are in this file of the library.
    Number(LibraryModule),
}

/// What a name refers to.
#[derive(Clone, Copy)]
pub enum Resolution {
    Local(LocalId),
    Definition(DefinitionId),
    Variant(Variant),
    Adt(AdtId),
}

/// The context of a name, which chooses between a struct and variants that share it.
#[derive(Clone, Copy)]
pub struct Hints {
    pub ty: Option<Ty>,
    /// Named arguments follow, so a struct is meant rather than a variant.
    pub has_fields: bool,
}

impl From<Option<Ty>> for Hints {
    fn from(ty: Option<Ty>) -> Self {
        Self { ty, has_fields: false }
    }
}

impl BodyChecker<'_, '_> {
    pub(super) fn name(&mut self, name: Name, hint: Option<Ty>) -> Typed {
        let resolution = self.resolve(None, name, hint.into());
        self.value(resolution, name.span)
    }

    pub(super) fn member(
        &mut self,
        namespace: Namespace,
        name: Name,
        hint: Option<Ty>,
        span: Span,
    ) -> Typed {
        let resolution = self.resolve(Some(namespace), name, hint.into());
        self.value(resolution, span)
    }

    /// The module or type that an expression names, if it names one.
    pub(super) fn namespace(&mut self, id: ast::ExprId) -> Option<Namespace> {
        let exprs = &self.ast.exprs;
        let (first, second) = match exprs[id].kind {
            ast::ExprKind::Name(symbol) => (Name { symbol, span: exprs[id].span }, None),
            ast::ExprKind::Field(base, name)
                if let ast::ExprKind::Name(symbol) = exprs[base].kind =>
            {
                (Name { symbol, span: exprs[base].span }, Some(name))
            }
            _ => return None,
        };
        if self.visible.contains_key(&first.symbol) {
            return None;
        }
        let namespace = self.enter(None, first)?;
        second.map_or(Some(namespace), |name| self.enter(Some(namespace), name))
    }

    fn enter(&mut self, outer: Option<Namespace>, name: Name) -> Option<Namespace> {
        let adt = match outer {
            None if let Some(module) = self.checker.qualifier(self.module, name) => {
                return Some(Namespace::Module(module));
            }
            None => {
                let (head, library) = match &self.checker.program.symbols[name.symbol] {
                    "Int" => (Head::Int, LibraryModule::Int),
                    "UInt" => (Head::UInt, LibraryModule::UInt),
                    "Float" => (Head::Float, LibraryModule::Float),
                    _ => {
                        let adt = self.checker.visible_adt(self.module, name.symbol)?;
                        self.checker.note_type(self.module, name, adt);
                        return Some(Namespace::Adt(adt));
                    }
                };
                self.checker.note_use(name.span, Target::Builtin(head));
                return Some(Namespace::Number(library));
            }
            Some(Namespace::Module(module)) => self.checker.exported_adt(module, name),
            Some(Namespace::Adt(_) | Namespace::Number(_)) => None,
        };
        adt.map(Namespace::Adt)
    }

    /// Resolves the path of a pattern.
    pub(super) fn resolve_path(&mut self, path: &[Name], hints: Hints) -> Option<Resolution> {
        let (&last, qualifiers) = path.split_last()?;
        let mut namespace = None;
        for &name in qualifiers {
            namespace = self.enter(namespace, name);
            if namespace.is_none() {
                let message =
                    format!("no module or enum is called {}", self.checker.quote(name.symbol));
                let is_first = name.span == path[0].span;
                let help = self.checker.suggest_importing(name.symbol).filter(|_| is_first);
                self.error(Code::UnknownName, name.span, message).maybe_help(help);
                return None;
            }
        }
        self.resolve(namespace, last, hints)
    }

    /// Gives `None` after reporting a name that is not there.
    pub(super) fn resolve(
        &mut self,
        namespace: Option<Namespace>,
        name: Name,
        hints: Hints,
    ) -> Option<Resolution> {
        if self.checker.is_cursor(name) {
            self.offer_names(namespace, hints.ty);
        }
        let resolution = self.look_up(namespace, name, hints)?;
        match (resolution, namespace) {
            (Resolution::Adt(adt), None) => self.checker.note_type(self.module, name, adt),
            // `exported_adt` has noted it.
            (Resolution::Adt(_), Some(_)) => {}
            _ => self.checker.note_use(name.span, self.target_of(resolution)),
        }
        Some(resolution)
    }

    pub(super) fn target_of(&self, resolution: Resolution) -> Target {
        match resolution {
            Resolution::Local(local) => Target::Local(self.definition, local),
            Resolution::Definition(id) => Target::Definition(id),
            Resolution::Variant(variant) => Target::Variant(variant),
            Resolution::Adt(adt) => Target::Adt(adt),
        }
    }

    fn look_up(
        &mut self,
        namespace: Option<Namespace>,
        name: Name,
        hints: Hints,
    ) -> Option<Resolution> {
        match namespace {
            None => {
                let resolution =
                    (self.visible.get(&name.symbol).map(|&local| Resolution::Local(local)))
                        .or_else(|| self.item(name, hints));
                if resolution.is_none() {
                    self.report_unknown(name);
                }
                resolution
            }
            Some(Namespace::Module(module)) => {
                let is_own = self.checker.modules[module].declares(name.symbol);
                let Some(resolution) = is_own.then(|| self.item_of(module, name, hints)).flatten()
                else {
                    self.checker.report_missing_member(module, name);
                    return None;
                };
                let program = &self.checker.program;
                let (is_public, declared) = match resolution {
                    Resolution::Definition(id) => {
                        (program.definitions[id].is_public, program.definitions[id].name)
                    }
                    Resolution::Adt(_) => {
                        return self.checker.exported_adt(module, name).map(Resolution::Adt);
                    }
                    Resolution::Variant(Variant { adt, .. }) => {
                        (program.adts[adt].is_public, program.adts[adt].name)
                    }
                    Resolution::Local(_) => return Some(resolution),
                };
                self.checker.require_public(is_public, name, declared);
                Some(resolution)
            }
            Some(Namespace::Number(library)) => {
                let constant = self.checker.library_constant(library, name.symbol);
                if constant.is_none() {
                    let known = list(library.constants().map(|it| format!("`{it}`")), "and");
                    let message =
                        format!("there is no constant {}", self.checker.quote(name.symbol));
                    self.error(Code::UnknownName, name.span, message)
                        .help(format!("this type has {known}"));
                }
                constant.map(Resolution::Definition)
            }
            Some(Namespace::Adt(adt)) => {
                let declared = &self.checker.program.adts[adt];
                let variants = declared.variants();
                if let Some(position) =
                    variants.and_then(|variants| variants.get_index_of(&name.symbol))
                {
                    return Some(Resolution::Variant(Variant { adt, position }));
                }
                let [owner, missing] =
                    [declared.name, name].map(|name| self.checker.quote(name.symbol));
                let help = self
                    .checker
                    .suggest(name.symbol, variants.into_iter().flat_map(|all| all.keys().copied()));
                self.error(
                    Code::UnknownName,
                    name.span,
                    format!("{owner} has no variant {missing}"),
                )
                .maybe_help(help);
                None
            }
        }
    }

    /// Whether this file or the prelude has an item or variant of that name.
    pub(super) fn is_declared(&self, name: Symbol) -> bool {
        [self.module, PRELUDE].iter().any(|&module| self.checker.modules[module].has(name))
    }

    fn item(&mut self, name: Name, hints: Hints) -> Option<Resolution> {
        if !self.checker.program.symbols.is_capitalised(name.symbol) {
            return self
                .checker
                .visible_definition(self.module, name.symbol)
                .map(Resolution::Definition);
        }
        // A file's own `None` hides the prelude's, except where an `Option` is expected.
        let from_prelude = self.item_of(PRELUDE, name, hints);
        match from_prelude {
            Some(Resolution::Variant(variant)) if self.is_hinted(variant, hints) => from_prelude,
            _ => self.item_of(self.module, name, hints).or(from_prelude),
        }
    }

    fn item_of(&mut self, module: ModuleId, name: Name, hints: Hints) -> Option<Resolution> {
        let (id, adt) = (module, self.checker.adt_in(module, name.symbol));
        let module = &self.checker.modules[id];
        let variants = module.variants.get(&name.symbol).map_or(&[][..], |variants| variants);
        let hinted = variants.iter().find(|&&variant| self.is_hinted(variant, hints));
        let program = &self.checker.program;
        let has_fields = |&it: &Variant| program.fields_of(Constructor::Variant(it)).is_some();
        let prefers_struct = hints.has_fields && !hinted.is_some_and(has_fields);
        let resolution =
            match (adt, module.definitions.get(&name.symbol), hinted.or(variants.first())) {
                (Some(adt), ..) if prefers_struct && program.adts[adt].fields().is_some() => {
                    Resolution::Adt(adt)
                }
                (_, Some(&definition), _) if hinted.is_none() => {
                    return Some(Resolution::Definition(definition));
                }
                (.., Some(&variant)) => Resolution::Variant(variant),
                _ => Resolution::Adt(adt?),
            };
        if matches!(resolution, Resolution::Variant(_))
            && hinted.is_none()
            && variants.len() > 1
            && hints.ty != Some(Ty::ERROR)
        {
            let program = &self.checker.program;
            let [text, quoted] =
                [program.symbols[name.symbol].to_owned(), self.checker.quote(name.symbol)];
            let owner = |it: &Variant| &program.symbols[program.adts[it.adt].name.symbol];
            let paths = Vec::from_iter(variants.iter().map(|it| format!("{}.{text}", owner(it))));
            let help = format!("write {}", list(paths.iter().map(|it| format!("`{it}`")), "or"));
            let message = format!("more than one enum has a variant {quoted}");
            let error = self.error(Code::AmbiguousName, name.span, message).help(help);
            paths.iter().fold(error, |error, path| {
                error.fix(format_args!("Change to `{path}`"), [(name.span, path)])
            });
        }
        if let Resolution::Adt(adt) | Resolution::Variant(Variant { adt, .. }) = resolution {
            self.checker.used_adts.insert(adt);
        }
        if let Resolution::Variant(variant) = resolution {
            self.checker.note_use_of_variant(id, variant);
        }
        Some(resolution)
    }

    /// Whether the expected type is the variant's enum, or a function that gives it.
    fn is_hinted(&self, variant: Variant, hints: Hints) -> bool {
        let types = &self.checker.program.types;
        hints.ty.is_some_and(|ty| {
            let result = types.args(ty).last().filter(|_| types.head(ty) == Head::Function);
            types.head(*result.unwrap_or(&ty)) == Head::Adt(variant.adt)
        })
    }

    fn report_unknown(&mut self, name: Name) {
        let checker = &self.checker;
        let text = &checker.program.symbols[name.symbol];
        let quoted = checker.quote(name.symbol);
        let own = &checker.modules[self.module];
        if own.imports.contains_key(&name.symbol) {
            let help = format!("name one of its items, as in `{text}.item`");
            self.error(Code::NotAValue, name.span, format!("{quoted} is a module, not a value"))
                .help(help);
            return;
        }
        let message = format!("unknown name {quoted}");
        if checker.reporter.hides(name.span) {
            self.error(Code::UnknownName, name.span, message);
            return;
        }
        let known = (self.visible.keys().chain(own.imports.keys()).copied())
            .chain(checker.variables.keys().copied())
            .chain(own.names())
            .chain(checker.modules[PRELUDE].names())
            .map(|symbol| &checker.program.symbols[symbol]);
        let is_method = || {
            LibraryModule::ALL.iter().any(|library| library.public_names().any(|each| each == text))
        };
        let unseen = "items cannot see the prompt's variables: pass it in, or make it a `const`";
        let is_null = matches!(text, "null" | "nil" | "undefined" | "NULL" | "Null" | "Nil");
        let no_null = "there is no null: an `Option` is either `None` or `Some(x)`";
        let after = &checker.reporter.source(name.span.file).text()[name.span.end as usize..];
        let is_qualifier =
            after.strip_prefix('.').is_some_and(|it| it.starts_with(char::is_alphabetic));
        let help = (checker.variables.contains_key(&name.symbol).then(|| unseen.to_owned()))
            .or_else(|| checker.suggest_import(self.module, name.symbol))
            .or_else(|| is_null.then(|| no_null.to_owned()))
            .or_else(|| {
                (!is_qualifier && is_method())
                    .then(|| format!("the library's {quoted} is called on a value: `x.{text}(…)`"))
            })
            .or_else(|| {
                did_you_mean(
                    text,
                    known.chain(LibraryModule::Prelude.public_names()).chain(["true", "false"]),
                )
            });
        let importing = checker.suggest_importing(name.symbol).filter(|_| is_qualifier);
        self.error(Code::UnknownName, name.span, message)
            .label("not in scope")
            .maybe_help(help.or(importing));
    }

    /// What a name gives when it is not called.
    pub(super) fn value(&mut self, resolution: Option<Resolution>, span: Span) -> Typed {
        let Some(resolution) = resolution else { return FAULTY };
        match resolution {
            Resolution::Definition(id) if self.checker.program.definitions[id].has_inout() => {
                (self.error(
                    Code::NotAValue,
                    span,
                    "a function with an `inout` parameter is not a value",
                ))
                .help("call it in a loop, or inside a closure on a `var` of that closure");
                return FAULTY;
            }
            Resolution::Variant(_) if let Some(of) = self.constructor(resolution) => {
                self.report_unnamed_field(of, span);
                return FAULTY;
            }
            _ => {}
        }
        if let Some(instance) = self.instantiate(resolution) {
            return match instance.callee {
                Callee::Variant(_) if instance.params.is_empty() => {
                    (ExprKind::Call(instance.callee, Vec::new(), span), instance.result)
                }
                callee => (
                    ExprKind::Function(callee),
                    self.types().function(instance.params, instance.result),
                ),
            };
        }
        match resolution {
            Resolution::Local(local) => {
                self.nodes.locals[local].is_read = true;
                (ExprKind::Local(local), self.nodes.locals[local].ty)
            }
            Resolution::Definition(id) => {
                (ExprKind::Global(id), self.checker.program.definitions[id].result)
            }
            Resolution::Adt(adt) | Resolution::Variant(Variant { adt, .. }) => {
                self.report_type_as_value(adt, span);
                FAULTY
            }
        }
    }

    pub(super) fn report_type_as_value(&mut self, adt: AdtId, span: Span) {
        let source = match adt {
            DECIMAL => Some("write a number where a `Decimal` is expected, or use `as Decimal`"),
            DATE => Some("write `date(2026, 1, 31)`, or use `parse_date()` on a text"),
            TIME => Some("write `unix_time(seconds)`, or use `parse_time()` on a text"),
            REGEX => Some("write `regex(pattern)`"),
            _ => None,
        };
        let (symbols, adt) = (&self.checker.program.symbols, &self.checker.program.adts[adt]);
        let name = &symbols[adt.name.symbol];
        let help = match adt.variants() {
            Some(variants) => variants.keys().next().map(|&first| {
                format!("name one of its variants, such as `{name}.{}`", &symbols[first])
            }),
            None => Some(
                source.map_or_else(|| format!("give its fields, as in `{name}(…)`"), Into::into),
            ),
        };
        let message = format!("{} is a type, not a value", self.checker.quote(adt.name.symbol));
        self.error(Code::NotAValue, span, message).maybe_help(help);
    }

    /// A function or variant, with a fresh variable for each type parameter.
    pub(super) fn instantiate(&mut self, resolution: Resolution) -> Option<Instance> {
        let program = &mut self.checker.program;
        let (callee, mut params, result, args) = match resolution {
            Resolution::Definition(id) if program.definitions[id].is_function() => {
                let definition = &program.definitions[id];
                let args = program.types.several_fresh(definition.generics.len());
                let params: Tys = definition.params.iter().map(|param| param.ty).collect();
                let result = program.types.substitute(definition.result, &args);
                (Callee::Definition(id, args.clone()), params, result, args)
            }
            Resolution::Variant(variant) => {
                let args = program.types.several_fresh(program.adts[variant.adt].generics.len());
                let result = program.types.make(Head::Adt(variant.adt), args.clone());
                (Callee::Variant(variant), program.variant(variant).1.clone(), result, args)
            }
            _ => return None,
        };
        params.iter_mut().for_each(|param| *param = program.types.substitute(*param, &args));
        Some(Instance { callee, params, result })
    }
}

pub struct Instance {
    pub callee: Callee,
    pub params: Tys,
    pub result: Ty,
}
