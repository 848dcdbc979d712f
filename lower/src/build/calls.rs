//! Calls, closures, constants and handlers. A function that is defined as inline is expanded here:
//!
//! ```text
//! inline fn abs(x) { if x < 0 { -x } else { x } }
//! abs(n)   =>   if n < 0 { -n } else { n }
//! ```

use std::sync::Arc;

use foldhash::HashSet;
use ribo_ir::Data;

use super::{Builder, Flow, Stop, build};
use crate::analysis::ConstantState;
use crate::graph::{
    Callee, Def, Graph, Handler, Instruction, Op, OpClass, Terminator, Value, Values,
};
use crate::ids::ItemId;
use crate::module::Definition;
use crate::syntax::{Closure, Name};
use crate::{Expr, Pattern, Problem, Reply};

impl<'m> Builder<'_, 'm> {
    pub(super) fn closure(&mut self, closure: &'m Closure) -> Flow<Value> {
        let routine = self.routine(closure.params.len(), |builder, args| {
            builder.expand(&closure.params, &closure.body, args)
        })?;
        Ok(self.emit(Op::Closure(routine), &[]))
    }

    /// Builds the body of a function here, with these arguments.
    pub(super) fn expand(
        &mut self,
        params: &'m [Pattern],
        body: &'m Expr,
        args: &[Value],
    ) -> Flow<Value> {
        self.expect_arity(|| "closure".into(), params.len(), args.len())?;
        self.returning(|builder| {
            params.iter().zip(args).try_for_each(|(param, &arg)| builder.bind(param, arg))?;
            builder.value(body)
        })
    }

    pub(super) fn call(&mut self, callee: Value, args: &[Value]) -> Flow<Value> {
        let Some(&Instruction { op: Op::Function(function), .. }) = self.graph.instruction(callee)
        else {
            let operands: Values = [callee].iter().chain(args).copied().collect();
            return Ok(self.emit(Op::Call(Callee::Value), &operands));
        };
        let item = self.analyses.module.item(function);
        if let Some(Definition::Import { arity }) = item.definition {
            self.expect_arity(|| item.name.clone(), arity, args.len())?;
            return Ok(self.emit(Op::Call(Callee::Function(function)), args));
        }
        let Some(Definition::Function { closure, inline }) = &item.definition else {
            return self.refuse(Problem::Undefined(item.name.clone()));
        };
        self.expect_arity(|| item.name.clone(), closure.params.len(), args.len())?;
        if !inline || self.inlining.contains(&function) {
            return Ok(self.emit(Op::Call(Callee::Function(function)), args));
        }
        self.inlining.push(function);
        let result = self.expand(&closure.params, &closure.body, args);
        self.inlining.pop();
        result
    }

    pub(super) fn constant(&mut self, constant: ItemId) -> Flow<Value> {
        let item = self.analyses.module.item(constant);
        let literal = match (self.analyses.constants.get(&constant), item.constant()) {
            (Some(ConstantState::Done(literal)), _) => literal.clone(),
            (Some(ConstantState::InProgress), _) => {
                return self.refuse(Problem::CyclicConstant(item.name.clone()));
            }
            (None, None) => return self.refuse(Problem::Undefined(item.name.clone())),
            (None, Some(value)) => {
                self.analyses.constants.insert(constant, ConstantState::InProgress);
                let built = build(self.analyses, &[], value);
                let (graph, _) = built.map_err(|error| Stop::Refused(Box::new(error)))?;
                let literal = literal_result(&graph);
                self.analyses.constants.insert(constant, ConstantState::Done(literal.clone()));
                literal
            }
        };
        Ok(match literal {
            Some(data) => self.graph.literal(data),
            None => self.emit(Op::Constant(constant), &[]),
        })
    }

    pub(super) fn dispatch(
        &mut self,
        path: &'m str,
        operation: &'m str,
        args: &'m [(Name, Expr)],
        reply: Reply,
    ) -> Flow<Value> {
        let mut seen = HashSet::default();
        if let Some((name, _)) = args.iter().find(|(name, _)| !seen.insert(name)) {
            return self.refuse(Problem::RepeatedArgument(name.to_string()));
        }
        let operands = self.values(args.iter().map(|(_, arg)| arg))?;
        let params = args.iter().map(|(name, _)| &**name).collect();
        let handler = Handler { path, operation, params, reply, class: OpClass::Opaque };
        Ok(self.emit(Op::Dispatch(Box::new(handler)), &operands))
    }
}

/// The result of a graph that does nothing but return a literal.
fn literal_result(graph: &Graph) -> Option<Arc<Data>> {
    let mut result = None;
    for block in graph.blocks().map(|block| &graph[block]) {
        match &block.terminator {
            _ if !block.statements.is_empty() => return None,
            Terminator::Open | Terminator::Goto(_) | Terminator::Return => {}
            Terminator::Jump(_, args) => result = args.first(),
            _ => return None,
        }
    }
    if let Def::Literal(data) = &graph[*result?].def { Some(data.clone()) } else { None }
}
