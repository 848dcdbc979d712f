//! Use analysis (GHC's "occurrence analysis"): counts the uses of each value and notes which a closure
//! captures, and finds the labels that must become join points.
//!
//! ```text
//! v1 = a * b; v2 = v1 + v1; jump exit(v2)   =>   v1: used twice, needs a name
//!                                                v2: used once, may move to its use
//! ```

use ribo_stack::recurse;

use crate::graph::{Block, Graph, Routine, Terminator, Value};

pub(super) struct Uses {
    values: Vec<ValueUses>,
    labels: Vec<LabelUses>,
}

#[derive(Clone, Copy, Default)]
struct ValueUses {
    uses: u32,
    needs_name: bool,
    is_captured: bool,
    /// How many closures lie around its definition.
    closures: u32,
}

#[derive(Clone, Copy, Default)]
struct LabelUses {
    /// How many scopes lie around the jumps to it, its own included. An exit has none.
    level: u32,
    is_join_point: bool,
}

impl Uses {
    pub fn new(graph: &Graph, routines: impl Iterator<Item = Routine>) -> Uses {
        let mut uses = Uses {
            values: vec![ValueUses::default(); graph.values().len()],
            labels: vec![LabelUses::default(); graph.blocks().len()],
        };
        for routine in routines {
            uses.visit(graph, routine.entry, 0, 0);
        }
        uses
    }

    /// Whether its expression may stand where it is used.
    pub fn is_movable(&self, value: Value) -> bool {
        let info = self.values[value.index()];
        info.uses == 1 && !info.needs_name && !info.is_captured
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
            for &operand in data.terminator.operands() {
                self.count(operand, closures);
            }
            block = match data.terminator {
                Terminator::Goto(next) => next,
                Terminator::If { then, otherwise, .. } => {
                    lowest = lowest.min(recurse(|| self.visit(graph, then, level, closures)));
                    otherwise
                }
                Terminator::Scope { label, body } => {
                    self.labels[label.index()].level = level + 1;
                    let inner = recurse(|| self.visit(graph, body, level + 1, closures));
                    self.labels[label.index()].is_join_point =
                        inner <= level || graph[label].params.len() > 1;
                    lowest = lowest.min(inner);
                    label
                }
                Terminator::Jump(target, _) => {
                    return lowest.min(self.labels[target.index()].level);
                }
                _ => return lowest,
            };
        }
    }

    fn count(&mut self, value: Value, closures: u32) -> &mut ValueUses {
        let info = &mut self.values[value.index()];
        info.uses += 1;
        info.is_captured |= info.closures != closures;
        info
    }
}
