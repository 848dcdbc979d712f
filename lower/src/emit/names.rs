//! Picks the names of the variables in one closed lambda: `n`, `n_2`, `t` and so on. All differ, so
//! none shadows another. They depend only on that lambda's code, so other functions never change its hash.

use std::rc::Rc;

use foldhash::HashMap;

use crate::graph::{Graph, Value};

/// What a value that is never used is bound to.
pub(super) const UNUSED: &str = "_";

#[derive(Default)]
pub(super) struct Names {
    of: HashMap<Value, Rc<str>>,
    /// Each name that is taken, and the last suffix that it was given.
    taken: HashMap<Rc<str>, u32>,
}

impl Names {
    pub fn of(&mut self, graph: &Graph, value: Value) -> Rc<str> {
        if let Some(name) = self.of.get(&value) {
            return name.clone();
        }
        let hint = graph[value].hint.unwrap_or_default();
        graph.budget().allocate(hint.len());
        // Names are many and may be long, so without a budget for them any name will do.
        let name = self.fresh(if graph.budget().is_exhausted() { "" } else { hint });
        self.of.insert(value, name.clone());
        name
    }

    pub fn set(&mut self, value: Value, name: Rc<str>) {
        self.of.insert(value, name);
    }

    pub fn fresh(&mut self, hint: &str) -> Rc<str> {
        let stem = match hint.trim_start_matches('$') {
            "" | UNUSED => "t",
            stem => stem,
        };
        let mut name: Rc<str> = stem.into();
        while self.taken.contains_key(&name) {
            let suffix = self.taken.get_mut(stem).expect("the stem is tried first");
            *suffix += 1;
            name = format!("{stem}_{suffix}").into();
        }
        self.taken.insert(name.clone(), 1);
        name
    }
}

/// The name of a function's parameter. Arguments bind by name, so every function value of one arity
/// must use the same ones; and for these, key order is the order of the positions.
pub(crate) fn parameter(position: usize) -> String {
    format!("${position}")
}
