//! Turns types as they are written into [`Ty`]s.

use ribo_diagnostics::Code;
use ribo_diagnostics::wording::{count, did_you_mean};

use super::Checker;
use super::bounds::Obligation;
use super::index::Target;
use super::modules::{ModuleId, PRELUDE};
use crate::hir::{Bound, DefinitionId};
use crate::limits::{self, recurse};
use crate::reporter::Span;
use crate::syntax::Symbol;
use crate::syntax::ast::{Ast, Name, TypeId, TypeKind};
use crate::types::{Head, Ty, Tys};

/// Where a type is written.
#[derive(Clone, Copy)]
pub struct TypeScope<'a> {
    pub ast: &'a Ast,
    pub module: ModuleId,
    pub generics: &'a [Symbol],
    pub owner: Option<DefinitionId>,
    /// Only inside a body may `_` leave a part to inference.
    pub in_body: bool,
}

pub const BUILTIN_TYPES: [(&str, Head); 6] = [
    ("Int", Head::Int),
    ("UInt", Head::UInt),
    ("Float", Head::Float),
    ("Bool", Head::Bool),
    ("Text", Head::Text),
    ("Dict", Head::Dict),
];

/// Unlike those above, these give way to a program's own type of the same name.
pub const LIBRARY_TYPES: [(&str, Head); 3] =
    [("Set", Head::Set), ("Heap", Head::Heap), ("Stream", Head::Stream)];

pub fn builtin_type(name: &str) -> Option<Head> {
    find(&BUILTIN_TYPES, name)
}

fn find(types: &[(&str, Head)], name: &str) -> Option<Head> {
    types.iter().find(|it| it.0 == name).map(|it| it.1)
}

impl Checker<'_> {
    pub(super) fn written_type(&mut self, id: TypeId, scope: TypeScope) -> Ty {
        let ty = self.written_part(id, scope);
        self.report_overflow(scope.ast.types[id].span);
        ty
    }

    /// Reports a type that went past the size limit since the last call, and says if there was one.
    pub(super) fn report_overflow(&mut self, span: Span) -> bool {
        let overflowed = std::mem::take(&mut self.program.types.overflowed);
        if overflowed {
            let message =
                format!("a type here is larger than the limit of {} parts", limits::TYPE_SIZE);
            self.reporter
                .error(Code::LimitExceeded, span, message)
                .help("a struct or enum counts as one part");
        }
        overflowed
    }

    fn written_part(&mut self, id: TypeId, scope: TypeScope) -> Ty {
        let span = scope.ast.types[id].span;
        if self.reporter.is_full() {
            return Ty::ERROR;
        }
        let mut all = |ids: &[TypeId]| -> Tys {
            recurse(|| ids.iter().map(|&id| self.written_part(id, scope)).collect())
        };
        let (head, args) = match &scope.ast.types[id].kind {
            TypeKind::Array(element) => (Head::Array, all(&[*element])),
            TypeKind::Tuple(elements) => (Head::Tuple, all(elements)),
            TypeKind::Function { params, result } => {
                let mut args = all(params);
                args.push(result.map_or(Ty::UNIT, |result| all(&[result])[0]));
                (Head::Function, args)
            }
            TypeKind::Inferred if scope.in_body => return self.program.types.fresh(),
            TypeKind::Inferred => {
                self.reporter.error(
                    Code::TypeNeeded,
                    span,
                    "the types of an item must be written out",
                );
                return Ty::ERROR;
            }
            TypeKind::Named { path, args } => {
                let args = all(args);
                if let Some(alias) = self.find_alias(path, scope) {
                    let ty = recurse(|| self.expand_alias(alias, scope));
                    let wanted = self.program.aliases[alias].generics.len();
                    let fits = self.has_arity(wanted, args.len(), path, span);
                    return if fits { self.program.types.substitute(ty, &args) } else { Ty::ERROR };
                }
                match self.named_type(path, scope) {
                    Some(head) if self.has_arity(self.arity(head), args.len(), path, span) => {
                        (head, args)
                    }
                    _ => return Ty::ERROR,
                }
            }
        };
        if matches!(head, Head::Dict | Head::Set) {
            self.obligations.push(Obligation {
                bound: Bound::Key,
                ty: args[0],
                span,
                owner: scope.owner,
            });
        }
        self.program.types.make(head, args)
    }

    fn arity(&self, head: Head) -> usize {
        match head {
            Head::Adt(adt) => self.program.adts[adt].generics.len(),
            Head::Dict => 2,
            Head::Set | Head::Heap | Head::Stream => 1,
            _ => 0,
        }
    }

    fn has_arity(&mut self, wanted: usize, found: usize, path: &[Name], span: Span) -> bool {
        if found != wanted {
            let name = self.quote(path[path.len() - 1].symbol);
            let message = format!("{name} takes {}", count(wanted, "type argument"));
            self.reporter
                .error(Code::WrongArguments, span, message)
                .label(format!("given {found}"));
        }
        found == wanted
    }

    pub(super) fn named_type(&mut self, path: &[Name], scope: TypeScope) -> Option<Head> {
        if let Some(alias) = self.find_alias(path, scope) {
            let ty = self.expand_alias(alias, scope);
            return Some(self.program.types.head(ty));
        }
        self.offer_types(path, scope);
        match *path {
            [name] => {
                let position = scope.generics.iter().position(|&generic| generic == name.symbol);
                let head = (position.map(|position| Head::Param(position as u32, name.symbol)))
                    .or_else(|| builtin_type(&self.program.symbols[name.symbol]))
                    .or_else(|| self.visible_adt(scope.module, name.symbol).map(Head::Adt))
                    .or_else(|| find(&LIBRARY_TYPES, &self.program.symbols[name.symbol]));
                match head {
                    Some(Head::Adt(adt)) => self.note_use(name.span, Target::Adt(adt)),
                    Some(Head::Param(_, it)) => {
                        self.note_use(name.span, Target::TypeParameter(it, 0))
                    }
                    Some(head) => self.note_use(name.span, Target::Builtin(head)),
                    None => self.report_unknown_type(name, scope),
                }
                head
            }
            [module, name] if let Some(module) = self.qualifier(scope.module, module) => {
                let adt = self.exported_adt(module, name);
                if adt.is_none() {
                    self.report_missing_member(module, name);
                }
                adt.map(Head::Adt)
            }
            _ => {
                let unknown = path[0].span.to(path[path.len() - 2].span);
                let message = format!("no module is imported as `{}`", self.reporter.text(unknown));
                let help = self
                    .suggest(path[0].symbol, self.modules[scope.module].imports.keys().copied())
                    .or_else(|| self.suggest_importing(path[0].symbol).filter(|_| path.len() == 2));
                self.reporter.error(Code::UnknownName, unknown, message).maybe_help(help);
                None
            }
        }
    }

    fn report_unknown_type(&mut self, name: Name, scope: TypeScope) {
        let message = format!("unknown type {}", self.quote(name.symbol));
        let help = (!self.reporter.hides(name.span)).then(|| self.suggest_type(name, scope));
        self.reporter.error(Code::UnknownType, name.span, message).maybe_help(help.flatten());
    }

    fn suggest_type(&self, name: Name, scope: TypeScope) -> Option<String> {
        let symbols = &self.program.symbols;
        let elsewhere = match &symbols[name.symbol] {
            "String" | "Str" | "str" | "string" | "Char" | "char" => Some("Text"),
            "i32" | "i64" | "isize" | "usize" | "Integer" => Some("Int"),
            "u8" | "u32" | "u64" => Some("UInt"),
            "f32" | "f64" | "Double" => Some("Float"),
            "Boolean" => Some("Bool"),
            "Vec" | "List" | "Array" => Some("[T]"),
            "Map" | "HashMap" => Some("Dict<K, V>"),
            "HashSet" => Some("Set<T>"),
            "BinaryHeap" | "PriorityQueue" => Some("Heap<T>"),
            "Iterator" | "Iter" => Some("Stream<T>"),
            "Nil" | "Unit" | "Void" => Some("()"),
            _ => None,
        };
        let adts =
            [scope.module, PRELUDE].into_iter().flat_map(|each| self.modules[each].adts.keys());
        let known = adts.chain(scope.generics).map(|&symbol| &symbols[symbol]);
        (self.suggest_import(scope.module, name.symbol))
            .or_else(|| elsewhere.map(|ours| format!("did you mean `{ours}`?")))
            .or_else(|| {
                did_you_mean(
                    &symbols[name.symbol],
                    known.chain(BUILTIN_TYPES.iter().chain(&LIBRARY_TYPES).map(|it| it.0)),
                )
            })
    }
}
