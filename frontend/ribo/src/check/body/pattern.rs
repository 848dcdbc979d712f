//! Patterns, and the variables that they declare.

use ribo_diagnostics::Code;
use ribo_diagnostics::wording::count;

use super::finish::LateCheck;
use super::names::{Hints, Resolution};
use super::{BodyChecker, Expected};
use crate::check::index::Target;
use crate::hir::{
    Binder, ByName, Constructor, DefinitionId, ExprKind, Literal, Local, LocalId, Pattern,
    PatternId, PatternKind, Variant,
};
use crate::limits::recurse;
use crate::reporter::Span;
use crate::syntax::ast::{self, Name, Subpattern};
use crate::types::{Head, Numbers, Ty};

/// The variables of one pattern or parameter list.
#[derive(Default)]
pub struct Bindings {
    binder: Binder,
    /// In `let`, `for` and parameters, an unknown capitalised name was meant as a variable.
    must_match: bool,
    declared: ByName<LocalId>,
    /// Those that earlier alternatives of a `|` declared, which later ones must share.
    shared: ByName<LocalId>,
}

impl BodyChecker<'_, '_> {
    /// Checks a pattern against `ty`, and brings its variables into scope.
    pub(super) fn bind(&mut self, id: ast::PatternId, ty: Ty, binder: Binder) -> PatternId {
        let mut bindings = Bindings { binder, ..Bindings::default() };
        let pattern = self.pattern(id, ty, &mut bindings);
        self.reveal(bindings);
        pattern
    }

    /// The same for a pattern that must match every value.
    pub(super) fn irrefutable(&mut self, id: ast::PatternId, ty: Ty, binder: Binder) -> PatternId {
        let mut bindings = Bindings { binder, ..Bindings::default() };
        let pattern = self.total_pattern(id, ty, &mut bindings);
        self.reveal(bindings);
        pattern
    }

    pub(super) fn params(&mut self, params: &[ast::Param], types: &[Ty]) -> Vec<PatternId> {
        let mut bindings = Bindings::default();
        let patterns = params.iter().zip(types).map(|(param, &ty)| {
            bindings.binder =
                if param.is_inout { Binder::Inout } else { Binder::Param { is_var: param.is_var } };
            self.total_pattern(param.pattern, ty, &mut bindings)
        });
        let patterns = patterns.collect();
        self.reveal(bindings);
        patterns
    }

    fn reveal(&mut self, bindings: Bindings) {
        for (name, local) in bindings.declared {
            self.shadowed.push((name, self.visible.insert(name, local)));
        }
    }

    fn total_pattern(&mut self, id: ast::PatternId, ty: Ty, bindings: &mut Bindings) -> PatternId {
        let errors = self.checker.reporter.error_count();
        bindings.must_match = true;
        let pattern = self.pattern(id, ty, bindings);
        let is_plain = self.nodes.patterns[pattern].kind.is_catch_all();
        if !is_plain && self.checker.reporter.error_count() == errors {
            self.late_checks.push(LateCheck::Irrefutable(pattern));
        }
        pattern
    }

    pub(super) fn add_pattern(&mut self, kind: PatternKind, ty: Ty, span: Span) -> PatternId {
        self.charge_node(span);
        self.nodes.patterns.push(Pattern { kind, ty, span })
    }

    pub(super) fn pattern(
        &mut self,
        id: ast::PatternId,
        ty: Ty,
        bindings: &mut Bindings,
    ) -> PatternId {
        let &ast::Pattern { ref kind, span } = &self.ast.patterns[id];
        let ty = self.types().shallow(ty);
        if let ast::PatternKind::Constructor(_, parts) | ast::PatternKind::Tuple(parts) = kind
            && let Some(&Subpattern::Rest(rest, _)) =
                parts.iter().find(|it| matches!(it, Subpattern::Rest(_, Some(_))))
        {
            self.error(Code::InvalidPattern, rest, "only the `..` of an array can have a name");
            let kind = self.faulty_pattern(parts, bindings);
            return self.add_pattern(kind, ty, span);
        }
        let kind = recurse(|| match *kind {
            _ if self.checker.reporter.is_full() => PatternKind::Wildcard,
            ast::PatternKind::Wildcard => PatternKind::Wildcard,
            ast::PatternKind::Literal { is_negative, value } => {
                let (literal, mut found) = self.literal(value, is_negative, Some(ty), span);
                // A decimal has several forms of one value, so no pattern matches one.
                self.types().narrow(found, Numbers::INTEGERS);
                if let Literal::Float(_) = literal {
                    found = Ty::FLOAT;
                }
                if is_negative && !self.types().head(found).is_number() {
                    self.error(Code::InvalidPattern, span, "only a number can be negative");
                }
                self.expect_at(span, found, ty);
                PatternKind::Literal(literal)
            }
            ast::PatternKind::Path(ref path) => match path[..] {
                [name] if self.checker.is_cursor(name) => {
                    self.offer_patterns(ty, name.span, bindings.must_match);
                    PatternKind::Wildcard
                }
                [name] if !self.checker.program.symbols.is_capitalised(name.symbol) => {
                    self.variable(name, ty, bindings)
                }
                [name] if bindings.must_match && !self.is_declared(name.symbol) => {
                    self.error(
                        Code::WrongCase,
                        name.span,
                        "the name of a variable must not start with a capital",
                    )
                    .note("in a pattern, a capital means a variant, a struct or a constant");
                    self.variable(name, ty, bindings)
                }
                _ => self.named_pattern(path, None, ty, span, bindings),
            },
            ast::PatternKind::Constructor(ref path, ref parts) => {
                self.named_pattern(path, Some(parts), ty, span, bindings)
            }
            ast::PatternKind::Tuple(ref parts) => self.tuple_pattern(parts, ty, span, bindings),
            ast::PatternKind::Array(ref parts) => self.array_pattern(parts, ty, span, bindings),
            ast::PatternKind::Range { from, to, inclusive } => {
                self.range_pattern([from, to], inclusive, ty, span)
            }
            ast::PatternKind::Or(ref choices) => self.alternatives(choices, ty, bindings),
        });
        self.notice_overflow(span);
        self.add_pattern(kind, ty, span)
    }

    pub(super) fn variable(&mut self, name: Name, ty: Ty, bindings: &mut Bindings) -> PatternKind {
        let local = match bindings.shared.get(&name.symbol) {
            Some(&local) => {
                let first = &self.nodes.locals[local];
                self.expect_at(
                    name.span,
                    ty,
                    Expected { ty: first.ty, because: Some(first.name.span) },
                );
                self.checker.note_use(name.span, Target::Local(self.definition, local));
                local
            }
            None => self.declare_local(Local {
                name,
                ty,
                binder: bindings.binder,
                is_read: false,
                is_assigned: false,
                closure_depth: self.frames.len(),
            }),
        };
        if let Some(first) = bindings.declared.insert(name.symbol, local) {
            self.checker.duplicate(name, self.nodes.locals[first].name.span);
        }
        PatternKind::Bind(local)
    }

    fn declare_local(&mut self, local: Local) -> LocalId {
        let id = self.nodes.locals.push(local);
        self.checker.note_declaration(local.name.span, Target::Local(self.definition, id));
        id
    }

    fn alternatives(
        &mut self,
        choices: &[ast::PatternId],
        ty: Ty,
        bindings: &mut Bindings,
    ) -> PatternKind {
        let before = bindings.declared.len();
        let mut patterns = vec![self.pattern(choices[0], ty, bindings)];
        let first = bindings.declared.split_off(before);
        bindings.shared.extend(&first);
        for &choice in &choices[1..] {
            patterns.push(self.pattern(choice, ty, bindings));
            let own = bindings.declared.split_off(before);
            let mut names = first.keys().chain(own.keys());
            if let Some(&odd) =
                names.find(|name| first.contains_key(*name) != own.contains_key(*name))
            {
                let lacking = if own.contains_key(&odd) { choices[0] } else { choice };
                let message =
                    format!("{} is not bound in every alternative", self.checker.quote(odd));
                self.error(Code::InvalidPattern, self.ast.patterns[lacking].span, message)
                    .label("not bound here");
            }
        }
        bindings.declared.extend(first);
        PatternKind::Or(patterns)
    }

    fn tuple_pattern(
        &mut self,
        parts: &[Subpattern],
        ty: Ty,
        span: Span,
        bindings: &mut Bindings,
    ) -> PatternKind {
        let has_rest = parts.iter().any(|part| matches!(part, Subpattern::Rest(..)));
        let known = self.types().args_of(ty, Head::Tuple).filter(|_| has_rest);
        let elements = known.unwrap_or_else(|| self.types().several_fresh(parts.len()));
        let found = self.types().make(Head::Tuple, elements.clone());
        if !self.expect_at(span, found, ty) {
            return self.faulty_pattern(parts, bindings);
        }
        self.positional_parts(parts, &elements, "this tuple", span, bindings)
            .map_or(PatternKind::Wildcard, PatternKind::Product)
    }

    fn named_pattern(
        &mut self,
        path: &[Name],
        parts: Option<&[Subpattern]>,
        ty: Ty,
        span: Span,
        bindings: &mut Bindings,
    ) -> PatternKind {
        let written = parts.unwrap_or_default();
        let has_fields = written.iter().any(|part| matches!(part, Subpattern::Named(..)));
        match self.resolve_path(path, Hints { ty: Some(ty), has_fields }) {
            Some(resolution) if let Some(of) = self.constructor(resolution) => {
                return self.record_pattern(of, written, ty, span, bindings);
            }
            Some(Resolution::Variant(variant)) => {
                return self.variant_pattern(variant, written, ty, span, bindings);
            }
            Some(resolution) => {
                if let (Resolution::Definition(constant), None) = (resolution, parts)
                    && let Some(literal) = self.constant_literal(constant, span)
                {
                    self.expect_at(span, self.checker.program.definitions[constant].result, ty);
                    return PatternKind::Literal(literal);
                }
                self.error(
                    Code::InvalidPattern,
                    span,
                    "a pattern can name only a variant, a struct or a constant that is a literal",
                )
                .help("compare in a guard instead: `x if x == …`");
            }
            None => {}
        }
        self.faulty_pattern(written, bindings)
    }

    fn constant_literal(&mut self, constant: DefinitionId, span: Span) -> Option<Literal> {
        let (value, is_negative) = *self.checker.literal_constants.get(&constant)?;
        let ty = self.checker.program.definitions[constant].result;
        (ty != Ty::DECIMAL).then_some(())?;
        // This node is in no tree, but counts as a use of the constant.
        self.add((ExprKind::Global(constant), ty), span);
        Some(self.literal(value, is_negative, Some(ty), span).0)
    }

    fn variant_pattern(
        &mut self,
        variant: Variant,
        parts: &[Subpattern],
        ty: Ty,
        span: Span,
        bindings: &mut Bindings,
    ) -> PatternKind {
        let instance = self.instantiate(Resolution::Variant(variant));
        let Some(instance) = instance.filter(|instance| self.expect_at(span, instance.result, ty))
        else {
            return self.faulty_pattern(parts, bindings);
        };
        let name = self.checker.quote(self.checker.program.variant(variant).0);
        let parts = self.positional_parts(parts, &instance.params, &name, span, bindings);
        parts.map_or(PatternKind::Wildcard, |parts| PatternKind::Variant(variant, parts))
    }

    /// A pattern for each of `types`, with `..` spelt out.
    fn positional_parts(
        &mut self,
        parts: &[Subpattern],
        types: &[Ty],
        owner: &str,
        span: Span,
        bindings: &mut Bindings,
    ) -> Option<Vec<PatternId>> {
        let rests: Vec<_> = parts
            .iter()
            .filter_map(
                |part| if let Subpattern::Rest(span, _) = part { Some(*span) } else { None },
            )
            .collect();
        let given = parts.len() - rests.len();
        if parts.iter().any(|part| matches!(part, Subpattern::Named(..))) {
            self.error(Code::InvalidPattern, span, format!("the values of {owner} have no names"))
                .help("list them in order");
        } else if let Some(&second) = rests.get(1) {
            self.error(Code::InvalidPattern, second, "a pattern may have only one `..`");
        } else if given > types.len() || given < types.len() && rests.is_empty() {
            let message = format!("{owner} holds {}", count(types.len(), "value"));
            self.error(Code::InvalidPattern, span, message)
                .label(format!("this pattern has {given}"));
        } else {
            let mut patterns = Vec::with_capacity(types.len());
            for part in parts {
                let remaining = &types[patterns.len()..];
                match *part {
                    Subpattern::Positional(id) => {
                        patterns.push(self.pattern(id, remaining[0], bindings))
                    }
                    _ => {
                        let skipped = &remaining[..types.len() - given];
                        patterns.extend(
                            skipped
                                .iter()
                                .map(|&ty| self.add_pattern(PatternKind::Wildcard, ty, span)),
                        );
                    }
                }
            }
            return Some(patterns);
        }
        self.faulty_pattern(parts, bindings);
        None
    }

    fn record_pattern(
        &mut self,
        of: Constructor,
        parts: &[Subpattern],
        ty: Ty,
        span: Span,
        bindings: &mut Bindings,
    ) -> PatternKind {
        let Some(found) =
            self.record_type(of, span).filter(|&found| self.expect_at(span, found, ty))
        else {
            return self.faulty_pattern(parts, bindings);
        };
        let named = || {
            parts.iter().filter_map(|part| {
                if let &Subpattern::Named(name, id) = part { Some((name, id)) } else { None }
            })
        };
        let is_at_cursor = |part: &Subpattern| match *part {
            Subpattern::Named(name, _) => self.checker.is_cursor(name),
            Subpattern::Positional(id) => {
                matches!(&self.ast.patterns[id].kind, ast::PatternKind::Path(path) if self.checker.is_cursor(path[0]))
            }
            Subpattern::Rest(..) => false,
        };
        if parts.iter().any(is_at_cursor) {
            self.offer_fields(of, &Vec::from_iter(named().map(|(name, _)| name.symbol)));
        }
        if parts.iter().any(|part| matches!(part, Subpattern::Positional(_))) {
            self.report_unnamed_field(of, span);
            return self.faulty_pattern(parts, bindings);
        }
        let errors = self.checker.reporter.error_count();
        self.checker.require_distinct(named().map(|(name, _)| name));
        let mut given = Vec::new();
        for (name, id) in named() {
            let (position, field) = self.named_field(of, found, name);
            let pattern = self.field_pattern(name, id, field, bindings);
            given.extend(position.map(|position| (position, pattern)));
        }
        if named().count() == parts.len() && self.checker.reporter.error_count() == errors {
            self.require_all_fields(of, given.iter().map(|field| field.0), span, span, true);
        }
        let rest = self.add_pattern(PatternKind::Wildcard, Ty::UNIT, span);
        let mut patterns = vec![rest; self.checker.program.fields_of(of).map_or(0, ByName::len)];
        given.into_iter().for_each(|(position, pattern)| patterns[position] = pattern);
        match of {
            Constructor::Struct(_) => PatternKind::Product(patterns),
            Constructor::Variant(variant) => PatternKind::Variant(variant, patterns),
        }
    }

    fn field_pattern(
        &mut self,
        name: Name,
        id: Option<ast::PatternId>,
        ty: Ty,
        bindings: &mut Bindings,
    ) -> PatternId {
        let Some(id) = id else {
            let kind = self.variable(name, ty, bindings);
            return self.add_pattern(kind, ty, name.span);
        };
        self.pattern(id, ty, bindings)
    }

    /// Declares the variables of a pattern that is already reported, so that their uses are not.
    pub(super) fn faulty_pattern(
        &mut self,
        parts: &[Subpattern],
        bindings: &mut Bindings,
    ) -> PatternKind {
        for part in parts {
            match *part {
                Subpattern::Positional(id) => _ = self.pattern(id, Ty::ERROR, bindings),
                Subpattern::Named(name, id) => {
                    _ = self.field_pattern(name, id, Ty::ERROR, bindings)
                }
                Subpattern::Rest(_, name) => {
                    _ = name.map(|name| self.variable(name, Ty::ERROR, bindings))
                }
            }
        }
        PatternKind::Wildcard
    }
}
