//! Building a struct, or a variant with named fields.

use ribo_diagnostics::Code;
use ribo_diagnostics::wording::list;

use super::names::Resolution;
use super::{BodyChecker, Typed};
use crate::check::index::Target;
use crate::hir::{AdtId, Constructor, ExprKind, Origin};
use crate::reporter::Span;
use crate::syntax::Symbol;
use crate::syntax::ast::{self, Argument, Name};
use crate::types::{Head, Ty};

impl BodyChecker<'_, '_> {
    pub(super) fn construct(
        &mut self,
        of: Constructor,
        args: &[Argument],
        hint: Option<Ty>,
        name: Span,
        whole: Span,
    ) -> Typed {
        let Some(ty) = self.record_type(of, name) else {
            return self.skip(args.iter().filter_map(Argument::value));
        };
        if let Some(hint) = hint.filter(|&hint| hint != Ty::ERROR) {
            // A conflict is reported for the whole expression.
            _ = self.types().unify(ty, hint);
        }
        let errors = self.checker.reporter.error_count();
        let names = args
            .iter()
            .filter_map(|arg| if let Argument::Named(name, _) = arg { Some(*name) } else { None });
        self.checker.require_distinct(names.clone());
        let is_at_cursor = |arg: &Argument| match *arg {
            Argument::Named(name, _) => self.checker.is_cursor(name),
            Argument::Positional(value) => {
                let ast::Expr { ref kind, span } = self.ast.exprs[value];
                matches!(*kind, ast::ExprKind::Name(symbol) if self.checker.is_cursor(Name { symbol, span }))
            }
            Argument::Base(_) => false,
        };
        if args.iter().any(is_at_cursor) {
            self.offer_fields(of, &Vec::from_iter(names.map(|name| name.symbol)));
        }

        let (mut fields, mut base) = (Vec::new(), None);
        for (index, arg) in args.iter().enumerate() {
            match *arg {
                Argument::Named(field, value) => {
                    let (position, wanted) = self.named_field(of, ty, field);
                    let value = match value {
                        Some(value) => self.check(value, wanted),
                        None => {
                            let variable = self.name(field, Some(wanted));
                            let variable = self.add(variable, field.span);
                            self.expect(variable, wanted.into());
                            variable
                        }
                    };
                    fields.extend(position.map(|position| (position, value)));
                }
                Argument::Base(value) => {
                    if let Constructor::Variant(_) = of {
                        (self.error(
                            Code::WrongArguments,
                            self.ast.exprs[value].span,
                            "a variant cannot be built from another",
                        ))
                        .help("give all of its fields");
                    } else if index + 1 < args.len() {
                        self.error(
                            Code::WrongArguments,
                            self.ast.exprs[value].span,
                            "the `..` of a struct must come last",
                        );
                    }
                    base = Some(self.check(value, ty));
                }
                Argument::Positional(_) => {
                    self.report_unnamed_field(of, name);
                    self.skip(args[index..].iter().filter_map(Argument::value));
                    break;
                }
            }
        }
        // A field that seems to be missing was most likely just reported as misspelt.
        if base.is_none() && self.checker.reporter.error_count() == errors {
            self.require_all_fields(of, fields.iter().map(|field| field.0), name, whole, false);
        }
        (ExprKind::Record { of, fields, base }, ty)
    }

    /// Its type, with a fresh variable for each parameter. An enum is reported.
    pub(super) fn record_type(&mut self, of: Constructor, span: Span) -> Option<Ty> {
        let is_hidden = !self.sees_inside(of.adt());
        let program = &mut self.checker.program;
        if is_hidden || program.fields_of(of).is_none() {
            self.report_type_as_value(of.adt(), span);
            return None;
        }
        let args = program.types.several_fresh(program.adts[of.adt()].generics.len());
        Some(program.types.make(Head::Adt(of.adt()), args))
    }

    /// The position and type of a field. An unknown one is reported.
    pub(super) fn named_field(
        &mut self,
        of: Constructor,
        ty: Ty,
        name: Name,
    ) -> (Option<usize>, Ty) {
        let found = self.field_of(of, ty, name.symbol);
        match (found, of) {
            (Some((position, _)), _) => {
                self.checker.note_use(name.span, Target::Field(of, position))
            }
            (None, Constructor::Struct(_)) => self.report_unknown_field(ty, name),
            (None, Constructor::Variant(_)) => {
                let [owner, missing] = [self.checker.program.name_of(of), name.symbol]
                    .map(|it| self.checker.quote(it));
                let help = self.suggest_field(of, name);
                self.error(
                    Code::UnknownField,
                    name.span,
                    format!("{owner} has no field {missing}"),
                )
                .maybe_help(help);
            }
        }
        found.map_or((None, Ty::ERROR), |(position, ty)| (Some(position), ty))
    }

    /// The position and type of a field of a value of type `ty`.
    pub(super) fn field_of(
        &mut self,
        of: Constructor,
        ty: Ty,
        name: Symbol,
    ) -> Option<(usize, Ty)> {
        let program = &mut self.checker.program;
        let (position, _, &declared) = program.fields_of(of)?.get_full(&name)?;
        let args = program.types.args_of(ty, Head::Adt(of.adt()))?;
        Some((position, program.types.substitute(declared, &args)))
    }

    pub(super) fn suggest_field(&self, of: Constructor, name: Name) -> Option<String> {
        let fields = self.checker.program.fields_of(of).filter(|it| !it.is_empty())?.keys();
        self.checker.suggest(name.symbol, fields.clone().copied()).or_else(|| {
            Some(format!("it has {}", list(fields.map(|&it| self.checker.quote(it)), "and")))
        })
    }

    pub(super) fn report_unnamed_field(&mut self, of: Constructor, span: Span) {
        let program = &self.checker.program;
        let help = program.fields_of(of).and_then(|fields| fields.keys().next()).map(|&first| {
            let (name, first) = (&program.symbols[program.name_of(of)], &program.symbols[first]);
            format!("write `{name}({first}: …)`, or `{name}({first}:)` for a variable of that name")
        });
        let owner = if let Constructor::Struct(_) = of { "a struct" } else { "this variant" };
        self.error(Code::WrongArguments, span, format!("the fields of {owner} are given by name"))
            .maybe_help(help);
    }

    /// `span` is the place to report, and `whole` ends in the closing parenthesis.
    pub(super) fn require_all_fields(
        &mut self,
        of: Constructor,
        given: impl ExactSizeIterator<Item = usize>,
        span: Span,
        whole: Span,
        is_pattern: bool,
    ) {
        let program = &self.checker.program;
        let Some(fields) = program.fields_of(of).filter(|it| it.len() > given.len()) else {
            return;
        };
        let mut missing: Vec<_> = fields.keys().map(Some).collect();
        given.for_each(|position| missing[position] = None);
        let (title, added) = if is_pattern {
            ("Ignore the other fields", "..".into())
        } else {
            let blank = |&&field: &&Symbol| format!("{}: fail(\"todo\")", &program.symbols[field]);
            (
                "Add the missing fields",
                Vec::from_iter(missing.iter().flatten().map(blank)).join(", "),
            )
        };
        let addition = self.checker.appending(whole, &added);
        let missing: Vec<_> =
            missing.into_iter().flatten().map(|&field| self.checker.quote(field)).collect();
        let noun = if missing.len() == 1 { "field" } else { "fields" };
        let owner = self.checker.quote(program.name_of(of));
        let message = format!("{owner} is missing the {noun} {}", list(missing, "and"));
        let help = is_pattern.then_some("end the pattern with `..` to ignore the rest");
        self.error(Code::MissingField, span, message).maybe_help(help).fix(title, addition);
    }

    pub(super) fn sees_inside(&self, adt: AdtId) -> bool {
        !adt.is_opaque()
            || self.checker.program.definitions[self.definition].origin == Origin::Library
    }

    /// What a name builds from named fields, if it does.
    pub(super) fn constructor(&self, resolution: Resolution) -> Option<Constructor> {
        match resolution {
            Resolution::Adt(adt) => Some(Constructor::Struct(adt)),
            Resolution::Variant(variant) => Some(Constructor::Variant(variant))
                .filter(|&it| self.checker.program.fields_of(it).is_some()),
            Resolution::Local(_) | Resolution::Definition(_) => None,
        }
    }
}
