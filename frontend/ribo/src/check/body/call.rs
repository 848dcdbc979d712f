//! Calls, by name, through a value and by method syntax.

use ribo_diagnostics::Code;
use ribo_diagnostics::wording::{count, quoted};

use super::access::{Access, Operand};
use super::methods::Method;
use super::names::{Hints, Instance, Resolution};
use super::{BodyChecker, Expected, FAULTY, Typed};
use crate::hir::{Callee, DefinitionKind, ExprId, ExprKind, Origin};
use crate::library::Intrinsic;
use crate::reporter::Span;
use crate::syntax::ast::{self, Argument, Name};
use crate::types::{Head, Ty};

/// Where and how a call is written.
#[derive(Clone, Copy)]
pub struct Site {
    callee: Span,
    /// From the callee to the closing parenthesis.
    span: Span,
    /// The type that is expected of the result.
    hint: Option<Ty>,
    /// If there is a receiver, how many closures lie around the call.
    pub receiver_depth: Option<usize>,
}

impl Site {
    pub fn new(callee: Span, whole: Span, hint: Option<Ty>) -> Self {
        Self { callee, span: callee.to(whole), hint, receiver_depth: None }
    }

    fn has_receiver(self) -> bool {
        self.receiver_depth.is_some()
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
        self.notice_call(callee, args, span);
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
                    let depth = self.frames.len();
                    let method = Method { name, args: self.positional(args), local, depth };
                    return self.access(base, Access::Method(method), hint, span);
                }
            },
            _ => {
                let (function, args) = (self.infer(callee), self.positional(args));
                return self.call_value(function, args, site);
            }
        };
        match resolution {
            Some(resolution) if let Some(of) = self.constructor(resolution) => {
                self.construct(of, args, hint, written.span, span)
            }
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
            self.error(
                Code::WrongArguments,
                span,
                "only a struct, or a variant that names its fields, is built from named fields",
            )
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

    pub(super) fn call_named(
        &mut self,
        resolution: Resolution,
        args: Vec<Operand>,
        site: Site,
    ) -> Typed {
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
            // In a call that is still being written, the arguments so far need their types.
            if self.checker.reporter.hides(site.span) && args.len() < wanted.len() {
                self.arguments(args, &wanted, result, site);
                self.error(Code::WrongArguments, site.span, "arguments are missing");
                return (ExprKind::Error, result);
            }
            let is_prelude =
                declared.is_none() && !site.has_receiver() && args.len() > wanted.len();
            let help = for_extra_arguments(self.checker.reporter.text(site.callee));
            return self.report_arity(
                declared,
                wanted.len(),
                args,
                site,
                help.filter(|_| is_prelude),
            );
        }
        let mut args = self.arguments(args, &wanted, result, site);
        let id = if let Callee::Definition(id, _) = callee { Some(id) } else { None };
        self.check_inout(id, &mut args, site.receiver_depth);
        if id.is_some_and(|id| self.checker.program.definitions[id].full_name == "ribo/regex") {
            self.check_regex(args[0]);
        }
        if let (Some(Intrinsic::OptionOr | Intrinsic::ResultOr), Some(&default)) =
            (self.intrinsic(&callee), args.last())
        {
            self.check_default(default);
        }
        (ExprKind::Call(callee, args, site.span), result)
    }

    fn intrinsic(&self, callee: &Callee) -> Option<Intrinsic> {
        let Callee::Definition(id, _) = *callee else { return None };
        let DefinitionKind::Intrinsic(intrinsic) = self.checker.program.definitions[id].kind else {
            return None;
        };
        Some(intrinsic)
    }

    /// The argument of `or` is evaluated first, like any other.
    fn check_default(&mut self, default: ExprId) {
        if let ExprKind::Call(callee, ..) = &self.nodes.exprs[default].kind
            && self.intrinsic(callee) == Some(Intrinsic::Fail)
        {
            (self.checker.reporter.warning(
                Code::AlwaysFails,
                self.span_of(default),
                "this always fails, since `or` evaluates its argument first",
            ))
            .help("write `.expect(\"why\")`, which fails only when there is no value");
        }
    }

    pub(super) fn call_value(&mut self, function: ExprId, args: Vec<Operand>, site: Site) -> Typed {
        let ty = self.type_of(function);
        if self.types().is_unknown(ty) {
            let parts = self.types().several_fresh(args.len() + 1);
            let shape = self.types().make(Head::Function, parts);
            self.expect(function, shape.into());
        }
        let Some(parts) = self.types().args_of(ty, Head::Function) else {
            if ty != Ty::ERROR && !self.notice_run_on_line(site.callee) {
                let label = format!("this is {}", self.checker.describe(ty));
                self.error(Code::TypeMismatch, site.callee, "only a function can be called")
                    .label(label);
            }
            return self.skip_operands(args);
        };
        let (params, result) = (&parts[..parts.len() - 1], parts[parts.len() - 1]);
        if args.len() != params.len() {
            return self.report_arity(None, params.len(), args, site, None);
        }
        let wanted: Vec<_> = params.iter().map(|&ty| ty.into()).collect();
        let mut args = self.arguments(args, &wanted, result, site);
        self.check_inout(None, &mut args, None);
        (ExprKind::CallValue(function, args), result)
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
        let (hint, has_receiver) = (site.hint, site.has_receiver());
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
        let receivers = usize::from(site.has_receiver()).min(wanted);
        let name_text = quoted(self.checker.reporter.text(site.callee));
        let message = format!("{name_text} takes {}", count(wanted - receivers, "argument"));
        let error = self
            .error(Code::WrongArguments, site.span, message)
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
}

/// The help for a function of the prelude that takes more arguments in other languages.
fn for_extra_arguments(function: &str) -> Option<&'static str> {
    Some(match function {
        "range" => "it counts from 0: write `for i in a..b`, or for an array `range(b).drop(a)`",
        "assert" => "to give a reason, write `if !condition { fail(\"why\"); }`",
        "assert_eq" => "to give a reason, write `if a != b { fail(\"why\"); }`",
        "print" | "eprint" | "fail" => "put the values in one text, as in \"${a} and ${b}\"",
        _ => return None,
    })
}
