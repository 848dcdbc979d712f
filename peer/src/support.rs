//! Finding out which of a program's builtins and handlers a peer has.
//!
//! A peer describes its handlers under `system/handler/`, and its builtins' arguments under
//! `system/type/`. One that has such descriptions is taken at its word, since the Python peer never
//! answers a call that fails. On any other, the builtins and the library are tried.

use ribo_ir::audit::{Effect, Effects, LIBRARY};
use ribo_ir::{Builder, Builtin, COMPUTE, Data, Entity, Expr, path, value};

use crate::evaluate::get;
use crate::{Connection, Error};

impl Connection {
    /// Those of `effects` that the peer cannot perform.
    pub fn lacks(&mut self, effects: &Effects) -> Result<Vec<Effect>, Error> {
        let mut lacking = Vec::new();
        for effect in effects.iter() {
            let is_there = match effect {
                &Effect::Builtin(builtin) => self.has_builtin(builtin)?,
                Effect::Call { path, operation }
                    if path.starts_with(LIBRARY) && !self.holds(&interface_path(COMPUTE))? =>
                {
                    // Without its arguments, no operation of the library does anything.
                    let code =
                        self.failure_of(|ir| ir.dispatch(path, operation, None::<(&str, _)>))?;
                    code.is_none_or(|code| code == "missing_argument")
                }
                Effect::Call { path, operation } => self.has_operation(path, operation)?,
                _ => true,
            };
            lacking.extend((!is_there).then(|| effect.clone()));
        }
        Ok(lacking)
    }

    fn has_builtin(&mut self, builtin: Builtin) -> Result<bool, Error> {
        let type_path = |builtin: Builtin| format!("system/type/{}", builtin.arguments_type());
        if self.holds(&type_path(Builtin::Map))? {
            return self.holds(&type_path(builtin));
        }
        Ok(self.failure_of(|ir| on_nothing(ir, builtin))?.is_none())
    }

    fn holds(&mut self, path: &str) -> Result<bool, Error> {
        Ok(self.ask(&get(path, "hash"))?.status == 200)
    }

    /// The code with which an expression fails on the peer, if it does.
    fn failure_of(
        &mut self,
        build: impl FnOnce(&mut Builder) -> Expr,
    ) -> Result<Option<String>, Error> {
        let mut builder = Builder::new();
        let root = build(&mut builder);
        let probe = builder.finish(root).expect("it declares no functions").artifact;
        self.put(&probe)?;
        let code =
            |error: Entity| error.data().get("code").and_then(Data::as_text).map(String::from);
        match self.eval(probe.program.root, None) {
            Ok(result) if result.type_name() == value::ERROR => {
                Ok(code(result).or(Some(String::new())))
            }
            Ok(_) => Ok(None),
            Err(Error::Refused { status: 500.., reason, .. }) => Ok(Some(reason)),
            Err(error) => Err(error),
        }
    }

    /// The handler at a path is the one at its longest prefix (§6.6). Where the peer does not say,
    /// as for another peer's handlers, the run itself will tell.
    fn has_operation(&mut self, path: &str, operation: &str) -> Result<bool, Error> {
        let mut prefix = Some(path);
        while let Some(pattern) = prefix.filter(|_| path::peer_of(path).is_none()) {
            let response = self.ask(&get(&interface_path(pattern), "entity"))?;
            match (response.status, response.result.data().get("operations")) {
                (200, Some(operations)) => return Ok(operations.get(operation).is_some()),
                (200 | 404, _) => prefix = pattern.rsplit_once('/').map(|(shorter, _)| shorter),
                _ => break,
            }
        }
        Ok(prefix.is_some())
    }
}

fn interface_path(handler: &str) -> String {
    format!("system/handler/{handler}")
}

/// A call of one of the newer builtins that succeeds wherever it exists.
fn on_nothing(ir: &mut Builder, builtin: Builtin) -> Expr {
    let (zero, empty) = (ir.literal(0), ir.literal(Data::Array(Vec::new())));
    match builtin {
        Builtin::Range => ir.range(zero),
        Builtin::Concat => ir.concat(empty),
        Builtin::Assoc => {
            let one = ir.literal(Data::array([0]));
            ir.assoc(one, zero, zero)
        }
        _ => {
            let key = ir.lambda(["element"], zero);
            ir.builtin(builtin, [("collection", empty), ("fn", key)])
        }
    }
}
