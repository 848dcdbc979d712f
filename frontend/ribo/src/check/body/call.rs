//! Calls, by name, through a value and by method syntax.

use ribo_diagnostics::wording::{count, did_you_mean, quoted};

use super::access::{Access, Operand};
use super::mismatch::TAKE_IT_OUT;
use super::names::{Hints, Instance, Resolution};
use super::{BodyChecker, Expected, FAULTY, Typed};
use crate::hir::{
    Callee, DefinitionKind, ExprId, ExprKind, LocalId, OPTION, Origin, Program, RESULT,
};
use crate::library::{Intrinsic, LibraryModule};
use crate::reporter::Span;
use crate::syntax::ast::{self, Argument, Name};
use crate::types::{Head, Ty};

/// `.name(args)`, after any receiver.
pub struct Method {
    pub name: Name,
    pub args: Vec<Operand>,
    /// The variable of that name where the call is written.
    pub local: Option<LocalId>,
}

/// Where and how a call is written.
#[derive(Clone, Copy)]
struct Site {
    callee: Span,
    /// From the callee to the closing parenthesis.
    span: Span,
    /// The type that is expected of the result.
    hint: Option<Ty>,
    has_receiver: bool,
}

impl Site {
    fn new(callee: Span, whole: Span, hint: Option<Ty>) -> Self {
        Self { callee, span: callee.to(whole), hint, has_receiver: false }
    }
}

impl BodyChecker<'_, '_> {
    pub(super) fn call(
        &mut self,
        callee: ast::ExprId,
        args: &[Argument],
        hint: Option<Ty>,
        span: Span,
    ) -> Typed {
        let has_fields = args.iter().any(|arg| !matches!(arg, Argument::Positional(_)));
        let hints = Hints { ty: hint, has_fields };
        let written = &self.ast.exprs[callee];
        let site = Site::new(written.span, span, hint);
        let resolution = match written.kind {
            ast::ExprKind::Name(symbol) => {
                self.resolve(None, Name { symbol, span: written.span }, hints)
            }
            ast::ExprKind::Field(base, name) => match self.namespace(base) {
                Some(namespace) => self.resolve(Some(namespace), name, hints),
                None => {
                    let local = self.visible.get(&name.symbol).copied();
                    let method = Method { name, args: self.positional(args), local };
                    return self.access(base, Access::Method(method), hint, span);
                }
            },
            _ => {
                let (function, args) = (self.infer(callee), self.positional(args));
                return self.call_value(function, args, site);
            }
        };
        match resolution {
            Some(Resolution::Adt(adt)) => self.construct(adt, args, hint, written.span),
            Some(resolution) => {
                let args = self.positional(args);
                self.call_named(resolution, args, site)
            }
            None => self.skip(args.iter().filter_map(Argument::value)),
        }
    }

    fn positional(&mut self, args: &[Argument]) -> Vec<Operand> {
        let misplaced = args.iter().find_map(|arg| match *arg {
            Argument::Positional(_) => None,
            Argument::Named(name, _) => Some(name.span),
            Argument::Base(value) => Some(self.ast.exprs[value].span),
        });
        if let Some(span) = misplaced {
            self.error(span, "only a struct is built from named fields")
                .help("pass the arguments in order");
        }
        let operand = |arg: &Argument| match *arg {
            Argument::Named(name, None) => Operand::Checked(self.add(FAULTY, name.span)),
            Argument::Positional(value)
            | Argument::Named(_, Some(value))
            | Argument::Base(value) => Operand::Written(value),
        };
        args.iter().map(operand).collect()
    }

    fn call_named(&mut self, resolution: Resolution, args: Vec<Operand>, site: Site) -> Typed {
        let Some(Instance { callee, params, result }) = self.instantiate(resolution) else {
            let value = self.value(Some(resolution), site.callee);
            let function = self.add(value, site.callee);
            return self.call_value(function, args, site);
        };
        let mut wanted: Vec<Expected> = params.into_iter().map(Expected::from).collect();
        let mut declared = None;
        if let Callee::Definition(id, _) = callee {
            let definition = &self.checker.program.definitions[id];
            self.diverges |= definition.kind == DefinitionKind::Intrinsic(Intrinsic::Fail);
            if definition.origin != Origin::Library {
                declared = Some(definition.name.span);
                let params = wanted.iter_mut().zip(&definition.params);
                params.for_each(|(wanted, param)| wanted.because = Some(param.span));
            }
        }
        if args.len() != wanted.len() {
            let is_prelude = declared.is_none() && !site.has_receiver && args.len() > wanted.len();
            let help = for_extra_arguments(self.checker.reporter.text(site.callee));
            return self.report_arity(
                declared,
                wanted.len(),
                args,
                site,
                help.filter(|_| is_prelude),
            );
        }
        (ExprKind::Call(callee, self.arguments(args, &wanted, result, site), site.span), result)
    }

    fn call_value(&mut self, function: ExprId, args: Vec<Operand>, site: Site) -> Typed {
        let ty = self.type_of(function);
        if self.types().is_unknown(ty) {
            let parts = self.types().several_fresh(args.len() + 1);
            let shape = self.types().make(Head::Function, parts);
            self.expect(function, shape.into());
        }
        let Some(parts) = self.types().args_of(ty, Head::Function) else {
            if ty != Ty::ERROR && !self.notice_run_on_line(site.callee) {
                let label = format!("this is {}", self.checker.describe(ty));
                self.error(site.callee, "only a function can be called").label(label);
            }
            return self.skip_operands(args);
        };
        let (params, result) = (&parts[..parts.len() - 1], parts[parts.len() - 1]);
        if args.len() != params.len() {
            return self.report_arity(None, params.len(), args, site, None);
        }
        let wanted: Vec<_> = params.iter().map(|&ty| ty.into()).collect();
        (ExprKind::CallValue(function, self.arguments(args, &wanted, result, site)), result)
    }

    /// Types flow from the receiver, then from the expected result, then from the arguments. Closures
    /// come last, since they have the most to learn.
    fn arguments(
        &mut self,
        mut args: Vec<Operand>,
        wanted: &[Expected],
        result: Ty,
        site: Site,
    ) -> Vec<ExprId> {
        let Site { hint, has_receiver, .. } = site;
        if has_receiver {
            self.operand(args[0], wanted[0]);
        }
        // A conflict is reported for the whole call. A statement says nothing about its parts.
        if let Some(hint) = hint.filter(|&hint| hint != Ty::UNIT && hint != Ty::ERROR) {
            _ = self.types().unify(result, hint);
        }
        let rest = args.iter_mut().zip(wanted).skip(usize::from(has_receiver));
        let (closures, others): (Vec<_>, Vec<_>) =
            rest.partition(|(arg, _)| self.is_closure(**arg));
        for (arg, &wanted) in others.into_iter().chain(closures) {
            *arg = Operand::Checked(self.operand(*arg, wanted));
        }
        args.into_iter().map(|arg| self.infer_operand(arg)).collect()
    }

    fn is_closure(&self, operand: Operand) -> bool {
        let Operand::Written(id) = operand else { return false };
        matches!(self.ast.exprs[id].kind, ast::ExprKind::Closure { .. })
    }

    fn report_arity(
        &mut self,
        declared: Option<Span>,
        wanted: usize,
        args: Vec<Operand>,
        site: Site,
        help: Option<&str>,
    ) -> Typed {
        let receivers = usize::from(site.has_receiver).min(wanted);
        let name_text = quoted(self.checker.reporter.text(site.callee));
        let message = format!("{name_text} takes {}", count(wanted - receivers, "argument"));
        let error = self
            .error(site.span, message)
            .label(format!("given {}", args.len() - receivers))
            .maybe_help(help);
        if let Some(declared) = declared {
            error.also(declared, "declared here");
        }
        self.skip_operands(args)
    }

    pub(super) fn skip_operands(&mut self, operands: Vec<Operand>) -> Typed {
        operands.into_iter().for_each(|operand| _ = self.operand(operand, Ty::ERROR.into()));
        FAULTY
    }

    /// Tries the library, then a function in a field, then a function in scope.
    pub(super) fn method(
        &mut self,
        receiver: ExprId,
        method: Method,
        hint: Option<Ty>,
        span: Span,
    ) -> Typed {
        let Method { name, mut args, local } = method;
        let ty = self.type_of(receiver);
        let site = Site::new(name.span, span, hint);
        let mut resolution =
            self.checker.library_method(ty, name.symbol).map(Resolution::Definition);
        if resolution.is_none() {
            let field = self.find_field(ty, name.symbol);
            if let Some((position, field)) = field.filter(|&(_, field)| self.may_be_function(field))
            {
                let function =
                    self.add((ExprKind::Field(receiver, position), field), span.to(name.span));
                return self.call_value(function, args, site);
            }
            let local = local.filter(|&local| self.may_be_function(self.nodes.locals[local].ty));
            resolution = local.map(Resolution::Local).or_else(|| {
                let definition = self.checker.visible_definition(self.module, name.symbol)?;
                Some(Resolution::Definition(definition))
            });
        }
        let Some(resolution) = resolution else {
            self.report_unknown_method(ty, name, !args.is_empty());
            return self.skip_operands(args);
        };
        args.insert(0, Operand::Checked(receiver));
        self.call_named(resolution, args, Site { has_receiver: true, ..site })
    }

    fn may_be_function(&self, ty: Ty) -> bool {
        matches!(self.checker.program.types.head(ty), Head::Function | Head::Var(_) | Head::Error)
    }

    fn report_unknown_method(&mut self, ty: Ty, name: Name, has_args: bool) {
        let has_field = self.find_field(ty, name.symbol).is_some();
        let checker = &self.checker;
        let Program { symbols, types, .. } = &checker.program;
        let (head, text) = (types.head(ty), &symbols[name.symbol]);
        let advice = match (head, text) {
            _ if has_field => Some("it is a field and no function: leave out the parentheses"),
            (Head::Array, "sum") => Some("`sum` is for arrays of numbers; `fold` works on any"),
            (Head::Array, "sort") => {
                Some("`sort` is for arrays of numbers or texts; `sort_by` works on any")
            }
            (Head::Array, "min" | "max") => {
                Some("it is for arrays of numbers or texts; `fold` works on any")
            }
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
        let imported = checker.qualified(self.module, name.symbol).map(|function| {
            let rest = if has_args { ", …" } else { "" };
            format!("another module's function is no method: write `{function}(x{rest})`")
        });
        let help = imported
            .or_else(|| advice.map(str::to_owned))
            .or_else(|| library_spelling(text).map(|it| format!("did you mean `{it}`?")))
            .or_else(|| did_you_mean(text, library.chain(own)));
        let message =
            format!("{} has no method {}", checker.describe(ty), checker.quote(name.symbol));
        self.error(name.span, message).label("no such function").maybe_help(help);
    }
}

/// What the library calls a method of other languages.
pub fn library_spelling(name: &str) -> Option<&'static str> {
    Some(match name {
        "to_string" => "to_text",
        "unwrap_or" => "or",
        "length" | "size" => "len",
        "contains_key" | "has" => "contains",
        _ => return None,
    })
}

/// The help for a function of the prelude that takes more arguments in other languages.
fn for_extra_arguments(function: &str) -> Option<&'static str> {
    Some(match function {
        "range" => "it counts from 0: write `for i in a..b`, or for an array `range(b).drop(a)`",
        "assert" => "to give a reason, write `if !condition { fail(\"why\"); }`",
        "assert_eq" => "to give a reason, write `if a != b { fail(\"why\"); }`",
        "print" | "fail" => "put the values in one text, as in \"${a} and ${b}\"",
        _ => return None,
    })
}
