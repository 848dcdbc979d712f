//! Removes the statements and the parameters that nothing needs.
//!
//! A parameter is needed only if something needed uses it, so a variable that a loop merely passes
//! round is dropped, and with it any stale reference that would force an update to copy. One that
//! a loop computes with stays, so a value that grows for ever meets the memory limit.

use super::{Block, End, Graph, Value};

pub(super) fn prune(graph: &mut Graph) {
    let mut sources = vec![Vec::new(); graph.blocks().len()];
    let mut parameter_at = vec![None; graph.values().len()];
    let (mut work, mut operands, mut carried) = (Vec::new(), Vec::new(), Vec::new());
    for block in graph.blocks() {
        let data = &graph[block];
        for (position, param) in data.params.iter().enumerate() {
            parameter_at[param.index()] = Some((block, position));
        }
        let must_run = |statement: &&Value| !graph.statement(**statement).weight.is_removable();
        work.extend(data.statements.iter().filter(must_run));
        operands.extend(data.statements.iter().flat_map(|&each| &graph.statement(each).operands));
        if let End::Loop(header, _) = data.end {
            carried.extend_from_slice(&graph[header].params);
        }
        match data.end {
            End::Loop(target, _) | End::Jump(target, _)
                if !matches!(graph[target].end, End::Return) =>
            {
                sources[target.index()].push(block);
            }
            _ => work.extend(data.end.operands()),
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
                work.extend(sources.map(|&source| graph[source].end.operands()[position]));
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
        if let End::Loop(_, args) | End::Jump(_, args) = &mut graph[source].end {
            let mut params = params.iter();
            args.retain(|_| params.next().is_some_and(|param| needed[param.index()]));
        }
    }
    graph[block].params.retain(|param| needed[param.index()]);
}
