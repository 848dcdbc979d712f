//! Lookups in the tree and by hash. What a frozen one finds is expanded, or called directly.

use std::sync::Arc;

use ribo_ir::{Hash, Node};

use super::{Context, Expr, Resolver};
use crate::code::nodes::Target;
use crate::code::{Callee, Constant};
use crate::fault::{Result, Site};
use crate::operation::Operation;
use crate::ssa::Var;

impl Resolver<'_> {
    pub(super) fn lookup(&mut self, node: &Node, context: Context) -> Result<Option<Var>> {
        let target = self.code.target(self.repository, node)?.expect("the node is a lookup");
        let (path, hash) = match target {
            Target::Fixed(path, hash) => (path, hash),
            Target::Refused(fault) => return Ok(Some(self.out.raise(&fault))),
            Target::Data(path) => return Ok(Some(self.out.perform(Operation::Read(path), &[]))),
            Target::Changing(path) => {
                let scope = self.whole_scope();
                let thunk = self.out.perform(Operation::Thunk(path), &[scope]);
                return Ok(self.call(Callee::Closure, &[thunk], context));
            }
        };
        if let Some((params, body)) = self.code.undecoded_lambda(self.repository, hash)? {
            self.out.move_to(Site { path: path.clone(), occurrence: 0 });
            self.out.step();
            let params = params.into_iter().map(Arc::from).collect();
            let origin = Site { path, occurrence: 1 };
            let function = self.code.closed_lambda(self.repository, params, body, origin)?;
            return Ok(Some(self.closure_of(function)));
        }
        let found = Expr {
            node: self.code.load(self.repository, hash)?,
            site: Site { path, occurrence: 0 },
        };
        match found.node() {
            None => Ok(Some(self.entity(hash))),
            Some(Node::Literal(_) | Node::Lambda { .. }) => self.expand(&found, context),
            Some(_) => {
                let function = self.code.expression(self.repository, hash, found.site)?;
                let captures = self.captures(function);
                let is_constant =
                    captures.is_empty() && self.code.is_constant(self.repository, hash)?;
                let callee =
                    if is_constant { Callee::Once(function) } else { Callee::Known(function) };
                Ok(self.call(callee, &captures, context))
            }
        }
    }

    /// A stored entity as a value, which fails if it is an error.
    pub(super) fn entity(&mut self, hash: Hash) -> Var {
        let value = self.out.unforced_constant(Constant::Entity(hash));
        self.out.force(value)
    }
}
