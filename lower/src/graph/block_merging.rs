//! Block merging: a label with a single predecessor becomes part of it, and its parameters are replaced
//! by the arguments of that jump.
//!
//! ```text
//! jump next(a + 1)
//! next(x): f(x)       =>     f(a + 1)
//! ```

use super::{Graph, Terminator, Value};

pub(super) fn merge_blocks(graph: &mut Graph) {
    let jumps = graph.jump_counts();
    let mut alias: Vec<Value> = graph.values().collect();
    for block in graph.blocks() {
        match graph[block].terminator {
            Terminator::Scope { label, body } if jumps[label.index()] <= 1 => {
                graph[block].terminator = Terminator::Goto(body);
            }
            Terminator::Jump(label, _)
                if jumps[label.index()] == 1
                    && !matches!(graph[label].terminator, Terminator::Return) =>
            {
                let jump = std::mem::replace(&mut graph[block].terminator, Terminator::Goto(label));
                let params = std::mem::take(&mut graph[label].params);
                for (param, &arg) in params.into_iter().zip(jump.operands()) {
                    alias[param.index()] = arg;
                    graph.suggest(arg, graph[param].hint);
                }
            }
            _ => {}
        }
    }
    for block in graph.blocks() {
        graph.rewrite(block, |value| resolve(&mut alias, value));
    }
}

/// Follows aliases to their end, halving the path on the way.
fn resolve(alias: &mut [Value], mut value: Value) -> Value {
    while alias[value.index()] != value {
        alias[value.index()] = alias[alias[value.index()].index()];
        value = alias[value.index()];
    }
    value
}
