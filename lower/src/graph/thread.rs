//! Sends a jump to a label that only jumps on straight to where that one goes.
//!
//! This is what puts the calls in the arms of a final `if` or `match` into tail position, and lets a
//! loop whose result is returned be called in tail position too.

use foldhash::HashMap;

use super::{Block, End, Graph};

/// Bypassing a label copies its arguments to each of its jumps. That stays linear if there are few
/// new arguments or few jumps.
const FEW_ARGUMENTS: usize = 2;
const FEW_JUMPS: usize = 6;

pub(super) fn thread(graph: &mut Graph) {
    let mut jumps = graph.jump_counts();
    let mut is_header = vec![false; jumps.len()];
    for block in graph.blocks() {
        if let End::Loop(header, _) = graph[block].end {
            is_header[header.index()] = true;
        }
    }

    // Outer labels come first, so a bypassed label never leads to another.
    let mut bypassed = vec![false; jumps.len()];
    for label in graph.blocks() {
        let own_jumps = jumps[label.index()];
        if own_jumps == 0 || is_header[label.index()] || !graph[label].statements.is_empty() {
            continue;
        }
        redirect(graph, label, &bypassed);
        let End::Jump(target, args) = &graph[label].end else { continue };
        let total = jumps[target.index()] + own_jumps - 1;
        // A jump to a header will also pass everything that the loop only reads.
        let adds_little =
            !is_header[target.index()] && args.len() <= graph[label].params.len() + FEW_ARGUMENTS;
        if adds_little || total <= FEW_JUMPS {
            jumps[target.index()] = total;
            bypassed[label.index()] = true;
        }
    }

    for block in graph.blocks() {
        redirect(graph, block, &bypassed);
    }
    for label in graph.blocks().filter(|label| bypassed[label.index()]) {
        graph[label].end = End::Open;
    }
}

fn redirect(graph: &mut Graph, block: Block, bypassed: &[bool]) {
    if let End::Jump(label, args) = &graph[block].end
        && bypassed[label.index()]
        && let End::Jump(target, onward) = &graph[*label].end
    {
        let bound: HashMap<_, _> = graph[*label].params.iter().zip(args).collect();
        let args = onward.iter().map(|arg| *bound.get(arg).copied().unwrap_or(arg)).collect();
        graph[block].end = End::Jump(*target, args);
    }
}
