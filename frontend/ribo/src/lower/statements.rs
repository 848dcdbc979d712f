//! Lowers the statements typed at a prompt, with whatever they reach of earlier inputs.

use cranelift_entity::EntityRef;
use ribo_lower::{Artifact, Expr, Role};

use super::expr::{BodyLowerer, lower_body};
use super::{Lowerer, signature};
use crate::check::Statements;
use crate::hir::{Body, Callee, Definition, DefinitionKind, ExprKind, Origin, Program};
use crate::reporter::Reporter;
use crate::types::Ty;

/// What an expression is called where its code is shown. No function can have this name.
const EXPRESSION: &str = "(expression)";

/// How much of a value is written out, as [`crate::Runnable`] promises.
const SHOWN_BYTES: i64 = 2_000;

/// The root is a function of the variables that the statements use. It gives a tuple: the start of
/// their value as text, or `()` if there is nothing to show, and then their results.
pub fn lower_to_run(
    statements: &Statements,
    program: &Program,
    reporter: &mut Reporter,
) -> Option<Artifact> {
    let (mut lowerer, definition, body) = begin(statements, program, reporter);
    let ExprKind::Block(steps, last) = &body.nodes.exprs[body.value].kind else { return None };
    let mut this = BodyLowerer::new(&mut lowerer, definition, body);
    let params: Vec<_> = body.params.iter().map(|&param| this.pattern(param)).collect();
    let steps: Vec<_> = steps.iter().map(|step| this.statement(step)).collect();
    let shown = last.map_or_else(Expr::unit, |last| match (this.type_of(last), this.expr(last)) {
        (Ty::UNIT, value) => value,
        (ty, value) => {
            this.lowerer.show_prefix(ty, value, Expr::int(SHOWN_BYTES), &this.descriptors)
        }
    });
    let results = statements.results.iter().map(|local| this.locals[local.index()].get());
    let value = Expr::block(steps, Expr::tuple([shown].into_iter().chain(results)));

    // Without a name, it appears in no trace. A path of its own keeps its closures' places apart
    // from those of other inputs.
    let function = lowerer.module.declare("");
    let span = lowerer.span(definition.name.span)?;
    lowerer.module.define(function, params, value.at(span));
    lowerer.finish(function.get(), None)
}

/// A program that exports the function that the statements name, or else the statements
/// themselves, and the name of that export.
pub fn lower_to_show(
    statements: &Statements,
    program: &Program,
    reporter: &mut Reporter,
) -> Option<(Artifact, String)> {
    let (mut lowerer, definition, body) = begin(statements, program, reporter);
    let name = if let ExprKind::Block(steps, Some(last)) = &body.nodes.exprs[body.value].kind
        && let ExprKind::Function(Callee::Definition(id, _)) = body.nodes.exprs[*last].kind
        && let Definition { kind: DefinitionKind::Function, origin, full_name, .. } =
            &program.definitions[id]
        && *origin != Origin::Library
        && steps.is_empty()
    {
        lowerer.declare_export(id, Role::Exported);
        full_name
    } else {
        let (params, value) = lower_body(&mut lowerer, definition, body);
        let function = lowerer.module.declare(EXPRESSION);
        let signature = signature::of(statements.definition, program);
        lowerer.module.define(function, params, value);
        lowerer.module.export(function, Role::Exported, Some(signature));
        EXPRESSION
    };
    Some((lowerer.finish(Expr::unit(), None)?, name.to_owned()))
}

fn begin<'a>(
    statements: &Statements,
    program: &'a Program,
    reporter: &'a mut Reporter,
) -> (Lowerer<'a>, &'a Definition, &'a Body) {
    let definition = &program.definitions[statements.definition];
    let mut lowerer = Lowerer::new(program, reporter);
    lowerer.add_file(definition.name.span.file);
    (lowerer, definition, definition.body.as_ref().expect("checked statements have a body"))
}
