//! Dead code elimination, by mark and sweep: removes unused statements and block parameters.
//!
//! ```text
//! header(i, old):                      header(i):
//!   t = i * 2                   =>       jump header(i + 1)
//!   jump header(i + 1, old)
//! ```
//!
//! A parameter that a loop only passes round is dead. Dropping it also drops a stale reference, which
//! would force an update to copy. A parameter that the loop computes with stays even if its result is
//! unused, so that a value which grows for ever still meets the memory limit.

use super::{Block, Graph, Terminator, Value};

pub(super) fn eliminate(graph: &mut Graph) {
    let mut sources = vec![Vec::new(); graph.blocks().len()];
    let mut parameter_at = vec![None; graph.values().len()];
    let (mut work, mut operands, mut carried) = (Vec::new(), Vec::new(), Vec::new());
    for block in graph.blocks() {
        let data = &graph[block];
        for (position, param) in data.params.iter().enumerate() {
            parameter_at[param.index()] = Some((block, position));
        }
        let must_run = |statement: &&Value| !graph.statement(**statement).class.is_removable();
        work.extend(data.statements.iter().filter(must_run));
        operands.extend(data.statements.iter().flat_map(|&each| &graph.statement(each).operands));
        if let Terminator::Loop(header, _) = data.terminator {
            carried.extend_from_slice(&graph[header].params);
        }
        match data.terminator {
            Terminator::Loop(target, _) | Terminator::Jump(target, _)
                if !matches!(graph[target].terminator, Terminator::Return) =>
            {
                sources[target.index()].push(block);
            }
            _ => work.extend(data.terminator.operands()),
        }
    }

    let with_inputs = |mut work: Vec<Value>| {
        let mut reached = vec![false; graph.values().len()];
        while let Some(value) = work.pop() {
            if std::mem::replace(&mut reached[value.index()], true) {
                continue;
            }
            if let Some(instruction) = graph.instruction(value) {
                work.extend(&instruction.operands);
            } else if let Some((block, position)) = parameter_at[value.index()] {
                let sources = sources[block.index()].iter();
                work.extend(sources.map(|&source| graph[source].terminator.operands()[position]));
            }
        }
        reached
    };
    let is_read = with_inputs(operands);
    work.extend(carried.into_iter().filter(|param| is_read[param.index()]));
    let needed = with_inputs(work);

    for block in graph.blocks() {
        graph[block].statements.retain(|statement| needed[statement.index()]);
        drop_parameters(graph, block, &sources[block.index()], &needed);
    }
}

/// A routine's entry has no sources, and keeps its parameters.
fn drop_parameters(graph: &mut Graph, block: Block, sources: &[Block], needed: &[bool]) {
    if sources.is_empty() {
        return;
    }
    let params = graph[block].params.clone();
    for &source in sources {
        if let Terminator::Loop(_, args) | Terminator::Jump(_, args) = &mut graph[source].terminator
        {
            let mut params = params.iter();
            args.retain(|_| params.next().is_some_and(|param| needed[param.index()]));
        }
    }
    graph[block].params.retain(|param| needed[param.index()]);
}
