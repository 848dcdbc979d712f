//! Checks the statements typed at a prompt, as a function of the variables that they use.

use cranelift_entity::EntityRef;
use ribo_diagnostics::Code;

use super::{BodyChecker, Expected};
use crate::check::Checker;
use crate::check::modules::ModuleId;
use crate::hir::*;
use crate::syntax::Symbol;
use crate::syntax::ast::{self, Ast, Name};
use crate::types::Ty;

pub struct Statements {
    /// Its parameters are the earlier variables that it uses, and its body is a block.
    pub definition: DefinitionId,
    /// The variables that it declares or assigns, and that are in scope at its end.
    pub results: Vec<LocalId>,
    /// The type of the last expression, with `_` for what may be anything.
    pub described: Option<String>,
}

/// `names` includes those of all the variables that `block` uses.
pub fn check_statements(
    checker: &mut Checker,
    module: ModuleId,
    ast: &Ast,
    block: ast::ExprId,
    names: &[Symbol],
) -> Option<Statements> {
    let ast::Expr { kind: ast::ExprKind::Block(written, value), span } = &ast.exprs[block] else {
        return None;
    };
    let (written, last) = match &written[..] {
        // The parser's own last `;` may be lost in mending an unfinished input.
        all if value.is_some() => (all, *value),
        [before @ .., ast::Statement::Expr { value, .. }] => (before, Some(*value)),
        all => (all, None),
    };
    let definition = checker.program.definitions.push(Definition {
        name: Name { symbol: checker.program.symbols.intern(""), span: *span },
        full_name: String::new(),
        kind: DefinitionKind::Statements,
        origin: Origin::Root,
        is_public: false,
        generics: Vec::new(),
        params: Vec::new(),
        result: Ty::UNIT,
        body: None,
    });
    let result = Expected::from(Ty::UNIT);
    let mut body = BodyChecker::new(checker, ast, module, definition, *span, &[], result);
    names.iter().for_each(|&name| body.capture_earlier(name));
    let captured = body.nodes.locals.len();
    let statements = written.iter().map(|statement| body.statement(statement)).collect();
    let last = last.map(|last| body.infer(last));
    let ty = last.map_or(Ty::UNIT, |last| body.type_of(last));
    let value = body.add((ExprKind::Block(statements, last), ty), *span);

    body.constrain();
    let described = last.map(|last| body.describe_value(last));
    let mut in_scope = Vec::from_iter(body.visible.values().copied());
    in_scope.sort_by_key(|local| local.index());
    in_scope.iter().for_each(|&local| body.nodes.locals[local].is_read = true);
    let inferred = in_scope.iter().map(|&local| body.checker.describe(body.nodes.locals[local].ty));
    let inferred = Vec::from_iter(inferred);
    let mut nodes = body.finish()?;
    for (&local, inferred) in in_scope.iter().zip(inferred) {
        warn_if_guessed(checker, &nodes.locals[local], &inferred);
    }

    let mut is_used = vec![false; nodes.locals.len()];
    for expr in nodes.exprs.values() {
        if let ExprKind::Local(local) = expr.kind {
            is_used[local.index()] = true;
        }
    }
    let (mut params, declared) = (Vec::new(), &mut checker.program.definitions[definition]);
    for local in nodes.locals.keys().take(captured).filter(|local| is_used[local.index()]) {
        let Local { name, ty, .. } = nodes.locals[local];
        params.push(nodes.patterns.push(Pattern {
            kind: PatternKind::Bind(local),
            ty,
            span: *span,
        }));
        declared.params.push(Param { name: Some(name.symbol), is_inout: false, ty, span: *span });
    }
    declared.result = nodes.exprs[value].ty;
    in_scope.retain(|&local| local.index() >= captured || nodes.locals[local].is_assigned);
    declared.body = Some(Body { params, value, nodes });
    Some(Statements { definition, results: in_scope, described })
}

impl BodyChecker<'_, '_> {
    fn capture_earlier(&mut self, name: Symbol) {
        if let Some(variable) = self.checker.variables.get(&name) {
            let local =
                || self.nodes.locals.push(Local { is_read: true, is_assigned: false, ..*variable });
            self.visible.entry(name).or_insert_with(local);
        }
    }

    /// A generic function is described as it is declared.
    fn describe_value(&mut self, value: ExprId) -> String {
        let ty = match self.nodes.exprs[value].kind {
            ExprKind::Function(Callee::Definition(id, _)) => {
                let Program { definitions, types, .. } = &mut self.checker.program;
                let Definition { params, result, .. } = &definitions[id];
                types.function(params.iter().map(|param| param.ty), *result)
            }
            _ => self.type_of(value),
        };
        self.checker.describe(ty).trim_matches('`').to_owned()
    }
}

/// In a function, later statements would decide such a type.
fn warn_if_guessed(checker: &mut Checker, variable: &Local, inferred: &str) {
    let (name, settled) = (checker.quote(variable.name.symbol), checker.describe(variable.ty));
    if settled != inferred {
        let message = format!("{name} could be any {inferred}, and is taken to be {settled}");
        let help = format!("for another type, write it: `{}: …`", name.trim_matches('`'));
        checker.reporter.warning(Code::TypeNeeded, variable.name.span, message).help(help);
    }
}
