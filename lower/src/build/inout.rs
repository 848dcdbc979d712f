//! Calls of functions with `inout` parameters, and their returns. `syntax::inout` shows the scheme.

use ribo_stack::recurse;

use super::{Builder, Diverges, Flow};
use crate::graph::{Op, Value, Values};
use crate::syntax::{Kind, position};
use crate::{Argument, Expr, Local, Record, Returns};

impl<'m> Builder<'_, 'm> {
    pub(super) fn call_inout(
        &mut self,
        callee: &'m Expr,
        args: &'m [Argument],
        returns: Returns,
    ) -> Flow<Value> {
        let callee = self.value(callee)?;
        let (mut values, mut places) = (Values::new(), Vec::new());
        for arg in args {
            values.push(match arg {
                Argument::Value(value) => self.value(value)?,
                Argument::Inout(place) => {
                    places.push((values.len(), self.evaluate_keys(place)?));
                    self.unit
                }
            });
        }
        let paths: Vec<_> = places.iter().map(|(_, place)| self.read_place(place)).collect();
        for ((index, _), path) in places.iter().zip(&paths) {
            values[*index] = path[path.len() - 1];
        }
        let reply = self.call(callee, &values)?;

        let count = places.len() + usize::from(returns == Returns::Value);
        let mut parts: Values = match count {
            1 => Values::from_slice(&[reply]),
            _ => (0..count).map(|index| self.field(reply, &position(index))).collect(),
        };
        if count > 1 {
            self.replies.insert(parts[0], (reply, parts.clone()));
        }
        let result = if returns == Returns::Value { parts.remove(0) } else { self.unit };
        for (((_, place), path), new) in places.iter().zip(&paths).zip(parts) {
            self.write_back(place, path, new)?;
        }
        Ok(result)
    }

    pub(super) fn inout_body(
        &mut self,
        changed: &[Local],
        returns: Returns,
        body: &'m Expr,
    ) -> Diverges {
        let slots =
            changed.iter().map(|&local| self.assignable_slot(local)).collect::<Flow<_>>()?;
        self.control.inout = Some((slots, returns));
        self.return_each(body)
    }

    /// Returns from each branch of `expr` by itself, which keeps a call there in tail position.
    pub(super) fn return_each(&mut self, expr: &'m Expr) -> Diverges {
        self.at(expr.span, |builder| {
            recurse(|| match &*expr.kind {
                Kind::Block(statements, value) => builder.lexically(|builder| {
                    statements.iter().try_for_each(|it| builder.value(it).map(drop))?;
                    builder.return_each(value)
                }),
                Kind::If(condition, then, otherwise) => {
                    let condition = builder.value(condition)?;
                    builder.when(condition, true, |builder| builder.return_each(then))?;
                    builder.return_each(otherwise)
                }
                Kind::Match { scrutinee, arms } => builder.return_each_arm(scrutinee, arms),
                _ => {
                    let value = builder.value(expr)?;
                    builder.return_(value)
                }
            })
        })
    }

    /// What the current function gives its caller when it returns `result`.
    pub(super) fn with_inout_values(&mut self, result: Value) -> Value {
        let Some((slots, returns)) = self.control.inout.clone() else { return result };
        let result = (returns == Returns::Value).then_some(result);
        let parts: Values =
            result.into_iter().chain(slots.iter().map(|&it| self.load(it))).collect();
        match self.replies.get(&parts[0]) {
            _ if parts.len() == 1 => parts[0],
            Some((reply, known)) if *known == parts => *reply,
            _ => self.emit(Op::Construct(Record::tuple(parts.len())), &parts),
        }
    }
}
