//! What `x.f(a)` calls. It is the first of:
//!
//! 1. a function in the field `f` of `x`;
//! 2. a function `f` in scope whose first parameter takes `x`;
//! 3. such a `pub fn f` of the module that declares the type of `x`;
//! 4. the library's `f`.
//!
//! The library comes last, so that it can grow without capturing anyone's calls.

use ribo_diagnostics::Code;
use ribo_diagnostics::wording::did_you_mean;

use super::access::Operand;
use super::call::Site;
use super::mismatch::{EMPTY_DICT, TAKE_IT_OUT};
use super::names::Resolution;
use super::{BodyChecker, Typed};
use crate::check::modules::Module;
use crate::hir::{ExprId, ExprKind, LocalId, OPTION, Origin, PRELUDE, Program, RESULT};
use crate::library::LibraryModule;
use crate::reporter::Span;
use crate::syntax::ast::Name;
use crate::types::{Head, Ty};

/// `.name(args)`, after any receiver. It keeps what it needs of the place where it is written,
/// since it may be deferred.
pub struct Method {
    pub name: Name,
    pub args: Vec<Operand>,
    /// The variable of that name.
    pub local: Option<LocalId>,
    /// How many closures lie around it.
    pub depth: usize,
}

impl BodyChecker<'_, '_> {
    pub(super) fn method(
        &mut self,
        receiver: ExprId,
        method: Method,
        hint: Option<Ty>,
        span: Span,
    ) -> Typed {
        let Method { name, mut args, local, depth } = method;
        let (ty, site) = (self.type_of(receiver), Site::new(name.span, span, hint));
        let field = self.find_field(ty, name.symbol);
        if let Some((position, field)) = field.filter(|&(_, field)| self.may_be_function(field)) {
            self.note_field(ty, name, position);
            let function =
                self.add((ExprKind::Field(receiver, position), field), span.to(name.span));
            return self.call_value(function, args, site);
        }
        let local = local.filter(|&local| self.may_be_function(self.nodes.locals[local].ty));
        let resolution = (self.own_method(ty, name, local))
            .or_else(|| self.checker.library_method(ty, name.symbol).map(Resolution::Definition))
            // These may not fit, and then the call says why.
            .or(local.map(Resolution::Local))
            .or_else(|| {
                self.checker
                    .visible_definition(self.module, name.symbol)
                    .map(Resolution::Definition)
            });
        let Some(resolution) = resolution else {
            self.report_unknown_method(ty, name, !args.is_empty());
            return self.skip_operands(args);
        };
        self.checker.note_use(name.span, self.target_of(resolution));
        args.insert(0, Operand::Checked(receiver));
        let mut site = site;
        site.receiver_depth = Some(depth);
        self.call_named(resolution, args, site)
    }

    /// The program's own function for a receiver of type `ty`.
    fn own_method(&mut self, ty: Ty, name: Name, local: Option<LocalId>) -> Option<Resolution> {
        let Program { definitions, adts, types, symbols, .. } = &self.checker.program;
        if definitions[self.definition].origin == Origin::Library {
            return None;
        }
        let in_scope = self.checker.modules[self.module].definitions.get(&name.symbol);
        let home = match types.head(ty) {
            Head::Adt(adt) if adts[adt].module != PRELUDE => {
                Some(&self.checker.modules[adts[adt].module])
            }
            _ => None,
        };
        let beside_type = (home.filter(|home| home.declares(name.symbol)))
            .and_then(|home| home.definitions.get(&name.symbol))
            .filter(|&&id| definitions[id].is_public);
        local.map(drop).or(in_scope.or(beside_type).map(drop))?;

        let library = LibraryModule::with_method(ty, &symbols[name.symbol], types);
        // Inside its own body a function does not hide the library's, so it can build on that.
        let items = [in_scope, beside_type]
            .map(|id| id.copied().filter(|&id| library.is_none() || id != self.definition));
        let candidates = [local.map(Resolution::Local)]
            .into_iter()
            .chain(items.map(|id| id.map(Resolution::Definition)));
        let found = candidates.flatten().find(|&it| self.takes(it, ty))?;
        self.checker.modules[self.module].note_use(name.symbol);
        // A type's own `min` and `max` are what anyone would expect to be called.
        if library.is_some_and(|library| library != LibraryModule::Comparable) {
            self.warn_of_hiding(name, found);
        }
        Some(found)
    }

    /// Whether it is known to be a function whose first parameter takes a `receiver`.
    pub(super) fn takes(&mut self, function: Resolution, receiver: Ty) -> bool {
        let first = match function {
            Resolution::Local(local) => {
                let types = &self.checker.program.types;
                let parts = types.args_of(self.nodes.locals[local].ty, Head::Function);
                parts.filter(|parts| parts.len() > 1 && !types.is_unknown(parts[0])).map(|it| it[0])
            }
            _ => self.instantiate(function).and_then(|instance| instance.params.first().copied()),
        };
        first.is_some_and(|first| self.types().may_unify(first, receiver))
    }

    fn warn_of_hiding(&mut self, name: Name, function: Resolution) {
        let declared = match function {
            Resolution::Local(local) => self.nodes.locals[local].name.span,
            Resolution::Definition(id) => self.checker.program.definitions[id].name.span,
            Resolution::Variant(_) | Resolution::Adt(_) => return,
        };
        let text = self.checker.quote(name.symbol);
        let message = format!("this calls the program's own {text}, which hides the library's");
        (self
            .checker
            .reporter
            .warning(Code::HiddenItem, name.span, message)
            .also(declared, "declared here"))
        .help(format!("rename it, or call it as `{}(x, …)`", text.trim_matches('`')));
    }

    /// Both integer types have these methods, which give the receiver's type. So a call on a number
    /// that may still be either does not choose between them. Gives the type of the arguments.
    pub(super) fn integer_method(&self, method: &Method, receiver: Ty) -> Option<Ty> {
        let name = method.name.symbol;
        let is_own = method.local.is_some_and(|it| self.may_be_function(self.nodes.locals[it].ty))
            || self.checker.modules[self.module].definitions.contains_key(&name);
        match &self.checker.program.symbols[name] {
            _ if is_own => None,
            "abs" | "min" | "max" | "clamp" | "rem_euclid" => Some(receiver),
            "pow" | "rotate_left" | "rotate_right" => Some(Ty::INT),
            _ => None,
        }
    }

    fn may_be_function(&self, ty: Ty) -> bool {
        matches!(self.checker.program.types.head(ty), Head::Function | Head::Var(_) | Head::Error)
    }

    fn report_unknown_method(&mut self, ty: Ty, name: Name, has_args: bool) {
        let has_field = self.find_field(ty, name.symbol).is_some();
        let checker = &self.checker;
        let message =
            format!("{} has no method {}", checker.describe(ty), checker.quote(name.symbol));
        if checker.reporter.hides(name.span) {
            self.error(Code::UnknownMethod, name.span, message);
            return;
        }
        let Program { symbols, types, .. } = &checker.program;
        let (head, text) = (types.head(ty), &symbols[name.symbol]);
        let advice = match (head, text) {
            _ if has_field => Some("it is a field and no function: leave out the parentheses"),
            (Head::Array, "sum") => Some("`sum` is for arrays of numbers; `fold` works on any"),
            (Head::Array, "step_by") => Some("multiply the counter, or step in a `while` loop"),
            (Head::Dict, "map" | "filter" | "fold" | "any" | "all") => {
                Some("`entries()` gives an array of its keys and values; see also `map_values`")
            }
            (Head::Set, "map" | "filter" | "fold" | "any" | "all" | "sum" | "sort") => {
                Some("`items()` gives an array of its items")
            }
            (Head::Stream, "len") => Some("count its elements with `count(|_| true)`"),
            (Head::Stream, _)
                if LibraryModule::Array
                    .find(text)
                    .or(LibraryModule::Ordered.find(text))
                    .or(LibraryModule::Texts.find(text))
                    .is_some() =>
            {
                Some("it is an array's: call `collect()` first")
            }
            (Head::Heap, "pop") => Some("did you mean `pop_min`?"),
            _ if ty == Ty::UNIT && LibraryModule::Dict.find(text).is_some() => Some(EMPTY_DICT),
            (Head::Array, "join") => {
                Some("`join` is for arrays of texts: add `.map(|x| x.to_text())` first")
            }
            (Head::Int | Head::UInt, _) if LibraryModule::Float.find(text).is_some() => {
                Some("it is a `Float`'s: convert with `as Float`")
            }
            (_, "iter" | "into_iter" | "collect" | "clone") => {
                Some("leave it out: arrays need no iterators, and values no copying")
            }
            (Head::Adt(OPTION | RESULT), _)
                if LibraryModule::has_method(types.args(ty)[0], text, types) =>
            {
                Some(TAKE_IT_OUT)
            }
            _ => None,
        };
        let library = LibraryModule::for_receiver(ty, types)
            .into_iter()
            .flat_map(LibraryModule::public_names);
        let own = checker.modules[self.module].definitions.keys().map(|&symbol| &symbols[symbol]);
        let is_public = |module: &Module| {
            module
                .definitions
                .get(&name.symbol)
                .is_some_and(|&id| checker.program.definitions[id].is_public)
        };
        let imported = checker
            .alias(self.module, |it| it.declares(name.symbol) && is_public(it))
            .map(|module| {
                let rest = if has_args { ", …" } else { "" };
                format!("import the function by name, or write `{module}.{text}(x{rest})`")
            });
        let help = imported
            .or_else(|| advice.map(str::to_owned))
            .or_else(|| library_spelling(text).map(|it| format!("did you mean `{it}`?")))
            .or_else(|| did_you_mean(text, library.chain(own)));
        self.error(Code::UnknownMethod, name.span, message)
            .label("no such function")
            .maybe_help(help);
    }
}

/// What the library calls a method of other languages.
pub fn library_spelling(name: &str) -> Option<&'static str> {
    Some(match name {
        "to_string" => "to_text",
        "unwrap_or" => "or",
        "unwrap_or_else" => "or_else",
        "index_of" => "position",
        "pop_front" => "pop_first",
        "pop_back" => "pop_last",
        "length" | "size" => "len",
        "rev" | "reversed" => "reverse",
        "contains_key" | "has" => "contains",
        _ => return None,
    })
}
