//! Building a struct from its fields.

use ribo_diagnostics::wording::list;

use super::{BodyChecker, Typed};
use crate::hir::{AdtId, ExprKind};
use crate::reporter::Span;
use crate::syntax::ast::{Argument, Name};
use crate::types::{Head, Ty};

impl BodyChecker<'_, '_> {
    pub(super) fn construct(
        &mut self,
        adt: AdtId,
        args: &[Argument],
        hint: Option<Ty>,
        name: Span,
    ) -> Typed {
        let Some(ty) = self.struct_type(adt, name) else {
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
        self.checker.require_distinct(names);

        let (mut fields, mut base) = (Vec::new(), None);
        for (index, arg) in args.iter().enumerate() {
            match *arg {
                Argument::Named(field, value) => {
                    let (position, wanted) = self.named_field(ty, field);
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
                    if index + 1 < args.len() {
                        self.error(
                            self.ast.exprs[value].span,
                            "the `..` of a struct must come last",
                        );
                    }
                    base = Some(self.check(value, ty));
                }
                Argument::Positional(_) => {
                    self.report_unnamed_field(adt, name);
                    self.skip(args[index..].iter().filter_map(Argument::value));
                    break;
                }
            }
        }
        // A field that seems to be missing was most likely just reported as misspelt.
        if base.is_none() && self.checker.reporter.error_count() == errors {
            self.require_all_fields(adt, fields.iter().map(|field| field.0), name, None);
        }
        (ExprKind::Struct { adt, fields, base }, ty)
    }

    /// The struct's type, with a fresh variable for each parameter. An enum is reported.
    pub(super) fn struct_type(&mut self, adt: AdtId, span: Span) -> Option<Ty> {
        let program = &mut self.checker.program;
        if program.adts[adt].fields().is_none() {
            self.report_type_as_value(adt, span);
            return None;
        }
        let args = program.types.several_fresh(program.adts[adt].generics.len());
        Some(program.types.make(Head::Adt(adt), args))
    }

    /// The position and type of a field. An unknown one is reported.
    pub(super) fn named_field(&mut self, ty: Ty, name: Name) -> (Option<usize>, Ty) {
        let found = self.find_field(ty, name.symbol);
        if found.is_none() {
            self.report_unknown_field(ty, name);
        }
        found.map_or((None, Ty::ERROR), |(position, ty)| (Some(position), ty))
    }

    pub(super) fn report_unnamed_field(&mut self, adt: AdtId, span: Span) {
        let (symbols, adt) = (&self.checker.program.symbols, &self.checker.program.adts[adt]);
        let help = adt.fields().and_then(|fields| fields.keys().next()).map(|&first| {
            let (name, first) = (&symbols[adt.name.symbol], &symbols[first]);
            format!("write `{name}({first}: …)`, or `{name}({first}:)` for a variable of that name")
        });
        self.error(span, "the fields of a struct are given by name").maybe_help(help);
    }

    pub(super) fn require_all_fields(
        &mut self,
        adt: AdtId,
        given: impl ExactSizeIterator<Item = usize>,
        span: Span,
        help: Option<&str>,
    ) {
        let adt = &self.checker.program.adts[adt];
        let Some(fields) = adt.fields().filter(|fields| fields.len() > given.len()) else { return };
        let mut missing: Vec<_> = fields.keys().map(Some).collect();
        given.for_each(|position| missing[position] = None);
        let missing: Vec<_> =
            missing.into_iter().flatten().map(|&field| self.checker.quote(field)).collect();
        let noun = if missing.len() == 1 { "field" } else { "fields" };
        let message = format!(
            "{} is missing the {noun} {}",
            self.checker.quote(adt.name.symbol),
            list(missing, "and")
        );
        self.error(span, message).maybe_help(help);
    }
}
