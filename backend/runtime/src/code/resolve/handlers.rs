//! `apply` with a path: to a builtin, the library or the host.

use std::sync::Arc;

use ribo_ir::audit::misused_extras;
use ribo_ir::{BUILTINS, Builtin, Data, Node, path::normalize_handler, value as types};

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

enum Handler {
    Library(Library),
    Host(Arc<Dispatch>),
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
        let is_handler = |expr: &&Expr| matches!(expr.node(), Some(Node::Dispatch { path, .. }) if !path.starts_with(BUILTINS));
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
        let path = normalize_handler(path).unwrap_or_else(|| path.clone());
        let Some(operation) = operation else {
            return Ok(Answer::Finished(self.malformed("the dispatch names no operation")));
        };
        let misuse = misused_extras(&path, resource.is_some(), capability.is_some());
        if path.starts_with(BUILTINS) {
            return Ok(Answer::Finished(match (misuse, Builtin::from_path(&path)) {
                (Some(why), _) => self.malformed(why),
                (_, None) => self.out.raise(&Fault::no_handler(&path)),
                _ if operation != Builtin::OPERATION => {
                    self.out.raise(&Fault::no_operation(&path, operation))
                }
                (_, Some(builtin)) => self.builtin(builtin, &args, context)?,
            }));
        }
        let callee = match Library::find(&path, operation) {
            Some(handler) => Handler::Library(handler),
            None if path.starts_with(Library::PREFIX) => {
                let fault = match Library::has_handler(&path) {
                    true => Fault::no_operation(&path, operation),
                    false => Fault::no_handler(&path),
                };
                return Ok(Answer::Finished(self.out.raise(&fault)));
            }
            None => Handler::Host(Arc::new(Dispatch {
                path: path.into(),
                operation: operation.as_str().into(),
                arguments: args.iter().map(|&(name, _)| name.into()).collect(),
                has_resource: resource.is_some(),
                has_capability: capability.is_some(),
                takes_value,
            })),
        };
        // Without operands, the dispatch itself fails just as early.
        if let (Handler::Host(dispatch), 1..) = (&callee, args.len() + extras.len()) {
            self.out.perform(Operation::Resolve(dispatch.clone()), &[]);
        }
        let mut values = self.arguments(&args, context)?;
        if let Some(why) = misuse {
            return Ok(Answer::Finished(self.malformed(why)));
        }
        values.extend(self.arguments(&extras, context)?);
        let handler = match callee {
            Handler::Library(handler) => handler,
            Handler::Host(dispatch) => {
                let reply = self.out.perform(Operation::Dispatch(dispatch), &values);
                return Ok(match takes_value {
                    true => Answer::Bare(reply),
                    false => Answer::Finished(
                        self.out.perform(Operation::Wrap(expr.node.hash), &[reply]),
                    ),
                });
            }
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
