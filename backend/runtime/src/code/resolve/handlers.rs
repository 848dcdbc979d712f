//! `apply` with a path: to a builtin, the library or the host.

use std::sync::Arc;

use ribo_ir::{Builtin, Data, Node, path::normalize, value as types};

use super::calls::missing_argument;
use super::{Context, Expr, Resolver};
use crate::code::Constant;
use crate::fault::{Fault, Result};
use crate::operation::{Dispatch, Operation};
use crate::ssa::{Var, Vars};
use crate::value::{Class, Family};
use ribo_library::Library;

/// A handler's reply before it is wrapped.
enum Answer {
    Finished(Var),
    /// To be put in a `compute/result`.
    Bare(Var),
}

impl Resolver<'_> {
    pub(super) fn dispatch(&mut self, expr: &Expr, context: Context) -> Result<Var> {
        let answer = self.answer(expr, context, false)?;
        Ok(match answer {
            Answer::Finished(value) => value,
            Answer::Bare(value) => {
                let expression = self.out.constant(Constant::from(&Data::from(expr.node.hash)));
                let family = Family::Entity { type_name: types::RESULT.into(), tag: None };
                let class = Class { family, fields: vec!["value".into(), "expression".into()] };
                self.out.record(Arc::new(class), &[value, expression])
            }
        })
    }

    /// `field("value")` of a dispatch never builds the result that it would take apart.
    pub(super) fn field(
        &mut self,
        name: &str,
        entity: Option<Expr>,
        context: Context,
    ) -> Result<Var> {
        let is_handler = |expr: &&Expr| matches!(expr.node(), Some(Node::Dispatch { path, .. }) if !path.starts_with(ribo_ir::BUILTINS));
        let Some(dispatch) = entity.as_ref().filter(is_handler).filter(|_| name == "value") else {
            return self.unary(entity, context, Operation::Field(name.into()));
        };
        let own_site = self.out.move_to(dispatch.site.clone());
        self.out.enter(context.operand().level);
        self.out.step();
        let answer = self.answer(dispatch, context.operand(), true)?;
        self.out.move_to(own_site);
        Ok(match answer {
            Answer::Bare(value) => value,
            Answer::Finished(entity) => self.out.perform(Operation::Field(name.into()), &[entity]),
        })
    }

    fn answer(&mut self, expr: &Expr, context: Context, takes_value: bool) -> Result<Answer> {
        let Some(Node::Dispatch { path, operation, args, resource, capability }) = expr.node()
        else {
            unreachable!("callers have matched the node")
        };
        let mut operands = self.operands(expr)?;
        let args = operands.named(args);
        let extras: Vec<_> = [resource, capability]
            .into_iter()
            .flatten()
            .map(|extra| ("", operands.next(*extra)))
            .collect();
        let path = normalize(path).unwrap_or_else(|| path.clone());
        let Some(operation) = operation else {
            return Ok(Answer::Finished(self.malformed("the dispatch names no operation")));
        };
        if capability.is_some() && resource.is_none() {
            return Ok(Answer::Finished(self.malformed("a capability needs a resource")));
        }
        if path.starts_with(ribo_ir::BUILTINS) {
            return Ok(Answer::Finished(match Builtin::from_path(&path) {
                _ if operation != Builtin::OPERATION => {
                    self.malformed("a builtin's operation must be `eval`")
                }
                _ if !extras.is_empty() => {
                    self.malformed("a builtin takes no resource or capability")
                }
                Some(builtin) => self.builtin(builtin, &args, context)?,
                None => self.out.raise(&Fault::no_handler(&path, operation)),
            }));
        }
        let mut values = self.arguments(&args, context)?;
        values.extend(self.arguments(&extras, context)?);
        if !path.starts_with(Library::PREFIX) {
            let dispatch = Dispatch {
                path: path.into(),
                operation: operation.as_str().into(),
                arguments: args.iter().map(|&(name, _)| name.into()).collect(),
                has_resource: resource.is_some(),
                has_capability: capability.is_some(),
                takes_value,
            };
            let reply = self.out.perform(Operation::Dispatch(dispatch.into()), &values);
            if takes_value {
                return Ok(Answer::Bare(reply));
            }
            return Ok(Answer::Finished(
                self.out.perform(Operation::Wrap(expr.node.hash), &[reply]),
            ));
        }
        let Some(handler) = Library::find(&path, operation) else {
            return Ok(Answer::Finished(self.out.raise(&Fault::no_handler(&path, operation))));
        };
        let by_name = |param: &str| match args.iter().position(|&(name, _)| name == param) {
            Some(index) => values[index],
            None => self.out.raise(&missing_argument(param)),
        };
        let values: Vars =
            handler.signature().params.iter().map(|param| param.name).map(by_name).collect();
        let reply = self.out.perform(Operation::Library(handler), &values);
        Ok(if handler.signature().is_reply_wrapped() {
            Answer::Bare(reply)
        } else {
            Answer::Finished(reply)
        })
    }
}
