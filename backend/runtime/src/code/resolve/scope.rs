//! Names, and what a function made here must capture.

use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use smallvec::SmallVec;

use super::Resolver;
use crate::code::{Constant, FuncId, Function};
use crate::operation::Operation;
use crate::ssa::{Var, Vars};
use crate::value::{Class, Family};

#[derive(Default)]
pub(super) struct Scope {
    /// Each name's bindings, the innermost last.
    bindings: IndexMap<Arc<str>, SmallVec<[Var; 2]>, RandomState>,
    /// In an open function, the map that holds every other name.
    outer: Option<Var>,
}

impl Scope {
    pub(super) fn capture(&mut self, function: &Function, captures: &[Var]) {
        if function.key.is_open {
            self.outer = Some(captures[0]);
        } else {
            function
                .class
                .fields
                .iter()
                .zip(captures)
                .for_each(|(name, &value)| self.bind(name, value));
        }
    }

    pub(super) fn bind(&mut self, name: &str, value: Var) {
        match self.bindings.get_mut(name) {
            Some(bindings) => bindings.push(value),
            None => _ = self.bindings.insert(name.into(), SmallVec::from_slice(&[value])),
        }
    }

    pub(super) fn unbind(&mut self, name: &str) {
        self.bindings[name].pop();
    }
}

impl Resolver<'_> {
    /// A name's value, unread. One that is not in scope is an error, raised only if it is read.
    pub(super) fn variable(&mut self, name: &str) -> Var {
        match (self.scope.bindings.get(name).and_then(|bindings| bindings.last()), self.scope.outer)
        {
            (Some(&value), _) => value,
            (None, None) => self.out.unforced_constant(Constant::Unbound(name.into())),
            (None, Some(outer)) => {
                let value = self.out.perform(Operation::Lookup(name.into()), &[outer]);
                self.out.may_be_error(value)
            }
        }
    }

    pub(super) fn captures(&mut self, function: FuncId) -> Vars {
        let class = self.code.function(function).class.clone();
        self.captures_for(&class)
    }

    pub(super) fn captures_for(&mut self, class: &Class) -> Vars {
        match &class.family {
            Family::Closure(key) if key.is_open => Vars::from_slice(&[self.whole_scope()]),
            _ => class.fields.iter().map(|name| self.variable(name)).collect(),
        }
    }

    pub(super) fn whole_scope(&mut self) -> Var {
        let outer = self.scope.outer.unwrap_or_else(|| self.out.constant(Constant::NULL));
        let visible = self
            .scope
            .bindings
            .iter()
            .filter_map(|(name, bindings)| Some((name.clone(), *bindings.last()?)));
        let (names, mut values): (Vec<_>, Vars) = visible.unzip();
        if names.is_empty() {
            return outer;
        }
        values.insert(0, outer);
        self.out.perform(Operation::Bind(names.into()), &values)
    }
}
