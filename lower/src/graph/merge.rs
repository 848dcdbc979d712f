//! Removes the labels that at most one jump goes to, by going on at the jump.

use super::{End, Graph, Value};

pub(super) fn merge(graph: &mut Graph) {
    let jumps = graph.jump_counts();
    let mut alias: Vec<Value> = graph.values().collect();
    for block in graph.blocks() {
        match graph[block].end {
            End::Scope { label, body } if jumps[label.index()] <= 1 => {
                graph[block].end = End::Goto(body);
            }
            End::Jump(label, _)
                if jumps[label.index()] == 1 && !matches!(graph[label].end, End::Return) =>
            {
                let jump = std::mem::replace(&mut graph[block].end, End::Goto(label));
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
