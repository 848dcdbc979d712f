//! A stream is used once. That takes two checks: no value holds a stream, so that only a variable can,
//! which is checked here; and no path uses such a variable twice, which `moves` checks.

mod moves;

use ribo_diagnostics::Code;

use super::Checker;
use super::scope::prompt;
use crate::hir::{Body, DefinitionId, DefinitionKind, Origin, Program};
use crate::reporter::Span;
use crate::types::{Head, Ty, Types};

const USE_IT_UP: &str = "use it up where it is, or make it an array with `collect()`";

impl Checker<'_> {
    pub(super) fn check_streams(&mut self, definitions: impl Iterator<Item = DefinitionId>) {
        if !self.program.types.has_streams {
            return;
        }
        let Program { adts, types, .. } = &self.program;
        let holders = adts.values().filter(|adt| adt.parts().any(|ty| is_or_holds(ty, types)));
        for name in Vec::from_iter(holders.map(|adt| adt.name)) {
            let message = format!("{} cannot hold a stream", self.quote(name.symbol));
            self.reporter
                .error(Code::StreamMisuse, name.span, message)
                .help("let it hold an array, from `collect()`");
        }
        for id in definitions {
            // The library takes its streams apart.
            if self.program.definitions[id].origin != Origin::Library && self.check_holders(id) {
                moves::check(id, &self.program, self.reporter);
            }
        }
    }

    /// Reports the first place in a definition that would keep a stream, and tells if there is none.
    fn check_holders(&mut self, id: DefinitionId) -> bool {
        let Program { definitions, types, .. } = &self.program;
        let definition = &definitions[id];
        let is_stream = |ty| types.head(ty) == Head::Stream;
        if definition.kind == DefinitionKind::Constant && is_stream(definition.result) {
            self.reporter
                .error(Code::StreamMisuse, definition.name.span, "a constant cannot be a stream")
                .help(USE_IT_UP);
            return false;
        }
        if let Some(param) = definition.params.iter().find(|it| it.is_inout && is_stream(it.ty)) {
            (self.reporter.error(
                Code::StreamMisuse,
                param.span,
                "a stream cannot be an `inout` parameter",
            ))
            .help("take the stream, and return the new one");
            return false;
        }
        let exprs = || definition.body.iter().flat_map(|Body { nodes, .. }| nodes.exprs.values());
        let mut typed = (definition.params.iter().map(|param| (param.ty, param.span)))
            .chain([(definition.result, definition.name.span)])
            .chain(exprs().map(|expr| (expr.ty, expr.span)));
        if let Some((ty, span)) = typed.find(|&(ty, _)| holds(ty, types)) {
            let message = format!("a stream cannot be kept in {}", self.describe_at(ty, span));
            self.reporter.error(Code::StreamMisuse, span, message).help(USE_IT_UP);
            return false;
        }
        // A generic function may copy what it is given.
        let generic = exprs().find_map(|expr| {
            let (callee, arguments) = expr.kind.used_definition()?;
            let position = arguments.iter().position(|&ty| is_or_holds(ty, types))?;
            Some((callee, position, expr.span))
        });
        let Some((callee, position, span)) = generic else { return true };
        let callee = &definitions[callee];
        let [name, generic] =
            [callee.name.symbol, callee.generics[position].name].map(|it| self.quote(it));
        (self.reporter.error(
            Code::StreamMisuse,
            span,
            format!("a stream cannot be the {generic} of {name}"),
        ))
        .note("a stream is used once, and only a parameter of type `Stream<T>` promises that")
        .help(USE_IT_UP);
        false
    }

    /// A type as the module that holds `span` writes it.
    pub(super) fn describe_at(&mut self, ty: Ty, span: Span) -> String {
        // What is typed at a prompt is in no module's file.
        let module = self.modules.keys().find(|&id| self.modules[id].file == span.file);
        self.viewpoint = module.unwrap_or_else(prompt);
        self.describe(ty)
    }
}

/// A function that takes or gives a stream holds none.
fn holds(ty: Ty, types: &Types) -> bool {
    types.budget.work(16);
    let inside = if types.head(ty) == Head::Function { holds } else { is_or_holds };
    types.args(ty).iter().any(|&part| inside(part, types))
}

fn is_or_holds(ty: Ty, types: &Types) -> bool {
    types.head(ty) == Head::Stream || holds(ty, types)
}
