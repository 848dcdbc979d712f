//! Lowers what reaches outside the program: `extern`, `input` and `cell`.

use ribo_diagnostics::wording::quoted;
use ribo_lower::{Boundary, Expr, Reply, Role};

use super::{Lowerer, expr, signature};
use crate::hir::{DefinitionId, DefinitionKind};
use crate::types::Ty;

impl Lowerer<'_> {
    /// Exports the formula of every cell, in whichever file, and tells whether there is any.
    pub(super) fn declare_cells(&mut self) -> bool {
        let (program, mut has_cells) = (self.program, false);
        for id in program.definitions.keys() {
            let definition = &program.definitions[id];
            let DefinitionKind::Cell { path } = definition.kind else { continue };
            has_cells = true;
            if !self.can_afford(0, definition.name.span) {
                break;
            }
            let body = definition.body.as_ref().expect("a checked cell has a formula");
            let ty = signature::of_type(definition.result, program);
            let value = expr::lower_body(self, definition, body).1.exported(&ty);
            let formula = self.module.declare_constant(&definition.full_name);
            self.module.define_constant(formula, value);
            let role = Role::Cell { path: program.symbols[path].to_owned() };
            self.module.export_constant(formula, role, Some(ty));
        }
        has_cells
    }

    /// The value of an `input`, or what a `cell` last gave.
    pub(super) fn read_from_tree(&mut self, id: DefinitionId, path: &str) -> Expr {
        let ty = self.boundary(self.program.definitions[id].result);
        let subject = format!("the value at {}", quoted(path));
        self.module.import_value(Expr::read_tree(path), ty, &subject)
    }

    pub(super) fn call_extern(&mut self, id: DefinitionId, path: &str, args: Vec<Expr>) -> Expr {
        let (program, definition) = (self.program, &self.program.definitions[id]);
        let operation = &program.symbols[definition.name.symbol];
        let args = definition.params.iter().zip(args).map(|(param, arg)| {
            let name = param.name.expect("a handler's arguments have names");
            self.charge(4, program.symbols[name].len());
            (&program.symbols[name], arg.exported(self.boundary(param.ty)))
        });
        let reply = Expr::dispatch(path, operation, args, Reply::Entity);
        self.charge(4, path.len() + operation.len());
        let subject = format!("the reply of {} at {}", quoted(operation), quoted(path));
        let ty = self.boundary(definition.result);
        self.module.import_value(reply, ty, &subject)
    }

    pub(super) fn boundary(&mut self, ty: Ty) -> Boundary {
        let new = || Boundary::from(&signature::of_type(ty, self.program));
        self.boundaries.entry(ty).or_insert_with(new).clone()
    }
}
