//! What the emitter must know about a routine before it starts on it.

use ribo_stack::recurse;

use crate::graph::{Block, End, Graph, Routine, Value};

pub(super) struct Survey {
    values: Vec<ValueFacts>,
    labels: Vec<LabelFacts>,
}

#[derive(Clone, Copy, Default)]
struct ValueFacts {
    uses: u32,
    needs_name: bool,
    is_captured: bool,
    /// How many closures lie around its definition.
    closures: u32,
}

#[derive(Clone, Copy, Default)]
struct LabelFacts {
    /// How many scopes lie around the jumps to it, its own included. An exit has none.
    level: u32,
    is_join_point: bool,
}

impl Survey {
    pub fn new(graph: &Graph, routines: impl Iterator<Item = Routine>) -> Survey {
        let mut survey = Survey {
            values: vec![ValueFacts::default(); graph.values().len()],
            labels: vec![LabelFacts::default(); graph.blocks().len()],
        };
        for routine in routines {
            survey.visit(graph, routine.entry, 0, 0);
        }
        survey
    }

    /// Whether its expression may stand where it is used.
    pub fn is_movable(&self, value: Value) -> bool {
        let facts = self.values[value.index()];
        facts.uses == 1 && !facts.needs_name && !facts.is_captured
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.values[value.index()].uses > 0
    }

    pub fn is_captured(&self, value: Value) -> bool {
        self.values[value.index()].is_captured
    }

    /// Whether a label needs a lambda. If its scope is left in no other way and it takes at most
    /// one value, the scope is just an expression with that value.
    pub fn is_join_point(&self, label: Block) -> bool {
        self.labels[label.index()].is_join_point
    }

    /// Gives the lowest level that a jump under `block` goes to.
    fn visit(&mut self, graph: &Graph, mut block: Block, level: u32, closures: u32) -> u32 {
        let mut lowest = u32::MAX;
        loop {
            let data = &graph[block];
            for value in data.params.iter().chain(&data.statements) {
                self.values[value.index()].closures = closures;
            }
            for &statement in &data.statements {
                let instruction = graph.statement(statement);
                for (position, &operand) in instruction.operands.iter().enumerate() {
                    self.count(operand, closures).needs_name |= instruction.op.needs_atom(position);
                }
                if let Some(routine) = instruction.op.routine() {
                    recurse(|| self.visit(graph, routine.entry, level, closures + 1));
                }
            }
            for &operand in data.end.operands() {
                self.count(operand, closures);
            }
            block = match data.end {
                End::Goto(next) => next,
                End::If { then, otherwise, .. } => {
                    lowest = lowest.min(recurse(|| self.visit(graph, then, level, closures)));
                    otherwise
                }
                End::Scope { label, body } => {
                    self.labels[label.index()].level = level + 1;
                    let inner = recurse(|| self.visit(graph, body, level + 1, closures));
                    self.labels[label.index()].is_join_point =
                        inner <= level || graph[label].params.len() > 1;
                    lowest = lowest.min(inner);
                    label
                }
                End::Jump(target, _) => return lowest.min(self.labels[target.index()].level),
                _ => return lowest,
            };
        }
    }

    fn count(&mut self, value: Value, closures: u32) -> &mut ValueFacts {
        let facts = &mut self.values[value.index()];
        facts.uses += 1;
        facts.is_captured |= facts.closures != closures;
        facts
    }
}
