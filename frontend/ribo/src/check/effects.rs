//! Effect analysis for constants, which must be pure. A constant may hold a function that has
//! effects, as long as it does not call it.
//!
//! The analysis does not track which function a value is. So if a constant calls any function value,
//! nothing that it mentions may have effects.

use cranelift_entity::EntityRef;
use ribo_diagnostics::Code;

use super::Checker;
use super::globals::{Use, Uses};
use crate::hir::{Callee, DefinitionId, DefinitionKind, Expr, ExprKind, Nodes, Program};
use crate::reporter::Span;

/// The parts of a body that are evaluated when it runs, as opposed to those inside function values.
pub struct EagerParts {
    /// The outermost closures and function names that only become values, in source order.
    deferred: Vec<Span>,
    pub calls_a_value: bool,
}

impl EagerParts {
    pub fn of(nodes: &Nodes, program: &Program) -> Self {
        let is_function =
            |expr: &Expr| matches!(expr.kind, ExprKind::Closure { .. } | ExprKind::Function(_));
        let mut is_called = vec![false; nodes.exprs.len()];
        let mut calls_of_values = Vec::new();
        for expr in nodes.exprs.values() {
            let called = match &expr.kind {
                ExprKind::CallValue(function, _) => *function,
                ExprKind::Call(Callee::Definition(id, _), args, _)
                    if let DefinitionKind::Intrinsic(intrinsic) = program.definitions[*id].kind
                        && intrinsic.calls_last_operand() =>
                {
                    args[args.len() - 1]
                }
                _ => continue,
            };
            is_called[called.index()] = true;
            calls_of_values.extend((!is_function(&nodes.exprs[called])).then_some(expr.span));
        }
        let exprs = nodes.exprs.values().zip(is_called);
        let values = exprs.filter(|(expr, is_called)| is_function(expr) && !is_called);
        let mut deferred: Vec<_> = values.map(|(expr, _)| expr.span).collect();
        deferred.sort_unstable();
        deferred.dedup_by(|inner, outer| inner.end <= outer.end);
        let eager = Self { deferred, calls_a_value: false };
        Self { calls_a_value: calls_of_values.iter().any(|&call| eager.runs(call)), ..eager }
    }

    pub fn runs(&self, span: Span) -> bool {
        let earlier = self.deferred.partition_point(|value| value.start <= span.start);
        self.deferred[..earlier].last().is_none_or(|value| value.end < span.end)
    }
}

impl Checker<'_> {
    pub(super) fn check_effects(&mut self, uses: &Uses) {
        let definitions = &self.program.definitions;
        let has_effects = |&id: &DefinitionId| definitions[id].is_effect();
        let is_constant = |id: DefinitionId| definitions[id].kind == DefinitionKind::Constant;
        // What another constant does is reported there.
        let is_run = |used: DefinitionId, place: &Use| place.is_run && !is_constant(used);
        let effects = || definitions.keys().filter(has_effects);
        let performs = users_of(effects(), uses, definitions.len(), is_run);
        let leads_to = users_of(effects(), uses, definitions.len(), |_, _| true);
        let value_callers = uses.value_callers.iter().copied();
        let reaches_caller = users_of(value_callers, uses, definitions.len(), is_run);

        for id in definitions.keys().filter(|&id| is_constant(id)) {
            let (at, certain) = (id.index(), performs[id.index()]);
            let calls_a_value = reaches_caller[at].is_some()
                || uses.value_callers.binary_search_by_key(&at, |id| id.index()).is_ok();
            let Some((span, cause)) = certain.or(leads_to[at].filter(|_| calls_a_value)) else {
                continue;
            };
            let [constant, cause] = [id, cause].map(|id| self.quote(definitions[id].name.symbol));
            let message = format!("the constant {constant} must not have effects");
            let error = self
                .reporter
                .error(Code::EffectInConstant, span, message)
                .label(format!("this uses {cause}"));
            let error = error.help("make it a function");
            if certain.is_none() {
                error.note("the constant calls a function value, which may be this one");
            }
        }
    }
}

/// Walks the uses that pass `count` backwards from `origins`. Gives each definition that it reaches
/// the place of its use, and the origin that this leads to.
fn users_of(
    origins: impl Iterator<Item = DefinitionId>,
    uses: &Uses,
    definitions: usize,
    count: impl Fn(DefinitionId, &Use) -> bool,
) -> Vec<Option<(Span, DefinitionId)>> {
    let mut found = vec![None; definitions];
    let mut pending: Vec<_> = origins.map(|id| (id, id)).collect();
    while let Some((used, origin)) = pending.pop() {
        for place in uses.of_definition(used).iter().filter(|place| count(used, place)) {
            if found[place.user.index()].is_none() {
                found[place.user.index()] = Some((place.span, origin));
                pending.push((place.user, origin));
            }
        }
    }
    found
}
