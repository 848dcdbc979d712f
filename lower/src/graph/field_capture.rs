//! Field capture: a closure captures the fields that it reads, and not the records that hold them.
//!
//! ```text
//! fn(x) => x * order.tax.rate   =>   let rate = order.tax.rate in fn(x) => x * rate
//! ```
//!
//! Other evaluators store what a closure captures, which turns each record inside a record into a
//! hash. `order.tax.rate` would then fail there. Reading a field early is safe, unless the record is
//! a variant, which has that field only under some tags.

use foldhash::HashSet;
use ribo_ir::VARIANT_FIELD;
use ribo_stack::recurse;

use super::{Block, Def, Graph, Op, Routine, Terminator, Value};

/// A closure that reads more fields than this is cheaper with their records.
const MAX_FIELDS: usize = 16;

pub(super) fn capture_fields(graph: &mut Graph, routine: Routine) {
    let variants = graph.values().filter_map(|value| {
        let instruction = graph.instruction(value)?;
        match &instruction.op {
            Op::Variant(_) => Some(value),
            Op::Field(name) if &**name == VARIANT_FIELD => Some(instruction.operands[0]),
            _ => None,
        }
    });
    let variants = variants.collect();
    Hoister { graph, variants }.visit(routine.entry);
}

struct Hoister<'a, 'm> {
    graph: &'a mut Graph<'m>,
    variants: HashSet<Value>,
}

impl Hoister<'_, '_> {
    /// Treats the closures under `entry`, inner ones first. Gives the blocks of its own routine,
    /// each after those that define what it uses.
    fn visit(&mut self, entry: Block) -> Vec<Block> {
        let (mut blocks, mut work) = (Vec::new(), vec![entry]);
        while let Some(block) = work.pop() {
            blocks.push(block);
            for statement in std::mem::take(&mut self.graph[block].statements) {
                if let Some(closure) = self.graph.statement(statement).op.routine() {
                    let inner = recurse(|| self.visit(closure.entry));
                    self.hoist(&inner, block);
                }
                self.graph[block].statements.push(statement);
            }
            match self.graph[block].terminator {
                Terminator::Goto(next) | Terminator::Loop(next, _) => work.push(next),
                Terminator::If { then, otherwise, .. } => work.extend([otherwise, then]),
                Terminator::Scope { label, body } => work.extend([label, body]),
                _ => {}
            }
        }
        blocks
    }

    /// Moves the reads of outer records from the `blocks` of a closure to the end of `outer`.
    fn hoist(&mut self, blocks: &[Block], outer: Block) {
        let graph = &mut *self.graph;
        let (mut own, mut reads) = (HashSet::default(), Vec::new());
        for block in blocks.iter().map(|&block| &graph[block]) {
            own.extend(&block.params);
            for &statement in &block.statements {
                let instruction = graph.statement(statement);
                match (&instruction.op, &instruction.operands[..]) {
                    (Op::Field(_), &[record])
                        if !own.contains(&record)
                            && !self.variants.contains(&record)
                            && !matches!(graph[record].def, Def::Literal(_)) =>
                    {
                        reads.push(statement);
                    }
                    _ => _ = own.insert(statement),
                }
            }
        }
        if (1..=MAX_FIELDS).contains(&reads.len()) {
            for &block in blocks {
                graph[block].statements.retain(|statement| own.contains(statement));
            }
            graph[outer].statements.extend(reads);
        }
    }
}
